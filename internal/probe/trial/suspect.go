package trial

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/known"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/sandbox"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// reproSteps holds the steps that may reproduce a lost value. Either an object is created with `from` and `changes`
// together, or it is created with `from` and then updated with `changes`.
type reproSteps struct {
	when          finding.WritePhase
	from, changes argument.Edits
}

// suspectedFault is a value that was lost once, with the steps that led to it. It becomes a fault only if it is lost
// again on a fresh object.
type suspectedFault struct {
	reproSteps
	// name is the attribute whose value was lost, as in "rule.port". It is empty if the whole resource is
	// affected.
	name string
	// cause is the edited argument at, inside or around the lost value. It is nil if the value was lost as a side
	// effect of editing something else.
	cause *argument.Argument
}

// lostValueKey identifies a way of losing a value: the attribute, create or update, and the kind of edit. Each way
// needs reproducing only once.
type lostValueKey struct {
	name   string
	when   finding.WritePhase
	action finding.ArgumentEditAction
}

// rememberLostAttributes records the attributes whose values a write lost, so that the next write is not blamed for them.
func (t *argumentTrial) rememberLostAttributes(step sandbox.WriteResult) {
	t.lostInLastStep = map[string]bool{}
	for _, loss := range step.Losses {
		t.lostInLastStep[t.tree.DottedNameAt(loss.Path)] = true
	}
}

func (t *argumentTrial) queueSuspectedFaultsOfUserConfig(step sandbox.WriteResult) {
	for _, loss := range step.Losses {
		name := t.tree.DottedNameAt(loss.Path)
		if !t.lostAsWritten[name] && !compare.OverlapsAny(loss.Path, t.Ignored) {
			t.suspects = append(t.suspects, &suspectedFault{reproSteps: reproSteps{when: finding.OnCreate}, name: name, cause: t.tree.ArgumentNamed(name)})
		}
		t.lostAsWritten[name] = true
	}
}

// queueSuspectedFaults queues the values that a write newly lost. They are reproduced later, because reproducing one
// replaces the object that is being tested.
func (t *argumentTrial) queueSuspectedFaults(step sandbox.WriteResult, when finding.WritePhase, from, changes argument.Edits) {
	seen := map[string]bool{}
	for _, loss := range step.Losses {
		s := &suspectedFault{reproSteps: reproSteps{when, from, changes}, name: t.tree.DottedNameAt(loss.Path)}
		isElsewhere := func(a *argument.Argument) bool { return !argument.DottedNamesOverlap(a.Name, s.name) }
		changed := slices.DeleteFunc(changes.Arguments(), isElsewhere)
		serving := slices.DeleteFunc(from.Arguments(), isElsewhere)
		isEdited := len(changed) > 0 && changed[0].Name == s.name
		switch {
		// An API may drop a JSON field that probe made up, since it does not know that field. That is no fault.
		case loss.Seen == judge.OnlyInState && loss.Kind == finding.Dropped && argument.ContainsProbeGeneratedText(loss.Written.GoString()):
			continue
		case seen[s.name], t.lostAsWritten[s.name] && !isEdited:
			continue
		case len(changed) > 0:
			s.cause = changed[0]
		case when == finding.OnUpdate && t.lostInLastStep[s.name]:
			continue
		case when == finding.OnCreate && len(serving) > 0:
			s.cause, s.from, s.changes = serving[0], from.With(changes).Without(serving[0]), from.Only(serving[0])
		}
		seen[s.name], t.suspects = true, append(t.suspects, s)
	}
	t.rememberLostAttributes(step)
}

// actionOnArgument returns whether a scenario sets, changes, zeroes or removes an argument.
func (t *argumentTrial) actionOnArgument(s reproSteps, a *argument.Argument) finding.ArgumentEditAction {
	old := compare.Absent
	if s.when == finding.OnUpdate {
		old = a.FirstValueIn(t.configWithEdits(s.from))
	}
	return known.ClassifyArgumentChange(a.Field, old, a.FirstValueIn(t.configWithEdits(s.from.With(s.changes))))
}

func (t *argumentTrial) lostValueKeyOf(s *suspectedFault) lostValueKey {
	key := lostValueKey{name: s.name, when: s.when}
	if lost := t.tree.ArgumentNamed(s.name); lost != nil && s.cause != nil {
		key.action = t.actionOnArgument(s.reproSteps, lost)
	}
	return key
}
