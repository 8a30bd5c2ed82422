package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// BlockPatternIndex quickly finds which of many blocks in the source could have produced an evaluated configuration. It
// indexes each block by one of its literal arguments, such as name = "web", choosing the one that the fewest other
// blocks share. A look-up then has to compare the configuration with only a few blocks, even if there are thousands.
type BlockPatternIndex struct {
	patterns []BlockConfigPattern
	// buckets indexes the source blocks by their literal arguments, such as name = "web". It has one entry for each
	// combination of attribute path and type, such as "name" and string. withoutLiteral lists the blocks that have no
	// literal argument, as indexes into the field patterns. Every look-up has to test all of those blocks.
	buckets        map[string]*patternsByLiteralValue
	withoutLiteral []int
}

// patternsByLiteralValue finds source blocks by the literal value of one attribute. For the attribute `name`, for
// example, it maps "web" to the blocks that say name = "web". Each block is identified by its index in the slice that
// was given to NewBlockPatternIndex.
type patternsByLiteralValue struct {
	// sample is one of the indexed literal arguments, such as name = "web". Its value is not used. It supplies the
	// attribute path and the type, which are the same for all the literals that this struct indexes.
	sample literalAtPath
	all    []int
	byText map[string][]int
}

// literalAtPath is a literal value in a block's source together with its attribute path, such as the 80
// at health_check.port.
type literalAtPath struct {
	value cty.Value
	// path names an argument that a resource block sets to a literal value.
	// valueIn returns the value that an evaluated configuration has at
	// that path, or null if the path does not lead to exactly one value.
	path    string
	valueIn func(config cty.Value) cty.Value
}

func (l literalAtPath) pathAndTypeKey() string { return l.path + " " + l.value.Type().FriendlyName() }

func (l literalAtPath) pathTypeAndValueKey() string {
	return l.pathAndTypeKey() + " " + compare.PrimitiveAsString(l.value)
}

// NewBlockPatternIndex builds an index of patterns, which must all be for the same schema.
func NewBlockPatternIndex(patterns []BlockConfigPattern) *BlockPatternIndex {
	x := &BlockPatternIndex{patterns: patterns, buckets: map[string]*patternsByLiteralValue{}}
	literals := make([][]literalAtPath, len(patterns))
	uses := map[string]int{}
	sharing := map[string]int{}
	for i, pattern := range patterns {
		literals[i] = pattern.literalsWithAttributePaths(literalAtPath{valueIn: func(config cty.Value) cty.Value { return config }})
		for _, l := range literals[i] {
			uses[l.pathTypeAndValueKey()]++
			sharing[l.pathAndTypeKey()]++
		}
	}
	for i, own := range literals {
		if len(own) == 0 {
			x.withoutLiteral = append(x.withoutLiteral, i)
			continue
		}
		// Index this source block under its rarest literal argument, such as name = "web", so that a look-up finds few
		// blocks. If several literals are equally rare, prefer the attribute that the most blocks set to a literal. The
		// index then uses few different attributes, which is faster because each look-up reads all of them.
		rarest := slices.MinFunc(own, func(a, b literalAtPath) int {
			return cmp.Or(uses[a.pathTypeAndValueKey()]-uses[b.pathTypeAndValueKey()], sharing[b.pathAndTypeKey()]-sharing[a.pathAndTypeKey()])
		})
		if x.buckets[rarest.pathAndTypeKey()] == nil {
			x.buckets[rarest.pathAndTypeKey()] = &patternsByLiteralValue{sample: rarest, byText: map[string][]int{}}
		}
		s := x.buckets[rarest.pathAndTypeKey()]
		text := compare.PrimitiveAsString(rarest.value)
		s.all = append(s.all, i)
		s.byText[text] = append(s.byText[text], i)
	}
	return x
}

// IndexesOfMatchingPatterns finds the source blocks that could have produced an evaluated configuration. It returns
// their indexes in the slice that was given to NewBlockPatternIndex, in ascending order.
func (x *BlockPatternIndex) IndexesOfMatchingPatterns(config cty.Value) []int {
	found := slices.Clone(x.withoutLiteral)
	for _, s := range x.buckets {
		if value := s.sample.valueIn(config); compare.IsKnownNonNull(value) && value.Type() == s.sample.value.Type() {
			found = append(found, s.byText[compare.PrimitiveAsString(value)]...)
		} else {
			found = append(found, s.all...)
		}
	}
	slices.Sort(found)
	return slices.DeleteFunc(found, func(i int) bool { return !x.patterns[i].MatchesConfig(config) })
}

// extendPath returns a new literalAtPath whose attribute path is this one's plus one step, and whose value is not set
// yet. stepText is the step as text, such as ".port", and selectChild applies that step to a value.
func (l literalAtPath) extendPath(stepText string, selectChild func(cty.Value) cty.Value) literalAtPath {
	return literalAtPath{path: l.path + stepText, valueIn: func(config cty.Value) cty.Value { return selectChild(l.valueIn(config)) }}
}

func (p BlockConfigPattern) literalsWithAttributePaths(pathPrefix literalAtPath) []literalAtPath {
	var found []literalAtPath
	for _, field := range p {
		own := pathPrefix.extendPath("."+field.Name, field.fieldValueIn)
		if field.value != nil {
			found = append(found, field.value.literalsWithAttributePaths(own)...)
		}
		for _, block := range field.blocks {
			found = append(found, block.literalsWithAttributePaths(own.extendPath("[only]", func(value cty.Value) cty.Value {
				if elements := field.nestedBlockValuesIn(value); len(elements) == 1 {
					return elements[0]
				}
				return compare.Absent
			}))...)
		}
	}
	return found
}

func (p literalValuePattern) literalsWithAttributePaths(pathPrefix literalAtPath) []literalAtPath {
	pathPrefix.value = p.literal
	if p.isLiteral() && !p.literal.IsNull() {
		return []literalAtPath{pathPrefix}
	}
	partAt := func(key cty.Value) literalAtPath {
		return pathPrefix.extendPath(fmt.Sprintf("[%#v]", key), func(value cty.Value) cty.Value {
			if value.Type().IsSetType() {
				return compare.Absent
			}
			return compare.ValueAtPath(value, cty.IndexPath(key))
		})
	}
	var found []literalAtPath
	for _, key := range slices.Sorted(maps.Keys(p.byKey)) {
		found = append(found, p.byKey[key].literalsWithAttributePaths(partAt(cty.StringVal(key)))...)
	}
	for i, item := range p.items {
		found = append(found, item.literalsWithAttributePaths(partAt(cty.NumberIntVal(int64(i))))...)
	}
	return found
}
