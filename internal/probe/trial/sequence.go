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
	// maxBatchesPerObject is the maximum number of attribute groups that are tested together, in one series of updates
	// to a remote object. Each group consists of attributes from the same nested block.
	maxBatchesPerObject = 8
	// maxOthers limits how many more values are tried for an argument after the provider has accepted one. A second
	// value is needed, for example, to test changing the argument in an update.
	maxOthers = 3
)

// groupAttributesToTestInSameUpdates decides which attributes are tested together, in one series of updates to a remote
// object. Each element of the result is one series, given as a list of batches. A batch is a set of attributes that the
// provider accepted together when it created an object.
//
// Normally a series has a single batch. If the resource type has very many arguments, batches from unrelated nested
// blocks are combined to save time.
func (t *resourceArgumentTester) groupAttributesToTestInSameUpdates() [][]*attributeBatchAcceptedByProvider {
	var groups [][]*attributeBatchAcceptedByProvider
	for _, u := range t.acceptedBatches {
		i := slices.IndexFunc(groups, func(group []*attributeBatchAcceptedByProvider) bool {
			return t.hasTooManyArgumentsToTestOneByOne() && len(group) < maxBatchesPerObject &&
				!slices.ContainsFunc(group, func(other *attributeBatchAcceptedByProvider) bool {
					return t.batchesMustBeTestedOnSeparateObjects(u, other)
				})
		})
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], u)
	}
	return groups
}

func (t *resourceArgumentTester) batchesMustBeTestedOnSeparateObjects(batch, other *attributeBatchAcceptedByProvider) bool {
	goesAlone := func(u *attributeBatchAcceptedByProvider) bool {
		isTopLevel := len(u.attributes) > 0 && u.attributes[0].Parent == nil
		return len(u.edits) == 0 || isTopLevel
	}
	if goesAlone(batch) || goesAlone(other) {
		return true
	}
	for a := range batch.edits {
		for b := range other.edits {
			if left, right := t.outermostParentBlockNotInUserConfig(a), t.outermostParentBlockNotInUserConfig(b); left.IsSameAsOrAncestorOf(right) || right.IsSameAsOrAncestorOf(left) {
				return true
			}
		}
	}
	return false
}

// outermostParentBlockNotInUserConfig returns the outermost block that contains the argument and is missing from the user's
// configuration. If the user's configuration has all of the enclosing blocks, it returns the argument itself.
func (t *resourceArgumentTester) outermostParentBlockNotInUserConfig(a *argument.Argument) *argument.Argument {
	for !a.Parent.IsSetIn(t.Config) {
		a = a.Parent
	}
	return a
}

// argumentUpdateSequence tests a group of arguments by applying a series of updates to one remote object.
type argumentUpdateSequence struct {
	*resourceArgumentTester
	// accepted holds changes to the user's configuration that are known to be valid, because the provider has created
	// an object with them. current holds the changes that the remote object has now, after the latest create or update.
	accepted, current argument.Edits
	// slow holds the arguments for which a create or update timed out. These arguments are not edited again.
	slow []*argument.Argument
}

// tryUpdatingArguments tests the given batches of arguments in a series of updates. The updates set each argument,
// change its value, remove it, and set it to its zero value. After each update, any value that did not take effect is
// queued as a suspected fault.
func (t *resourceArgumentTester) tryUpdatingArguments(group []*attributeBatchAcceptedByProvider) {
	w := &argumentUpdateSequence{resourceArgumentTester: t, accepted: argument.Edits{}}
	var attributes []*argument.Argument
	for _, u := range group {
		w.accepted = w.accepted.MergedWith(u.edits)
		attributes = append(attributes, u.attributes...)
	}
	if len(group) > 1 && !w.recreateWithValuesProviderAccepted() {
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

	w.setArgumentsInOneCreateOrUpdate(finding.OnCreate, withZero, zero)
	needsObject := w.current == nil || !t.Copy.Exists()
	if needsObject && !w.recreateWithValuesProviderAccepted() {
		return
	}
	w.setArgumentsInOneCreateOrUpdate(finding.OnUpdate, attributes, first)
	w.confirmAttributesAreNeverRefreshed(attributes)
	w.updateAttributesOfBlocksOneByOne(group)
	w.updateAttributesToDifferentTestValues(attributes)
	w.setArgumentsInOneCreateOrUpdate(finding.OnUpdate, attributes, absent)
	w.setArgumentsInOneCreateOrUpdate(finding.OnUpdate, attributes, first)
	w.setArgumentsInOneCreateOrUpdate(finding.OnUpdate, withZero, zero)
	// Test removing each boolean argument while its value is false. An earlier update tested removing it while it was
	// true. Both tests are needed, because removing an argument is expected to change nothing if its value equals
	// its default.
	w.setArgumentsInOneCreateOrUpdate(
		finding.OnUpdate,
		slices.DeleteFunc(withZero, func(a *argument.Argument) bool { return a.Field.Type != cty.Bool }),
		absent,
	)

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
		w.setArgumentsInOneCreateOrUpdate(finding.OnUpdate, attributes, first)
		w.setArgumentsInOneCreateOrUpdate(finding.OnUpdate, blocks, absent)
		w.setArgumentsInOneCreateOrUpdate(finding.OnUpdate, blocks, func(*argument.Argument) cty.Value { return argument.Present })
	}
}

