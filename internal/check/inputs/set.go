package inputs

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// InputSet is one combination of variable values under which a module is tested. It lists only the values that were
// chosen: other variables keep their defaults, or get a sample value if they are required. An InputSet is immutable,
// and is sorted so that a variable comes before its attributes.
type InputSet []*ValueChoice

// CannotBeCombinedWith reports whether two chosen values cannot be used together. That is the case if both are for the same
// input, or if one sets an attribute or element of a value that the other makes null or empty.
func (c *ValueChoice) CannotBeCombinedWith(other *ValueChoice) bool {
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

func (c *ValueChoice) isNullEmptyOrUnknown() bool {
	isEmptyCollection := compare.IsNullOrZeroLength(c.Value) && c.Input.inferredType().IsCollectionType()
	return !compare.IsKnownNonNull(c.Value) || isEmptyCollection
}

// CopyWithChoicesAdded returns a copy of the set with the given values added. An added value replaces any value in the set that it
// cannot be combined with, such as another value for the same variable.
func (s InputSet) CopyWithChoicesAdded(choices ...*ValueChoice) InputSet {
	merged := append(make(InputSet, 0, len(s)+len(choices)), s...)
	for _, choice := range choices {
		merged = slices.DeleteFunc(merged, choice.CannotBeCombinedWith)
		at, _ := slices.BinarySearchFunc(merged, choice, func(a, b *ValueChoice) int { return cmp.Compare(a.Input.id, b.Input.id) })
		merged = slices.Insert(merged, at, choice)
	}
	return merged
}

// IsCompatibleWith reports whether a choice can be added to the set without contradicting one that is already there.
func (s InputSet) IsCompatibleWith(choice *ValueChoice) bool {
	return !slices.ContainsFunc(s, choice.CannotBeCombinedWith)
}

// IsSupersetOf reports whether every choice in other is also in this set.
func (s InputSet) IsSupersetOf(other InputSet) bool {
	return !slices.ContainsFunc(other, func(choice *ValueChoice) bool { return !slices.Contains(s, choice) })
}

// HasValueFromOrigin reports whether any value in the set has the given origin, for example whether any was given by
// the user or was taken from the module's source.
func (s InputSet) HasValueFromOrigin(source ValueOrigin) bool {
	return slices.ContainsFunc(s, func(choice *ValueChoice) bool { return choice.Source == source })
}

// Hash returns a hash of the choices in the set, by which a set that was tried before is recognised.
func (s InputSet) Hash() eval.Hash {
	var hash eval.Hash
	for _, choice := range s {
		hash = hash.CombinedWith(eval.Hash(choice.id))
	}
	return hash
}

// choicesForInputAndNestedInputs returns the set's choices for an input and for the attributes and elements inside it.
func (s InputSet) choicesForInputAndNestedInputs(in *ModuleInput) InputSet {
	start := slices.IndexFunc(s, func(choice *ValueChoice) bool { return choice.Input.IsNestedInOrEqualTo(in) })
	if start < 0 {
		return nil
	}
	end := start + 1
	for end < len(s) && s[end].Input.IsNestedInOrEqualTo(in) {
		end++
	}
	return s[start:end]
}

// Without returns the set without the given choices.
func (s InputSet) Without(choices ...*ValueChoice) InputSet {
	return slices.DeleteFunc(slices.Clone(s), func(choice *ValueChoice) bool { return slices.Contains(choices, choice) })
}

// ExtensionsByUpToTwoChoices yields the set itself, then the set extended by each one of the choices, and then the set
// extended by each compatible pair of the choices.
func (s InputSet) ExtensionsByUpToTwoChoices(choices []*ValueChoice) iter.Seq[InputSet] {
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
