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

// confirmSuspectedFaults tries to reproduce each queued loss of a value on a fresh object. If the run has to stop, the
// rest stay in the queue.
func (t *argumentTrial) confirmSuspectedFaults() {
	for len(t.suspects) > 0 {
		s := t.suspects[0]
		if key := t.lostValueKeyOf(s); t.coverage.replays[key] < maxReplays {
			confirmed := t.confirmSuspectedFault(s, key)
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

// replayOnFreshObject runs a scenario's create, and its update if it has one, on a fresh object. It returns the named
// argument's lost value, or nil if the value took effect.
func (t *argumentTrial) replayOnFreshObject(s reproSteps, name string) (*judge.Loss, error) {
	at := func(loss judge.Loss) bool { return t.tree.DottedNameAt(loss.Path) == name }
	write := t.createWithEdits
	if s.when == finding.OnUpdate {
		if _, err := t.createWithEdits(s.from); err != nil {
			return nil, err
		}
		write = t.updateWithEdits
	}
	step, err := write(s.from.With(s.changes))
	if i := slices.IndexFunc(step.Losses, at); i >= 0 {
		return &step.Losses[i], nil
	}
	return nil, err
}

// replayAllowingForSlowAPI replays a scenario, and gives a slow API time to show the value before it counts as lost.
func (t *argumentTrial) replayAllowingForSlowAPI(s reproSteps, name string) *judge.Loss {
	patience := &t.coverage.patience
	loss, _ := t.replayWithSettleTime(patience.waitTime(s.when, t.options), s, name)
	if loss == nil || loss.Seen == judge.InPlan {
		return loss
	}
	if t.options.LongSettle > 0 && patience.shouldTryLongerWait(s.when) {
		var err error
		if loss, err = t.replayWithSettleTime(t.options.LongSettle, s, name); err != nil {
			return nil
		}
		patience.noteResultOfLongWait(s.when, loss != nil)
	}
	if loss != nil {
		patience.outlasted++
	}
	return loss
}

func (t *argumentTrial) replayWithSettleTime(settle time.Duration, s reproSteps, name string) (*judge.Loss, error) {
	t.Copy.Settle = settle
	defer func() { t.Copy.Settle = 0 }()
	return t.replayOnFreshObject(s, name)
}

// noteValuesVisibleOnFirstRead records the edited arguments whose new values showed in the very first read. They are
// evidence that the API needs no waiting.
func (t *argumentTrial) noteValuesVisibleOnFirstRead(step sandbox.WriteResult, when finding.WritePhase, edits argument.Edits) {
	if step.Lagged || len(step.Losses) > 0 {
		return
	}
	for a, value := range edits {
		isReadBack := !t.unread[a] && !a.IsSecret() && !a.HasNestedArguments()
		if isReadBack && !compare.IsEmpty(value) {
			t.coverage.patience.noteValueVisibleOnFirstRead(when, a)
		}
	}
}

// reproduceWithFewestChanges reproduces a lost value with as few of the suspect's edits as it can, and removes the
// other edits from the suspect.
func (t *argumentTrial) reproduceWithFewestChanges(s *suspectedFault) *judge.Loss {
	if len(s.changes) > 1 {
		changed := s.changes.Arguments()
		parts := [][]*argument.Argument{{s.cause}}
		if s.cause == nil {
			parts = [][]*argument.Argument{changed[:len(changed)/2], changed[len(changed)/2:]}
		}
		for _, part := range parts {
			fewer := *s
			fewer.changes = s.changes.Only(part...)
			if loss := t.reproduceThenReduceEdits(&fewer); loss != nil {
				*s = fewer
				return loss
			}
		}
	}
	return t.replayAllowingForSlowAPI(s.reproSteps, s.name)
}

// reproduceThenReduceEdits reproduces a lost value with all of the suspect's edits. If that works, it tries again with
// fewer.
func (t *argumentTrial) reproduceThenReduceEdits(s *suspectedFault) *judge.Loss {
	loss := t.replayAllowingForSlowAPI(s.reproSteps, s.name)
	if loss != nil && len(s.changes) > 1 {
		return cmp.Or(t.reproduceWithFewestChanges(s), loss)
	}
	return loss
}

// confirmSuspectedFault reproduces a lost value on a fresh object, and records it as a fault. It returns false if the
// value was not lost again, or if what stayed was only the default. Another value is then still worth trying.
func (t *argumentTrial) confirmSuspectedFault(s *suspectedFault, key lostValueKey) bool {
	earlier := t.faultOfArgument(s.name)
	// If setting this argument is already known to fail for every value, record this as another trigger of that
	// fault without reproducing it.
	alwaysLost := earlier != nil && s.name != "" && slices.ContainsFunc(earlier.Triggers, func(trigger FaultTrigger) bool {
		return trigger.Argument == s.name && trigger.Action == finding.Set && trigger.Only.IsNull()
	})
	writesValue := key.action == finding.Set || key.action == finding.Change
	if alwaysLost && writesValue {
		earlier.Triggers = append(earlier.Triggers, FaultTrigger{s.name, key.when, key.action, compare.Absent})
		return true
	}
	loss := t.reproduceWithFewestChanges(s)
	if loss == nil {
		return false
	}
	found := &ConfirmedFault{Address: t.Copy.Address, Loss: *loss, Name: s.name, Argument: s.cause}
	if s.cause == nil && len(s.changes) == 1 {
		found.Argument = s.changes.Arguments()[0]
	}
	if loss.Seen == judge.InPlan && loss.KeptOld {
		isDefault, apiChooses := t.checkIfKeptValueIsDefault(s, *loss)
		found.APIChooses = apiChooses
		if isDefault || t.stopped != nil {
			// The value that stayed was only the default, which is no fault. A different value may still stay when
			// the argument is removed.
			return false
		}
	}
	if found.Argument != nil {
		found.Triggers = []FaultTrigger{t.configChangeTriggeringFault(s, found)}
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
		s.reproSteps = t.minimizeReproduction(s, found)
	}
	found.Configs = []cty.Value{t.configWithEdits(s.from.With(s.changes))}
	if s.when == finding.OnUpdate {
		found.Configs = slices.Insert(found.Configs, 0, t.configWithEdits(s.from))
	}
	return true
}

func (t *argumentTrial) faultOfArgument(name string) *ConfirmedFault {
	if i := slices.IndexFunc(t.coverage.Faults, func(f *ConfirmedFault) bool { return f.Name == name }); i >= 0 {
		return t.coverage.Faults[i]
	}
	return nil
}

// checkIfKeptValueIsDefault explains why an argument kept its old value after it was removed or emptied. It creates
// new objects without the argument. If they get the same value, that is just the default. If each gets a different
// value, or part of its id, the API generates the value, and an update is not expected to generate another.
func (t *argumentTrial) checkIfKeptValueIsDefault(s *suspectedFault, loss judge.Loss) (isDefault, apiChooses bool) {
	lost := t.tree.ArgumentNamed(s.name)
	fresh := func() (cty.Value, bool) {
		_, err := t.createWithEdits(s.from.With(s.changes))
		return lost.FirstValueIn(t.Copy.State()), err == nil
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
	if first.Type() == cty.String && strings.Contains(t.Copy.ObjectID(), first.AsString()) {
		return false, true
	}
	second, _ := fresh()
	return false, !compare.Alike(first, second)
}

// configChangeTriggeringFault describes the configuration change that causes a fault, such as "set this argument in an
// update".
func (t *argumentTrial) configChangeTriggeringFault(s *suspectedFault, found *ConfirmedFault) FaultTrigger {
	cause, lost := found.Argument, t.tree.ArgumentNamed(s.name)
	trigger := FaultTrigger{cause.Name, s.when, t.actionOnArgument(s.reproSteps, cause), compare.Absent}
	aroundCause := lost != nil && lost != cause && lost.Encloses(cause)
	switch {
	case aroundCause && t.actionOnArgument(s.reproSteps, lost) == finding.Zero:
		return FaultTrigger{lost.Name, s.when, finding.Zero, compare.Absent}
	case trigger.Action == finding.Zero || trigger.Action == finding.Remove:
	// Limit the trigger to the tried value if the fault may depend on it. That is so if a change failed without
	// keeping the old value, if only a removed map key stayed, or if other values worked.
	case trigger.Action == finding.Change && !found.KeptOld, lost == cause && found.Written.IsNull(), !t.faultOccursWithOtherValues(s, found):
		trigger.Only = cause.FirstValueIn(t.configWithEdits(s.from.With(s.changes)))
	case aroundCause && found.Kind == finding.Dropped && compare.IsBlank(found.Stored):
		return FaultTrigger{lost.Name, s.when, t.actionOnArgument(s.reproSteps, lost), compare.Absent}
	}
	return trigger
}

// faultOccursWithOtherValues reports whether the fault also occurs with a different value than the one that was tried.
func (t *argumentTrial) faultOccursWithOtherValues(s *suspectedFault, found *ConfirmedFault) bool {
	cause := found.Argument
	if cause.HasNestedArguments() || cause.Field.Type == cty.Bool {
		return true
	}
	others := t.values.UnrefusedAlternatives(cause, cause.FirstValueIn(t.configWithEdits(s.from.With(s.changes))))
	for _, other := range others[:min(len(others), maxOthers)] {
		varied := s.reproSteps
		varied.changes = s.changes.With(argument.Edits{cause: other})
		if compare.Equal(other, cause.FirstValueIn(t.configWithEdits(s.from))) {
			continue
		}
		if loss, err := t.replayOnFreshObject(varied, s.name); err == nil {
			// If the API only normalized the spelling of this value too, a value in the API's own spelling may
			// still work.
			return loss != nil && !spelling.Same(loss.Written, loss.Stored)
		}
	}
	return found.Kind != finding.Changed
}
