package planrule

import (
	"context"

	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/change"
)

// removed finds an argument that the previous apply set, that is no longer written, and whose
// value the provider keeps.
type removed struct{}

var removedCause = judge.Cause{
	Seen: judge.InPlan, Summary: "Removing {path} {effect}",
	Detail: "The previous apply set this. The provider takes its absence to mean no change, so the old value stays in force. No plan will show this." +
		" If that value is the API's default, or you only meant to stop managing it, nothing is wrong.",
}

func (removed) Check(ctx context.Context, plan *ResourcePlan, argument change.Argument) *judge.Loss {
	// History cannot tell apart two objects with one key.
	if !argument.IsUnwritten() || !plan.Before.Sets(argument.Name) || plan.Now.Sets(argument.Name) || plan.SharesKey {
		return nil
	}
	loss := plan.KeptLoss(argument, removedCause)
	if loss == nil {
		return nil
	}
	// The old value is no fault if a new object would get it too. Only a block never has a default.
	asNew := plan.AsNew(ctx)
	mayBeDefault := asNew.IsNull() && !argument.Field.IsBlock
	if mayBeDefault || keeps(asNew, argument.Path, loss.Stored) {
		return nil
	}
	return loss
}
