package compare

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// DifferenceKind says what sort of difference two values have.
type DifferenceKind int

// The kinds of difference that Diff can find between two values.
const (
	// Substantial means that the two values have different content. The difference is more than a change in the order
	// of elements, and more than one value being null where the other is empty.
	Substantial DifferenceKind = iota
	// Reordered means that two lists have the same elements in a different order.
	Reordered
	// Cosmetic means that one value is null and the other is a zero value, such as "", 0 or [].
	Cosmetic
	// Unknown means that the values cannot be compared, because one of them is not known yet.
	Unknown
)

// Difference is one place where two values differ.
type Difference struct {
	// Path is the attribute path at which the two values differ. It is a path in the first value that was given to
	// Diff. A set has no indexes, so a step into a set uses the element itself as its key.
	Path       cty.Path
	Want, Have cty.Value
	Class      DifferenceKind
	// Missing is set if the wanted value (the field Want) is a list or set of objects, and one of those objects has no
	// counterpart in the actual value (the field Have). Missing is then the path step that selects the first
	// such object.
	Missing cty.PathStep
}

// Diff compares a wanted value with an actual one, and returns the differences at the deepest possible attribute
// paths, in path order.
func Diff(want, have cty.Value) []Difference { return diff(nil, want, have) }

// EqualIgnoringUnknownAndEmpty reports whether two values are the same, ignoring unknown parts and the difference
// between null and empty.
func EqualIgnoringUnknownAndEmpty(a, b cty.Value) bool {
	return !slices.ContainsFunc(Diff(a, b), func(d Difference) bool { return d.Class < Cosmetic })
}

func diff(path cty.Path, want, have cty.Value) []Difference {
	here := Difference{Path: path, Want: want, Have: have}
	switch {
	case !want.IsKnown() || !have.IsKnown():
		here.Class = Unknown
	case Equal(want, have):
		return nil
	case IsNullOrZeroValue(want) && IsNullOrZeroValue(have):
		here.Class = Cosmetic
	case IsNullOrZeroValue(want) || IsNullOrZeroValue(have):
		if !IsNullOrZeroValue(want) && isSequenceOfObjectsOrMaps(want) {
			here.Missing = pathStepToElement(want, 0, want.AsValueSlice())
		}
	case isMapOrObject(want.Type()) && isMapOrObject(have.Type()):
		return diffMapsOrObjects(path, want, have)
	case isSequence(want.Type()) && isSequence(have.Type()):
		return diffListsOrSets(here)
	}
	return []Difference{here}
}

func isSequence(t cty.Type) bool { return isListOrTuple(t) || t.IsSetType() }

func isSequenceOfObjectsOrMaps(value cty.Value) bool {
	return isSequence(value.Type()) && slices.ContainsFunc(value.AsValueSlice(), func(element cty.Value) bool { return isMapOrObject(element.Type()) })
}

func pathStepToElement(collection cty.Value, i int, elements []cty.Value) cty.PathStep {
	if collection.Type().IsSetType() {
		return cty.IndexStep{Key: elements[i]}
	}
	return cty.IndexStep{Key: cty.NumberIntVal(int64(i))}
}

func diffMapsOrObjects(path cty.Path, want, have cty.Value) []Difference {
	keys := want.AsValueMap()
	maps.Copy(keys, have.AsValueMap())
	var found []Difference
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		step := PathStepForKey(want, cty.StringVal(key))
		found = append(found, diff(AppendPathStep(path, step), valueAtStep(want, step), valueAtStep(have, step))...)
	}
	return found
}

func diffListsOrSets(whole Difference) []Difference {
	want := whole.Want.AsValueSlice()
	have := whole.Have.AsValueSlice()
	partners := MatchingElementIndexes(want, have)
	if isListOrTuple(whole.Want.Type()) && len(want) == len(have) {
		if hasSameElementsInOtherOrder(want, have, partners) {
			whole.Class = Reordered
			return []Difference{whole}
		}
		for i := range partners {
			partners[i] = i
		}
	}
	if !isSequenceOfObjectsOrMaps(whole.Want) {
		// Two lists or sets of primitive values are reported as one difference, and not element by element. If the
		// wanted collection contains an unknown value, classify that difference as Unknown.
		if !whole.Want.IsWhollyKnown() {
			whole.Class = Unknown
		}
		return []Difference{whole}
	}

	var found []Difference
	for i, j := range partners {
		step := pathStepToElement(whole.Want, i, want)
		if j >= 0 {
			found = append(found, diff(AppendPathStep(whole.Path, step), want[i], have[j])...)
		} else if whole.Missing == nil {
			whole.Missing = step
		}
	}
	if whole.Missing != nil || len(have) != len(want) {
		found = append([]Difference{whole}, found...)
	}
	return found
}

func hasSameElementsInOtherOrder(want, have []cty.Value, indexesInHave []int) bool {
	for i, j := range indexesInHave {
		if j < 0 || !EqualIgnoringUnknownAndEmpty(want[i], have[j]) {
			return false
		}
	}
	return !slices.IsSorted(indexesInHave)
}
