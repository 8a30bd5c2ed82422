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

// maxAttempts limits how many times an object is created in the search for a value that the provider accepts for an
// argument. When several arguments are tried together, each additional argument allows one more attempt.
const maxAttempts = 10

// attributeBatchAcceptedByProvider is a group of attributes in one block that were tested together, along with the
// configuration edits with which the provider accepted those attributes.
type attributeBatchAcceptedByProvider struct {
	edits      argument.Edits
	attributes []*argument.Argument
	// blocks holds the optional blocks that this batch's edits add to the configuration, and that no earlier batch has
	// tested. The innermost block comes first.
	blocks []*argument.Argument
}

func (t *argumentTrial) hasTooManyArgumentsToTrySingly() bool {
	return len(t.coverage.Optional) > maxAlone
}

// splitAttributesIntoBatches divides the attributes of one block into batches, each of which is tested in one create.
// The attributes of a nested block share a batch if the resource type is very large. A top-level attribute is always
// tested alone, because it may be a flag that changes how the provider treats other attributes.
func (t *argumentTrial) splitAttributesIntoBatches(attributes []*argument.Argument) [][]*argument.Argument {
	if t.hasTooManyArgumentsToTrySingly() && len(attributes) > 0 && attributes[0].Parent != nil {
		return [][]*argument.Argument{attributes}
	}
	return slices.Collect(slices.Chunk(attributes, 1))
}

func (t *argumentTrial) argumentsInBlock(block *argument.Argument) []*argument.Argument {
	if block == nil {
		return t.tree.Top
	}
	return block.Children
}

// markUserSetArgumentsAsAccepted records that the provider accepts the values of the arguments that the user set. Call
// it after the object has been created from the user's configuration, and before any edit is applied.
func (t *argumentTrial) markUserSetArgumentsAsAccepted() {
	for _, block := range slices.Concat([]*argument.Argument{nil}, t.tree.All) {
		isBlock := block == nil || block.HasNestedArguments()
		if !isBlock || !block.IsSetIn(t.Config) {
			continue
		}
		written := slices.DeleteFunc(slices.Clone(t.argumentsInBlock(block)), func(a *argument.Argument) bool {
			return a.HasNestedArguments() || !t.coverage.remainsToBeTried(a) || compare.IsNullOrZeroValue(a.FirstValueIn(t.Config))
		})
		for _, batch := range t.splitAttributesIntoBatches(written) {
			edits := argument.Edits{}
			for _, a := range batch {
				edits[a] = a.FirstValueIn(t.Config)
			}
			t.recordAcceptedBatch(&attributeBatchAcceptedByProvider{edits: edits, attributes: batch})
		}
		if t.coverage.remainsToBeTried(block) {
			t.coverage.setStatus(block, Tried, nil)
			t.acceptedBatches = append(t.acceptedBatches, &attributeBatchAcceptedByProvider{edits: argument.Edits{}, blocks: []*argument.Argument{block}})
		}
	}
}

// recordAcceptedBatch marks a batch of attributes as tested, and notes which of them the provider does not refresh from
// the API. Call it while the remote object still has the batch's values.
func (t *argumentTrial) recordAcceptedBatch(batch *attributeBatchAcceptedByProvider) {
	for _, a := range batch.attributes {
		t.coverage.setStatus(a, Tried, nil)
	}
	t.acceptedBatches = append(t.acceptedBatches, batch)
	for _, a := range t.findAttributesNeverReadBack(batch.attributes, batch.edits) {
		t.unread[a] = true
	}
}

// findValuesProviderAccepts searches for a value that the provider accepts for each argument. It goes over the
// arguments twice, because the provider may reject a block unless a sibling block is set too. The second pass retries
// the rejected arguments together with the sibling blocks that the first pass got accepted.
func (t *argumentTrial) findValuesProviderAccepts() {
	t.findAcceptedValuesInBlock(nil, t.prerequisiteEditsForFirstTry)
	clear(t.forbidden)
	t.findAcceptedValuesInBlock(nil, func(a *argument.Argument) (argument.Edits, bool) {
		whole := t.editsThatAddEnclosingBlock(a)
		return whole, len(whole) > t.refusedUnder[a]
	})
	t.values.RewindToAcceptedOrFirstValues()
}

// prerequisiteEditsFunc returns the additional edits that an argument needs before it can be tested, such as adding the
// block that contains the argument. The boolean result says whether the argument is worth testing with those edits.
type prerequisiteEditsFunc func(*argument.Argument) (argument.Edits, bool)

// findAcceptedValuesInBlock searches for values that the provider accepts for the arguments in a block, or for the
// top-level arguments if block is nil. Nested blocks are searched before attributes, because a provider often accepts
// an attribute only if a certain nested block is set too.
func (t *argumentTrial) findAcceptedValuesInBlock(block *argument.Argument, prerequisites prerequisiteEditsFunc) {
	var attributes []*argument.Argument
	for _, a := range t.argumentsInBlock(block) {
		switch {
		case t.coverage.isSkipped(a):
		case a.HasNestedArguments():
			t.findAcceptedValuesInBlock(a, prerequisites)
		case t.coverage.remainsToBeTried(a):
			attributes = append(attributes, a)
		}
	}
	for _, batch := range t.splitAttributesIntoBatches(attributes) {
		t.retryCreateUntilProviderAccepts(batch, prerequisites)
	}
	if t.coverage.remainsToBeTried(block) {
		t.retryCreateUntilProviderAccepts([]*argument.Argument{block}, prerequisites)
	}
}

