package trail

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/document"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
)

// maxParts limits the work for a collection or JSON document that lost elements during an apply. At most this many of
// the lost elements are searched for in the HTTP requests and responses.
const maxParts = 20

// shouldSearchWholeInsteadOfByElement reports whether the configured value should be searched for in HTTP messages as a
// single value. It returns false for a collection or a JSON document, whose lost elements are searched for one by one.
func (f configuredValueWithContext) shouldSearchWholeInsteadOfByElement(valueInState cty.Value) bool {
	if compare.IsNullOrZeroValue(f.value) {
		return true
	}
	_, isDocument := document.Parse(f.value)
	kind, _ := spelling.DifferOnlyInNotation(f.value, valueInState)
	return f.value.Type().IsPrimitiveType() && (!isDocument || kind == spelling.Layout)
}

// elementMissingFromState is an element of a configured collection or JSON document that is not in the state after the
// apply. If the state has an equivalent value in another notation, such as "60s" for "1m", the field stored holds
// that value.
type elementMissingFromState struct {
	configuredValueWithContext
	stored cty.Value
}

// elementsMissingFromState returns the elements of a configured collection or JSON document that are not in the state
// after the apply. If some of them have long and unique values, it returns only those, because they are easier to find
// in an HTTP request than a value such as true.
func elementsMissingFromState(configured configuredValueWithContext, valueInState cty.Value, counts configValueAndNameCounts) []elementMissingFromState {
	kept := map[string][]cty.Value{}
	storedField := configured
	storedField.value = valueInState
	for _, part := range storedField.flattenIntoLeafValues(true) {
		kept[part.attributePathWithoutIndexes()] = append(kept[part.attributePathWithoutIndexes()], part.value)
	}
	var distinctive, plain []elementMissingFromState
	for _, part := range configured.flattenIntoLeafValues(true) {
		candidates := kept[part.attributePathWithoutIndexes()]
		isKept := slices.ContainsFunc(candidates, func(value cty.Value) bool { return compare.Equal(value, part.value) })
		isEmptyAndLeftOut := compare.IsNullOrZeroValue(part.value) && len(candidates) == 0
		if isKept || isEmptyAndLeftOut {
			continue
		}
		missing := elementMissingFromState{part, compare.Absent}
		if i := slices.IndexFunc(candidates, func(value cty.Value) bool { return spelling.EqualIgnoringNotation(value, part.value) }); i >= 0 {
			missing.stored = candidates[i]
		}
		if counts.isValueLongAndUnique(part) {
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

// mergeTracesOfCollectionElements merges the traces of the lost elements of a collection or JSON document into one
// trace for the whole value. It returns an empty trace if the elements' traces disagree on whether the provider or the
// API lost them.
func mergeTracesOfCollectionElements(traces []ValueTraceThroughHTTP, allElementsLost bool) ValueTraceThroughHTTP {
	var chosen ValueTraceThroughHTTP
	for _, trail := range traces {
		hasVerdict := trail.LostBy != "" || trail.Overwritten
		hadVerdict := chosen.LostBy != "" || chosen.Overwritten
		switch {
		case hasVerdict && hadVerdict && (trail.LostBy != chosen.LostBy || trail.Overwritten != chosen.Overwritten):
			return ValueTraceThroughHTTP{}
		case hasVerdict && (!hadVerdict || trail.Answered.Presence == Absent):
			chosen = trail
		}
	}
	for _, found := range []*ValueInHTTPMessage{&chosen.Sent, &chosen.Answered} {
		// The search result in found describes a single element, but it is about to be reported for the whole
		// collection, so clear the element's value from it. Below, the collection counts as absent from the HTTP
		// message only if all of its elements were lost.
		found.Value = compare.Absent
		if found.Presence == Absent && !allElementsLost {
			found.Presence = Other
		}
	}
	return chosen
}
