package trial

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/sandbox"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
)

// maxReplays is how often one sort of loss may fail to show again before it is let be.
const maxReplays = 3

// confirmAll reproduces the queued losses. Those that it has no step left for stay in the queue.
func (t *trial) confirmAll() {
	for len(t.suspects) > 0 {
		s := t.suspects[0]
		if key := t.keyOf(s); t.ledger.replays[key] < maxReplays {
			confirmed := t.confirm(s, key)
			if t.ledger.replays[key]++; confirmed {
				t.ledger.replays[key] = maxReplays
			} else if t.stopped != nil {
				return
			}
		}
		t.suspects = t.suspects[1:]
	}
}

// replay runs a scenario on a fresh object. It returns the loss of that name, or nil.
func (t *trial) replay(s scenario, name string) (*judge.Loss, error) {
	at := func(loss judge.Loss) bool { return t.tree.NameAt(loss.Path) == name }
	write := t.create
	if s.when == finding.OnUpdate {
		if _, err := t.create(s.from); err != nil {
			return nil, err
		}
		write = t.update
	}
	step, err := write(s.from.With(s.moves))
	if i := slices.IndexFunc(step.Losses, at); i >= 0 {
		return &step.Losses[i], nil
	}
	return nil, err
}

// reproduce is replay with time for the API to settle.
func (t *trial) reproduce(s scenario, name string) *judge.Loss {
	patience := &t.ledger.patience
	loss, _ := t.replayWithin(patience.wait(s.when, t.options), s, name)
	if loss == nil || loss.Seen == judge.InPlan {
		return loss
	}
	if t.options.LongSettle > 0 && patience.wantsLongWait(s.when) {
		var err error
		if loss, err = t.replayWithin(t.options.LongSettle, s, name); err != nil {
			return nil
		}
		patience.noteLongWait(s.when, loss != nil)
	}
	if loss != nil {
		patience.outlasted++
	}
	return loss
}

func (t *trial) replayWithin(settle time.Duration, s scenario, name string) (*judge.Loss, error) {
	t.Copy.Settle = settle
	defer func() { t.Copy.Settle = 0 }()
	return t.replay(s, name)
}

// notePrompt takes a step that wrote edits, as evidence of how quickly the API shows a write.
func (t *trial) notePrompt(step sandbox.Step, when finding.When, edits argument.Edits) {
	if step.Lagged || len(step.Losses) > 0 {
		return
	}
	for a, value := range edits {
		isReadBack := !t.unread[a] && !a.IsSecret() && !a.IsNested()
		if isReadBack && !compare.IsEmpty(value) {
			t.ledger.patience.notePrompt(when, a)
		}
	}
}

// narrow reproduces a loss with as few of its moves as it can.
func (t *trial) narrow(s *suspect) *judge.Loss {
	if len(s.moves) > 1 {
		moved := s.moves.Arguments()
		parts := [][]*argument.Argument{{s.cause}}
		if s.cause == nil {
			parts = [][]*argument.Argument{moved[:len(moved)/2], moved[len(moved)/2:]}
		}
		for _, part := range parts {
			fewer := *s
			fewer.moves = s.moves.Only(part...)
			if loss := t.narrowOnce(&fewer); loss != nil {
				*s = fewer
				return loss
			}
		}
	}
	return t.reproduce(s.scenario, s.name)
}

// narrowOnce goes on halving only the moves that show the loss.
func (t *trial) narrowOnce(s *suspect) *judge.Loss {
	loss := t.reproduce(s.scenario, s.name)
	if loss != nil && len(s.moves) > 1 {
		return cmp.Or(t.narrow(s), loss)
	}
	return loss
}

