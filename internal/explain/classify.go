package explain

import (
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
)

// classifiedValueDifference describes a difference between two values that Terraform logged, such as a planned and an
// applied value. It says which kind of problem to report, and whether the problem is certain. The zero value means that
// the difference is harmless.
type classifiedValueDifference struct {
	kind finding.Kind
	path string
	// noteReason explains why the difference may be harmless. If noteReason is set, the difference is reported with the
	// severity "note" and not "warning".
	noteReason string

	// was is the planned value, and now is the value that the provider returned. If Terraform's log does not show both
	// values, then the fields `before` and `after` are used instead, and describe the values in words such
	// as "2 blocks".
	was, now      cty.Value
	before, after string
}

func (c classifiedValueDifference) hasBeforeAndAfterValues() bool {
	return c.was.Type() != cty.NilType
}

const (
	reasonSpelling    = "It may be another spelling of the same value, or a value that the API keeps for itself."
	reasonZero        = "The planned value was empty, which may just mean that the API uses its default."
	reasonSpelledZero = `The value means zero or nothing, like "0s" or "{}", which may be why it came back empty.`
	reasonHidden      = "The log hides this sensitive value, so the change may be as harmless as a null that became empty."
	reasonElements    = "The API may have merged, sorted, respelled or added elements."
	reasonUnwritten   = "The provider planned this value; it is not in the configuration."
	reasonPlanned     = "The provider may treat an empty block as if it were not there."
)

// classifyPlanVersusApplyDifference classifies a difference between the planned value and the one that the apply
// returned. It returns false if it does not understand Terraform's message.
func classifyPlanVersusApplyDifference(inconsistency loggedProviderInconsistency) (classified classifiedValueDifference, understood bool) {
	if strings.HasSuffix(inconsistency.message, "was present, but now absent") {
		return classifyValueMissingAfterApply(inconsistency.path), true
	}
	if was, now, ok := inconsistency.parsePlannedAndAppliedValues(); ok {
		return classifyValueChange(inconsistency.path, was, now), true
	}
	if was, now, ok := inconsistency.scanTwoIntegersFromMessage("block count changed from %d to %d"); ok {
		return classifyBlockCountChange(inconsistency.path, was, now), true
	}
	for _, noun := range []string{"element ", "block key "} {
		if step, ok := inconsistency.parseIndexOrMapKeyInMessage(noun, " has vanished"); ok {

			// When a list gets shorter, Terraform says that the last indexes have vanished, even if it was earlier
			// elements that were removed. The logged index is therefore misleading, so report the list as a whole.
			if step != "[0]" && !strings.HasPrefix(step, `["`) {
				return classifiedValueDifference{kind: finding.Dropped, path: inconsistency.path, noteReason: reasonElements}, true
			}
			return classifyValueMissingAfterApply(inconsistency.path + step), true
		}
		if step, ok := inconsistency.parseIndexOrMapKeyInMessage("new "+noun, " has appeared"); ok {
			if strings.HasPrefix(step, `["`) {
				return classifiedValueDifference{}, true
			}
			return classifyAsPossiblyHarmlessChange(inconsistency.path, reasonElements), true
		}
	}
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(inconsistency.message, prefix) }
	switch {
	case inconsistency.message == "inconsistent values for sensitive attribute":
		return classifyAsPossiblyHarmlessChange(inconsistency.path, reasonHidden), true
	case slices.ContainsFunc([]string{"planned set element ", "actual set element ", "length changed ", "block set length "}, hasPrefix):
		return classifyAsPossiblyHarmlessChange(inconsistency.path, reasonElements), true
	case slices.ContainsFunc([]string{"wrong final value type", "final value "}, hasPrefix):
		return classifyAsPossiblyHarmlessChange(inconsistency.path, reasonSpelling), true
	default:
		return classifiedValueDifference{}, strings.HasSuffix(inconsistency.message, "was absent, but now present")
	}
}

// classifyValueMissingAfterApply classifies a planned value that the apply did not return at all.
func classifyValueMissingAfterApply(path string) classifiedValueDifference {
	return classifiedValueDifference{kind: finding.Dropped, path: path, before: "(present)", after: absent}
}

// classifyAsPossiblyHarmlessChange classifies a changed value that may be harmless for the given reason, so that it is
// reported with the severity "note" and not "warning".
func classifyAsPossiblyHarmlessChange(path, reason string) classifiedValueDifference {
	return classifiedValueDifference{kind: finding.Changed, path: path, noteReason: reason}
}

