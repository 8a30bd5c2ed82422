package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// PatternIndex finds the blocks whose Pattern matches a configuration, without trying every pattern. It indexes
// each pattern by its rarest literal, such as the value of its name argument, so a look-up stays fast with
// thousands of blocks.
type PatternIndex struct {
	patterns []Pattern
	// buckets holds the patterns that have a literal, grouped by that literal's attribute path and type.
	// withoutLiteral holds the positions of the other patterns, which must always be tried.
	buckets        map[string]*bucket
	withoutLiteral []int
}

// bucket holds the positions of the patterns that are indexed by a literal at the same attribute path.
type bucket struct {
	// sample is the literal of any one pattern in the bucket. It supplies the attribute path and the type that
	// they all share.
	sample literal
	all    []int
	byText map[string][]int
}

// literal is a constant that a block's source has at one attribute path.
type literal struct {
	value cty.Value
	// path is the attribute path as text. valueIn returns what a configuration has at that path, or null if that
	// is not a single value.
	path    string
	valueIn func(config cty.Value) cty.Value
}

func (l literal) bucketName() string { return l.path + " " + l.value.Type().FriendlyName() }

func (l literal) key() string { return l.bucketName() + " " + compare.Text(l.value) }

// NewPatternIndex builds an index of patterns, which must all be for the same schema.
func NewPatternIndex(patterns []Pattern) *PatternIndex {
	x := &PatternIndex{patterns: patterns, buckets: map[string]*bucket{}}
	literals := make([][]literal, len(patterns))
	uses := map[string]int{}
	sharing := map[string]int{}
	for i, pattern := range patterns {
		literals[i] = pattern.literals(literal{valueIn: func(config cty.Value) cty.Value { return config }})
		for _, l := range literals[i] {
			uses[l.key()]++
			sharing[l.bucketName()]++
		}
	}
	for i, own := range literals {
		if len(own) == 0 {
			x.withoutLiteral = append(x.withoutLiteral, i)
			continue
		}
		// Index the pattern by its rarest literal. On a tie, prefer the attribute path that most patterns share,
		// since every look-up visits every bucket.
		rarest := slices.MinFunc(own, func(a, b literal) int {
			return cmp.Or(uses[a.key()]-uses[b.key()], sharing[b.bucketName()]-sharing[a.bucketName()])
		})
		if x.buckets[rarest.bucketName()] == nil {
			x.buckets[rarest.bucketName()] = &bucket{sample: rarest, byText: map[string][]int{}}
		}
		s := x.buckets[rarest.bucketName()]
		text := compare.Text(rarest.value)
		s.all = append(s.all, i)
		s.byText[text] = append(s.byText[text], i)
	}
	return x
}

// Fitting returns the sorted positions, in the slice given to NewPatternIndex, of the patterns that match a
// configuration.
func (x *PatternIndex) Fitting(config cty.Value) []int {
	found := slices.Clone(x.withoutLiteral)
	for _, s := range x.buckets {
		if value := s.sample.valueIn(config); compare.IsKnownNonNull(value) && value.Type() == s.sample.value.Type() {
			found = append(found, s.byText[compare.Text(value)]...)
		} else {
			found = append(found, s.all...)
		}
	}
	slices.Sort(found)
	return slices.DeleteFunc(found, func(i int) bool { return !x.patterns[i].Fits(config) })
}

// extendPath returns a literal, still without a value, whose attribute path is one step longer than this one's. step
// reads that part from a value.
func (l literal) extendPath(name string, step func(cty.Value) cty.Value) literal {
	return literal{path: l.path + name, valueIn: func(config cty.Value) cty.Value { return step(l.valueIn(config)) }}
}

func (p Pattern) literals(at literal) []literal {
	var found []literal
	for _, field := range p {
		own := at.extendPath("."+field.Name, field.valueIn)
		if field.value != nil {
			found = append(found, field.value.literals(own)...)
		}
		for _, block := range field.blocks {
			found = append(found, block.literals(own.extendPath("[only]", func(value cty.Value) cty.Value {
				if elements := field.elementsOf(value); len(elements) == 1 {
					return elements[0]
				}
				return compare.Absent
			}))...)
		}
	}
	return found
}

func (p valuePattern) literals(at literal) []literal {
	at.value = p.literal
	if p.isLiteral() && !p.literal.IsNull() {
		return []literal{at}
	}
	partAt := func(key cty.Value) literal {
		return at.extendPath(fmt.Sprintf("[%#v]", key), func(value cty.Value) cty.Value {
			if value.Type().IsSetType() {
				return compare.Absent
			}
			return compare.Follow(value, cty.IndexPath(key))
		})
	}
	var found []literal
	for _, key := range slices.Sorted(maps.Keys(p.byKey)) {
		found = append(found, p.byKey[key].literals(partAt(cty.StringVal(key)))...)
	}
	for i, item := range p.items {
		found = append(found, item.literals(partAt(cty.NumberIntVal(int64(i))))...)
	}
	return found
}
