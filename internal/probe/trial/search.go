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

// acceptedBatch is some attributes of one block, with the edits under which the provider accepted them.
type acceptedBatch struct {
	edits      argument.Edits
	attributes []*argument.Argument
	// blocks holds the optional blocks that these edits were the first to add, the innermost first.
	blocks []*argument.Argument
}

func (t *trial) hasManyArguments() bool { return len(t.coverage.Optional) > maxAlone }

// batches divides the attributes of one block into those that are tried together. Each top-level
// attribute is tried alone, because those include the switches that change how the provider treats the others.
func (t *trial) batches(attributes []*argument.Argument) [][]*argument.Argument {
	if t.hasManyArguments() && len(attributes) > 0 && attributes[0].Parent != nil {
		return [][]*argument.Argument{attributes}
	}
	return slices.Collect(slices.Chunk(attributes, 1))
}

func (t *trial) children(block *argument.Argument) []*argument.Argument {
	if block == nil {
		return t.tree.Top
	}
	return block.Children
}

// acceptWrittenArguments records the arguments that the user wrote as accepted by the provider. Call it while the
// object has the user's own configuration.
func (t *trial) acceptWrittenArguments() {
	for _, block := range slices.Concat([]*argument.Argument{nil}, t.tree.All) {
		isBlock := block == nil || block.IsNested()
		if !isBlock || !block.IsWrittenIn(t.Config) {
			continue
		}
		written := slices.DeleteFunc(slices.Clone(t.children(block)), func(a *argument.Argument) bool {
			return a.IsNested() || !t.coverage.remainsToBeTried(a) || compare.IsEmpty(a.In(t.Config))
		})
		for _, batch := range t.batches(written) {
			edits := argument.Edits{}
			for _, a := range batch {
				edits[a] = a.In(t.Config)
			}
			t.acceptBatch(&acceptedBatch{edits: edits, attributes: batch})
		}
		if t.coverage.remainsToBeTried(block) {
			t.coverage.set(block, Tried, nil)
			t.acceptedBatches = append(t.acceptedBatches, &acceptedBatch{edits: argument.Edits{}, blocks: []*argument.Argument{block}})
		}
	}
}

// acceptBatch records a batch of attributes as tried, and notes those that the provider does not read back. The
// live object must have the batch's values.
func (t *trial) acceptBatch(u *acceptedBatch) {
	for _, a := range u.attributes {
		t.coverage.set(a, Tried, nil)
	}
	t.acceptedBatches = append(t.acceptedBatches, u)
	for _, a := range t.notReadBack(u.attributes, u.edits) {
		t.unread[a] = true
	}
}

// findAcceptedValues looks for a value that the provider accepts for each argument. It makes two passes, because a
// block may be refused only for lack of a sibling block, and the first pass finds out how to write that sibling.
func (t *trial) findAcceptedValues() {
	t.searchBlock(nil, t.firstPassEdits)
	clear(t.forbidden)
	t.searchBlock(nil, func(a *argument.Argument) (argument.Edits, bool) {
		whole := t.editsThatAddNearestBlock(a)
		return whole, len(whole) > t.refusedUnder[a]
	})
	t.values.Restart()
}

// startingEdits returns the other edits to make when an argument is tried, and whether trying the argument with
// them is worthwhile.
type startingEdits func(*argument.Argument) (argument.Edits, bool)

// searchBlock looks for accepted values for the arguments in a block, or at the top level if block is nil. It does
// nested blocks first, since an attribute is often accepted only together with one of them.
func (t *trial) searchBlock(block *argument.Argument, from startingEdits) {
	var attributes []*argument.Argument
	for _, a := range t.children(block) {
		switch {
		case t.coverage.isSkipped(a):
		case a.IsNested():
			t.searchBlock(a, from)
		case t.coverage.remainsToBeTried(a):
			attributes = append(attributes, a)
		}
	}
	for _, batch := range t.batches(attributes) {
		t.createUntilAccepted(batch, from)
	}
	if t.coverage.remainsToBeTried(block) {
		t.createUntilAccepted([]*argument.Argument{block}, from)
	}
}

func (t *trial) editsThatAddNearestBlock(a *argument.Argument) argument.Edits {
	for around := a.Parent; around != nil; around = around.Parent {
		if edits := t.editsThatAdd[around]; edits != nil {
			return edits
		}
	}
	return argument.Edits{}
}

