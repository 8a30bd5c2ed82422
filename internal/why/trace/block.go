package trace

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
	"github.com/tfwitness/tfwitness/internal/why/source"
)

// TraceArgumentOrNestedBlocks finds the places in the configuration that a value comes from. currentPart selects the
// value: one argument, or all the nested blocks of one type. earlierPart selects the same value in an earlier version
// of the configuration, and only the places that differ between the two are returned. To get all the places, pass an
// earlierPart whose Block is nil. resourceAddress is the address of the enclosing resource block.
func (t *Tracer) TraceArgumentOrNestedBlocks(currentPart, earlierPart source.Slot, resourceAddress string) []*ValueOrigin {
	if earlierPart.Block != nil && source.AreEqualAfterTypeConversion(currentPart.Value(), earlierPart.Value()) {
		return nil
	}
	p := currentAndEarlierExpression{
		now:    t.expressionOfArgument(currentPart),
		then:   t.expressionOfArgument(earlierPart),
		holder: VariableOrArgumentName{Name: currentPart.Name, Owner: resourceAddress},
	}
	isSecret := redact.NamesSuggestCredential(currentPart.Name) && currentPart.Value().Type() != cty.Bool
	switch {
	case p.now.exists() && (p.then.exists() || earlierPart.Block == nil):
		return markOriginsSecretIf(isSecret, t.traceOriginsWithCache(p))
	case p.now.exists():
		p.now.keys = nil
		return markOriginsSecretIf(isSecret, t.originOfAdditionOrRemoval(p, currentPart.Block.Arguments[currentPart.Name].NameRange))
	case p.then.exists():
		p.then.keys = nil
		return markOriginsSecretIf(isSecret, t.originOfAdditionOrRemoval(p, currentPart.Block.Header))
	default:
		return t.traceNestedBlocks(currentPart, earlierPart, resourceAddress)
	}
}

func (t *Tracer) expressionOfArgument(slot source.Slot) expressionInConfigVersion {
	if slot.Block == nil || slot.Block.Arguments[slot.Name] == nil {
		return expressionInConfigVersion{}
	}
	return t.newExpressionInConfigVersion(slot.Block.Frame, slot.Block.Arguments[slot.Name].Expr, slot.Keys)
}

// TraceBlock returns the places that the values of a block's arguments and nested blocks come from. earlierBlock is the
// same block in the earlier configuration, or nil if no comparison is being made.
func (t *Tracer) TraceBlock(currentBlock, earlierBlock *source.EvaluatedBlock, resourceAddress string) []*ValueOrigin {
	names := currentBlock.ArgumentAndBlockTypeNames()
	if earlierBlock != nil {
		names = slices.Compact(slices.Sorted(slices.Values(slices.Concat(names, earlierBlock.ArgumentAndBlockTypeNames()))))
	}
	found := make([][]*ValueOrigin, len(names))
	for i, name := range names {
		found[i] = t.TraceArgumentOrNestedBlocks(source.Slot{Block: currentBlock, Name: name}, source.Slot{Block: earlierBlock, Name: name}, resourceAddress)
	}
	return unionOfOrigins(found...)
}

