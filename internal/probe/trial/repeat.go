package trial

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/sandbox"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// maxSecondBlocks is how many versions of a second block are offered before the block is given up.
const maxSecondBlocks = 5

// tryRepeatingBlocks writes each repeatable block twice, at creation and in an update. That finds a provider which sends
// or reads only one of the blocks.
func (t *resourceArgumentTester) tryRepeatingBlocks() {
	for _, block := range t.tree.All {
		isWorthTrying := block.IsRepeatableBlock() && !t.coverage.isSkipped(block) && !slices.Contains(t.coverage.repeated, block)
		if !isWorthTrying || t.argumentMustNotBeEdited(block) || t.stopped != nil {
			continue
		}
		if base, first := t.findAcceptedSingleBlock(block); base != nil {
			t.trySecondBlocks(block, base, first)
			t.confirmSuspectedFaults()
		}
	}
}

// findAcceptedSingleBlock returns edits that the provider has accepted, and with which the configuration has exactly one
// such block, which is not empty and has no known fault. It also returns that block. The edits are nil if there are none.
func (t *resourceArgumentTester) findAcceptedSingleBlock(block *argument.Argument) (argument.Edits, cty.Value) {
	candidates := []argument.Edits{{}}
	for _, batch := range t.acceptedBatches {
		candidates = append(candidates, batch.edits)
	}
	for _, edits := range candidates {
		config := t.configWithEdits(edits)
		objects := argument.ObjectsInNestedBlock(block.Field, block.FirstValueIn(config))
		hasKnownFault := slices.ContainsFunc(t.coverage.Faults, func(fault *ConfirmedFault) bool {
			lost := t.tree.ArgumentNamed(fault.Name)
			return lost != nil && argument.DottedNamesAreEqualOrNested(block.Name, lost.Name) && lost.IsSetIn(config) && fault.faultAlsoOccursOnCreate()
		})
		if len(objects) == 1 && !compare.HasOnlyNullOrZeroValues(objects[0]) && !hasKnownFault {
			return edits, objects[0]
		}
	}
	return nil, compare.Absent
}

func (f *ConfirmedFault) faultAlsoOccursOnCreate() bool {
	return len(f.Triggers) == 0 || slices.ContainsFunc(f.Triggers, func(trigger ConfigChangeCausingFault) bool {
		return trigger.When == finding.OnCreate && trigger.Action == finding.Set
	})
}

func (t *resourceArgumentTester) trySecondBlocks(block *argument.Argument, base argument.Edits, first cty.Value) {
	for _, second := range t.variationsOfBlock(block, first) {
		changes := argument.Edits{block: second}
		created, err := t.createWithEdits(base.MergedWith(changes))
		if err != nil {
			continue
		}
		t.coverage.repeated = append(t.coverage.repeated, block)
		t.queueSuspectedFaults(t.withoutKnownFaults(created, block), finding.OnCreate, base, changes)

		single, err := t.createWithEdits(base)
		if err != nil {
			return
		}
		t.recordAttributesThatDidNotTakeEffect(single)
		if updated, err := t.updateWithEdits(base.MergedWith(changes)); err == nil {
			t.queueSuspectedFaults(t.withoutKnownFaults(updated, block), finding.OnUpdate, base, changes)
		}
		return
	}
}

// withoutKnownFaults keeps only the lost values that the second block can be to blame for.
func (t *resourceArgumentTester) withoutKnownFaults(step sandbox.CreateOrUpdateResult, block *argument.Argument) sandbox.CreateOrUpdateResult {
	step.Losses = slices.DeleteFunc(slices.Clone(step.Losses), func(loss judge.LostConfiguredValue) bool {
		name := t.tree.DottedNameAt(loss.Path)
		return !argument.DottedNamesAreEqualOrNested(block.Name, name) || name != block.Name && t.confirmedFaultForArgument(name) != nil
	})
	return step
}

// variationsOfBlock returns blocks that differ from the given one, to be offered as the second block. The first differs in
// every attribute that has another value to try. Each of the others differs in one attribute.
func (t *resourceArgumentTester) variationsOfBlock(block *argument.Argument, first cty.Value) []cty.Value {
	var variable []*argument.Argument
	vary := func(isWanted func(*argument.Argument) bool) cty.Value {
		return block.RewriteAttributesOfBlock(first, func(a *argument.Argument, value cty.Value) cty.Value {
			others := t.values.RemainingValuesToTryExcept(a, value)
			if compare.IsNullOrZeroValue(value) || len(others) == 0 || t.argumentMustNotBeEdited(a) || t.coverage.isSkipped(a) || !isWanted(a) {
				return value
			}
			return others[0]
		})
	}
	variations := []cty.Value{vary(func(a *argument.Argument) bool {
		variable = append(variable, a)
		return true
	})}
	for _, only := range variable {
		variations = append(variations, vary(func(a *argument.Argument) bool { return a == only }))
	}
	variations = slices.DeleteFunc(slices.CompactFunc(variations, cty.Value.RawEquals), first.RawEquals)
	return variations[:min(len(variations), maxSecondBlocks)]
}