// firstPassEdits returns the other edits to make when an argument is first tried: the ones that got its block
// accepted. If there are none yet, it uses those of an outer block without their nested blocks, since sibling
// blocks are often alternatives.
func (t *trial) firstPassEdits(a *argument.Argument) (argument.Edits, bool) {
	edits := t.editsThatAddNearestBlock(a).With(nil)
	if a.IsNested() || t.editsThatAdd[a.Parent] == nil {
		maps.DeleteFunc(edits, func(other *argument.Argument, value cty.Value) bool {
			makesRoom := value.IsNull() && !other.Encloses(a)
			mayBeAlternative := other.IsNested() && !makesRoom
			return mayBeAlternative || !other.Parent.Encloses(a)
		})
	}
	return edits, true
}

// createUntilAccepted creates objects with values for the target arguments until the provider accepts one. After
// each refusal it adjusts the values as the error suggests.
func (t *trial) createUntilAccepted(targets []*argument.Argument, from startingEdits) {
	targets = slices.DeleteFunc(slices.Clone(targets), func(a *argument.Argument) bool {
		_, worthIt := from(a)
		return !worthIt || !t.coverage.remainsToBeTried(a) || t.withholdIfUnsafe(a)
	})
	if len(targets) == 0 || t.stopped != nil {
		return
	}
	context, _ := from(targets[0])
	m := &adjuster{trial: t, targets: targets, edits: context.With(nil), dropped: map[*argument.Argument]error{}, firstRefusals: map[*argument.Argument]error{}}
	t.values.Restart()
	for _, a := range targets {
		m.edits[a] = t.values.Current(a)
	}
	err := t.errorForbiddingBlock(targets[0])
	for attempt := 0; attempt < maxAttempts+len(targets)-1 && t.errorForbiddingBlock(targets[0]) == nil; attempt++ {
		var step sandbox.WriteResult
		if step, err = t.create(m.edits); err == nil {
			t.recordAcceptedEdits(m.targets, t.withFilledValues(m.edits), step)
			m.targets = nil
		}
		if err == nil || t.stopped != nil || !m.adjust(err) {
			break
		}
	}
	if t.stopped != nil {
		return
	}
	t.coverage.noteLoudFault(m.targets, err)
	if len(m.targets) == 1 {
		m.dropped[m.targets[0]], m.targets = err, nil
	}
	for a, refusal := range m.dropped {
		outcome := Refused
		if errors.As(refusal, new(*ownership.FixedArgument)) {
			outcome = Withheld
		}
		t.coverage.set(a, outcome, cmp.Or(m.firstRefusals[a], refusal))
		t.refusedUnder[a] = len(context)
	}
	t.confirmSuspects()
	if half := len(m.targets) / 2; half > 0 {
		t.createUntilAccepted(m.targets[:half], from)
		t.createUntilAccepted(m.targets[half:], from)
	}
}

// errorForbiddingBlock returns the provider's error that ruled out the argument or a block around it, or nil.
func (t *trial) errorForbiddingBlock(a *argument.Argument) error {
	if a == nil {
		return nil
	}
	return cmp.Or(t.forbidden[a], t.errorForbiddingBlock(a.Parent))
}

// recordAcceptedEdits records edits that the provider has accepted, and queues any values that the creation lost
// for confirmation.
func (t *trial) recordAcceptedEdits(targets []*argument.Argument, edits argument.Edits, step sandbox.WriteResult) {
	u := &acceptedBatch{edits: edits, attributes: slices.DeleteFunc(slices.Clone(targets), (*argument.Argument).IsNested)}
	t.values.Accept(edits)
	innermost := targets[0]
	if !innermost.IsNested() {
		innermost = innermost.Parent
	}
	for block := innermost; block != nil && !block.IsWrittenIn(t.Config); block = block.Parent {
		if t.editsThatAdd[block] == nil {
			t.editsThatAdd[block] = edits
		}
		if t.coverage.remainsToBeTried(block) {
			t.coverage.set(block, Tried, nil)
			u.blocks = append(u.blocks, block)
		}
	}
	t.queueSuspects(step, finding.OnCreate, edits.Without(targets...), edits.Only(targets...))
	t.acceptBatch(u)
	t.notePromptReads(step, finding.OnCreate, edits.Only(targets...))
}

func isTooSlow(err error) bool { return errors.Is(err, sandbox.ErrTooSlow) }
