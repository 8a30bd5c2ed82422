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

// maxReplays is how often probe tries to reproduce a lost value, for each argument and kind of change, before it
// gives up.
const maxReplays = 3

// confirmSuspects tries to reproduce each queued loss of a value on a fresh object. If the run has to stop, the
// rest stay in the queue.
func (t *trial) confirmSuspects() {
	for len(t.suspects) > 0 {
		s := t.suspects[0]
		if key := t.keyOf(s); t.coverage.replays[key] < maxReplays {
			confirmed := t.confirmSuspect(s, key)
			t.coverage.replays[key]++
			if confirmed {
				t.coverage.replays[key] = maxReplays
			} else if t.stopped != nil {
				return
			}
		}
		t.suspects = t.suspects[1:]
	}
}

// replay runs a scenario's create, and its update if it has one, on a fresh object. It returns the named
// argument's lost value, or nil if the value took effect.
func (t *trial) replay(s scenario, name string) (*judge.Loss, error) {
	at := func(loss judge.Loss) bool { return t.tree.NameAt(loss.Path) == name }
	write := t.create
	if s.when == finding.OnUpdate {
		if _, err := t.create(s.from); err != nil {
			return nil, err
		}
		write = t.update
	}
	step, err := write(s.from.With(s.changes))
	if i := slices.IndexFunc(step.Losses, at); i >= 0 {
		return &step.Losses[i], nil
	}
	return nil, err
}

