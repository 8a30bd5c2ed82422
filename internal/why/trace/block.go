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

// TraceSlot returns the origins of an argument, or of the nested blocks of one type. then is the same slot in the earlier
// version, and has no block for a tracer that has none. owner is the address of the resource block.
func (t *Tracer) TraceSlot(now, then source.Slot, owner string) []*Origin {
	if then.Block != nil && source.Same(now.Value(), then.Value()) {
		return nil
	}
	p := expressionPair{now: t.argumentOf(now), then: t.argumentOf(then), holder: Holder{Name: now.Name, Owner: owner}}
	isSecret := redact.NamesSuggestCredential(now.Name) && now.Value().Type() != cty.Bool
	switch {
	case p.now.exists() && (p.then.exists() || then.Block == nil):
		return markedSecretIf(isSecret, t.trace(p))
	case p.now.exists():
		p.now.keys = nil
		return markedSecretIf(isSecret, t.originOfAdditionOrRemoval(p, now.Block.Arguments[now.Name].NameRange))
	case p.then.exists():
		p.then.keys = nil
		return markedSecretIf(isSecret, t.originOfAdditionOrRemoval(p, now.Block.Header))
	default:
		return t.traceNestedBlocks(now, then, owner)
	}
}

func (t *Tracer) argumentOf(slot source.Slot) expressionInVersion {
	if slot.Block == nil || slot.Block.Arguments[slot.Name] == nil {
		return expressionInVersion{}
	}
	return t.sideOf(slot.Block.Frame, slot.Block.Arguments[slot.Name].Expr, slot.Keys)
}

// TraceBlock returns the origins of all that a block writes. then is nil for a tracer that has no earlier version.
func (t *Tracer) TraceBlock(now, then *source.Block, owner string) []*Origin {
	names := now.Names()
	if then != nil {
		names = slices.Compact(slices.Sorted(slices.Values(slices.Concat(names, then.Names()))))
	}
	found := make([][]*Origin, len(names))
	for i, name := range names {
		found[i] = t.TraceSlot(source.Slot{Block: now, Name: name}, source.Slot{Block: then, Name: name}, owner)
	}
	return union(found...)
}

func (t *Tracer) traceNestedBlocks(now, then source.Slot, owner string) []*Origin {
	blocks := now.Block.Nested[now.Name]
	if then.Block == nil {
		found := [][]*Origin{t.traceDynamicForEachs(now, then, owner)}
		for _, block := range blocks {
			found = append(found, t.TraceBlock(block, nil, owner))
		}
		return union(found...)
	}
	earlier := then.Block.Nested[now.Name]
	partners := source.PairBlocks(blocks, earlier)
	var found [][]*Origin
	// cameOrWent adds the origin of a block that only one version has. at is where today's version has it, or lacks it.
	cameOrWent := func(block *source.Block, kind Kind, at hcl.Range) {
		if fromForEach := t.traceDynamicForEachs(now, then, owner); block.IsGenerated && len(fromForEach) > 0 {
			found = append(found, fromForEach)
			return
		}
		holder := Holder{Name: now.Name, Owner: owner}
		found = append(found, []*Origin{{Kind: kind, At: at, Holder: holder, Now: cty.DynamicVal, Then: cty.DynamicVal}})
	}
	for i, block := range blocks {
		if partners[i] < 0 {
			cameOrWent(block, Added, block.Header)
		} else {
			found = append(found, t.TraceBlock(block, earlier[partners[i]], owner))
		}
	}
	for i, block := range earlier {
		if !slices.Contains(partners, i) {
			cameOrWent(block, Removed, now.Block.Header)
		}
	}
	if origins := union(found...); len(origins) > 0 {
		return origins
	}
	if len(blocks) > 0 && !slices.IsSorted(partners) {
		cameOrWent(blocks[0], Edited, blocks[0].Header)
	}
	return union(append(found, t.traceDynamicForEachs(now, then, owner))...)
}

// traceDynamicForEachs traces the for_each of each dynamic block that generates a slot's blocks.
func (t *Tracer) traceDynamicForEachs(now, then source.Slot, owner string) []*Origin {
	var found [][]*Origin
	for i, forEach := range now.Block.ForEachs[now.Name] {
		p := expressionPair{now: t.sideOf(now.Block.Frame, forEach, nil), holder: Holder{Name: now.Name, Owner: owner}}
		if then.Block != nil && i >= len(then.Block.ForEachs[now.Name]) {
			continue
		}
		if then.Block != nil {
			p.then = t.sideOf(then.Block.Frame, then.Block.ForEachs[now.Name][i], nil)
		}
		found = append(found, t.trace(p))
	}
	return union(found...)
}

// TraceCountOrForEach returns why a resource or a module call has the instance with a key in only one of the two versions.
// The frames are those of the module that holds the block. holder needs only its owner.
func (t *Tracer) TraceCountOrForEach(nowFrame *eval.Frame, now config.Repetition, thenFrame *eval.Frame, then config.Repetition, key cty.Value, holder Holder) []*Origin {
	var keys []cty.Value
	switch {
	case now.ForEach != nil || then.ForEach != nil:
		holder.Name = "for_each"
		if key.Type() == cty.String && compare.IsKnownNonNull(key) {
			keys = []cty.Value{key}
		}
	case now.Count != nil || then.Count != nil:
		holder.Name = "count"
	default:
		holder.Name = "enabled"
	}
	p := expressionPair{
		now:    t.sideOf(nowFrame.Top, cmp.Or(now.ForEach, now.Count, now.Enabled), keys),
		then:   t.sideOf(thenFrame.Top, cmp.Or(then.ForEach, then.Count, then.Enabled), keys),
		holder: holder,
	}
	if p.now.exists() && !p.then.exists() {
		return t.originOfAdditionOrRemoval(p, p.now.expr.Range())
	}
	return t.trace(p)
}
