package trial

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/ownership"
	"github.com/tfwitness/tfwitness/internal/probe/sandbox"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// maxAttempts limits how many times the probe command tries to create an object while it searches for a value that the
// provider accepts for one argument. When several arguments are tested together, the limit is raised by one for each
// additional argument.
const maxAttempts = 10

// attributeBatchAcceptedByProvider is a group of attributes in one block that were tested together, along with the
// configuration edits with which the provider accepted those attributes.
type attributeBatchAcceptedByProvider struct {
	edits      argument.Edits
	attributes []*argument.Argument
	// blocks holds the optional nested blocks that had to be added to the configuration in order to set this group of
	// attributes, innermost first. Adding and removing these blocks is tested later, together with the attributes. Each
	// block is listed only in the first group that needed it.
	blocks []*argument.Argument
}

func (t *resourceArgumentTester) hasTooManyArgumentsToTestOneByOne() bool {
	return len(t.coverage.Optional) > maxAlone
}

// splitAttributesIntoBatches divides the attributes of one block into batches, each of which is tested by creating one
// object. Normally each batch holds a single attribute. If the resource type has very many arguments, all the
// attributes of a nested block form one batch, to save time. Top-level attributes are never combined, because one of
// them may be a flag that changes how the provider treats the others.
func (t *resourceArgumentTester) splitAttributesIntoBatches(attributes []*argument.Argument) [][]*argument.Argument {
	if t.hasTooManyArgumentsToTestOneByOne() && len(attributes) > 0 && attributes[0].Parent != nil {
		return [][]*argument.Argument{attributes}
	}
	return slices.Collect(slices.Chunk(attributes, 1))
}

func (t *resourceArgumentTester) argumentsInBlock(block *argument.Argument) []*argument.Argument {
	if block == nil {
		return t.tree.Top
	}
	return block.Children
}

// markUserSetArgumentsAsAccepted records that the provider accepts the values of the arguments that the user set. Call
// it after the object has been created from the user's configuration, and before any edit is applied.
func (t *resourceArgumentTester) markUserSetArgumentsAsAccepted() {
	for _, block := range slices.Concat([]*argument.Argument{nil}, t.tree.All) {
		isBlock := block == nil || block.HasNestedArguments()
		if !isBlock || !block.IsSetIn(t.Config) {
			continue
		}
		written := slices.DeleteFunc(slices.Clone(t.argumentsInBlock(block)), func(a *argument.Argument) bool {
			return a.HasNestedArguments() || !t.coverage.argumentStillNeedsTesting(a) || compare.IsNullOrZeroValue(a.FirstValueIn(t.Config))
		})
		for _, batch := range t.splitAttributesIntoBatches(written) {
			edits := argument.Edits{}
			for _, a := range batch {
				edits[a] = a.FirstValueIn(t.Config)
			}
			t.recordAttributesAcceptedByProvider(&attributeBatchAcceptedByProvider{edits: edits, attributes: batch})
		}
		if t.coverage.argumentStillNeedsTesting(block) {
			t.coverage.setStatus(block, Tried, nil)
			t.acceptedBatches = append(t.acceptedBatches, &attributeBatchAcceptedByProvider{edits: argument.Edits{}, blocks: []*argument.Argument{block}})
		}
	}
}

// recordAttributesAcceptedByProvider marks a group of attributes as tested, after the provider has accepted values for
// them. It also refreshes the remote object, to find any of the attributes that the provider never reads back from the
// API. So the remote object must still have the accepted values when the method is called.
func (t *resourceArgumentTester) recordAttributesAcceptedByProvider(batch *attributeBatchAcceptedByProvider) {
	for _, a := range batch.attributes {
		t.coverage.setStatus(a, Tried, nil)
	}
	t.acceptedBatches = append(t.acceptedBatches, batch)
	for _, a := range t.findAttributesNeverRefreshedFromAPI(batch.attributes, batch.edits) {
		t.unread[a] = true
	}
}

