package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// BlockPatternIndex finds the blocks in the source that could have produced an evaluated configuration. Each block is
// represented by a BlockConfigPattern, which holds the block's literal arguments. The index files each block under the
// literal that the fewest other blocks share, such as name = "web". A look-up then tests only a few blocks, and stays
// fast with thousands of them.
type BlockPatternIndex struct {
	patterns []BlockConfigPattern
	// Each block's pattern is indexed under one of the block's literal arguments, such as name = "web". buckets groups
	// the patterns by that literal's attribute path and type. withoutLiteral lists the positions of the patterns whose
	// blocks have no literal argument. Those cannot be indexed, so every look-up tests them all.
	buckets        map[string]*patternsByLiteralValue
	withoutLiteral []int
}

// patternsByLiteralValue indexes the blocks that set one attribute, such as name, to a literal. It maps each literal,
// such as "web", to the positions of those blocks' patterns in the slice that was given to NewBlockPatternIndex.
type patternsByLiteralValue struct {
	// sample is any one of the literals in this struct's map. It is kept only for its attribute path and its type,
	// which all those literals share.
	sample literalAtPath
	all    []int
	byText map[string][]int
}

// literalAtPath is a constant that a block's source has at one attribute path.
type literalAtPath struct {
	value cty.Value
	// path is the literal's attribute path as text. valueIn returns the value that an evaluated configuration has at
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
		// Choose which of the block's literal arguments to index it under. The best is the literal that the fewest
		// other blocks share. On a tie, take the one whose attribute path occurs in the most blocks. That keeps the
		// number of different paths in the index low, which matters because every look-up reads each of those paths.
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

// IndexesOfMatchingPatterns returns the sorted positions, in the slice given to NewBlockPatternIndex, of the patterns
// that match a configuration.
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
