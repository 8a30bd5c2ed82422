package source

import (
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
)

// IsKeyed reports whether a value is a known, non-null map or object.
func IsKeyed(value cty.Value) bool {
	return compare.IsKnownNonNull(value) && (value.Type().IsObjectType() || value.Type().IsMapType())
}

// IsOrdered reports whether a value is a known, non-null list or tuple.
func IsOrdered(value cty.Value) bool {
	return compare.IsKnownNonNull(value) && (value.Type().IsListType() || value.Type().IsTupleType())
}

// IsSequence reports whether a value is a known, non-null list, tuple or set.
func IsSequence(value cty.Value) bool {
	return IsOrdered(value) || compare.IsKnownNonNull(value) && value.Type().IsSetType()
}

// Same reports whether two values are known, and would be equal after Terraform's automatic type conversion. For
// example, a tuple equals a list with the same elements, and "5" equals 5.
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

// KeysOfEither returns the sorted union of the keys of two maps or objects.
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

// Part returns value[key], as an HCL index expression would. It returns null if there is no such element or attribute,
// and an unknown value if value itself is unknown.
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

// PartAt returns value[keys[0]][keys[1]] and so on, together with the number of keys that it used. It stops early at an
// unknown key or at a set, since the elements of a set have no keys.
func PartAt(value cty.Value, keys []cty.Value) (nested cty.Value, keysUsed int) {
	for i, key := range keys {
		if value.Type().IsSetType() || !key.IsKnown() {
			return value, i
		}
		value = Part(value, key)
	}
	return value, len(keys)
}

// IsHeldBy reports whether an actual value contains everything in a configured value, ignoring differences in
// formatting. Extra attributes in the actual value are allowed, since providers fill in what a configuration omits.
// Lists must have the same length.
func IsHeldBy(configured, actual cty.Value) bool {
	switch {
	case !configured.IsKnown() || !actual.IsKnown():
		return false
	case compare.IsEmpty(configured) && compare.IsEmpty(actual):
		return true
	case configured.IsNull() || actual.IsNull():
		return false
	case IsKeyed(configured) && IsKeyed(actual):
		for key, part := range configured.Elements() {
			if !part.IsNull() && !IsHeldBy(part, Part(actual, key)) {
				return false
			}
		}
		return true
	case IsSequence(configured) && IsKeyed(actual):
		// A nested block is always configured as a list here, but the state holds it as a single object if the schema
		// allows only one such block.
		return configured.LengthInt() == 1 && IsHeldBy(configured.AsValueSlice()[0], actual)
	case IsSequence(configured) && IsSequence(actual):
		return configured.LengthInt() == actual.LengthInt() && areAllHeld(configured.AsValueSlice(), actual.AsValueSlice())
	case spelling.Same(configured, actual):
		return true
	}
	document := spelling.Document(configured)
	return !document.IsNull() && IsHeldBy(document, spelling.Document(actual))
}

// areAllHeld reports whether each configured element is contained in some actual element. It tries the same index
// first, so it takes linear time unless the order differs.
func areAllHeld(configured, actual []cty.Value) bool {
	for i, element := range configured {
		isHolder := func(candidate cty.Value) bool { return IsHeldBy(element, candidate) }
		if !isHolder(actual[i]) && !slices.ContainsFunc(actual, isHolder) {
			return false
		}
	}
	return true
}

// likeliestElement returns the index of the configured element that a planned element most likely came from. It picks
// the one with the most values in common, because a set does not keep the configured order. indexOnTie is chosen if
// there is a tie, and may be -1 for no preference.
func likeliestElement(configured []cty.Value, planned cty.Value, indexOnTie int) int {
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
	if indexOnTie >= 0 && indexOnTie < len(configured) {
		best = indexOnTie
	}
	bestScore := score(configured[best])
	for i, element := range configured {
		if own := score(element); own > bestScore {
			best = i
			bestScore = own
		}
	}
	return best
}

// namedPrimitivesIn returns the set of strings, numbers and bools inside a value, each as "name=value", where name is
// that of the attribute that holds it.
func namedPrimitivesIn(value cty.Value) map[string]bool {
	facts := map[string]bool{}
	for path, leaf := range compare.Leaves(value) {
		name := ""
		for _, step := range path {
			// In a set of strings, the key of a path step is the element itself. Do not mistake it for
			// an attribute name.
			if key := compare.StepKey(step); key.Type() == cty.String && !key.RawEquals(leaf) {
				name = key.AsString()
			}
		}
		facts[name+"="+compare.Text(leaf)] = true
	}
	return facts
}
