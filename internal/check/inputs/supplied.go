package inputs

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
)

// FromValues turns values that someone wrote into a set. What is secret or unknown is replaced by a
// plausible placeholder, so the set can be shown.
func (s *Space) FromValues(values map[string]cty.Value, secrets *redact.Secrets) Set {
	var set Set
	for root, value := range s.rootsOf(values) {
		replaced := false
		choice := &Choice{Input: root, Source: Supplied}
		choice.Value = replaceSecrets(inputList{root}, root.Name, value, secrets, func(in *Input, _ cty.Value) cty.Value {
			replaced = true
			return in.plausible(0)
		})
		if replaced {
			choice.Source = root.generatedSource(choice.Value)
		}
		if !root.changesNothing(choice) {
			set = set.With(s.withID(choice))
		}
	}
	return set
}

// partOrBlank returns the input for a part, or a blank one if the module never looks at that part.
func (in *Input) partOrBlank(name string) *Input {
	for _, key := range []string{name, anyElement} {
		if part := in.children[key]; part != nil {
			return part
		}
	}
	return &Input{Variable: in.Variable, Parent: in, Name: name, Type: cty.DynamicPseudoType}
}

// AsGenerated returns supplied values marked as generated. The search mixes these with other choices,
// so a failure says nothing about the inputs as their author wrote them.
func (s *Space) AsGenerated(supplied Set) Set {
	generated := make(Set, len(supplied))
	for i, choice := range supplied {
		generated[i] = s.withID(&Choice{Input: choice.Input, Value: choice.Value, Source: choice.Input.generatedSource(choice.Value)})
	}
	return generated
}

func (in *Input) generatedSource(value cty.Value) Source {
	switch {
	case value.IsNull():
		return sourceIfTested(in.nullExpected)
	case value.Type() == cty.Bool:
		return FromModule
	case in.guessesShape(value):
		return Unexpected
	}
	return Generated
}

// Trim drops the elements and attributes of a set's values that are not needed for holds to be true.
func (s *Space) Trim(set Set, holds func(Set) bool) Set {
	for _, choice := range set {
		current := choice
		trim(choice.Value, func(smaller cty.Value) bool {
			candidate := s.withID(&Choice{Input: choice.Input, Value: smaller, Source: choice.Source, Secret: choice.Secret})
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