// confirm reports whether the loss has been dealt with: it is a fault, or is shown to be none.
func (t *trial) confirm(s *suspect, key lossKey) bool {
	earlier := t.faultAt(s.name)
	// A value that no new object keeps has been reproduced already, and now an update has lost it too.
	alwaysLost := earlier != nil && s.name != "" && slices.ContainsFunc(earlier.Triggers, func(trigger Trigger) bool {
		return trigger.Argument == s.name && trigger.Action == finding.Set && trigger.Only.IsNull()
	})
	if alwaysLost && (key.action == finding.Set || key.action == finding.Change) {
		earlier.Triggers = append(earlier.Triggers, Trigger{s.name, key.when, key.action, compare.Absent})
		return true
	}
	loss := t.narrow(s)
	if loss == nil {
		return false
	}
	found := &Fault{Address: t.Copy.Address, Loss: *loss, Name: s.name, Argument: s.cause}
	if s.cause == nil && len(s.moves) == 1 {
		found.Argument = s.moves.Arguments()[0]
	}
	if loss.Seen == judge.InPlan && loss.KeptOld {
		isDefault, apiChooses := t.compareWithNew(s, *loss)
		if found.APIChooses = apiChooses; isDefault || t.stopped != nil {
			// Another value than the default may yet stay.
			return false
		}
	}
	if found.Argument != nil {
		found.Triggers = []Trigger{t.triggerOf(s, found)}
	}
	switch {
	case earlier == nil || s.name == "":
		t.ledger.Faults = append(t.ledger.Faults, found)
	case earlier.APIChooses && !found.APIChooses:
		*earlier, found = *found, earlier
	default:
		if earlier.APIChooses == found.APIChooses && len(earlier.Triggers) > 0 {
			earlier.Triggers = append(earlier.Triggers, found.Triggers...)
		}
		return true
	}
	if t.options.Shrink && !found.APIChooses {
		s.scenario = t.shrink(s, found)
	}
	if found.Configs = []cty.Value{t.config(s.from.With(s.moves))}; s.when == finding.OnUpdate {
		found.Configs = slices.Insert(found.Configs, 0, t.config(s.from))
	}
	return true
}

func (t *trial) faultAt(name string) *Fault {
	if i := slices.IndexFunc(t.ledger.Faults, func(f *Fault) bool { return f.Name == name }); i >= 0 {
		return t.ledger.Faults[i]
	}
	return nil
}

// compareWithNew looks at what new objects get for an argument whose old value stayed when it was
// removed or emptied. The same value is only the default. One that differs each time, or that
// names the object, is the API's to choose, and nobody expects it to choose again.
func (t *trial) compareWithNew(s *suspect, loss judge.Loss) (isDefault, apiChooses bool) {
	lost := t.tree.Named(s.name)
	fresh := func() (cty.Value, bool) {
		_, err := t.create(s.from.With(s.moves))
		return lost.In(t.Copy.State()), err == nil
	}
	first, created := fresh()
	switch {
	case !created:
		return false, true
	case compare.Alike(loss.Stored, first):
		return true, false
	case compare.IsDeeplyEmpty(first):
		return false, false
	}
	if first.Type() == cty.String && strings.Contains(t.Copy.Identifier(), first.AsString()) {
		return false, true
	}
	second, _ := fresh()
	return false, !compare.Alike(first, second)
}

// triggerOf says what a configuration must do to meet a fault.
func (t *trial) triggerOf(s *suspect, found *Fault) Trigger {
	cause, lost := found.Argument, t.tree.Named(s.name)
	trigger := Trigger{cause.Name, s.when, t.actionAt(s.scenario, cause), compare.Absent}
	aroundCause := lost != nil && lost != cause && lost.Encloses(cause)
	switch {
	case aroundCause && t.actionAt(s.scenario, lost) == finding.Zero:
		return Trigger{lost.Name, s.when, finding.Zero, compare.Absent}
	case trigger.Action == finding.Zero || trigger.Action == finding.Remove:
	// The first value was kept, so the new one may be at fault. And where a key that left a map
	// stays, a change that keeps the keys may well work.
	case trigger.Action == finding.Change && !found.KeptOld, lost == cause && found.Written.IsNull(), !t.losesOthers(s, found):
		trigger.Only = cause.In(t.config(s.from.With(s.moves)))
	case aroundCause && found.Kind == finding.Dropped && compare.IsBlank(found.Stored):
		return Trigger{lost.Name, s.when, t.actionAt(s.scenario, lost), compare.Absent}
	}
	return trigger
}

// losesOthers reports whether the fault is met by other values than the one that was tried.
func (t *trial) losesOthers(s *suspect, found *Fault) bool {
	cause := found.Argument
	if cause.IsNested() || cause.Field.Type == cty.Bool {
		return true
	}
	others := t.values.Others(cause, cause.In(t.config(s.from.With(s.moves))))
	for _, other := range others[:min(len(others), maxOthers)] {
		varied := s.scenario
		if varied.moves = s.moves.With(argument.Edits{cause: other}); compare.Equal(other, cause.In(t.config(s.from))) {
			continue
		}
		if loss, err := t.replay(varied, s.name); err == nil {
			// Two values that were only respelled say nothing of one that is written in the API's own way.
			return loss != nil && !spelling.Same(loss.Written, loss.Stored)
		}
	}
	return found.Kind != finding.Changed
}