// reproduceWithWait replays a scenario, and gives a slow API time to show the value before it counts as lost.
func (t *trial) reproduceWithWait(s scenario, name string) *judge.Loss {
	patience := &t.coverage.patience
	loss, _ := t.replayWithin(patience.waitTime(s.when, t.options), s, name)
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

// notePromptReads records the edited arguments whose new values showed in the very first read. They are evidence
// that the API needs no waiting.
func (t *trial) notePromptReads(step sandbox.WriteResult, when finding.WritePhase, edits argument.Edits) {
	if step.Lagged || len(step.Losses) > 0 {
		return
	}
	for a, value := range edits {
		isReadBack := !t.unread[a] && !a.IsSecret() && !a.IsNested()
		if isReadBack && !compare.IsEmpty(value) {
			t.coverage.patience.notePrompt(when, a)
		}
	}
}

// reproduceWithFewestChanges reproduces a lost value with as few of the suspect's edits as it can, and removes the
// other edits from the suspect.
func (t *trial) reproduceWithFewestChanges(s *suspect) *judge.Loss {
	if len(s.changes) > 1 {
		changed := s.changes.Arguments()
		parts := [][]*argument.Argument{{s.cause}}
		if s.cause == nil {
			parts = [][]*argument.Argument{changed[:len(changed)/2], changed[len(changed)/2:]}
		}
		for _, part := range parts {
			fewer := *s
			fewer.changes = s.changes.Only(part...)
			if loss := t.reproduceThenReduce(&fewer); loss != nil {
				*s = fewer
				return loss
			}
		}
	}
	return t.reproduceWithWait(s.scenario, s.name)
}

// reproduceThenReduce reproduces a lost value with all of the suspect's edits. If that works, it tries again with
// fewer.
func (t *trial) reproduceThenReduce(s *suspect) *judge.Loss {
	loss := t.reproduceWithWait(s.scenario, s.name)
	if loss != nil && len(s.changes) > 1 {
		return cmp.Or(t.reproduceWithFewestChanges(s), loss)
	}
	return loss
}

// confirmSuspect reproduces a lost value on a fresh object, and records it as a fault. It returns false if the
// value was not lost again, or if what stayed was only the default. Another value is then still worth trying.
func (t *trial) confirmSuspect(s *suspect, key lossKey) bool {
	earlier := t.faultAt(s.name)
	// If setting this argument is already known to fail for every value, record this as another trigger of that
	// fault without reproducing it.
	alwaysLost := earlier != nil && s.name != "" && slices.ContainsFunc(earlier.Triggers, func(trigger Trigger) bool {
		return trigger.Argument == s.name && trigger.Action == finding.Set && trigger.Only.IsNull()
	})
	writesValue := key.action == finding.Set || key.action == finding.Change
	if alwaysLost && writesValue {
		earlier.Triggers = append(earlier.Triggers, Trigger{s.name, key.when, key.action, compare.Absent})
		return true
	}
	loss := t.reproduceWithFewestChanges(s)
	if loss == nil {
		return false
	}
	found := &Fault{Address: t.Copy.Address, Loss: *loss, Name: s.name, Argument: s.cause}
	if s.cause == nil && len(s.changes) == 1 {
		found.Argument = s.changes.Arguments()[0]
	}
	if loss.Seen == judge.InPlan && loss.KeptOld {
		isDefault, apiChooses := t.compareWithNewObjects(s, *loss)
		found.APIChooses = apiChooses
		if isDefault || t.stopped != nil {
			// The value that stayed was only the default, which is no fault. A different value may still stay when
			// the argument is removed.
			return false
		}
	}
	if found.Argument != nil {
		found.Triggers = []Trigger{t.triggerOf(s, found)}
	}
	switch {
	case earlier == nil || s.name == "":
		t.coverage.Faults = append(t.coverage.Faults, found)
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
	found.Configs = []cty.Value{t.config(s.from.With(s.changes))}
	if s.when == finding.OnUpdate {
		found.Configs = slices.Insert(found.Configs, 0, t.config(s.from))
	}
	return true
}

func (t *trial) faultAt(name string) *Fault {
	if i := slices.IndexFunc(t.coverage.Faults, func(f *Fault) bool { return f.Name == name }); i >= 0 {
		return t.coverage.Faults[i]
	}
	return nil
}

// compareWithNewObjects explains why an argument kept its old value after it was removed or emptied. It creates
// new objects without the argument. If they get the same value, that is just the default. If each gets a different
// value, or part of its id, the API generates the value, and an update is not expected to generate another.
func (t *trial) compareWithNewObjects(s *suspect, loss judge.Loss) (isDefault, apiChooses bool) {
	lost := t.tree.Named(s.name)
	fresh := func() (cty.Value, bool) {
		_, err := t.create(s.from.With(s.changes))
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

// triggerOf describes the configuration change that causes a fault, such as "set this argument in an update".
func (t *trial) triggerOf(s *suspect, found *Fault) Trigger {
	cause, lost := found.Argument, t.tree.Named(s.name)
	trigger := Trigger{cause.Name, s.when, t.actionAt(s.scenario, cause), compare.Absent}
	aroundCause := lost != nil && lost != cause && lost.Encloses(cause)
	switch {
	case aroundCause && t.actionAt(s.scenario, lost) == finding.Zero:
		return Trigger{lost.Name, s.when, finding.Zero, compare.Absent}
	case trigger.Action == finding.Zero || trigger.Action == finding.Remove:
	// Limit the trigger to the tried value if the fault may depend on it. That is so if a change failed without
	// keeping the old value, if only a removed map key stayed, or if other values worked.
	case trigger.Action == finding.Change && !found.KeptOld, lost == cause && found.Written.IsNull(), !t.losesOtherValues(s, found):
		trigger.Only = cause.In(t.config(s.from.With(s.changes)))
	case aroundCause && found.Kind == finding.Dropped && compare.IsBlank(found.Stored):
		return Trigger{lost.Name, s.when, t.actionAt(s.scenario, lost), compare.Absent}
	}
	return trigger
}

// losesOtherValues reports whether the fault also occurs with a different value than the one that was tried.
func (t *trial) losesOtherValues(s *suspect, found *Fault) bool {
	cause := found.Argument
	if cause.IsNested() || cause.Field.Type == cty.Bool {
		return true
	}
	others := t.values.Alternatives(cause, cause.In(t.config(s.from.With(s.changes))))
	for _, other := range others[:min(len(others), maxOthers)] {
		varied := s.scenario
		varied.changes = s.changes.With(argument.Edits{cause: other})
		if compare.Equal(other, cause.In(t.config(s.from))) {
			continue
		}
		if loss, err := t.replay(varied, s.name); err == nil {
			// If the API only normalized the spelling of this value too, a value in the API's own spelling may
			// still work.
			return loss != nil && !spelling.Same(loss.Written, loss.Stored)
		}
	}
	return found.Kind != finding.Changed
}
