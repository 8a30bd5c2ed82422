package planrule

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/change"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// movedBlockInheritsValueRule finds a block that has moved to another position in its list, and that gets a value from
// the block which was at that position before. Terraform fills in an unset computed argument by position. So if the
// first of two ports of a service is removed, the second port can end up with the target port of the first.
type movedBlockInheritsValueRule struct{}

var inheritedCause = judge.LostValueCause{
	Seen: judge.InPlan, Summary: "{path} gets the value of another block",
	Detail: "This block has moved to another position in its list. It does not set this argument, so it takes over the value of the block" +
		" that was at that position before, and loses its own. The plan does not show this as a change of the argument.",
	NextStep: "Set the argument in the block to the value that it should have.",
}

func (movedBlockInheritsValueRule) Check(_ context.Context, plan *ResourcePlan, argument change.Argument) (losses []judge.LostConfiguredValue) {
	isListOfBlocks := argument.Field.Nested != nil && argument.Field.Nesting == protocol.NestList
	if !isListOfBlocks || plan.NoOp || !compare.IsKnownNonNull(argument.Written) {
		return nil
	}
	prior := compare.ValueAtPath(plan.Prior, argument.Path)
	if !compare.IsKnownNonNull(prior) {
		return nil
	}
	oldBlocks := prior.AsValueSlice()
	for position, block := range argument.Written.AsValueSlice() {
		oldPosition := positionOfOnlyMatchingBlock(block, oldBlocks)
		if oldPosition < 0 || oldPosition == position || position >= len(oldBlocks) {
			continue
		}
		for _, field := range argument.Field.Nested.Fields {
			name := cty.GetAttrPath(field.Name)
			own := compare.ValueAtPath(oldBlocks[oldPosition], name)
			isLeftToProvider := field.Optional && field.Computed && compare.ValueAtPath(block, name).IsNull()
			if !isLeftToProvider || compare.EqualIgnoringUnknownAndEmpty(own, compare.ValueAtPath(oldBlocks[position], name)) {
				continue
			}
			unset := change.Argument{Field: field, Path: slices.Concat(argument.Path, cty.IndexIntPath(position), name), Written: compare.Absent}
			for _, loss := range plan.DetectProviderKeepingOldValue(unset, inheritedCause) {
				loss.Kind, loss.KeptOld = finding.Changed, false
				losses = append(losses, loss)
			}
		}
	}
	return losses
}

// positionOfOnlyMatchingBlock returns the position of the block in the prior state that a configured block stands for. That
// is the only block with the same name or, failing that, the only one that has every value which the configured block
// sets. It returns -1 if there is no such block, or if there are several.
func positionOfOnlyMatchingBlock(configured cty.Value, oldBlocks []cty.Value) int {
	positionOfOnly := func(matches func(old cty.Value) bool) int {
		position := slices.IndexFunc(oldBlocks, matches)
		if position >= 0 && slices.ContainsFunc(oldBlocks[position+1:], matches) {
			return -1
		}
		return position
	}
	name := compare.ValueAtPath(configured, cty.GetAttrPath("name"))
	if name.IsKnown() && !compare.IsNullOrZeroValue(name) {
		if position := positionOfOnly(func(old cty.Value) bool {
			return compare.Equal(name, compare.ValueAtPath(old, cty.GetAttrPath("name")))
		}); position >= 0 {
			return position
		}
	}
	if !configured.IsWhollyKnown() || compare.HasOnlyNullOrZeroValues(configured) {
		return -1
	}
	return positionOfOnly(func(old cty.Value) bool {
		for path, written := range compare.PrimitiveLeaves(configured) {
			if !compare.EqualIgnoringUnknownAndEmpty(written, compare.ValueAtPath(old, path)) {
				return false
			}
		}
		return true
	})
}
