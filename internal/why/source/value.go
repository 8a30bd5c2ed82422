package source

import (
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
)

// IsKeyed reports whether a value is a map or an object that can be looked into.
func IsKeyed(value cty.Value) bool {
	return compare.IsKnownNonNull(value) && (value.Type().IsObjectType() || value.Type().IsMapType())
}

// IsOrdered reports whether a value is a list or a tuple that can be looked into.
func IsOrdered(value cty.Value) bool {
	return compare.IsKnownNonNull(value) && (value.Type().IsListType() || value.Type().IsTupleType())
}

// IsSequence reports whether a value is a list, a tuple or a set that can be looked into.
func IsSequence(value cty.Value) bool {
	return IsOrdered(value) || compare.IsKnownNonNull(value) && value.Type().IsSetType()
}

// Same reports whether two values are known to be the same once the engine has converted them to one type.
// A tuple is thus the same as a list of its elements, and "5" the same as 5.
func Same(a, b cty.Value) bool {
	switch {
	case !a.IsKnown() || !b.IsKnown():
		return false
	case a.IsNull() || b.IsNull():
		return a.IsNull() && b.IsNull()
	case a.Type().IsPrimitiveType() && b.Type().IsPrimitiveType():
		return compare.Text(a) == compare.Text(b)
	case IsKeyed(a) && IsKeyed(b):
		return !slices.ContainsFunc(KeysOfEither(a, b), func(key cty.Value) bool { return !Same(Part(a, key), Part(b, key)) })
	case IsSequence(a) && IsSequence(b) && a.LengthInt() == b.LengthInt():
		return slices.EqualFunc(a.AsValueSlice(), b.AsValueSlice(), Same)
	default:
		return false
	}
}

// KeysOfEither returns the keys that either of two maps or objects has, in order.
func KeysOfEither(a, b cty.Value) []cty.Value {
	var names []string
	for _, value := range []cty.Value{a, b} {
		for key := range value.Elements() {
			names = append(names, key.AsString())
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	keys := make([]cty.Value, len(names))
	for i, name := range names {
		keys[i] = cty.StringVal(name)
	}
	return keys
}

// Part returns the element or attribute of a value that a key selects, as an index expression does.
// It is null if there is none, and unknown if the value is.
func Part(value, key cty.Value) cty.Value {
	switch {
	case !value.IsKnown():
		return cty.DynamicVal
	case !compare.IsKnownNonNull(key) || !key.Type().IsPrimitiveType():
		return compare.Absent
	case IsKeyed(value):
		return compare.Follow(value, cty.IndexStringPath(compare.Text(key)))
	}
	if index, err := strconv.Atoi(compare.Text(key)); err == nil && IsOrdered(value) && index >= 0 {
		return compare.Follow(value, cty.IndexIntPath(index))
	}
	return compare.Absent
}

// PartAt follows several keys. It stops at a set, whose elements have no keys, and returns how many it has followed.
func PartAt(value cty.Value, keys []cty.Value) (part cty.Value, followed int) {
	for i, key := range keys {
		if value.Type().IsSetType() || !key.IsKnown() {
			return value, i
		}
		value = Part(value, key)
	}
	return value, len(keys)
}

// IsHeldBy reports whether an object holds all that was written, in any spelling. Whatever else the object holds
// does not count, since a provider fills in what a configuration leaves out. A list has to be of the same length.
func IsHeldBy(written, held cty.Value) bool {
	switch {
	case !written.IsKnown() || !held.IsKnown():
		return false
	case compare.IsEmpty(written) && compare.IsEmpty(held):
		return true
	case written.IsNull() || held.IsNull():
		return false
	case IsKeyed(written) && IsKeyed(held):
		for key, part := range written.Elements() {
			if !part.IsNull() && !IsHeldBy(part, Part(held, key)) {
				return false
			}
		}
		return true
	case IsSequence(written) && IsKeyed(held):
		// A block that may be written only once is stored as an object.
		return written.LengthInt() == 1 && IsHeldBy(written.AsValueSlice()[0], held)
	case IsSequence(written) && IsSequence(held):
		return written.LengthInt() == held.LengthInt() && areAllHeld(written.AsValueSlice(), held.AsValueSlice())
	case spelling.Same(written, held):
		return true
	}
	document := spelling.Document(written)
	return !document.IsNull() && IsHeldBy(document, spelling.Document(held))
}

// areAllHeld looks for each element at its own index first, so that it takes linear time unless the order differs.
func areAllHeld(written, held []cty.Value) bool {
	for i, element := range written {
		isHolder := func(candidate cty.Value) bool { return IsHeldBy(element, candidate) }
		if !isHolder(held[i]) && !slices.ContainsFunc(held, isHolder) {
			return false
		}
	}
	return true
}

// likeliestElement returns the index of the written element that an element of the plan was made from. The order of a
// set is not the written one, so it goes by the values that they share. preferred wins a tie, and may be -1.
func likeliestElement(written []cty.Value, planned cty.Value, preferred int) int {
	facts := namedPrimitivesIn(planned)
	score := func(element cty.Value) (shared int) {
		for fact := range namedPrimitivesIn(element) {
			if facts[fact] {
				shared++
			} else {
				shared--
			}
		}
		return shared
	}
	best := 0
	if preferred >= 0 && preferred < len(written) {
		best = preferred
	}
	bestScore := score(written[best])
	for i, element := range written {
		if own := score(element); own > bestScore {
			best = i
			bestScore = own
		}
	}
	return best
}

// namedPrimitivesIn returns each primitive in a value together with the name of the attribute that holds it.
func namedPrimitivesIn(value cty.Value) map[string]bool {
	facts := map[string]bool{}
	for path, leaf := range compare.Leaves(value) {
		name := ""
		for _, step := range path {
			// The key of a step into a set of strings is the leaf itself, and no name.
			if key := compare.StepKey(step); key.Type() == cty.String && !key.RawEquals(leaf) {
				name = key.AsString()
			}
		}
		facts[name+"="+compare.Text(leaf)] = true
	}
	return facts
}
