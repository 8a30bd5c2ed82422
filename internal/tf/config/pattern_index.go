package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// PatternIndex finds the blocks whose BlockPattern matches a configuration, without trying every pattern. It indexes
// each pattern by its rarest literal, such as the value of its name argument, so a look-up stays fast with
// thousands of blocks.
type PatternIndex struct {
	patterns []BlockPattern
	// buckets holds the patterns that have a literal, grouped by that literal's attribute path and type.
	// withoutLiteral holds the positions of the other patterns, which must always be tried.
	buckets        map[string]*patternsByLiteralValue
	withoutLiteral []int
}

// patternsByLiteralValue holds the positions of the patterns that are indexed by a literal at the same attribute path.
type patternsByLiteralValue struct {
	// sample is the literal of any one pattern in the bucket. It supplies the attribute path and the type that
	// they all share.
	sample literalAtPath
	all    []int
	byText map[string][]int
}

// literalAtPath is a constant that a block's source has at one attribute path.
type literalAtPath struct {
	value cty.Value
	// path is the attribute path as text. fieldValueIn returns what a configuration has at that path, or null if that
	// is not a single value.
	path    string
	valueIn func(config cty.Value) cty.Value
}

func (l literalAtPath) pathAndTypeKey() string { return l.path + " " + l.value.Type().FriendlyName() }

func (l literalAtPath) pathTypeAndValueKey() string {
	return l.pathAndTypeKey() + " " + compare.Text(l.value)
}

// NewPatternIndex builds an index of patterns, which must all be for the same schema.
func NewPatternIndex(patterns []BlockPattern) *PatternIndex {
	x := &PatternIndex{patterns: patterns, buckets: map[string]*patternsByLiteralValue{}}
	literals := make([][]literalAtPath, len(patterns))
	uses := map[string]int{}
	sharing := map[string]int{}
	for i, pattern := range patterns {
		literals[i] = pattern.literalsBelow(literalAtPath{valueIn: func(config cty.Value) cty.Value { return config }})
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
		// Index the pattern by its rarest literal. On a tie, prefer the attribute path that most patterns share,
		// since every look-up visits every bucket.
		rarest := slices.MinFunc(own, func(a, b literalAtPath) int {
			return cmp.Or(uses[a.pathTypeAndValueKey()]-uses[b.pathTypeAndValueKey()], sharing[b.pathAndTypeKey()]-sharing[a.pathAndTypeKey()])
		})
		if x.buckets[rarest.pathAndTypeKey()] == nil {
			x.buckets[rarest.pathAndTypeKey()] = &patternsByLiteralValue{sample: rarest, byText: map[string][]int{}}
		}
		s := x.buckets[rarest.pathAndTypeKey()]
		text := compare.Text(rarest.value)
		s.all = append(s.all, i)
		s.byText[text] = append(s.byText[text], i)
	}
	return x
}

// IndexesOfMatchingPatterns returns the sorted positions, in the slice given to NewPatternIndex, of the patterns that
// match a configuration.
func (x *PatternIndex) IndexesOfMatchingPatterns(config cty.Value) []int {
	found := slices.Clone(x.withoutLiteral)
	for _, s := range x.buckets {
		if value := s.sample.valueIn(config); compare.IsKnownNonNull(value) && value.Type() == s.sample.value.Type() {
			found = append(found, s.byText[compare.Text(value)]...)
		} else {
			found = append(found, s.all...)
		}
	}
	slices.Sort(found)
	return slices.DeleteFunc(found, func(i int) bool { return !x.patterns[i].MatchesConfig(config) })
}

// extendPath returns a literal, still without a value, whose attribute path is one step longer than this one's. step
// reads that part from a value.
func (l literalAtPath) extendPath(name string, step func(cty.Value) cty.Value) literalAtPath {
	return literalAtPath{path: l.path + name, valueIn: func(config cty.Value) cty.Value { return step(l.valueIn(config)) }}
}

func (p BlockPattern) literalsBelow(at literalAtPath) []literalAtPath {
	var found []literalAtPath
	for _, field := range p {
		own := at.extendPath("."+field.Name, field.fieldValueIn)
		if field.value != nil {
			found = append(found, field.value.literalsBelow(own)...)
		}
		for _, block := range field.blocks {
			found = append(found, block.literalsBelow(own.extendPath("[only]", func(value cty.Value) cty.Value {
				if elements := field.nestedObjectsOf(value); len(elements) == 1 {
					return elements[0]
				}
				return compare.Absent
			}))...)
		}
	}
	return found
}

func (p valuePattern) literalsBelow(at literalAtPath) []literalAtPath {
	at.value = p.literal
	if p.isLiteral() && !p.literal.IsNull() {
		return []literalAtPath{at}
	}
	partAt := func(key cty.Value) literalAtPath {
		return at.extendPath(fmt.Sprintf("[%#v]", key), func(value cty.Value) cty.Value {
			if value.Type().IsSetType() {
				return compare.Absent
			}
			return compare.Follow(value, cty.IndexPath(key))
		})
	}
	var found []literalAtPath
	for _, key := range slices.Sorted(maps.Keys(p.byKey)) {
		found = append(found, p.byKey[key].literalsBelow(partAt(cty.StringVal(key)))...)
	}
	for i, item := range p.items {
		found = append(found, item.literalsBelow(partAt(cty.NumberIntVal(int64(i))))...)
	}
	return found
}