// recreateWithValuesProviderAccepted creates a new object with the values that the provider accepted earlier, and reports
// whether that worked.
func (w *argumentUpdateSequence) recreateWithValuesProviderAccepted() (succeeded bool) {
	step, err := w.createWithEdits(w.accepted)
	if err != nil {
		return false
	}
	w.current = w.accepted
	w.recordAttributesThatDidNotTakeEffect(step)
	return true
}

// updateAttributesOfBlocksOneByOne changes the attributes of a batch in separate updates, and then restores their values.
// An update of them all would hide a provider that sends one of them only when another changes too, or that mixes up two
// with the same value. The batches belong to unrelated blocks, so each update changes one attribute of every batch.
func (w *argumentUpdateSequence) updateAttributesOfBlocksOneByOne(group []*attributeBatchAcceptedByProvider) {
	otherValue := func(a *argument.Argument) cty.Value {
		return append(w.values.RemainingValuesToTryExcept(a, w.accepted[a]), argument.ZeroValue(a.Field.Type))[0]
	}
	var changed []*argument.Argument
	for position := 0; ; position++ {
		var attributes []*argument.Argument
		for _, batch := range group {
			if len(batch.attributes) > 1 && position < len(batch.attributes) {
				attributes = append(attributes, batch.attributes[position])
			}
		}
		if len(attributes) == 0 {
			break
		}
		w.setArgumentsInOneCreateOrUpdate(finding.OnUpdate, attributes, otherValue)
		changed = append(changed, attributes...)
	}
	w.setArgumentsInOneCreateOrUpdate(finding.OnUpdate, changed, func(a *argument.Argument) cty.Value { return w.accepted[a] })
}

// updateAttributesToDifferentTestValues updates each attribute from the value that the provider accepted earlier to a
// different value. If the provider rejects the new value, a few more test values are tried.
func (w *argumentUpdateSequence) updateAttributesToDifferentTestValues(attributes []*argument.Argument) {
	for try := range maxOthers {
		attributes = slices.DeleteFunc(slices.Clone(attributes), func(a *argument.Argument) bool {
			return !w.current[a].RawEquals(w.accepted[a]) || len(w.values.RemainingValuesToTryExcept(a, w.accepted[a])) <= try
		})
		w.setArgumentsInOneCreateOrUpdate(
			finding.OnUpdate,
			attributes,
			func(a *argument.Argument) cty.Value {
				return w.values.RemainingValuesToTryExcept(a, w.accepted[a])[try]
			},
		)
	}
}

// setArgumentsInOneCreateOrUpdate gives each argument a new value in a single create or update. If the provider rejects
// that, the method retries without the arguments that the error names. If the error names none, it splits the arguments
// into two halves and tries each half separately.
func (w *argumentUpdateSequence) setArgumentsInOneCreateOrUpdate(
	phase finding.CreateOrUpdatePhase,
	arguments []*argument.Argument,
	newValueOf func(*argument.Argument) cty.Value,
) {
	from, write := w.accepted, w.createWithEdits
	if phase == finding.OnUpdate {
		// An update needs an existing object, so create one if there is none. The object can be missing if an earlier
		// update required a replacement, which destroyed the old object and then failed to create the new one.
		if len(arguments) > 0 && !w.Copy.Exists() && !w.recreateWithValuesProviderAccepted() {
			return
		}
		from, write = w.current, w.updateWithEdits
	}
	changes := argument.Edits{}
	for _, a := range slices.DeleteFunc(argumentsExcept(arguments, w.slow), w.argumentMustNotBeEdited) {
		old, edited := from[a]
		if !edited {
			// An argument without an earlier edit can only be a nested block that is already in the configuration. So
			// use the placeholder for an existing block as its old value.
			old = argument.Present
		}
		if value := newValueOf(a); !compare.Equal(old, value) {
			changes[a] = value
		}
	}
	if len(changes) == 0 || w.stopped != nil {
		return
	}
	step, err := write(from.MergedWith(changes))
	changed := changes.EditedArguments()
	switch {
	case err == nil:
		w.current = from.MergedWith(changes)
		w.queueSuspectedFaults(step, phase, from, changes)
		w.noteValuesVisibleOnFirstRead(step, phase, changes)
	case len(changed) == 1:
		w.coverage.noteCrashOrInvalidResponse(changed, err)
		if isTimeLimitError(err) {
			w.slow = append(w.slow, changed[0])
		}
	case sandbox.IsConfigRejectedError(err):
		if rest := argumentsExcept(changed, w.argumentsNamedInError(err, from.MergedWith(changes), changed)); len(rest) < len(changed) {
			w.setArgumentsInOneCreateOrUpdate(phase, rest, newValueOf)
		} else {
			w.setArgumentsInOneCreateOrUpdate(phase, changed[:len(changed)/2], newValueOf)
			w.setArgumentsInOneCreateOrUpdate(phase, changed[len(changed)/2:], newValueOf)
		}
	}
}

// argumentsNamedInError returns those of the given arguments that a provider's error blames. An argument is blamed if
// the error names that argument, or names the block that directly contains it.
func (w *argumentUpdateSequence) argumentsNamedInError(providerErr error, edits argument.Edits, arguments []*argument.Argument) []*argument.Argument {
	var named []*argument.Argument
	for _, o := range w.parseProviderErrors(providerErr, w.configWithEdits(edits)) {
		if len(o.Named) == 0 {
			continue
		}
		if i := slices.IndexFunc(arguments, func(a *argument.Argument) bool { return a == o.Named[0] || a.Parent == o.Named[0] }); i >= 0 {
			named = append(named, arguments[i])
		}
	}
	return named
}