// findValuesProviderAccepts searches for a value that the provider accepts for each argument, in two passes. The first
// pass tries each nested block without adding any blocks beside it. Some blocks are valid only together with another
// block. So the second pass retries the rejected arguments, this time adding the neighboring blocks that the provider
// accepted in the first pass.
func (t *resourceArgumentTester) findValuesProviderAccepts() {
	t.findAcceptedValuesInBlock(nil, t.prerequisiteEditsForTestingArgument)
	clear(t.forbidden)
	t.findAcceptedValuesInBlock(nil, func(a *argument.Argument) (argument.Edits, bool) {
		whole := t.editsThatAddEnclosingBlock(a)
		return whole, len(whole) > t.refusedUnder[a]
	})
	t.values.ResetEachArgumentToLastAcceptedValue()
}

// editsNeededToTestArgumentFunc returns the additional edits that an argument needs before it can be tested, such as
// adding the block that contains the argument. The boolean result says whether the argument is worth testing with those
// edits.
type editsNeededToTestArgumentFunc func(*argument.Argument) (argument.Edits, bool)

// findAcceptedValuesInBlock searches for values that the provider accepts for the arguments in a block, or for the
// top-level arguments if block is nil. Nested blocks are searched before attributes, because a provider often accepts
// an attribute only if a certain nested block is set too.
func (t *resourceArgumentTester) findAcceptedValuesInBlock(block *argument.Argument, prerequisites editsNeededToTestArgumentFunc) {
	var attributes []*argument.Argument
	for _, a := range t.argumentsInBlock(block) {
		switch {
		case t.coverage.isSkipped(a):
		case a.HasNestedArguments():
			t.findAcceptedValuesInBlock(a, prerequisites)
		case t.coverage.argumentStillNeedsTesting(a):
			attributes = append(attributes, a)
		}
	}
	for _, batch := range t.splitAttributesIntoBatches(attributes) {
		t.retryCreateUntilProviderAccepts(batch, prerequisites)
	}
	if t.coverage.argumentStillNeedsTesting(block) {
		t.retryCreateUntilProviderAccepts([]*argument.Argument{block}, prerequisites)
	}
}

func (t *resourceArgumentTester) editsThatAddEnclosingBlock(a *argument.Argument) argument.Edits {
	for around := a.Parent; around != nil; around = around.Parent {
		if edits := t.editsThatAdd[around]; edits != nil {
			return edits
		}
	}
	return argument.Edits{}
}

// prerequisiteEditsForTestingArgument returns the changes to the user's configuration that must be made before an
// argument can be tested. For example, testing `rule.port` requires adding a `rule` block. The method reuses the
// changes with which the provider accepted that enclosing block in an earlier test. worthTrying is always true.
//
// When the test itself adds a nested block, the result adds no other optional block beside it, because providers often
// allow only one of several sibling blocks.
func (t *resourceArgumentTester) prerequisiteEditsForTestingArgument(a *argument.Argument) (prerequisites argument.Edits, worthTrying bool) {
	edits := t.editsThatAddEnclosingBlock(a).MergedWith(nil)
	if a.HasNestedArguments() || t.editsThatAdd[a.Parent] == nil {
		maps.DeleteFunc(edits, func(other *argument.Argument, value cty.Value) bool {
			makesRoom := value.IsNull() && !other.IsSameAsOrAncestorOf(a)
			mayBeAlternative := other.HasNestedArguments() && !makesRoom
			return mayBeAlternative || !other.Parent.IsSameAsOrAncestorOf(a)
		})
	}
	return edits, true
}

