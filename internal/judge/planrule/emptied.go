package planrule

import (
	"context"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/change"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// emptiedArgumentKeepsValueRule finds an argument that is set to an empty value, but whose old value the
// provider keeps.
type emptiedArgumentKeepsValueRule struct{}

var (
	emptiedCause = judge.LostValueCause{
		Seen: judge.InPlan, Summary: "Emptying {path} {effect}",
		Detail: "The provider takes the empty value to mean no change, so the old value stays in force. No plan will show this.",
	}
	emptyWithoutHistory = judge.LostValueCause{
		Seen: judge.InPlan, Severity: finding.Note, Summary: "{path} is empty, yet the resource keeps a value",
		Detail: "The provider takes the empty value to mean no change. If it has always been empty, the API chose the value, and nothing is wrong." +
			" If you emptied it, the old value stays in force. tfwitness has no record of an earlier apply of this resource, so it cannot tell which.",
	}
)

func (emptiedArgumentKeepsValueRule) Check(_ context.Context, plan *ResourcePlan, argument change.Argument) []judge.LostConfiguredValue {
	switch {
	case argument.IsUnsetInConfig() || argument.Field.IsBlock || !compare.IsNullOrZeroValue(argument.Written):
		return nil
	// Do not report an argument that was already empty in the previous apply. The user probably left it empty so that
	// the API chooses the value.
	case plan.Before.HasEmptyArgument(argument.Name):
		return nil
	// If no earlier apply is recorded, it is unknown whether the user just emptied this argument, or always left it
	// empty so that the API chooses the value. So report the finding with the low severity "note". This does not apply
	// to a bool, because false never means "let the API choose".
	case !plan.InHistory && argument.Written.Type() != cty.Bool:
		return plan.DetectProviderKeepingOldValue(argument, emptyWithoutHistory)
	default:
		return plan.DetectProviderKeepingOldValue(argument, emptiedCause)
	}
}
