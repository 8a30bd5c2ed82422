package document

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
)

// DifferenceKind says how a member differs between a written document and another version of that document.
type DifferenceKind int

const (
	// Changed means that both documents have the member, with values that differ by more than their spelling.
	Changed DifferenceKind = iota
	// Missing means that only the written document has the member.
	Missing
	// Added means that only the other document has the member.
	Added
	// respelled means that both documents have the member, with values that differ only in their spelling.
	respelled
)

// Difference is one member in which another version of a document differs from the written one.
type Difference struct {
	Kind DifferenceKind
	// Member is the member's path in the written document. If an element was added to a list, the last step is its
	// position in the other document.
	Member cty.Path
	// Written and Other are the member's values in the two documents. Each is null where the member is absent.
	Written, Other cty.Value
}

// identifyingFields lists the fields by which the objects in a list are usually told apart, the likeliest first.
var identifyingFields = []string{"name", "Name", "id", "Id", "ID", "uid", "Sid", "key", "Key"}

// Compare returns the members in which another version of a document differs from the written one. The order of a list
// does not count, and neither does the spelling of a value. A null member is the same as an absent one.
func Compare(written, other cty.Value) []Difference {
	return slices.DeleteFunc(compareMembers(nil, written, other), func(d Difference) bool { return d.Kind == respelled })
}

// MembersThatDifferOnlyInNotation returns the members that another version of a document has in another spelling, such as "1m" for
// "60s". Their kind is Changed.
func MembersThatDifferOnlyInNotation(written, other cty.Value) (found []Difference) {
	for _, d := range compareMembers(nil, written, other) {
		if d.Kind == respelled {
			d.Kind = Changed
			found = append(found, d)
		}
	}
	return found
}

func compareMembers(member cty.Path, written, other cty.Value) []Difference {
	here := Difference{Member: member, Written: written, Other: other}
	switch {
	case !written.IsKnown() || !other.IsKnown(), written.IsNull() && other.IsNull():
		return nil
	case written.IsNull():
		here.Kind = Added
	case other.IsNull():
		here.Kind = Missing
	case isObject(written) && isObject(other):
		return compareObjects(member, written, other)
	case isList(written) || isList(other):
		// Many APIs accept a single value in place of a list that holds only that value.
		return compareLists(member, written, other)
	case compare.Equal(written, other):
		return nil
	case spelling.EqualIgnoringNotation(written, other):
		here.Kind = respelled
	}
	return []Difference{here}
}

func isObject(value cty.Value) bool { return value.Type().IsObjectType() || value.Type().IsMapType() }

func isList(value cty.Value) bool { return !value.Type().IsPrimitiveType() && !isObject(value) }

func compareObjects(member cty.Path, written, other cty.Value) (found []Difference) {
	keys := slices.Concat(slices.Collect(maps.Keys(written.AsValueMap())), slices.Collect(maps.Keys(other.AsValueMap())))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		step := cty.GetAttrPath(key)
		inner := compare.AppendPathStep(member, step[0])
		found = append(found, compareMembers(inner, compare.ValueAtPath(written, step), compare.ValueAtPath(other, step))...)
	}
	return found
}

func compareLists(member cty.Path, written, other cty.Value) (found []Difference) {
	ours := listElementsOrSingleValue(written)
	theirs := listElementsOrSingleValue(other)
	pathOf := func(index int) cty.Path {
		if !isList(written) {
			return member
		}
		return compare.AppendPathStep(member, cty.IndexStep{Key: cty.NumberIntVal(int64(index))})
	}
	isPaired := make([]bool, len(theirs))
	for i, partner := range pairElements(ours, theirs) {
		counterpart := compare.Absent
		if partner >= 0 {
			counterpart = theirs[partner]
			isPaired[partner] = true
		}
		found = append(found, compareMembers(pathOf(i), ours[i], counterpart)...)
	}
	for j, element := range theirs {
		if !isPaired[j] {
			found = append(found, compareMembers(pathOf(j), compare.Absent, element)...)
		}
	}
	return found
}

func listElementsOrSingleValue(value cty.Value) []cty.Value {
	if isList(value) {
		return value.AsValueSlice()
	}
	return []cty.Value{value}
}

// maxUnpairedElements limits the search for list elements that differ only in spelling, which takes quadratic time.
const maxUnpairedElements = 100