func (t *Tracer) traceNestedBlocks(currentPart, earlierPart source.Slot, resourceAddress string) []*ValueOrigin {
	blocks := currentPart.Block.Nested[currentPart.Name]
	if earlierPart.Block == nil {
		found := [][]*ValueOrigin{t.traceForEachOfDynamicBlocks(currentPart, earlierPart, resourceAddress)}
		for _, block := range blocks {
			found = append(found, t.TraceBlock(block, nil, resourceAddress))
		}
		return unionOfOrigins(found...)
	}
	earlier := earlierPart.Block.Nested[currentPart.Name]
	partners := source.MatchCurrentBlocksToEarlier(blocks, earlier)
	var found [][]*ValueOrigin
	// cameOrWent records a nested block that was added or removed. at is the header of the added block, or of the
	// enclosing block from which it was removed.
	cameOrWent := func(block *source.EvaluatedBlock, kind OriginKind, at hcl.Range) {
		if fromForEach := t.traceForEachOfDynamicBlocks(currentPart, earlierPart, resourceAddress); block.IsGenerated && len(fromForEach) > 0 {
			found = append(found, fromForEach)
			return
		}
		holder := VariableOrArgumentName{Name: currentPart.Name, Owner: resourceAddress}
		found = append(found, []*ValueOrigin{{Kind: kind, At: at, Holder: holder, Now: cty.DynamicVal, Then: cty.DynamicVal}})
	}
	for i, block := range blocks {
		if partners[i] < 0 {
			cameOrWent(block, Added, block.Header)
		} else {
			found = append(found, t.TraceBlock(block, earlier[partners[i]], resourceAddress))
		}
	}
	for i, block := range earlier {
		if !slices.Contains(partners, i) {
			cameOrWent(block, Removed, currentPart.Block.Header)
		}
	}
	if origins := unionOfOrigins(found...); len(origins) > 0 {
		return origins
	}
	if len(blocks) > 0 && !slices.IsSorted(partners) {
		cameOrWent(blocks[0], Edited, blocks[0].Header)
	}
	return unionOfOrigins(append(found, t.traceForEachOfDynamicBlocks(currentPart, earlierPart, resourceAddress))...)
}

// traceForEachOfDynamicBlocks traces the for_each expressions of the dynamic blocks that generate one type of nested block.
func (t *Tracer) traceForEachOfDynamicBlocks(currentPart, earlierPart source.Slot, resourceAddress string) []*ValueOrigin {
	var found [][]*ValueOrigin
	for i, forEach := range currentPart.Block.ForEachs[currentPart.Name] {
		p := currentAndEarlierExpression{
			now:    t.newExpressionInConfigVersion(currentPart.Block.Frame, forEach, nil),
			holder: VariableOrArgumentName{Name: currentPart.Name, Owner: resourceAddress},
		}
		if earlierPart.Block != nil && i >= len(earlierPart.Block.ForEachs[currentPart.Name]) {
			continue
		}
		if earlierPart.Block != nil {
			p.then = t.newExpressionInConfigVersion(earlierPart.Block.Frame, earlierPart.Block.ForEachs[currentPart.Name][i], nil)
		}
		found = append(found, t.traceOriginsWithCache(p))
	}
	return unionOfOrigins(found...)
}

// TraceCountOrForEach finds why the instance with the given key was added or removed since an earlier version of the
// configuration. It returns the changed places that the block's count or for_each value comes from. The two frame
// parameters are the evaluation scopes of the block's module in the two versions. blockName.Owner must be the block's
// address, and the other fields of blockName may be empty.
func (t *Tracer) TraceCountOrForEach(
	currentFrame *eval.EvaluationFrame,
	current config.CountOrForEach,
	earlierFrame *eval.EvaluationFrame,
	earlier config.CountOrForEach,
	instanceKey cty.Value,
	blockName VariableOrArgumentName,
) []*ValueOrigin {
	var keys []cty.Value
	switch {
	case current.ForEach != nil || earlier.ForEach != nil:
		blockName.Name = "for_each"
		if instanceKey.Type() == cty.String && compare.IsKnownNonNull(instanceKey) {
			keys = []cty.Value{instanceKey}
		}
	case current.Count != nil || earlier.Count != nil:
		blockName.Name = "count"
	default:
		blockName.Name = "enabled"
	}
	p := currentAndEarlierExpression{
		now:    t.newExpressionInConfigVersion(currentFrame.Top, cmp.Or(current.ForEach, current.Count, current.Enabled), keys),
		then:   t.newExpressionInConfigVersion(earlierFrame.Top, cmp.Or(earlier.ForEach, earlier.Count, earlier.Enabled), keys),
		holder: blockName,
	}
	if p.now.exists() && !p.then.exists() {
		return t.originOfAdditionOrRemoval(p, p.now.expr.Range())
	}
	return t.traceOriginsWithCache(p)
}
