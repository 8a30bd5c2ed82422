package planrule

import (
	"context"

	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/change"
)

// emptiedMapEntryKeepsValueRule finds an entry of a map that is set to an empty value, but whose old value the provider
// keeps. It treats each such entry as emptiedArgumentKeepsValueRule treats a whole argument.
type emptiedMapEntryKeepsValueRule struct{}

func (emptiedMapEntryKeepsValueRule) Check(ctx context.Context, plan *ResourcePlan, argument change.Argument) (losses []judge.LostConfiguredValue) {
	for _, entry := range argument.EmptyMapEntries() {
		losses = append(losses, emptiedArgumentKeepsValueRule{}.Check(ctx, plan, entry)...)
	}
	return losses
}
