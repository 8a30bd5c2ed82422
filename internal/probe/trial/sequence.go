package trial

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/sandbox"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

const (
	// maxBatchesPerObject is the most batches of arguments that are updated together on one object.
	maxBatchesPerObject = 8
	// maxOthers is the most alternative values that are tried for an argument, after its first accepted value.
	maxOthers = 3
)

// groupBatchesForUpdates divides the accepted batches of arguments into groups that are updated together. A group
// has several batches only in a large resource type, and then they are in unrelated blocks.
func (t *argumentTrial) groupBatchesForUpdates() [][]*acceptedAttributeBatch {
	var groups [][]*acceptedAttributeBatch
	for _, u := range t.acceptedBatches {
		i := slices.IndexFunc(groups, func(group []*acceptedAttributeBatch) bool {
			return t.hasManyArguments() && len(group) < maxBatchesPerObject && !slices.ContainsFunc(group, func(other *acceptedAttributeBatch) bool { return t.batchesNeedSeparateObjects(u, other) })
		})
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], u)
	}
	return groups
}

func (t *argumentTrial) batchesNeedSeparateObjects(u, other *acceptedAttributeBatch) bool {
	goesAlone := func(u *acceptedAttributeBatch) bool {
		isTopLevel := len(u.attributes) > 0 && u.attributes[0].Parent == nil
		return len(u.edits) == 0 || isTopLevel
	}
	if goesAlone(u) || goesAlone(other) {
		return true
	}
	for a := range u.edits {
		for b := range other.edits {
			if left, right := t.outermostBlockAddedByProbe(a), t.outermostBlockAddedByProbe(b); left.Encloses(right) || right.Encloses(left) {
				return true
			}
		}
	}
	return false
}

// outermostBlockAddedByProbe returns the largest block around an argument that the user did not write, or else the
// argument.
func (t *argumentTrial) outermostBlockAddedByProbe(a *argument.Argument) *argument.Argument {
	for !a.Parent.IsWrittenIn(t.Config) {
		a = a.Parent
	}
	return a
}

// updateSequence takes one object through a series of updates.
type updateSequence struct {
	*argumentTrial
	// accepted is the edits that the provider accepted during the search. current is the edits that the live object has.
	accepted, current argument.Edits
	// slow holds the arguments whose change made a write time out. They are not changed again.
	slow []*argument.Argument
}

// tryUpdatingArguments sets, changes, removes and zeroes the arguments in a group of batches, one write after another, and
// watches for lost values.
func (t *argumentTrial) tryUpdatingArguments(group []*acceptedAttributeBatch) {
	w := &updateSequence{argumentTrial: t, accepted: argument.Edits{}}
	var attributes []*argument.Argument
	for _, u := range group {
		w.accepted = w.accepted.With(u.edits)
		attributes = append(attributes, u.attributes...)
	}
	if len(group) > 1 && !w.recreateWithAcceptedValues() {
		for half := range slices.Chunk(group, (len(group)+1)/2) {
			if t.stopped == nil {
				t.tryUpdatingArguments(half)
			}
		}
		return
	}
	zero := func(a *argument.Argument) cty.Value { return argument.ZeroValue(a.Field.Type) }
	first := func(a *argument.Argument) cty.Value { return w.accepted[a] }
	absent := func(*argument.Argument) cty.Value { return argument.Absent }
	withZero := slices.DeleteFunc(slices.Clone(attributes), func(a *argument.Argument) bool { return zero(a).IsNull() })

	w.setArgumentsInOneWrite(finding.OnCreate, withZero, zero)
	needsObject := w.current == nil || !t.Copy.Exists()
	if needsObject && !w.recreateWithAcceptedValues() {
		return
	}
	w.setArgumentsInOneWrite(finding.OnUpdate, attributes, first)
	w.confirmAttributesNeverReadBack(attributes)
	w.updateAttributesToOtherValues(attributes)
	w.setArgumentsInOneWrite(finding.OnUpdate, attributes, absent)
	w.setArgumentsInOneWrite(finding.OnUpdate, attributes, first)
	w.setArgumentsInOneWrite(finding.OnUpdate, withZero, zero)
	// Also remove each boolean after setting it to false. If its default is true, only this removal changes
	// anything.
	w.setArgumentsInOneWrite(finding.OnUpdate, slices.DeleteFunc(withZero, func(a *argument.Argument) bool { return a.Field.Type != cty.Bool }), absent)

	for depth := 0; ; depth++ {
		var blocks []*argument.Argument
		for _, u := range group {
			if depth < len(u.blocks) {
				blocks = append(blocks, u.blocks[depth])
			}
		}
		if len(blocks) == 0 {
			return
		}
		w.setArgumentsInOneWrite(finding.OnUpdate, attributes, first)
		w.setArgumentsInOneWrite(finding.OnUpdate, blocks, absent)
		w.setArgumentsInOneWrite(finding.OnUpdate, blocks, func(*argument.Argument) cty.Value { return argument.Present })
	}
}