// pairElements returns, for each written element of a list, the position of its counterpart in the other list, or -1.
func pairElements(written, other []cty.Value) []int {
	partners := pairByIdentifyingField(written, other)
	if partners != nil {
		return partners
	}
	partners = compare.MatchingElementIndexes(written, other)
	isTaken := make([]bool, len(other))
	var unpaired []int
	for i, partner := range partners {
		if partner >= 0 {
			isTaken[partner] = true
		} else {
			unpaired = append(unpaired, i)
		}
	}
	pairIf := func(fits func(i, j int) bool) {
		for _, i := range unpaired[:min(len(unpaired), maxUnpairedElements)] {
			for j := range other {
				if partners[i] < 0 && !isTaken[j] && fits(i, j) {
					partners[i], isTaken[j] = j, true
				}
			}
		}
	}
	pairIf(func(i, j int) bool { return containsEveryWrittenMember(written[i], other[j]) })
	pairIf(func(i, j int) bool { return i == j && len(written) == len(other) })
	return partners
}

func containsEveryWrittenMember(written, other cty.Value) bool {
	return !slices.ContainsFunc(Compare(written, other), func(d Difference) bool { return d.Kind != Added })
}

// pairByIdentifyingField pairs objects by a field such as "name", if every written object has a different value there
// and the other list uses the field too. It returns nil if there is no such field.
func pairByIdentifyingField(written, other []cty.Value) []int {
	for _, field := range identifyingFields {
		ours := elementPositionsByFieldValue(written, field)
		theirs := elementPositionsByFieldValue(other, field)
		if len(ours) != len(written) || len(theirs) != len(other) {
			continue
		}
		partners := slices.Repeat([]int{-1}, len(written))
		paired := 0
		for identity, i := range ours {
			if j, found := theirs[identity]; found {
				partners[i] = j
				paired++
			}
		}
		// If elements remain on both sides, the API may have respelled or assigned the identifying field.
		if paired == min(len(written), len(other)) {
			return partners
		}
	}
	return nil
}

func elementPositionsByFieldValue(elements []cty.Value, field string) map[string]int {
	positions := map[string]int{}
	for i, element := range elements {
		if value := compare.ValueAtPath(element, cty.GetAttrPath(field)); compare.IsKnownNonNull(value) && value.Type().IsPrimitiveType() {
			positions[compare.PrimitiveAsString(value)] = i
		}
	}
	return positions
}

// IsCopy reports whether another document looks like a version of the written one. That is so if it holds at least half
// of the written values in the same places. Empty values are not counted, because they match too easily.
func IsCopy(written, other cty.Value) bool {
	held, all := countValuesPresentInOther(written, other)
	return held > 0 && 2*held >= all
}

func countValuesPresentInOther(written, other cty.Value) (held, all int) {
	if !compare.IsKnownNonNull(other) || other.Type().IsPrimitiveType() || isObject(written) != isObject(other) {
		return 0, 0
	}
	all = countNonEmptyValues(written)
	held = all
	for _, d := range Compare(written, other) {
		held -= countNonEmptyValues(d.Written)
	}
	return held, all
}

func countNonEmptyValues(value cty.Value) (count int) {
	for _, leaf := range compare.PrimitiveLeaves(value) {
		if !compare.IsNullOrZeroValue(leaf) {
			count++
		}
	}
	return count
}

// maxEnvelopeDepth is how deep inside an API's response a copy of a document is looked for.
const maxEnvelopeDepth = 3

// FindCopy looks for a version of the written document inside a larger one, such as an API's response that wraps the
// object in a field named "data". It returns the part that holds the most written values, if that part satisfies IsCopy.
// It does not look inside lists, whose elements describe other objects too.
func FindCopy(written, envelope cty.Value) (copyOfDocument cty.Value, found bool) {
	most := 0
	level := []cty.Value{envelope}
	for range maxEnvelopeDepth + 1 {
		var next []cty.Value
		for _, candidate := range level {
			if held, all := countValuesPresentInOther(written, candidate); held > most && 2*held >= all {
				copyOfDocument, most = candidate, held
			}
			if compare.IsKnownNonNull(candidate) && isObject(candidate) {
				next = append(next, candidate.AsValueSlice()...)
			}
		}
		level = next
	}
	return copyOfDocument, most > 0
}
