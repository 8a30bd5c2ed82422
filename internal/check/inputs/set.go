package inputs

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// InputSet is one combination of variable values under which a module is tested. It lists only the variables and
// attributes that are set explicitly. Any other variable keeps its default, or gets a sample value if it is required.
// An InputSet is immutable, and is sorted so that a variable comes before its attributes.
type InputSet []*InputValueChoice

// CannotBeCombinedWith reports whether two test values contradict each other. They do if both are for the same variable
// or attribute. They also do if one sets a part of something that the other makes null or empty, as `var.a.b = 1` and
// `var.a = null` do.
func (c *InputValueChoice) CannotBeCombinedWith(other *InputValueChoice) bool {
	switch {
	case c.Input.Variable != other.Input.Variable:
		return false
	case c.Input == other.Input:
		return true
	case c.Input.IsNestedInOrEqualTo(other.Input):
		return other.isNullEmptyOrUnknown()
	}
	return other.Input.IsNestedInOrEqualTo(c.Input) && c.isNullEmptyOrUnknown()
}

func (c *InputValueChoice) isNullEmptyOrUnknown() bool {
	isEmptyCollection := compare.IsNullOrZeroLength(c.Value) && c.Input.inferredType().IsCollectionType()
	return !compare.IsKnownNonNull(c.Value) || isEmptyCollection
}

// CopyWithChoicesAdded returns a copy of the set with the given values added. An added value replaces any value in the
// set that it cannot be combined with, such as another value for the same variable.
func (s InputSet) CopyWithChoicesAdded(choices ...*InputValueChoice) InputSet {
	merged := append(make(InputSet, 0, len(s)+len(choices)), s...)
	for _, choice := range choices {
		merged = slices.DeleteFunc(merged, choice.CannotBeCombinedWith)
		at, _ := slices.BinarySearchFunc(merged, choice, func(a, b *InputValueChoice) int { return cmp.Compare(a.Input.id, b.Input.id) })
		merged = slices.Insert(merged, at, choice)
	}
	return merged
}

// IsCompatibleWith reports whether a variable value can be added to the set without contradicting a value that is
// already there, such as another value for the same variable.
func (s InputSet) IsCompatibleWith(choice *InputValueChoice) bool {
	return !slices.ContainsFunc(s, choice.CannotBeCombinedWith)
}

// IsSupersetOf reports whether every variable value in other is also in this set.
func (s InputSet) IsSupersetOf(other InputSet) bool {
	return !slices.ContainsFunc(other, func(choice *InputValueChoice) bool { return !slices.Contains(s, choice) })
}

// HasValueFromOrigin reports whether any value in the set has the given origin, for example whether any was given by
// the user or was taken from the module's source.
func (s InputSet) HasValueFromOrigin(source ValueOrigin) bool {
	return slices.ContainsFunc(s, func(choice *InputValueChoice) bool { return choice.Source == source })
}

// Hash returns a hash of the variable values in the set. It is used to recognise a combination of values that has
// already been tested.
func (s InputSet) Hash() eval.Hash {
	var hash eval.Hash
	for _, choice := range s {
		hash = hash.CombinedWith(eval.Hash(choice.id))
	}
	return hash
}

// choicesForInputAndNestedInputs returns the values in the set that are for the given variable or attribute, or for
// anything nested inside it.
func (s InputSet) choicesForInputAndNestedInputs(in *ModuleInput) InputSet {
	start := slices.IndexFunc(s, func(choice *InputValueChoice) bool { return choice.Input.IsNestedInOrEqualTo(in) })
	if start < 0 {
		return nil
	}
	end := start + 1
	for end < len(s) && s[end].Input.IsNestedInOrEqualTo(in) {
		end++
	}
	return s[start:end]
}

// Without returns a copy of the set from which the given variable values are removed.
func (s InputSet) Without(choices ...*InputValueChoice) InputSet {
	return slices.DeleteFunc(slices.Clone(s), func(choice *InputValueChoice) bool { return slices.Contains(choices, choice) })
}

// WithoutValuesForNestedInputsOf returns a copy of the set that has no value for an input, and none for anything inside that input.
func (s InputSet) WithoutValuesForNestedInputsOf(in *ModuleInput) InputSet {
	return s.Without(s.choicesForInputAndNestedInputs(in)...)
}

// CopiesWithUpToTwoChoicesAdded yields the set itself, then a copy of the set with each one of the given variable
// values added, and then a copy with each pair of those values added. It skips pairs whose two values
// contradict each other.
func (s InputSet) CopiesWithUpToTwoChoicesAdded(choices []*InputValueChoice) iter.Seq[InputSet] {
	return func(yield func(InputSet) bool) {
		if !yield(s) {
			return
		}
		for _, choice := range choices {
			if !yield(s.CopyWithChoicesAdded(choice)) {
				return
			}
		}
		for i, second := range choices {
			for _, first := range choices[:i] {
				if !first.CannotBeCombinedWith(second) && !yield(s.CopyWithChoicesAdded(first, second)) {
					return
				}
			}
		}
	}
}
