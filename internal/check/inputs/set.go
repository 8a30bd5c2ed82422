package inputs

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Set is one combination of variable values to test, called an input set. It lists only the chosen values: other
// variables keep their defaults, or get a sample value if they are required. A Set is immutable, and sorted so
// that a variable comes before its attributes.
type Set []*Choice

// Excludes reports whether two choices cannot be in the same input set. That is so if they are for the same input,
// or if one is for a part of a value that the other makes null or empty.
func (c *Choice) Excludes(other *Choice) bool {
	switch {
	case c.Input.Variable != other.Input.Variable:
		return false
	case c.Input == other.Input:
		return true
	case c.Input.Within(other.Input):
		return other.isNullEmptyOrUnknown()
	}
	return other.Input.Within(c.Input) && c.isNullEmptyOrUnknown()
}

func (c *Choice) isNullEmptyOrUnknown() bool {
	isEmptyCollection := compare.IsBlank(c.Value) && c.Input.inferredType().IsCollectionType()
	return !compare.IsKnownNonNull(c.Value) || isEmptyCollection
}

// With returns a copy of the set with the choices added. Each replaces any earlier choice that it contradicts.
func (s Set) With(choices ...*Choice) Set {
	merged := append(make(Set, 0, len(s)+len(choices)), s...)
	for _, choice := range choices {
		merged = slices.DeleteFunc(merged, choice.Excludes)
		at, _ := slices.BinarySearchFunc(merged, choice, func(a, b *Choice) int { return cmp.Compare(a.Input.id, b.Input.id) })
		merged = slices.Insert(merged, at, choice)
	}
	return merged
}

// Admits reports whether a choice can be added to the set without contradicting one that is already there.
func (s Set) Admits(choice *Choice) bool { return !slices.ContainsFunc(s, choice.Excludes) }

// Includes reports whether every choice in other is also in this set.
func (s Set) Includes(other Set) bool {
	return !slices.ContainsFunc(other, func(choice *Choice) bool { return !slices.Contains(s, choice) })
}

// Has reports whether any value in the set has the given origin, such as the user or the module's source.
func (s Set) Has(source Source) bool {
	return slices.ContainsFunc(s, func(choice *Choice) bool { return choice.Source == source })
}

// Hash returns a hash of the choices in the set, by which a set that was tried before is recognised.
func (s Set) Hash() eval.Hash {
	var hash eval.Hash
	for _, choice := range s {
		hash = hash.With(eval.Hash(choice.id))
	}
	return hash
}

// choicesFor returns the set's choices for an input and for the attributes and elements inside it.
func (s Set) choicesFor(in *Input) Set {
	start := slices.IndexFunc(s, func(choice *Choice) bool { return choice.Input.Within(in) })
	if start < 0 {
		return nil
	}
	end := start + 1
	for end < len(s) && s[end].Input.Within(in) {
		end++
	}
	return s[start:end]
}

// Without returns the set without the given choices.
func (s Set) Without(choices ...*Choice) Set {
	return slices.DeleteFunc(slices.Clone(s), func(choice *Choice) bool { return slices.Contains(choices, choice) })
}

// Variations yields the set itself, then the set with each of the choices, then with each pair of them.
func (s Set) Variations(choices []*Choice) iter.Seq[Set] {
	return func(yield func(Set) bool) {
		if !yield(s) {
			return
		}
		for _, choice := range choices {
			if !yield(s.With(choice)) {
				return
			}
		}
		for i, second := range choices {
			for _, first := range choices[:i] {
				if !first.Excludes(second) && !yield(s.With(first, second)) {
					return
				}
			}
		}
	}
}
