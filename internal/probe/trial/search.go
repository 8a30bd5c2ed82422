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

// maxAttempts bounds the creations that are tried for one argument, or for several together.
const maxAttempts = 10

// acceptedAttributeBatch is some attributes of one block, with the edits under which the provider accepted them.
type acceptedAttributeBatch struct {
	edits      argument.Edits
	attributes []*argument.Argument
	// blocks holds the optional blocks that these edits were the first to add, the innermost first.
	blocks []*argument.Argument
}

func (t *argumentTrial) hasManyArguments() bool { return len(t.coverage.Optional) > maxAlone }

// splitAttributesIntoBatches divides the attributes of one block into those that are tried together. Each top-level
// attribute is tried alone, because those include the switches that change how the provider treats the others.
func (t *argumentTrial) splitAttributesIntoBatches(attributes []*argument.Argument) [][]*argument.Argument {
	if t.hasManyArguments() && len(attributes) > 0 && attributes[0].Parent != nil {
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

// markUserArgumentsAccepted records the arguments that the user wrote as accepted by the provider. Call it while the
// object has the user's own configuration.
func (t *argumentTrial) markUserArgumentsAccepted() {
	for _, block := range slices.Concat([]*argument.Argument{nil}, t.tree.All) {
		isBlock := block == nil || block.HasNestedArguments()
		if !isBlock || !block.IsWrittenIn(t.Config) {
			continue
		}
		written := slices.DeleteFunc(slices.Clone(t.argumentsInBlock(block)), func(a *argument.Argument) bool {
			return a.HasNestedArguments() || !t.coverage.remainsToBeTried(a) || compare.IsEmpty(a.FirstValueIn(t.Config))
		})
		for _, batch := range t.splitAttributesIntoBatches(written) {
			edits := argument.Edits{}
			for _, a := range batch {
				edits[a] = a.FirstValueIn(t.Config)
			}
			t.recordAcceptedBatch(&acceptedAttributeBatch{edits: edits, attributes: batch})
		}
		if t.coverage.remainsToBeTried(block) {
			t.coverage.setStatus(block, Tried, nil)
			t.acceptedBatches = append(t.acceptedBatches, &acceptedAttributeBatch{edits: argument.Edits{}, blocks: []*argument.Argument{block}})
		}
	}
}

// recordAcceptedBatch records a batch of attributes as tried, and notes those that the provider does not read back. The
// live object must have the batch's values.
func (t *argumentTrial) recordAcceptedBatch(u *acceptedAttributeBatch) {
	for _, a := range u.attributes {
		t.coverage.setStatus(a, Tried, nil)
	}
	t.acceptedBatches = append(t.acceptedBatches, u)
	for _, a := range t.findAttributesNeverReadBack(u.attributes, u.edits) {
		t.unread[a] = true
	}
}

// findValuesProviderAccepts looks for a value that the provider accepts for each argument. It makes two passes, because a
// block may be refused only for lack of a sibling block, and the first pass finds out how to write that sibling.
func (t *argumentTrial) findValuesProviderAccepts() {
	t.findAcceptedValuesInBlock(nil, t.prerequisiteEditsForFirstTry)
	clear(t.forbidden)
	t.findAcceptedValuesInBlock(nil, func(a *argument.Argument) (argument.Edits, bool) {
		whole := t.editsThatAddEnclosingBlock(a)
		return whole, len(whole) > t.refusedUnder[a]
	})
	t.values.ResetToAcceptedOrFirst()
}

// prerequisiteEditsFunc returns the other edits to make when an argument is tried, and whether trying the argument with
// them is worthwhile.
type prerequisiteEditsFunc func(*argument.Argument) (argument.Edits, bool)

// findAcceptedValuesInBlock looks for accepted values for the arguments in a block, or at the top level if block is
// nil. It does nested blocks first, since an attribute is often accepted only together with one of them.
func (t *argumentTrial) findAcceptedValuesInBlock(block *argument.Argument, from prerequisiteEditsFunc) {
	var attributes []*argument.Argument
	for _, a := range t.argumentsInBlock(block) {
		switch {
		case t.coverage.isSkipped(a):
		case a.HasNestedArguments():
			t.findAcceptedValuesInBlock(a, from)
		case t.coverage.remainsToBeTried(a):
			attributes = append(attributes, a)
		}
	}
	for _, batch := range t.splitAttributesIntoBatches(attributes) {
		t.retryCreateUntilProviderAccepts(batch, from)
	}
	if t.coverage.remainsToBeTried(block) {
		t.retryCreateUntilProviderAccepts([]*argument.Argument{block}, from)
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

// prerequisiteEditsForFirstTry returns the other edits to make when an argument is first tried: the ones that got its block
// accepted. If there are none yet, it uses those of an outer block without their nested blocks, since sibling
// blocks are often alternatives.
func (t *argumentTrial) prerequisiteEditsForFirstTry(a *argument.Argument) (argument.Edits, bool) {
	edits := t.editsThatAddEnclosingBlock(a).With(nil)
	if a.HasNestedArguments() || t.editsThatAdd[a.Parent] == nil {
		maps.DeleteFunc(edits, func(other *argument.Argument, value cty.Value) bool {
			makesRoom := value.IsNull() && !other.Encloses(a)
			mayBeAlternative := other.HasNestedArguments() && !makesRoom
			return mayBeAlternative || !other.Parent.Encloses(a)
		})
	}
	return edits, true
}

// retryCreateUntilProviderAccepts creates objects with values for the target arguments until the provider accepts one.
// After each refusal it adjusts the values as the error suggests.
func (t *argumentTrial) retryCreateUntilProviderAccepts(targets []*argument.Argument, from prerequisiteEditsFunc) {
	targets = slices.DeleteFunc(slices.Clone(targets), func(a *argument.Argument) bool {
		_, worthIt := from(a)
		return !worthIt || !t.coverage.remainsToBeTried(a) || t.skipArgumentIfNoSafeValue(a)
	})
	if len(targets) == 0 || t.stopped != nil {
		return
	}
	context, _ := from(targets[0])
	m := &rejectedEditFixer{argumentTrial: t, targets: targets, edits: context.With(nil), dropped: map[*argument.Argument]error{}, firstRefusals: map[*argument.Argument]error{}}
	t.values.ResetToAcceptedOrFirst()
	for _, a := range targets {
		m.edits[a] = t.values.Current(a)
	}
	err := t.errorForbiddingBlock(targets[0])
	for attempt := 0; attempt < maxAttempts+len(targets)-1 && t.errorForbiddingBlock(targets[0]) == nil; attempt++ {
		var step sandbox.WriteResult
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
		t.retryCreateUntilProviderAccepts(m.targets[:half], from)
		t.retryCreateUntilProviderAccepts(m.targets[half:], from)
	}
}

// errorForbiddingBlock returns the provider's error that ruled out the argument or a block around it, or nil.
func (t *argumentTrial) errorForbiddingBlock(a *argument.Argument) error {
	if a == nil {
		return nil
	}
	return cmp.Or(t.forbidden[a], t.errorForbiddingBlock(a.Parent))
}

// recordAcceptedEdits records edits that the provider has accepted, and queues any values that the creation lost
// for confirmation.
func (t *argumentTrial) recordAcceptedEdits(targets []*argument.Argument, edits argument.Edits, step sandbox.WriteResult) {
	u := &acceptedAttributeBatch{edits: edits, attributes: slices.DeleteFunc(slices.Clone(targets), (*argument.Argument).HasNestedArguments)}
	t.values.MarkAccepted(edits)
	innermost := targets[0]
	if !innermost.HasNestedArguments() {
		innermost = innermost.Parent
	}
	for block := innermost; block != nil && !block.IsWrittenIn(t.Config); block = block.Parent {
		if t.editsThatAdd[block] == nil {
			t.editsThatAdd[block] = edits
		}
		if t.coverage.remainsToBeTried(block) {
			t.coverage.setStatus(block, Tried, nil)
			u.blocks = append(u.blocks, block)
		}
	}
	t.queueSuspectedFaults(step, finding.OnCreate, edits.Without(targets...), edits.Only(targets...))
	t.recordAcceptedBatch(u)
	t.noteValuesVisibleOnFirstRead(step, finding.OnCreate, edits.Only(targets...))
}

func isTimeLimitError(err error) bool { return errors.Is(err, sandbox.ErrTooSlow) }