func classifyValueChange(path string, planned, applied cty.Value) classifiedValueDifference {
	c := classifiedValueDifference{kind: finding.Changed, path: path, was: planned, now: applied}
	switch {
	case planned.IsNull(), isEmptyOrHoldsOnlyEmptyValues(planned) && isEmptyOrHoldsOnlyEmptyValues(applied), differOnlyInFormatting(planned, applied):
		return classifiedValueDifference{}
	case planned.Type() == cty.Bool && applied.Type() == cty.Bool:
		// A boolean that changed is reported as a warning, because true and false cannot be two ways to write the
		// same value.
	case !planned.IsKnown() || !applied.IsKnown():
		c.noteReason = reasonSpelling
	case isEmptyOrHoldsOnlyEmptyValues(applied) && isStringMeaningZeroOrEmpty(planned):
		c.kind, c.noteReason = finding.Dropped, reasonSpelledZero
	case isEmptyOrHoldsOnlyEmptyValues(applied):
		c.kind = finding.Dropped
	case isEmptyOrHoldsOnlyEmptyValues(planned):
		c.noteReason = reasonZero
	default:
		c.noteReason = reasonSpelling
	}
	return c
}

func classifyBlockCountChange(path string, plannedCount, actualCount int) classifiedValueDifference {
	c := classifiedValueDifference{
		kind:   finding.Dropped,
		path:   path,
		before: phrase.CountWithNoun(plannedCount, "block"),
		after:  phrase.CountWithNoun(actualCount, "block"),
	}
	switch {
	case plannedCount == 0:
		return classifiedValueDifference{}
	case actualCount > plannedCount:
		c.kind, c.noteReason = finding.Changed, reasonElements
	}
	return c
}

// classifyConfigVersusPlanDifference classifies a difference between the configuration and the plan. Nearly all are
// harmless, because providers routinely fill in defaults and normalise values. Only a configured block that the plan
// lacks is reported, with the severity "note".
func classifyConfigVersusPlanDifference(inconsistency loggedProviderInconsistency) classifiedValueDifference {
	if planned, configured, ok := inconsistency.scanTwoIntegersFromMessage(planCount); ok && planned < configured {
		c := classifyBlockCountChange(inconsistency.path, configured, planned)
		c.noteReason = reasonPlanned
		return c
	}
	return classifiedValueDifference{}
}

// isEmptyOrHoldsOnlyEmptyValues reports whether a value is empty, or holds only empty values. Providers that use the
// legacy Terraform plugin SDK return blocks full of empty values, because that SDK fills in unset arguments
// with zero values.
func isEmptyOrHoldsOnlyEmptyValues(value cty.Value) bool {
	if compare.IsNullOrZeroValue(value) {
		return true
	}
	return value.IsKnown() && value.CanIterateElements() &&
		!slices.ContainsFunc(value.AsValueSlice(), func(element cty.Value) bool { return !isEmptyOrHoldsOnlyEmptyValues(element) })
}

// isStringMeaningZeroOrEmpty reports whether a value is a string that means zero or nothing, such as "0s", "false" or
// "{}". Some APIs omit zero values from their responses, so such a string may harmlessly come back as ""
// after the apply.
func isStringMeaningZeroOrEmpty(value cty.Value) bool {
	if value.Type() != cty.String || value.IsNull() {
		return false
	}
	if duration, err := time.ParseDuration(value.AsString()); err == nil {
		return duration == 0
	}
	var document ctyjson.SimpleJSONValue
	return document.UnmarshalJSON([]byte(value.AsString())) == nil && compare.IsNullOrZeroValue(document.Value)
}

func differOnlyInFormatting(was, now cty.Value) bool {
	kind, _ := spelling.DifferOnlyInNotation(was, now)
	return kind == spelling.Layout
}

// markListReorderingsAsPossiblyHarmless lowers the severity of differences from "warning" to "note" if the provider's
// API may just have reordered a list. For example, rule[0].port changed from 80 to 443, while rule[1].port changed from
// 443 to 80.
func markListReorderingsAsPossiblyHarmless(classified []classifiedValueDifference) {
	type place struct{ attribute, value string }
	balance, uneven := map[place]int{}, map[string]bool{}
	for _, c := range classified {
		if attribute := addrs.WithoutIndexesAndKeys(c.path); c.hasBeforeAndAfterValues() {
			balance[place{attribute, valueAsComparableString(c.was)}]++
			balance[place{attribute, valueAsComparableString(c.now)}]--
		} else {
			balance[place{attribute, c.before}]++
			balance[place{attribute, c.after}]--
		}
	}
	for at, count := range balance {
		uneven[at.attribute] = uneven[at.attribute] || count != 0
	}
	for i, c := range classified {
		if c.noteReason == "" && !uneven[addrs.WithoutIndexesAndKeys(c.path)] {
			classified[i].noteReason = reasonElements
		}
	}
}

// valueAsComparableString converts a value to a string that can be used as a map key, so that equal values can be
// counted. All empty values, such as null, "" and [], give the same string.
func valueAsComparableString(value cty.Value) string {
	if isEmptyOrHoldsOnlyEmptyValues(value) {
		return ""
	}
	return value.GoString()
}