// recreateWithAcceptedValues creates a new object with the values that the provider accepted earlier, and reports
// whether that worked.
func (w *updateSequence) recreateWithAcceptedValues() bool {
	step, err := w.createWithEdits(w.accepted)
	if err != nil {
		return false
	}
	w.current = w.accepted
	w.rememberLostAttributes(step)
	return true
}

// updateAttributesToOtherValues updates each attribute from its accepted value to a different one, and tries a few if the
// provider refuses.
func (w *updateSequence) updateAttributesToOtherValues(attributes []*argument.Argument) {
	for try := range maxOthers {
		attributes = slices.DeleteFunc(slices.Clone(attributes), func(a *argument.Argument) bool {
			return !w.current[a].RawEquals(w.accepted[a]) || len(w.values.UnrefusedAlternatives(a, w.accepted[a])) <= try
		})
		w.setArgumentsInOneWrite(finding.OnUpdate, attributes, func(a *argument.Argument) cty.Value { return w.values.UnrefusedAlternatives(a, w.accepted[a])[try] })
	}
}

// setArgumentsInOneWrite gives each argument a new value in a single create or update. If the provider refuses, it
// retries without the arguments that the error names, or else with each half of them.
func (w *updateSequence) setArgumentsInOneWrite(when finding.WritePhase, arguments []*argument.Argument, to func(*argument.Argument) cty.Value) {
	from, write := w.accepted, w.createWithEdits
	if when == finding.OnUpdate {
		// The object may be missing, because a replacement destroyed it and then failed to create the new one.
		if len(arguments) > 0 && !w.Copy.Exists() && !w.recreateWithAcceptedValues() {
			return
		}
		from, write = w.current, w.updateWithEdits
	}
	changes := argument.Edits{}
	for _, a := range slices.DeleteFunc(argumentsExcept(arguments, w.slow), w.mustNotBeEdited) {
		old, edited := from[a]
		if !edited {
			old = argument.Present // An argument without an edit here is a block that the configuration has already.
		}
		if value := to(a); !compare.Equal(old, value) {
			changes[a] = value
		}
	}
	if len(changes) == 0 || w.stopped != nil {
		return
	}
	step, err := write(from.With(changes))
	changed := changes.Arguments()
	switch {
	case err == nil:
		w.current = from.With(changes)
		w.queueSuspectedFaults(step, when, from, changes)
		w.noteValuesVisibleOnFirstRead(step, when, changes)
	case len(changed) == 1:
		w.coverage.noteCrashOrInvalidResponse(changed, err)
		if isTimeLimitError(err) {
			w.slow = append(w.slow, changed[0])
		}
	case sandbox.IsConfigRejectedError(err):
		if rest := argumentsExcept(changed, w.argumentsNamedInError(err, from.With(changes), changed)); len(rest) < len(changed) {
			w.setArgumentsInOneWrite(when, rest, to)
		} else {
			w.setArgumentsInOneWrite(when, changed[:len(changed)/2], to)
			w.setArgumentsInOneWrite(when, changed[len(changed)/2:], to)
		}
	}
}

// argumentsNamedInError returns the given arguments that a provider's error blames: for each complaint, the
// argument that it names or one directly inside that block.
func (w *updateSequence) argumentsNamedInError(refusal error, edits argument.Edits, arguments []*argument.Argument) []*argument.Argument {
	var named []*argument.Argument
	for _, o := range w.parseProviderComplaints(refusal, w.configWithEdits(edits)) {
		if len(o.Named) == 0 {
			continue
		}
		if i := slices.IndexFunc(arguments, func(a *argument.Argument) bool { return a == o.Named[0] || a.Parent == o.Named[0] }); i >= 0 {
			named = append(named, arguments[i])
		}
	}
	return named
}