// retryCreateUntilProviderAccepts tries to create an object with values for the target arguments, and repeats until the
// provider accepts the configuration or the attempts run out. After each rejection, it adjusts the values as the
// provider's error suggests.
func (t *resourceArgumentTester) retryCreateUntilProviderAccepts(targets []*argument.Argument, prerequisites editsNeededToTestArgumentFunc) {
	targets = slices.DeleteFunc(slices.Clone(targets), func(a *argument.Argument) bool {
		_, worthIt := prerequisites(a)
		return !worthIt || !t.coverage.argumentStillNeedsTesting(a) || t.skipArgumentIfNoValueIsSafeToTry(a)
	})
	if len(targets) == 0 || t.stopped != nil {
		return
	}
	context, _ := prerequisites(targets[0])
	m := &rejectedConfigAdjuster{
		resourceArgumentTester: t,
		targets:                targets,
		edits:                  context.MergedWith(nil),
		dropped:                map[*argument.Argument]error{},
		firstRefusals:          map[*argument.Argument]error{},
	}
	t.values.ResetEachArgumentToLastAcceptedValue()
	for _, a := range targets {
		m.edits[a] = t.values.ValueToTryForArgument(a)
	}
	err := t.earlierErrorForbiddingParentBlock(targets[0])
	for attempt := 0; attempt < maxAttempts+len(targets)-1 && t.earlierErrorForbiddingParentBlock(targets[0]) == nil; attempt++ {
		var step sandbox.CreateOrUpdateResult
		if step, err = t.createWithEdits(m.edits); err == nil {
			t.recordAcceptedEdits(m.targets, t.addRequiredArgumentsOfNewBlocks(m.edits), step)
			m.targets = nil
		}
		if err == nil || t.stopped != nil || !m.adjustEditsAfterError(err) {
			break
		}
	}
	if t.stopped != nil {
		return
	}
	t.coverage.noteCrashOrInvalidResponse(m.targets, err)
	if len(m.targets) == 1 {
		m.dropped[m.targets[0]], m.targets = err, nil
	}
	for a, refusal := range m.dropped {
		outcome := Refused
		if errors.As(refusal, new(*ownership.UnchangeableArgument)) {
			outcome = Withheld
		}
		t.coverage.setStatus(a, outcome, cmp.Or(m.firstRefusals[a], refusal))
		t.refusedUnder[a] = len(context)
	}
	t.confirmSuspectedFaults()
	if half := len(m.targets) / 2; half > 0 {
		t.retryCreateUntilProviderAccepts(m.targets[:half], prerequisites)
		t.retryCreateUntilProviderAccepts(m.targets[half:], prerequisites)
	}
}

// earlierErrorForbiddingParentBlock checks whether the provider has already said that the given argument, or a block that
// contains it, is not allowed in this resource. It returns that earlier error, or nil.
func (t *resourceArgumentTester) earlierErrorForbiddingParentBlock(a *argument.Argument) error {
	if a == nil {
		return nil
	}
	return cmp.Or(t.forbidden[a], t.earlierErrorForbiddingParentBlock(a.Parent))
}

// recordAcceptedEdits records the edits with which the provider has just created an object. Any configured values that
// did not take effect in that creation are queued as suspected faults, to be reproduced later.
func (t *resourceArgumentTester) recordAcceptedEdits(targets []*argument.Argument, edits argument.Edits, result sandbox.CreateOrUpdateResult) {
	u := &attributeBatchAcceptedByProvider{edits: edits, attributes: slices.DeleteFunc(slices.Clone(targets), (*argument.Argument).HasNestedArguments)}
	t.values.RecordValuesAcceptedByProvider(edits)
	innermost := targets[0]
	if !innermost.HasNestedArguments() {
		innermost = innermost.Parent
	}
	for block := innermost; block != nil && !block.IsSetIn(t.Config); block = block.Parent {
		if t.editsThatAdd[block] == nil {
			t.editsThatAdd[block] = edits
		}
		if t.coverage.argumentStillNeedsTesting(block) {
			t.coverage.setStatus(block, Tried, nil)
			u.blocks = append(u.blocks, block)
		}
	}
	t.queueSuspectedFaults(result, finding.OnCreate, edits.WithoutEditsToArguments(targets...), edits.OnlyEditsToArguments(targets...))
	t.recordAttributesAcceptedByProvider(u)
	t.noteValuesVisibleOnFirstRead(result, finding.OnCreate, edits.OnlyEditsToArguments(targets...))
}

func isTimeLimitError(err error) bool { return errors.Is(err, sandbox.ErrTooSlow) }