func (t *argumentTrial) editsThatAddEnclosingBlock(a *argument.Argument) argument.Edits {
	for around := a.Parent; around != nil; around = around.Parent {
		if edits := t.editsThatAdd[around]; edits != nil {
			return edits
		}
	}
	return argument.Edits{}
}

// prerequisiteEditsForFirstTry returns the additional edits to make when an argument is tested for the first time.
// These are the edits with which the provider accepted the block that contains the argument. If that block has not been
// accepted yet, the edits of the nearest accepted outer block are used. Edits that add other nested blocks are then
// left out, because sibling blocks often exclude each other.
func (t *argumentTrial) prerequisiteEditsForFirstTry(a *argument.Argument) (prerequisites argument.Edits, worthTrying bool) {
	edits := t.editsThatAddEnclosingBlock(a).MergedWith(nil)
	if a.HasNestedArguments() || t.editsThatAdd[a.Parent] == nil {
		maps.DeleteFunc(edits, func(other *argument.Argument, value cty.Value) bool {
			makesRoom := value.IsNull() && !other.Encloses(a)
			mayBeAlternative := other.HasNestedArguments() && !makesRoom
			return mayBeAlternative || !other.Parent.Encloses(a)
		})
	}
	return edits, true
}

// retryCreateUntilProviderAccepts tries to create an object with values for the target arguments, and repeats until the
// provider accepts the configuration or the attempts run out. After each rejection, it adjusts the values as the
// provider's error suggests.
func (t *argumentTrial) retryCreateUntilProviderAccepts(targets []*argument.Argument, prerequisites prerequisiteEditsFunc) {
	targets = slices.DeleteFunc(slices.Clone(targets), func(a *argument.Argument) bool {
		_, worthIt := prerequisites(a)
		return !worthIt || !t.coverage.remainsToBeTried(a) || t.skipArgumentIfNoSafeValue(a)
	})
	if len(targets) == 0 || t.stopped != nil {
		return
	}
	context, _ := prerequisites(targets[0])
	m := &rejectedEditFixer{
		argumentTrial: t,
		targets:       targets,
		edits:         context.MergedWith(nil),
		dropped:       map[*argument.Argument]error{},
		firstRefusals: map[*argument.Argument]error{},
	}
	t.values.RewindToAcceptedOrFirstValues()
	for _, a := range targets {
		m.edits[a] = t.values.CurrentValueFor(a)
	}
	err := t.errorThatForbadeEnclosingBlock(targets[0])
	for attempt := 0; attempt < maxAttempts+len(targets)-1 && t.errorThatForbadeEnclosingBlock(targets[0]) == nil; attempt++ {
		var step sandbox.CreateOrUpdateResult
		if step, err = t.createWithEdits(m.edits); err == nil {
			t.recordAcceptedEdits(m.targets, t.withRequiredArgumentsFilled(m.edits), step)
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

// errorThatForbadeEnclosingBlock returns the earlier error in which the provider said that the given block, or a block
// that contains the given argument, is not allowed in this resource. It returns nil if there was no such error.
func (t *argumentTrial) errorThatForbadeEnclosingBlock(a *argument.Argument) error {
	if a == nil {
		return nil
	}
	return cmp.Or(t.forbidden[a], t.errorThatForbadeEnclosingBlock(a.Parent))
}

// recordAcceptedEdits records the edits with which the provider has just created an object. Any configured values that
// did not take effect in that creation are queued as suspected faults, to be reproduced later.
func (t *argumentTrial) recordAcceptedEdits(targets []*argument.Argument, edits argument.Edits, result sandbox.CreateOrUpdateResult) {
	u := &attributeBatchAcceptedByProvider{edits: edits, attributes: slices.DeleteFunc(slices.Clone(targets), (*argument.Argument).HasNestedArguments)}
	t.values.MarkAccepted(edits)
	innermost := targets[0]
	if !innermost.HasNestedArguments() {
		innermost = innermost.Parent
	}
	for block := innermost; block != nil && !block.IsSetIn(t.Config); block = block.Parent {
		if t.editsThatAdd[block] == nil {
			t.editsThatAdd[block] = edits
		}
		if t.coverage.remainsToBeTried(block) {
			t.coverage.setStatus(block, Tried, nil)
			u.blocks = append(u.blocks, block)
		}
	}
	t.queueSuspectedFaults(result, finding.OnCreate, edits.WithoutArguments(targets...), edits.OnlyForArguments(targets...))
	t.recordAcceptedBatch(u)
	t.noteValuesVisibleOnFirstRead(result, finding.OnCreate, edits.OnlyForArguments(targets...))
}

func isTimeLimitError(err error) bool { return errors.Is(err, sandbox.ErrTooSlow) }
