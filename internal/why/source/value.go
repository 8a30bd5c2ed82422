package source

import (
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
)

// IsKnownMapOrObject reports whether a value is a known, non-null map or object.
func IsKnownMapOrObject(value cty.Value) bool {
	return compare.IsKnownNonNull(value) && (value.Type().IsObjectType() || value.Type().IsMapType())
}

// IsKnownListOrTuple reports whether a value is a known, non-null list or tuple.
func IsKnownListOrTuple(value cty.Value) bool {
	return compare.IsKnownNonNull(value) && (value.Type().IsListType() || value.Type().IsTupleType())
}

// IsKnownListTupleOrSet reports whether a value is a known, non-null list, tuple or set.
func IsKnownListTupleOrSet(value cty.Value) bool {
	return IsKnownListOrTuple(value) || compare.IsKnownNonNull(value) && value.Type().IsSetType()
}

// AreEqualAfterTypeConversion reports whether two values are known, and would be equal after Terraform's automatic type
// conversion. For example, a tuple equals a list with the same elements, and "5" equals 5.
func AreEqualAfterTypeConversion(a, b cty.Value) bool {
	switch {
	case !a.IsKnown() || !b.IsKnown():
		return false
	case a.IsNull() || b.IsNull():
		return a.IsNull() && b.IsNull()
	case a.Type().IsPrimitiveType() && b.Type().IsPrimitiveType():
		return compare.PrimitiveAsString(a) == compare.PrimitiveAsString(b)
	case IsKnownMapOrObject(a) && IsKnownMapOrObject(b):
		return !slices.ContainsFunc(SortedUnionOfKeys(a, b), func(key cty.Value) bool {
			return !AreEqualAfterTypeConversion(ElementOrAttributeAtKey(a, key), ElementOrAttributeAtKey(b, key))
		})
	case IsKnownListTupleOrSet(a) && IsKnownListTupleOrSet(b) && a.LengthInt() == b.LengthInt():
		return slices.EqualFunc(a.AsValueSlice(), b.AsValueSlice(), AreEqualAfterTypeConversion)
	default:
		return false
	}
}

// SortedUnionOfKeys returns the sorted union of the keys of two maps or objects.
func SortedUnionOfKeys(a, b cty.Value) []cty.Value {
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

// ElementOrAttributeAtKey returns value[key], as an HCL index expression would. It returns null if there is no such
// element or attribute, and an unknown value if value itself is unknown.
func ElementOrAttributeAtKey(value, key cty.Value) cty.Value {
	switch {
	case !value.IsKnown():
		return cty.DynamicVal
	case !compare.IsKnownNonNull(key) || !key.Type().IsPrimitiveType():
		return compare.Absent
	case IsKnownMapOrObject(value):
		return compare.ValueAtPath(value, cty.IndexStringPath(compare.PrimitiveAsString(key)))
	}
	if index, err := strconv.Atoi(compare.PrimitiveAsString(key)); err == nil && IsKnownListOrTuple(value) && index >= 0 {
		return compare.ValueAtPath(value, cty.IndexIntPath(index))
	}
	return compare.Absent
}

// NestedValueAtKeys returns value[keys[0]][keys[1]] and so on, together with the number of keys that it used. It stops
// early at an unknown key or at a set, since the elements of a set have no keys.
func NestedValueAtKeys(value cty.Value, keys []cty.Value) (nested cty.Value, keysUsed int) {
	for i, key := range keys {
		if value.Type().IsSetType() || !key.IsKnown() {
			return value, i
		}
		value = ElementOrAttributeAtKey(value, key)
	}
	return value, len(keys)
}

// IsConfiguredValueContainedIn reports whether an actual value contains everything in a configured value, ignoring
// differences in formatting. Extra attributes in the actual value are allowed, since providers fill in what a
// configuration omits. Lists must have the same length.
func IsConfiguredValueContainedIn(configured, actual cty.Value) bool {
	switch {
	case !configured.IsKnown() || !actual.IsKnown():
		return false
	case compare.IsNullOrZeroValue(configured) && compare.IsNullOrZeroValue(actual):
		return true
	case configured.IsNull() || actual.IsNull():
		return false
	case IsKnownMapOrObject(configured) && IsKnownMapOrObject(actual):
		for key, part := range configured.Elements() {
			if !part.IsNull() && !IsConfiguredValueContainedIn(part, ElementOrAttributeAtKey(actual, key)) {
				return false
			}
		}
		return true
	case IsKnownListTupleOrSet(configured) && IsKnownMapOrObject(actual):
		// tfwitness always evaluates the nested blocks of one type as a list. The state holds a single object instead
		// if the schema allows only one such block, so compare the list's only element with that object.
		return configured.LengthInt() == 1 && IsConfiguredValueContainedIn(configured.AsValueSlice()[0], actual)
	case IsKnownListTupleOrSet(configured) && IsKnownListTupleOrSet(actual):
		return configured.LengthInt() == actual.LengthInt() && areAllElementsContainedIn(configured.AsValueSlice(), actual.AsValueSlice())
	case spelling.EqualIgnoringNotation(configured, actual):
		return true
	}
	document := spelling.ParseJSONOrYAMLString(configured)
	return !document.IsNull() && IsConfiguredValueContainedIn(document, spelling.ParseJSONOrYAMLString(actual))
}

// areAllElementsContainedIn reports whether each configured element is contained in some actual element. It tries the
// same index first, so it takes linear time unless the order differs.
func areAllElementsContainedIn(configured, actual []cty.Value) bool {
	for i, element := range configured {
		isHolder := func(candidate cty.Value) bool { return IsConfiguredValueContainedIn(element, candidate) }
		if !isHolder(actual[i]) && !slices.ContainsFunc(actual, isHolder) {
			return false
		}
	}
	return true
}

// indexOfMostSimilarElement returns the index of the configured element that a planned element most likely came from.
// It picks the one with the most values in common, because a set does not keep the configured order. indexOnTie is
// chosen if there is a tie, and may be -1 for no preference.
func indexOfMostSimilarElement(configured []cty.Value, planned cty.Value, indexOnTie int) int {
	facts := primitivesAsNameValuePairs(planned)
	score := func(element cty.Value) (shared int) {
		for fact := range primitivesAsNameValuePairs(element) {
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

// primitivesAsNameValuePairs returns the set of strings, numbers and bools inside a value, each as "name=value", where
// name is that of the attribute that holds it.
func primitivesAsNameValuePairs(value cty.Value) map[string]bool {
	facts := map[string]bool{}
	for path, leaf := range compare.PrimitiveLeaves(value) {
		name := ""
		for _, step := range path {
			// In a set of strings, the key of a path step is the element itself. Do not mistake it for
			// an attribute name.
			if key := compare.StepKey(step); key.Type() == cty.String && !key.RawEquals(leaf) {
				name = key.AsString()
			}
		}
		facts[name+"="+compare.PrimitiveAsString(leaf)] = true
	}
	return facts
}
