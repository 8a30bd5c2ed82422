package trail

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
)

// maxParts is how many of the missing parts of a collection or a document are followed.
const maxParts = 20

// isIndivisible reports whether a loss is of the value as a whole, and not of parts of it.
func (f field) isIndivisible(stored cty.Value) bool {
	if compare.IsEmpty(f.value) {
		return true
	}
	_, isDocument := documentIn(f.value)
	kind, _ := spelling.Compare(f.value, stored)
	return f.value.Type().IsPrimitiveType() && (!isDocument || kind == spelling.Layout)
}

// missingPart is a field that the stored value lacks. stored is its other spelling, if that is there.
type missingPart struct {
	field
	stored cty.Value
}

// missingParts prefers distinctive values: one of those proves more than any number of flags.
func missingParts(written field, stored cty.Value, c census) []missingPart {
	kept := map[string][]cty.Value{}
	storedField := written
	storedField.value = stored
	for _, part := range storedField.parts(true) {
		kept[part.place()] = append(kept[part.place()], part.value)
	}
	var distinctive, plain []missingPart
	for _, part := range written.parts(true) {
		candidates := kept[part.place()]
		isKept := slices.ContainsFunc(candidates, func(value cty.Value) bool { return compare.Equal(value, part.value) })
		if isKept || compare.IsEmpty(part.value) && len(candidates) == 0 {
			continue
		}
		missing := missingPart{part, compare.Absent}
		if i := slices.IndexFunc(candidates, func(value cty.Value) bool { return spelling.Same(value, part.value) }); i >= 0 {
			missing.stored = candidates[i]
		}
		if c.isDistinctive(part) {
			distinctive = append(distinctive, missing)
		} else if len(plain) < maxParts {
			plain = append(plain, missing)
		}
		if len(distinctive) == maxParts {
			break
		}
	}
	if len(distinctive) > 0 {
		return distinctive
	}
	return plain
}

// combine returns the trail of a whole value from those of its missing parts.
func combine(trails []Trail, allLost bool) Trail {
	var chosen Trail
	for _, trail := range trails {
		hasVerdict := trail.LostBy != "" || trail.Overwritten
		hadVerdict := chosen.LostBy != "" || chosen.Overwritten
		switch {
		case hasVerdict && hadVerdict && (trail.LostBy != chosen.LostBy || trail.Overwritten != chosen.Overwritten):
			return Trail{}
		case hasVerdict && (!hadVerdict || trail.Answered.Presence == Absent):
			chosen = trail
		}
	}
	for _, found := range []*FieldMatch{&chosen.Sent, &chosen.Answered} {
		// What stands in the place of a part is not the whole, and the lack of a part is not the lack of all.
		found.Value = compare.Absent
		if found.Presence == Absent && !allLost {
			found.Presence = Other
		}
	}
	return chosen
}
