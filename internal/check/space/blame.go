package space

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/eval"
)

// WithoutInventions makes unknown whatever we made up that flows into a site: values, and with
// sizes also lengths and keys. A failure that survives this owes nothing to them.
// It says whether there was any such thing.
func (s *Space) WithoutInventions(site *eval.Site, set Set, sizes bool) (Set, bool) {
	use := s.useOf(site)
	var invented inputs
	for _, in := range use.flows() {
		for _, part := range in.family() {
			if part.filler != nil && s.holdsInvention(part, set) {
				invented = append(invented, part)
			}
		}
	}
	if sizes {
		for _, in := range union(use.origin.sizes, use.origin.from) {
			if s.holdsInvention(in, set) {
				invented = append(invented, in)
			}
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

// holdsInvention says whether the input's value, or for a collection its size, is of our making.
func (s *Space) holdsInvention(in *Input, set Set) bool {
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
