package planrule

import (
	"context"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/change"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
)

// inexactDigits is the number of decimal digits in 2^53. An integer with fewer digits always fits a float64 exactly.
const inexactDigits = 16

// largeNumberRoundedRule finds a large whole number that the provider rounds while it plans.
type largeNumberRoundedRule struct{}

var roundedCause = judge.LostValueCause{
	Seen: judge.InPlan, Summary: "A number in {path} is altered",
	Detail: "While planning, the provider rounds a whole number that is too large for a 64-bit float. Write the number as a string. No plan will show this.",
}

func (largeNumberRoundedRule) Check(_ context.Context, plan *ResourcePlan, argument change.Argument) []judge.LostConfiguredValue {
	if argument.Field.Nested != nil || !mayHoldIntegerTooLargeForFloat64(argument.Written) {
		return nil
	}
	planned := compare.ValueAtPath(plan.Result, argument.Path)
	if !isLargeIntegerRoundedInPlan(argument.Written, planned) {
		return nil
	}
	return []judge.LostConfiguredValue{{Call: plan.Call, Kind: finding.Changed, LostValueCause: roundedCause, Path: argument.Path, Written: argument.Written, Stored: planned}}
}

// mayHoldIntegerTooLargeForFloat64 reports whether a value may hold a whole number that is too large for a float64,
// either as a number or inside a string such as JSON.
func mayHoldIntegerTooLargeForFloat64(value cty.Value) bool {
	for _, leaf := range compare.PrimitiveLeaves(value) {
		bare := leaf.Type() == cty.Number && compare.IsIntegerTooLargeForFloat64(leaf)
		inText := leaf.Type() == cty.String && hasDigitRunTooLongForFloat64(leaf.AsString())
		if bare || inText {
			return true
		}
	}
	return false
}

func hasDigitRunTooLongForFloat64(text string) bool {
	for digits := range strings.FieldsFuncSeq(text, func(r rune) bool { return r < '0' || r > '9' }) {
		if len(digits) >= inexactDigits {
			return true
		}
	}
	return false
}

// isLargeIntegerRoundedInPlan reports whether a large whole number in the written value is rounded in the planned
// value. It ignores other differences in a document, which may be the provider's own normalization.
func isLargeIntegerRoundedInPlan(configured, planned cty.Value) bool {
	for path, leaf := range compare.PrimitiveLeaves(configured) {
		other := compare.ValueAtPath(planned, path)
		if !compare.IsKnownNonNull(other) || other.Type() != leaf.Type() || compare.Equal(leaf, other) {
			continue
		}
		switch leaf.Type() {
		case cty.Number:
			if compare.IsLargeIntegerRounded(leaf, other) {
				return true
			}
		case cty.String:
			if isLargeIntegerRoundedInPlan(spelling.ParseJSONOrYAMLString(leaf), spelling.ParseJSONOrYAMLString(other)) {
				return true
			}
		}
	}
	return false
}
