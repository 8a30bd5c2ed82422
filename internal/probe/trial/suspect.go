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

// reproSteps describes how to reproduce a suspected provider fault. Its fields `from` and `changes` are both sets of
// edits to the user's configuration. If the fault occurs on create, an object is created with both sets applied. If it
// occurs on update, an object is created with the edits in `from`, and then updated with the edits in `changes`.
type reproSteps struct {
	when          finding.CreateOrUpdatePhase
	from, changes argument.Edits
}

// suspectedFault describes a configured value that did not take effect once, with the steps that led to that. It is
// reported as a fault only if the same thing happens again on a new object.
type suspectedFault struct {
	reproSteps
	// name is the attribute whose value did not take effect, such as "rule.port". It is empty if the fault affects the
	// whole resource.
	name string
	// cause is the argument whose edit seems to have caused the fault. Usually that is the same attribute whose value
	// did not take effect, but it can also be a block around that attribute, or an argument nested in it. cause is nil
	// if the fault is a side effect of editing an unrelated argument.
	cause *argument.Argument
}

// suspectedFaultDedupKey identifies suspected faults that count as the same: they affect the same attribute, in the
// same operation (create or update), after the same kind of edit. Only one fault for each key needs to be reproduced.
type suspectedFaultDedupKey struct {
	name   string
	when   finding.CreateOrUpdatePhase
	action finding.ArgumentEditAction
}

// recordAttributesThatDidNotTakeEffect remembers the attributes whose values did not take effect in a create or update.
// These attributes may still have wrong values after the next update, and that update must not be blamed for them.
func (t *resourceArgumentTester) recordAttributesThatDidNotTakeEffect(result sandbox.CreateOrUpdateResult) {
	t.lostInLastStep = map[string]bool{}
	for _, loss := range result.Losses {
		t.lostInLastStep[t.tree.DottedNameAt(loss.Path)] = true
	}
}

func (t *resourceArgumentTester) queueFaultsSuspectedInUneditedConfig(result sandbox.CreateOrUpdateResult) {
	for _, loss := range result.Losses {
		name := t.tree.DottedNameAt(loss.Path)
		if !t.lostAsWritten[name] && !compare.PathOverlapsAny(loss.Path, t.Ignored) {
			t.suspects = append(t.suspects, &suspectedFault{reproSteps: reproSteps{when: finding.OnCreate}, name: name, cause: t.tree.ArgumentNamed(name)})
		}
		t.lostAsWritten[name] = true
	}
}

// queueSuspectedFaults queues a suspected fault for each value that did not take effect in a create or update, unless
// the value was already wrong before. The faults are reproduced later and not at once, because reproducing a fault
// destroys the object that is still being tested.
func (t *resourceArgumentTester) queueSuspectedFaults(result sandbox.CreateOrUpdateResult, phase finding.CreateOrUpdatePhase, baseEdits, newEdits argument.Edits) {
	seen := map[string]bool{}
	for _, loss := range result.Losses {
		s := &suspectedFault{reproSteps: reproSteps{phase, baseEdits, newEdits}, name: t.tree.DottedNameAt(loss.Path)}
		isElsewhere := func(a *argument.Argument) bool { return !argument.DottedNamesAreEqualOrNested(a.Name, s.name) }
		changed := slices.DeleteFunc(newEdits.EditedArguments(), isElsewhere)
		serving := slices.DeleteFunc(baseEdits.EditedArguments(), isElsewhere)
		isEdited := len(changed) > 0 && changed[0].Name == s.name
		switch {
		// Skip a value that the API dropped if the value contains text that the probe command generated, such as a
		// made-up field name inside a JSON string. An API may drop a field whose name it does not recognize, and that
		// is not a fault.
		case loss.Seen == judge.OnlyInState && loss.Kind == finding.Dropped && argument.ContainsProbeGeneratedText(loss.Written.GoString()):
			continue
		case seen[s.name], t.lostAsWritten[s.name] && !isEdited:
			continue
		case len(changed) > 0:
			s.cause = changed[0]
		case phase == finding.OnUpdate && t.lostInLastStep[s.name]:
			continue
		case phase == finding.OnCreate && len(serving) > 0:
			s.cause, s.from, s.changes = serving[0], baseEdits.MergedWith(newEdits).WithoutEditsToArguments(serving[0]), baseEdits.OnlyEditsToArguments(serving[0])
		}
		seen[s.name], t.suspects = true, append(t.suspects, s)
	}
	t.recordAttributesThatDidNotTakeEffect(result)
}

// kindOfEditMadeToArgument returns what the steps that reproduce a fault do to an argument: set it, change its value,
// set it to its zero value, or remove it.
func (t *resourceArgumentTester) kindOfEditMadeToArgument(steps reproSteps, a *argument.Argument) finding.ArgumentEditAction {
	for around := a; around != nil; around = around.Parent {
		if steps.changes.WritesSecondBlock(around) {
			return finding.Repeat
		}
	}
	old := compare.Absent
	if steps.when == finding.OnUpdate {
		old = a.FirstValueIn(t.configWithEdits(steps.from))
	}
	return known.ClassifyArgumentChange(a.Field, old, a.FirstValueIn(t.configWithEdits(steps.from.MergedWith(steps.changes))))
}

func (t *resourceArgumentTester) dedupKeyOfSuspectedFault(s *suspectedFault) suspectedFaultDedupKey {
	key := suspectedFaultDedupKey{name: s.name, when: s.when}
	if lost := t.tree.ArgumentNamed(s.name); lost != nil && s.cause != nil {
		key.action = t.kindOfEditMadeToArgument(s.reproSteps, lost)
	}
	return key
}
