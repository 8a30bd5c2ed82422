// Package spelling tells whether two values mean the same but are written differently, such as "1h" and "60m". It knows
// only general notations, such as units and date formats, and has no rules for particular resource types. When in
// doubt, it says that the values differ.
package spelling

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// NotationDifference is a way in which two equivalent values are written differently, such as in case or in time unit.
// Its text is worded to follow "they differ only in" in a message.
type NotationDifference string

// The ways in which two equivalent values can be written differently, each with an example.
const (
	Case       NotationDifference = "case"        // "TCP" and "tcp"
	Quantity   NotationDifference = "unit"        // "1024Mi" and "1Gi", "500m" and 0.5
	Duration   NotationDifference = "time unit"   // "1h" and "60m", "PT1H" or 3600
	Date       NotationDifference = "date format" // "2030-01-01" and "2030-01-01T00:00:00Z"
	Layout     NotationDifference = "layout"      // one JSON or YAML document, indented or ordered in two ways
	Order      NotationDifference = "order"       // ["a", "b"] and ["b", "a"]
	WhiteSpace NotationDifference = "white space" // "a, b\n" and "a,b"
	Base64     NotationDifference = "encoding"    // "aGVsbG8=" and "hello"
	Type       NotationDifference = "type"        // "5" and 5, "true" and true

	FinalDot    NotationDifference = "the final dot of a DNS name" // "www.example.com." and "www.example.com"
	AccountForm NotationDifference = "the form of an AWS account"  // "123456789012" and "arn:aws:iam::123456789012:root"
	Compression NotationDifference = "compression"                 // two gzip streams, in base64, that hold the same text
	// ListOfOne and EmptyOrNull apply only to values inside a JSON or YAML document. Elsewhere, values that differ in
	// these two ways count as really different.
	ListOfOne   NotationDifference = "whether a single value is in a list" // "s3:GetObject" and ["s3:GetObject"], in a policy
	EmptyOrNull NotationDifference = "whether an empty object is null"     // {} and null
)

// maxUnpaired limits the comparison of two collections regardless of order, which takes quadratic time. If more
// elements than this remain after identical strings are removed, the collections are reported as different.
const maxUnpaired = 100

// DifferOnlyInNotation reports whether two values mean the same but are written differently, such as "1h" and "60m",
// and returns the kind of difference. It returns false if they are identical, unknown or really different. For
// collections it returns the first kind of difference that it finds among the elements.
func DifferOnlyInNotation(a, b cty.Value) (kind NotationDifference, onlyNotationDiffers bool) {
	kind, same := compareIgnoringNotation(a, b)
	if !same {
		return "", false
	}
	return kind, kind != ""
}

// EqualIgnoringNotation reports whether two values are equal, or mean the same but are written differently, such as
// "1h" and "60m".
func EqualIgnoringNotation(a, b cty.Value) bool {
	_, same := compareIgnoringNotation(a, b)
	return same
}

// compareIgnoringNotation reports whether two values are equal, or mean the same but are written differently. It also
// returns the kind of difference, such as case or time unit, which is empty for equal values.
func compareIgnoringNotation(a, b cty.Value) (kind NotationDifference, same bool) {
	a, _ = a.Unmark()
	b, _ = b.Unmark()
	switch {
	case !a.IsKnown() || !b.IsKnown():
		return "", false
	case a.IsNull() || b.IsNull():
		return "", a.IsNull() && b.IsNull()
	case a.Type().IsPrimitiveType() && b.Type().IsPrimitiveType():
		return areEquivalentPrimitives(a, b)
	case !a.CanIterateElements() || !b.CanIterateElements() || isMapOrObject(a) != isMapOrObject(b) || a.LengthInt() != b.LengthInt():
		return "", false
	case isMapOrObject(a):
		return areEquivalentMaps(a, b)
	}
	if kind, same := areEquivalentInOrder(a.AsValueSlice(), b.AsValueSlice()); same {
		return kind, true
	}
	kind, same = areEquivalentInAnyOrder(a.AsValueSlice(), b.AsValueSlice())
	if a.Type().IsSetType() || b.Type().IsSetType() {
		return kind, same
	}
	return cmp.Or(kind, Order), same
}

func isMapOrObject(value cty.Value) bool {
	return value.Type().IsObjectType() || value.Type().IsMapType()
}

func areEquivalentMaps(a, b cty.Value) (firstDifference NotationDifference, same bool) {
	if !slices.Equal(sortedKeys(a), sortedKeys(b)) {
		return "", false
	}
	// AsValueSlice lists the elements of a map or an object in the order of their keys.
	return areEquivalentInOrder(a.AsValueSlice(), b.AsValueSlice())
}

func sortedKeys(value cty.Value) []string {
	return slices.Sorted(maps.Keys(value.AsValueMap()))
}

func areEquivalentInOrder(a, b []cty.Value) (firstDifference NotationDifference, same bool) {
	for i := range a {
		kind, same := compareIgnoringNotation(a[i], b[i])
		if !same {
			return "", false
		}
		firstDifference = cmp.Or(firstDifference, kind)
	}
	return firstDifference, true
}

func areEquivalentInAnyOrder(a, b []cty.Value) (firstDifference NotationDifference, same bool) {
	a, b = withoutCommonStrings(a, b)
	if len(a) > maxUnpaired {
		return "", false
	}
	for _, ours := range a {
		partner := slices.IndexFunc(b, func(theirs cty.Value) bool { return EqualIgnoringNotation(ours, theirs) })
		if partner < 0 {
			return "", false
		}
		kind, _ := compareIgnoringNotation(ours, b[partner])
		firstDifference = cmp.Or(firstDifference, kind)
		b = slices.Delete(b, partner, partner+1)
	}
	return firstDifference, true
}

// withoutCommonStrings returns the two lists without the strings that occur in both. It takes linear time.
func withoutCommonStrings(a, b []cty.Value) (restOfA, restOfB []cty.Value) {
	isString := func(value cty.Value) bool {
		return !value.IsMarked() && compare.IsKnownNonNull(value) && value.Type() == cty.String
	}
	unpaired := map[string]int{}
	for _, value := range b {
		if isString(value) {
			unpaired[value.AsString()]++
		} else {
			restOfB = append(restOfB, value)
		}
	}
	for _, value := range a {
		if isString(value) && unpaired[value.AsString()] > 0 {
			unpaired[value.AsString()]--
		} else {
			restOfA = append(restOfA, value)
		}
	}
	for _, value := range b {
		if isString(value) && unpaired[value.AsString()] > 0 {
			unpaired[value.AsString()]--
			restOfB = append(restOfB, value)
		}
	}
	return restOfA, restOfB
}
