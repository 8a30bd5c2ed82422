package space

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// WithoutInventions makes unknown the values, lengths and keys of our making that go into the piece
// of a site at the given range. A fault that survives this owes nothing to them. It says whether
// there was any such thing.
func (s *Space) WithoutInventions(site *eval.Site, at hcl.Range, set Set) (Set, bool) {
	source := s.useOf(site).origin
	for _, part := range s.parts[site] {
		if part.at.ContainsOffset(at.Start.Byte) {
			source = either(source, part.origin)
		}
	}
	var invented inputs
	for _, in := range union(source.is, source.from) {
		for _, part := range in.family() {
			if part.filler != nil && s.HoldsInvention(part, set) {
				invented = append(invented, part)
			}
		}
	}
	// A list that is there to carry a value which the module names is not what is being tried.
	carriesStated := func(in *Input) bool {
		return slices.ContainsFunc(source.is, func(element *Input) bool {
			return element.Parent == in && element.filler != nil && s.holdsStated(element, set)
		}) && at == site.Range
	}
	for _, in := range union(source.sizes, source.from) {
		if s.HoldsInvention(in, set) && !slices.ContainsFunc(source.sizes, carriesStated) {
			invented = append(invented, in)
		}
	}
	for _, in := range invented {
		set = set.With(s.identify(&Choice{Input: in, Value: unknownOf(in.shape()), Source: Stated}))
	}
	return set, len(invented) > 0
}

func unknownOf(ty cty.Type) cty.Value {
	if ty.HasDynamicTypes() || ty.IsObjectType() {
		return cty.DynamicVal
	}
	return cty.UnknownVal(ty.WithoutOptionalAttributesDeep()).RefineNotNull()
}

func (s *Space) holdsStated(in *Input, set Set) bool {
	value := in.in(s.roots[in.Variable].written(set))
	return value != cty.NilVal && slices.ContainsFunc(in.stated, value.RawEquals)
}

// HoldsInvention says whether the input's value, or for a collection its size, is of our making.
func (s *Space) HoldsInvention(in *Input, set Set) bool {
	root := s.roots[in.Variable]
	written := root.written(set)
	value := in.in(written)
	if value == cty.NilVal || !value.IsKnown() || value.IsNull() || in.shape() == cty.Bool {
		return false
	}
	// The nearest choice at or above the input wrote it, if it has this very value there.
	for _, choice := range slices.Backward(set.within(root)) {
		if !in.Within(choice.Input) {
			continue
		}
		if choice.Input == in {
			return choice.Source >= Invented
		}
		if choice.Source == Given && in.in(root.written(Set{choice})) != cty.NilVal {
			return false
		}
	}
	if byDefault := in.in(root.Default); byDefault != cty.NilVal && !isBlank(byDefault) {
		if in.filler == nil && len(set.within(in)) > 0 || byDefault.RawEquals(value) {
			return false
		}
	}
	return in.filler == nil || !slices.ContainsFunc(in.stated, value.RawEquals)
}

// Unheard says whether a choice is a value of ours for an input whose values the module lists.
func (c *Choice) Unheard() bool {
	return c.Source == Invented && c.Input.isEnumerated() && c.Input.shape() == cty.String &&
		!slices.ContainsFunc(c.Input.stated, c.Value.RawEquals)
}

// MismatchesLengths says whether the set fills a collection, while the piece of the site at the
// given range depends on another that is left empty.
func (s *Space) MismatchesLengths(site *eval.Site, at hcl.Range, set Set) bool {
	fills := func(choice *Choice) bool {
		return choice.Source != Stated && !isBlank(choice.Value) && (choice.Input.shape().IsCollectionType() || choice.Input.Name == anyElement)
	}
	leftEmpty := func(in *Input) bool {
		return in.Parent == nil && in.shape().IsCollectionType() && in.OffByDefault() && len(set.within(in)) == 0
	}
	if at == site.Range {
		return slices.ContainsFunc(set, fills) && slices.ContainsFunc(s.useOf(site).origin.sizes, leftEmpty)
	}
	// The pieces are in the order of evaluation, so the first is the innermost.
	piece := slices.IndexFunc(s.parts[site], func(part part) bool { return part.at.ContainsOffset(at.Start.Byte) })
	return piece >= 0 && slices.ContainsFunc(set, fills) && slices.ContainsFunc(s.parts[site][piece].origin.reads(), leftEmpty)
}
