package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// PatternIndex finds the patterns that fit a configuration without trying them all. It files each
// under its rarest literal, such as its name, so thousands of blocks cost no more each than a few.
type PatternIndex struct {
	patterns []Pattern
	// shelves holds those that have a literal, by its place and type, and unfiled the others.
	shelves map[string]*shelf
	unfiled []int
}

// shelf holds the positions of the patterns that are filed under a literal at one place.
type shelf struct {
	// sample is any of those literals.
	sample literal
	all    []int
	byText map[string][]int
}

// literal is a value that a pattern demands.
type literal struct {
	value cty.Value
	// place names where, and in returns what a configuration has there, or null if that is not one value.
	place string
	in    func(config cty.Value) cty.Value
}

func (l literal) shelfName() string { return l.place + " " + l.value.Type().FriendlyName() }

func (l literal) key() string { return l.shelfName() + " " + compare.Text(l.value) }

// NewPatternIndex takes patterns of one schema.
func NewPatternIndex(patterns []Pattern) *PatternIndex {
	x := &PatternIndex{patterns: patterns, shelves: map[string]*shelf{}}
	literals := make([][]literal, len(patterns))
	uses := map[string]int{}
	sharing := map[string]int{}
	for i, pattern := range patterns {
		literals[i] = pattern.literals(literal{in: func(config cty.Value) cty.Value { return config }})
		for _, l := range literals[i] {
			uses[l.key()]++
			sharing[l.shelfName()]++
		}
	}
	for i, own := range literals {
		if len(own) == 0 {
			x.unfiled = append(x.unfiled, i)
			continue
		}
		// Every shelf is looked at for each configuration, so the fewer the better.
		rarest := slices.MinFunc(own, func(a, b literal) int {
			return cmp.Or(uses[a.key()]-uses[b.key()], sharing[b.shelfName()]-sharing[a.shelfName()])
		})
		if x.shelves[rarest.shelfName()] == nil {
			x.shelves[rarest.shelfName()] = &shelf{sample: rarest, byText: map[string][]int{}}
		}
		s := x.shelves[rarest.shelfName()]
		text := compare.Text(rarest.value)
		s.all = append(s.all, i)
		s.byText[text] = append(s.byText[text], i)
	}
	return x
}

// Fitting returns the positions of the patterns that fit a configuration, in order.
func (x *PatternIndex) Fitting(config cty.Value) []int {
	found := slices.Clone(x.unfiled)
	for _, s := range x.shelves {
		if value := s.sample.in(config); compare.Present(value) && value.Type() == s.sample.value.Type() {
			found = append(found, s.byText[compare.Text(value)]...)
		} else {
			found = append(found, s.all...)
		}
	}
	slices.Sort(found)
	return slices.DeleteFunc(found, func(i int) bool { return !x.patterns[i].Fits(config) })
}

// inside returns the place that one more step leads to.
func (l literal) inside(name string, step func(cty.Value) cty.Value) literal {
	return literal{place: l.place + name, in: func(config cty.Value) cty.Value { return step(l.in(config)) }}
}

func (p Pattern) literals(at literal) []literal {
	var found []literal
	for _, field := range p {
		own := at.inside("."+field.Name, field.in)
		if field.value != nil {
			found = append(found, field.value.literals(own)...)
		}
		for _, block := range field.blocks {
			found = append(found, block.literals(own.inside("[only]", func(value cty.Value) cty.Value {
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
	if at.value = p.literal; p.isLiteral() && !p.literal.IsNull() {
		return []literal{at}
	}
	partAt := func(key cty.Value) literal {
		return at.inside(fmt.Sprintf("[%#v]", key), func(value cty.Value) cty.Value {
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
