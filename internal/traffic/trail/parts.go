package trail

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
)

// maxParts is the most missing elements of a collection or a JSON document that are looked for in the HTTP
// exchanges.
const maxParts = 20

// isTracedAsWhole reports whether a lost value is traced as a whole. Otherwise it is a collection or a JSON
// document, and its missing elements are traced one by one.
func (f configuredField) isTracedAsWhole(stored cty.Value) bool {
	if compare.IsEmpty(f.value) {
		return true
	}
	_, isDocument := parseJSONString(f.value)
	kind, _ := spelling.DifferOnlyInSpelling(f.value, stored)
	return f.value.Type().IsPrimitiveType() && (!isDocument || kind == spelling.Layout)
}

// elementMissingFromState is an element of a written value that the stored value lacks. If the stored value has it in
// another spelling, stored holds that spelling.
type elementMissingFromState struct {
	configuredField
	stored cty.Value
}

// elementsMissingFromState returns the written leaves that the stored value lacks. It prefers unusual values, which are
// easier than booleans to find in a request.
func elementsMissingFromState(written configuredField, stored cty.Value, c configValueAndNameCounts) []elementMissingFromState {
	kept := map[string][]cty.Value{}
	storedField := written
	storedField.value = stored
	for _, part := range storedField.leafFields(true) {
		kept[part.namePath()] = append(kept[part.namePath()], part.value)
	}
	var distinctive, plain []elementMissingFromState
	for _, part := range written.leafFields(true) {
		candidates := kept[part.namePath()]
		isKept := slices.ContainsFunc(candidates, func(value cty.Value) bool { return compare.Equal(value, part.value) })
		isEmptyAndLeftOut := compare.IsEmpty(part.value) && len(candidates) == 0
		if isKept || isEmptyAndLeftOut {
			continue
		}
		missing := elementMissingFromState{part, compare.Absent}
		if i := slices.IndexFunc(candidates, func(value cty.Value) bool { return spelling.Same(value, part.value) }); i >= 0 {
			missing.stored = candidates[i]
		}
		if c.isValueLongAndUnique(part) {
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

// combineElementTraces returns the trail of a collection or a document, given the trails of its missing elements. It
// returns an empty trail if they disagree about who lost the value.
func combineElementTraces(trails []ValueTrace, allLost bool) ValueTrace {
	var chosen ValueTrace
	for _, trail := range trails {
		hasVerdict := trail.LostBy != "" || trail.Overwritten
		hadVerdict := chosen.LostBy != "" || chosen.Overwritten
		switch {
		case hasVerdict && hadVerdict && (trail.LostBy != chosen.LostBy || trail.Overwritten != chosen.Overwritten):
			return ValueTrace{}
		case hasVerdict && (!hadVerdict || trail.Answered.Presence == Absent):
			chosen = trail
		}
	}
	for _, found := range []*ValueInHTTPMessage{&chosen.Sent, &chosen.Answered} {
		// The trail was about one element. So drop its value, and say "absent" of the whole only if every element
		// was lost.
		found.Value = compare.Absent
		if found.Presence == Absent && !allLost {
			found.Presence = Other
		}
	}
	return chosen
}
