package planrule

import (
	"context"

	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/change"
)

// removedArgumentKeepsValueRule finds an argument that was removed from the configuration since the previous apply, but
// whose old value the provider keeps.
type removedArgumentKeepsValueRule struct{}

var removedCause = judge.LostValueCause{
	Seen: judge.InPlan, Summary: "Removing {path} {effect}",
	Detail: "The previous apply set this. The provider takes its absence to mean no change, so the old value stays in force. No plan will show this." +
		" If that value is the API's default, or you only meant to stop managing it, nothing is wrong.",
}

func (removedArgumentKeepsValueRule) Check(ctx context.Context, plan *ResourcePlan, argument change.Argument) []judge.LostConfiguredValue {
	// Check only an argument that the previous apply set and that the configuration now omits. Skip a resource that has
	// the same id as another resource, because the history cannot tell which of the two set the argument.
	if !argument.IsUnsetInConfig() || !plan.Before.HasNonEmptyArgument(argument.Name) || plan.Now.HasNonEmptyArgument(argument.Name) || plan.SharesKey {
		return nil
	}
	loss := plan.DetectProviderKeepingOldValue(argument, removedCause)
	if loss == nil {
		return nil
	}
	// The provider is right to keep the old value of a removed argument if that value is the default. To learn the
	// default, ask the provider to plan the resource as if it were new. If that plan fails, the default is unknown, so
	// only a removed nested block is reported, because blocks have no defaults.
	asNew := plan.PlanAsIfCreatingResource(ctx)
	mayBeDefault := asNew.IsNull() && !argument.Field.IsBlock
	if mayBeDefault || hasOldValueAtPath(asNew, argument.Path, loss[0].Stored) {
		return nil
	}
	return loss
}
