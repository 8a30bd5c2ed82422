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
	// maxBatchesPerObject limits how many batches of arguments are tested together in the updates of one remote object.
	// A batch is a group of attributes from one block.
	maxBatchesPerObject = 8
	// maxOthers is the most alternative values that are tried for an argument, after its first accepted value.
	maxOthers = 3
)

// groupBatchesForUpdates groups the batches of arguments that the provider has accepted, so that each group can
// be tested in one series of updates. Normally each batch is a group of its own. In a resource type with very many
// arguments, batches from unrelated blocks share a group to save time.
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

func (t *argumentTrial) batchesNeedSeparateObjects(batch, other *acceptedAttributeBatch) bool {
	goesAlone := func(u *acceptedAttributeBatch) bool {
		isTopLevel := len(u.attributes) > 0 && u.attributes[0].Parent == nil
		return len(u.edits) == 0 || isTopLevel
	}
	if goesAlone(batch) || goesAlone(other) {
		return true
	}
	for a := range batch.edits {
		for b := range other.edits {
			if left, right := t.outermostBlockAddedByProbe(a), t.outermostBlockAddedByProbe(b); left.Encloses(right) || right.Encloses(left) {
				return true
			}
		}
	}
	return false
}

// outermostBlockAddedByProbe returns the outermost block that contains the argument and is missing from the user's
// configuration. If the user's configuration has all of the enclosing blocks, it returns the argument itself.
func (t *argumentTrial) outermostBlockAddedByProbe(a *argument.Argument) *argument.Argument {
	for !a.Parent.IsWrittenIn(t.Config) {
		a = a.Parent
	}
	return a
}

// updateSequence tests a group of arguments by applying a series of updates to one remote object.
type updateSequence struct {
	*argumentTrial
	// accepted holds the configuration edits with which the provider earlier agreed to create an object. current holds
	// the edits that are applied to the remote object now.
	accepted, current argument.Edits
	// slow holds the arguments for which a create or update timed out. These arguments are not edited again.
	slow []*argument.Argument
}

// tryUpdatingArguments tests the given batches of arguments in a series of updates. The updates set each argument,
// change its value, remove it, and set it to its zero value. After each update, any value that did not take effect is
// queued as a suspected fault.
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
	// Also test removing each boolean argument while it is false. If the argument's default is true, the earlier test
	// of removing it while it was true changed nothing, and so proved nothing.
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
func (w *updateSequence) recreateWithAcceptedValues() (succeeded bool) {
	step, err := w.createWithEdits(w.accepted)
	if err != nil {
		return false
	}
	w.current = w.accepted
	w.rememberLostAttributes(step)
	return true
}

// updateAttributesToOtherValues updates each attribute from the value that the provider accepted earlier to a different
// value. If the provider rejects the new value, a few more candidate values are tried.
func (w *updateSequence) updateAttributesToOtherValues(attributes []*argument.Argument) {
	for try := range maxOthers {
		attributes = slices.DeleteFunc(slices.Clone(attributes), func(a *argument.Argument) bool {
			return !w.current[a].RawEquals(w.accepted[a]) || len(w.values.UnrefusedAlternatives(a, w.accepted[a])) <= try
		})
		w.setArgumentsInOneWrite(finding.OnUpdate, attributes, func(a *argument.Argument) cty.Value { return w.values.UnrefusedAlternatives(a, w.accepted[a])[try] })
	}
}

// setArgumentsInOneWrite gives each argument a new value in a single create or update. If the provider rejects
// that, the method retries without the arguments that the error names. If the error names none, it splits the arguments
// into two halves and tries each half separately.
func (w *updateSequence) setArgumentsInOneWrite(phase finding.WritePhase, arguments []*argument.Argument, newValueOf func(*argument.Argument) cty.Value) {
	from, write := w.accepted, w.createWithEdits
	if phase == finding.OnUpdate {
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
			old = argument.Present // The argument has no edit, so it is a block that is already in the configuration.
		}
		if value := newValueOf(a); !compare.Equal(old, value) {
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
		w.queueSuspectedFaults(step, phase, from, changes)
		w.noteValuesVisibleOnFirstRead(step, phase, changes)
	case len(changed) == 1:
		w.coverage.noteCrashOrInvalidResponse(changed, err)
		if isTimeLimitError(err) {
			w.slow = append(w.slow, changed[0])
		}
	case sandbox.IsConfigRejectedError(err):
		if rest := argumentsExcept(changed, w.argumentsNamedInError(err, from.With(changes), changed)); len(rest) < len(changed) {
			w.setArgumentsInOneWrite(phase, rest, newValueOf)
		} else {
			w.setArgumentsInOneWrite(phase, changed[:len(changed)/2], newValueOf)
			w.setArgumentsInOneWrite(phase, changed[len(changed)/2:], newValueOf)
		}
	}
}

// argumentsNamedInError returns those of the given arguments that a provider's error blames. An argument is blamed if
// the error names that argument, or names the block that directly contains it.
func (w *updateSequence) argumentsNamedInError(providerErr error, edits argument.Edits, arguments []*argument.Argument) []*argument.Argument {
	var named []*argument.Argument
	for _, o := range w.parseProviderComplaints(providerErr, w.configWithEdits(edits)) {
		if len(o.Named) == 0 {
			continue
		}
		if i := slices.IndexFunc(arguments, func(a *argument.Argument) bool { return a == o.Named[0] || a.Parent == o.Named[0] }); i >= 0 {
			named = append(named, arguments[i])
		}
	}
	return named
}
