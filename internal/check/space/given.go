package space

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
)

// Base turns values that someone wrote into a set. What is secret or unknown is replaced by a
// plausible placeholder, so the set can be shown.
func (s *Space) Base(values map[string]cty.Value, secrets *redact.Secrets) Set {
	var set Set
	for root, value := range s.rootsOf(values) {
		replaced := false
		choice := &Choice{Input: root, Source: Given}
		choice.Value = replaceSecrets(inputs{root}, root.Name, value, secrets, func(in *Input, _ cty.Value) cty.Value {
			replaced = true
			return in.plausible(0)
		})
		if replaced {
			choice.Source = root.borrowedSource(choice.Value)
		}
		if !root.changesNothing(choice) {
			set = set.With(s.identify(choice))
		}
	}
	return set
}

// describing gives the input for a part, or a blank one if the module never looks at that part.
func (in *Input) describing(name string) *Input {
	for _, key := range []string{name, anyElement} {
		if part := in.children[key]; part != nil {
			return part
		}
	}
	return &Input{Variable: in.Variable, Parent: in, Name: name, Type: cty.DynamicPseudoType}
}

// Borrowed gives a base's values as if we had invented them. Once they are taken apart and mixed
// with others, their author no longer vouches for them.
func (s *Space) Borrowed(base Set) Set {
	borrowed := make(Set, len(base))
	for i, choice := range base {
		borrowed[i] = s.identify(&Choice{Input: choice.Input, Value: choice.Value, Source: choice.Input.borrowedSource(choice.Value)})
	}
	return borrowed
}

func (in *Input) borrowedSource(value cty.Value) Source {
	switch {
	case value.IsNull():
		return expected(in.nullExpected)
	case value.Type() == cty.Bool:
		return Stated
	case in.guessesShape(value):
		return Foreign
	}
	return Invented
}

// Trim drops the elements and attributes of a set's values that are not needed for holds to be true.
func (s *Space) Trim(set Set, holds func(Set) bool) Set {
	for _, choice := range set {
		current := choice
		trim(choice.Value, func(smaller cty.Value) bool {
			candidate := s.identify(&Choice{Input: choice.Input, Value: smaller, Source: choice.Source, Secret: choice.Secret})
			changed := slices.Clone(set)
			changed[slices.Index(set, current)] = candidate
			if !holds(changed) {
				return false
			}
			set, current = changed, candidate
			return true
		})
	}
	return set
}

// trim offers smaller values to accept, and returns the last one that it took.
func trim(value cty.Value, accept func(cty.Value) bool) cty.Value {
	if !value.IsKnown() || value.IsNull() || !value.CanIterateElements() {
		return value
	}
	var keys, parts []cty.Value
	for key, part := range value.Elements() {
		keys, parts = append(keys, key), append(parts, part)
	}
	assemble := func() cty.Value {
		if isSequence(value.Type()) {
			return cty.TupleVal(slices.DeleteFunc(slices.Clone(parts), func(part cty.Value) bool { return part == cty.NilVal }))
		}
		entries := map[string]cty.Value{}
		for i, part := range parts {
			if part != cty.NilVal {
				entries[keys[i].AsString()] = part
			}
		}
		return cty.ObjectVal(entries)
	}
	for i := len(parts) - 1; i >= 0; i-- {
		part := parts[i]
		if parts[i] = cty.NilVal; accept(assemble()) {
			continue
		}
		parts[i] = trim(part, func(smaller cty.Value) bool {
			parts[i] = smaller
			return accept(assemble())
		})
	}
	return assemble()
}
