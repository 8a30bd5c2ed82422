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

// unit is some attributes of one block, with edits under which they were accepted.
type unit struct {
	edits      argument.Edits
	attributes []*argument.Argument
	// blocks are those that these edits were the first to have, the innermost first.
	blocks []*argument.Argument
}

func (t *trial) isLarge() bool { return len(t.ledger.Optional) > maxAlone }

// batches divides the attributes of one block into those that are tried together. At the top stand
// the switches that steer the provider itself, so each of those goes alone.
func (t *trial) batches(attributes []*argument.Argument) [][]*argument.Argument {
	if t.isLarge() && len(attributes) > 0 && attributes[0].Parent != nil {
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

// takeWritten makes units of what the user wrote. The copy must be as written.
func (t *trial) takeWritten() {
	for _, block := range slices.Concat([]*argument.Argument{nil}, t.tree.All) {
		if block != nil && (!block.IsNested() || !block.IsWrittenIn(t.Config)) {
			continue
		}
		written := slices.DeleteFunc(slices.Clone(t.children(block)), func(a *argument.Argument) bool {
			return a.IsNested() || !t.ledger.isOpen(a) || compare.IsEmpty(a.In(t.Config))
		})
		for _, batch := range t.batches(written) {
			edits := argument.Edits{}
			for _, a := range batch {
				edits[a] = a.In(t.Config)
			}
			t.accept(&unit{edits: edits, attributes: batch})
		}
		if t.ledger.isOpen(block) {
			t.ledger.set(block, Tried, nil)
			t.units = append(t.units, &unit{edits: argument.Edits{}, blocks: []*argument.Argument{block}})
		}
	}
}

// accept takes a unit whose object exists.
func (t *trial) accept(u *unit) {
	for _, a := range u.attributes {
		t.ledger.set(a, Tried, nil)
	}
	t.units = append(t.units, u)
	for _, a := range t.notReadBack(u.attributes, u.edits) {
		t.unread[a] = true
	}
}

// search goes through the arguments twice. A block may have been refused only for lack of another
// beside it, which is known by the second time.
func (t *trial) search() {
	t.searchIn(nil, t.surroundingAttributes)
	clear(t.barred)
	t.searchIn(nil, func(a *argument.Argument) (argument.Edits, bool) {
		whole := t.nearestRecipe(a)
		return whole, len(whole) > t.refusedUnder[a]
	})
	t.values.Restart()
}

// start returns the edits on top of which an argument is searched, and whether it is worth it.
type start func(*argument.Argument) (argument.Edits, bool)

// searchIn takes the blocks inside a block first. Its attributes often only count beside one of those.
func (t *trial) searchIn(block *argument.Argument, from start) {
	var attributes []*argument.Argument
	for _, a := range t.children(block) {
		switch {
		case t.ledger.isSkipped(a):
		case a.IsNested():
			t.searchIn(a, from)
		case t.ledger.isOpen(a):
			attributes = append(attributes, a)
		}
	}
	for _, batch := range t.batches(attributes) {
		t.find(batch, from)
	}
	if t.ledger.isOpen(block) {
		t.find([]*argument.Argument{block}, from)
	}
}

func (t *trial) nearestRecipe(a *argument.Argument) argument.Edits {
	for around := a.Parent; around != nil; around = around.Parent {
		if recipe := t.recipes[around]; recipe != nil {
			return recipe
		}
	}
	return argument.Edits{}
}

// surroundingAttributes starts from the edits that added the argument's own block. If there are
// none yet, it takes those of a block further out, without the other blocks in there: blocks that
// stand side by side are often alternatives.
func (t *trial) surroundingAttributes(a *argument.Argument) (argument.Edits, bool) {
	edits := t.nearestRecipe(a).With(nil)
	if a.IsNested() || t.recipes[a.Parent] == nil {
		maps.DeleteFunc(edits, func(other *argument.Argument, value cty.Value) bool {
			makesRoom := value.IsNull() && !other.Encloses(a)
			return other.IsNested() && !makesRoom || !other.Parent.Encloses(a)
		})
	}
	return edits, true
}

// find creates objects until the arguments are accepted, mending the edits by each refusal.
func (t *trial) find(targets []*argument.Argument, from start) {
	targets = slices.DeleteFunc(slices.Clone(targets), func(a *argument.Argument) bool {
		_, worthIt := from(a)
		return !worthIt || !t.ledger.isOpen(a) || t.withhold(a)
	})
	if len(targets) == 0 || t.stopped != nil {
		return
	}
	context, _ := from(targets[0])
	m := &mending{trial: t, targets: targets, edits: context.With(nil), dropped: map[*argument.Argument]error{}, objected: map[*argument.Argument]error{}}
	t.values.Restart()
	for _, a := range targets {
		m.edits[a] = t.values.Current(a)
	}
	err := t.barOn(targets[0])
	for attempt := 0; attempt < maxAttempts+len(targets)-1 && t.barOn(targets[0]) == nil; attempt++ {
		var step sandbox.Step
		if step, err = t.create(m.edits); err == nil {
			t.found(m.targets, t.pin(m.edits), step)
			m.targets = nil
		}
		if err == nil || t.stopped != nil || !m.mend(err) {
			break
		}
	}
	if t.stopped != nil {
		return
	}
	t.ledger.noteLoudFault(m.targets, err)
	if len(m.targets) == 1 {
		m.dropped[m.targets[0]], m.targets = err, nil
	}
	for a, refusal := range m.dropped {
		outcome := Refused
		if errors.As(refusal, new(*ownership.Fixed)) {
			outcome = Withheld
		}
		t.ledger.set(a, outcome, cmp.Or(m.objected[a], refusal))
		t.refusedUnder[a] = len(context)
	}
	t.confirmAll()
	if half := len(m.targets) / 2; half > 0 {
		t.find(m.targets[:half], from)
		t.find(m.targets[half:], from)
	}
}

// barOn returns the refusal that rules out a block around the argument, or nil.
func (t *trial) barOn(a *argument.Argument) error {
	if a == nil {
		return nil
	}
	return cmp.Or(t.barred[a], t.barOn(a.Parent))
}

// found takes edits that were accepted.
func (t *trial) found(targets []*argument.Argument, edits argument.Edits, step sandbox.Step) {
	u := &unit{edits: edits, attributes: slices.DeleteFunc(slices.Clone(targets), (*argument.Argument).IsNested)}
	t.values.Accept(edits)
	innermost := targets[0]
	if !innermost.IsNested() {
		innermost = innermost.Parent
	}
	for block := innermost; block != nil && !block.IsWrittenIn(t.Config); block = block.Parent {
		if t.recipes[block] == nil {
			t.recipes[block] = edits
		}
		if t.ledger.isOpen(block) {
			t.ledger.set(block, Tried, nil)
			u.blocks = append(u.blocks, block)
		}
	}
	t.suspect(step, finding.OnCreate, edits.Without(targets...), edits.Only(targets...))
	t.accept(u)
	t.notePrompt(step, finding.OnCreate, edits.Only(targets...))
}

func isTooSlow(err error) bool { return errors.Is(err, sandbox.ErrTooSlow) }
