package verify

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/change"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
)

// minDistinctive is the minimum length at which a string that was removed from the configuration is looked for in the
// resource's computed attributes. A shorter string could match by chance.
const minDistinctive = 4

var (
	stillComputed = judge.LostValueCause{
		Seen: judge.OnlyInState, Summary: "Taking a value out of {path} {effect}",
		Detail: "You took a value out of the configuration, but this computed attribute shows that the object still has it. No plan will show this.",
	}
)

// findUnappliedValuesHiddenFromPlan returns the configured values that did not take effect according to the refreshed
// state, although the provider plans no change for them.
func findUnappliedValuesHiddenFromPlan(call *record.Call, values record.DecodedCallValues, refreshedState cty.Value) []judge.LostConfiguredValue {
	if call.RPC != protocol.Apply {
		return nil
	}
	losses := findLostDocumentMembersThatNoPlanShows(call, values, refreshedState)
	for _, kept := range removedValuesStillInComputedAttributes(call, values, refreshedState) {
		// If the same argument has a note that names the members which were taken out, this is further evidence for it.
		noted := slices.IndexFunc(losses, func(loss judge.LostConfiguredValue) bool {
			return loss.LostValueCause == MemberMayBeDefault && loss.Path.Equals(kept.Path)
		})
		if noted >= 0 {
			losses[noted].LostValueCause = stillComputed
			losses[noted].Summary = MemberKeptByMerge.Summary
			losses[noted].NextStep = removedMemberNextStep
		} else {
			losses = append(losses, kept)
		}
	}
	return losses
}

// removedValuesStillInComputedAttributes finds strings that an update removed from a resource's arguments, but that
// still appear in a computed collection or JSON document, such as tags_all. It ignores computed attributes that hold a
// single string, because an id that was derived from an old name is expected to keep that name.
func removedValuesStillInComputedAttributes(call *record.Call, values record.DecodedCallValues, refreshedState cty.Value) (losses []judge.LostConfiguredValue) {
	if call.CreatesObject() {
		return nil
	}
	before := countStringsInComputedCollections(values.Schema, values.Prior)
	after := countStringsInComputedCollections(values.Schema, refreshedState)
	if len(after) == 0 {
		return nil
	}
	remaining := map[string]bool{}
	for _, field := range values.Schema.Fields {
		if !isComputedCollection(field, refreshedState) {
			forEachStringInValue(refreshedState.GetAttr(field.Name), func(text string) { remaining[text] = true })
		}
	}
	change.EachArgument(values.Schema, values.Config, func(a change.Argument) {
		// Skip a block that has contents, because EachArgument visits its arguments one by one.
		isVisitedInside := a.Field.Nested != nil && !compare.IsNullOrZeroValue(a.Written)
		if isComputedOnly(a.Field) || isVisitedInside {
			return
		}
		old, kept := compare.ValueAtPath(values.Prior, a.Path), false
		forEachStringInValue(old, func(text string) {
			if len(text) >= minDistinctive && !remaining[text] && before[text] > 0 && after[text] >= before[text] {
				kept = true
			}
		})
		if kept {
			losses = append(
				losses,
				judge.LostConfiguredValue{Call: call, Kind: finding.NotApplied, LostValueCause: stillComputed, Path: a.Path, Written: a.Written, Stored: old, KeptOld: true},
			)
		}
	})
	return losses
}

func isComputedOnly(field *protocol.AttributeOrBlockSchema) bool {
	return field.Computed && !field.Optional
}

// isComputedCollection reports whether an attribute is computed and not optional, and holds either a collection or a
// JSON or YAML string.
func isComputedCollection(field *protocol.AttributeOrBlockSchema, object cty.Value) bool {
	if !isComputedOnly(field) {
		return false
	}
	return !field.Type.IsPrimitiveType() || !spelling.ParseJSONOrYAMLString(object.GetAttr(field.Name)).IsNull()
}

// countStringsInComputedCollections counts how often each string occurs in those of an object's computed attributes
// that hold a collection or a JSON or YAML document.
func countStringsInComputedCollections(schema *protocol.BlockSchema, object cty.Value) map[string]int {
	counts := map[string]int{}
	for _, field := range schema.Fields {
		if isComputedCollection(field, object) {
			forEachStringInValue(object.GetAttr(field.Name), func(text string) { counts[text]++ })
		}
	}
	return counts
}

// forEachStringInValue visits every string in a value. If a string is a JSON or YAML document, it visits the strings
// inside the document instead.
func forEachStringInValue(value cty.Value, visit func(string)) {
	for _, leaf := range compare.PrimitiveLeaves(value) {
		if document := spelling.ParseJSONOrYAMLString(leaf); !document.IsNull() {
			forEachStringInValue(document, visit)
		} else if leaf.Type() == cty.String {
			visit(leaf.AsString())
		}
	}
}
