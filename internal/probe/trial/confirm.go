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

// maxReplays is the maximum number of attempts to reproduce a suspected fault. Attempts are counted separately for each
// argument and each kind of edit, such as setting or removing the argument.
const maxReplays = 3

// confirmSuspectedFaults goes through the queue of suspected faults, which are configured values that failed to take
// effect once. It tries to reproduce each one on a newly created object. If the run has to stop early, the faults that
// were not checked stay in the queue.
func (t *resourceArgumentTester) confirmSuspectedFaults() {
	for len(t.suspects) > 0 {
		s := t.suspects[0]
		if key := t.dedupKeyOfSuspectedFault(s); t.coverage.replays[key] < maxReplays {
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

// runReproStepsOnNewObject creates a new object as steps describes, and then updates the object if the steps include
// an update. It returns a description of how the named attribute's value failed to take effect, or nil if the value
// took effect.
func (t *resourceArgumentTester) runReproStepsOnNewObject(steps reproSteps, attributeName string) (*judge.LostConfiguredValue, error) {
	at := func(loss judge.LostConfiguredValue) bool { return t.tree.DottedNameAt(loss.Path) == attributeName }
	write := t.createWithEdits
	if steps.when == finding.OnUpdate {
		if _, err := t.createWithEdits(steps.from); err != nil {
			return nil, err
		}
		write = t.updateWithEdits
	}
	step, err := write(steps.from.MergedWith(steps.changes))
	if i := slices.IndexFunc(step.Losses, at); i >= 0 {
		return &step.Losses[i], nil
	}
	return nil, err
}

// runReproStepsAllowingForSlowAPI runs the steps that reproduce a suspected fault on a new object. It gives an
// eventually consistent API time to return the attribute's new value, before concluding that the value did not
// take effect.
func (t *resourceArgumentTester) runReproStepsAllowingForSlowAPI(steps reproSteps, attributeName string) *judge.LostConfiguredValue {
	patience := &t.coverage.patience
	loss, _ := t.runReproStepsWithConsistencyWait(patience.waitTime(steps.when, t.options), steps, attributeName)
	if loss == nil || loss.Seen == judge.InPlan {
		return loss
	}
	if t.options.LongSettle > 0 && patience.shouldTryLongerWait(steps.when) {
		var err error
		if loss, err = t.runReproStepsWithConsistencyWait(t.options.LongSettle, steps, attributeName); err != nil {
			return nil
		}
		patience.recordWhetherValueAppearedAfterLongWait(steps.when, loss != nil)
	}
	if loss != nil {
		patience.outlasted++
	}
	return loss
}

func (t *resourceArgumentTester) runReproStepsWithConsistencyWait(wait time.Duration, steps reproSteps, attributeName string) (*judge.LostConfiguredValue, error) {
	t.Copy.Settle = wait
	defer func() { t.Copy.Settle = 0 }()
	return t.runReproStepsOnNewObject(steps, attributeName)
}

// noteValuesVisibleOnFirstRead records the edited arguments whose new values the API returned in the very first read
// after a create or update. Those arguments are evidence that the API is consistent at once, so later checks need not
// wait for it.
func (t *resourceArgumentTester) noteValuesVisibleOnFirstRead(result sandbox.CreateOrUpdateResult, phase finding.CreateOrUpdatePhase, edits argument.Edits) {
	if result.Lagged || len(result.Losses) > 0 {
		return
	}
	for a, value := range edits {
		isReadBack := !t.unread[a] && !a.IsSecret() && !a.HasNestedArguments()
		if isReadBack && !compare.IsNullOrZeroValue(value) {
			t.coverage.patience.noteValueVisibleOnFirstRead(phase, a)
		}
	}
}

// reproduceFaultWithFewestEdits tries to make a configured value fail to take effect a second time, using as few of the
// configuration edits in s as possible. It removes the unneeded edits from s. It returns a description of the failure,
// or nil if the value now takes effect.
func (t *resourceArgumentTester) reproduceFaultWithFewestEdits(s *suspectedFault) *judge.LostConfiguredValue {
	if len(s.changes) > 1 {
		changed := s.changes.EditedArguments()
		parts := [][]*argument.Argument{{s.cause}}
		if s.cause == nil {
			parts = [][]*argument.Argument{changed[:len(changed)/2], changed[len(changed)/2:]}
		}
		for _, part := range parts {
			fewer := *s
			fewer.changes = s.changes.OnlyEditsToArguments(part...)
			if loss := t.reproduceFaultThenDropUnneededEdits(&fewer); loss != nil {
				*s = fewer
				return loss
			}
		}
	}
	return t.runReproStepsAllowingForSlowAPI(s.reproSteps, s.name)
}

// reproduceFaultThenDropUnneededEdits tries to reproduce a suspected fault with all of the configuration edits in s. If the
// fault occurs again, it goes on to look for a smaller set of edits that still causes the fault.
func (t *resourceArgumentTester) reproduceFaultThenDropUnneededEdits(s *suspectedFault) *judge.LostConfiguredValue {
	loss := t.runReproStepsAllowingForSlowAPI(s.reproSteps, s.name)
	if loss != nil && len(s.changes) > 1 {
		return cmp.Or(t.reproduceFaultWithFewestEdits(s), loss)
	}
	return loss
}

// confirmSuspectedFault takes a configured value that failed to take effect once, and repeats the same steps on a new
// object. If the failure happens again, the method records it for the report and returns true.
//
// The method returns false for an argument that keeps its old value after being removed from the configuration, if that
// value is also the argument's default. Such behavior is correct.
func (t *resourceArgumentTester) confirmSuspectedFault(s *suspectedFault, key suspectedFaultDedupKey) (confirmed bool) {
	earlier := t.confirmedFaultForArgument(s.name)
	// alwaysLost is true if an earlier test has already proved that setting this argument never takes effect, whatever
	// the value. Another failure to set or change the same argument is then expected, and is recorded without creating
	// a new object to reproduce it.
	alwaysLost := earlier != nil && s.name != "" && slices.ContainsFunc(earlier.Triggers, func(trigger ConfigChangeCausingFault) bool {
		return trigger.Argument == s.name && trigger.Action == finding.Set && trigger.Only.IsNull()
	})
	writesValue := key.action == finding.Set || key.action == finding.Change
	if alwaysLost && writesValue {
		earlier.Triggers = append(earlier.Triggers, ConfigChangeCausingFault{s.name, key.when, key.action, compare.Absent})
		return true
	}
	loss := t.reproduceFaultWithFewestEdits(s)
	if loss == nil {
		return false
	}
	found := &ConfirmedFault{Address: t.Copy.Address, LostConfiguredValue: *loss, Name: s.name, Argument: s.cause}
	if s.cause == nil && len(s.changes) == 1 {
		found.Argument = s.changes.EditedArguments()[0]
	}
	if loss.Seen == judge.InPlan && loss.KeptOld {
		isDefault, apiChooses := t.whyRemovedArgumentKeptItsValue(s, *loss)
		if apiChooses {
			found.Excuse = APIChoosesValue
		}
		if isDefault || t.stopped != nil {
			// An argument that was removed from the configuration kept its old value, but that value is also its
			// default, so the provider behaved correctly. Report no fault. Also report none if the testing was stopped
			// before the default could be found out.
			return false
		}
	}
	if t.emptyStringWasReplacedByDocumentedDefault(s, *loss) {
		found.Excuse = EmptyStringMeansDefault
	}
	if found.Argument != nil {
		found.Triggers = []ConfigChangeCausingFault{t.configChangeTriggeringFault(s, found)}
	}
	switch {
	case earlier == nil || s.name == "":
		t.coverage.Faults = append(t.coverage.Faults, found)
	case earlier.Excuse != NoExcuse && found.Excuse == NoExcuse:
		*earlier, found = *found, earlier
	default:
		if earlier.Excuse == found.Excuse && len(earlier.Triggers) > 0 {
			earlier.Triggers = append(earlier.Triggers, found.Triggers...)
		}
		return true
	}
	if t.options.Shrink && found.Excuse == NoExcuse {
		s.reproSteps = t.minimizeReproduction(s, found)
	}
	found.Configs = []cty.Value{t.configWithEdits(s.from.MergedWith(s.changes))}
	if s.when == finding.OnUpdate {
		found.Configs = slices.Insert(found.Configs, 0, t.configWithEdits(s.from))
	}
	return true
}

// emptyStringWasReplacedByDocumentedDefault reports whether an argument was set to "", and got its default in place of that. The default
// is the value that the argument's description names, or that the object got while the argument was left out.
func (t *resourceArgumentTester) emptyStringWasReplacedByDocumentedDefault(s *suspectedFault, loss judge.LostConfiguredValue) bool {
	lost := t.tree.ArgumentNamed(s.name)
	if lost == nil || !compare.Equal(loss.Written, cty.StringVal("")) || loss.Stored.Type() != cty.String || compare.IsNullOrZeroValue(loss.Stored) {
		return false
	}
	return compare.Equal(loss.Stored, t.defaults[lost]) || lost.DescriptionNamesDefault(loss.Stored.AsString())
}

func (t *resourceArgumentTester) confirmedFaultForArgument(name string) *ConfirmedFault {
	if i := slices.IndexFunc(t.coverage.Faults, func(f *ConfirmedFault) bool { return f.Name == name }); i >= 0 {
		return t.coverage.Faults[i]
	}
	return nil
}

// whyRemovedArgumentKeptItsValue finds out why an argument kept its old value after an update removed or emptied it. It
// creates new objects without the argument, and looks at the value that they get. If either result is true, keeping the
// old value is probably intended.
//
// isDefault is true if a new object gets the same value as the one that was kept.
//
// isGeneratedByAPI is true if the API seems to generate the value, because it differs between two new objects or
// appears in an object's id. It is also true if no object can be created without the argument.
func (t *resourceArgumentTester) whyRemovedArgumentKeptItsValue(s *suspectedFault, loss judge.LostConfiguredValue) (isDefault, isGeneratedByAPI bool) {
	lost := t.tree.ArgumentNamed(s.name)
	fresh := func() (cty.Value, bool) {
		_, err := t.createWithEdits(s.from.MergedWith(s.changes))
		return lost.FirstValueIn(t.Copy.State()), err == nil
	}
	first, created := fresh()
	switch {
	case !created:
		return false, true
	case compare.EqualIgnoringUnknownAndEmpty(loss.Stored, first):
		return true, false
	case compare.HasOnlyNullOrZeroValues(first):
		return false, false
	}
	if first.Type() == cty.String && strings.Contains(t.Copy.ObjectID(), first.AsString()) {
		return false, true
	}
	second, _ := fresh()
	return false, !compare.EqualIgnoringUnknownAndEmpty(first, second)
}

// configChangeTriggeringFault describes the configuration change that causes a fault, such as "set this argument in
// an update".
func (t *resourceArgumentTester) configChangeTriggeringFault(s *suspectedFault, fault *ConfirmedFault) ConfigChangeCausingFault {
	cause, lost := fault.Argument, t.tree.ArgumentNamed(s.name)
	trigger := ConfigChangeCausingFault{cause.Name, s.when, t.kindOfEditMadeToArgument(s.reproSteps, cause), compare.Absent}
	aroundCause := lost != nil && lost != cause && lost.IsSameAsOrAncestorOf(cause)
	switch {
	case trigger.Action == finding.Repeat:
	case aroundCause && t.kindOfEditMadeToArgument(s.reproSteps, lost) == finding.Zero:
		return ConfigChangeCausingFault{lost.Name, s.when, finding.Zero, compare.Absent}
	case trigger.Action == finding.Zero || trigger.Action == finding.Remove:
	// In this case the provider's fault may be specific to the one value that was tested, so the report must name that
	// value. Any of these three observations suggests so:
	//   - An update left the argument with neither its old nor its new value.
	//   - A key that was removed from a map argument is still there.
	//   - Repeating the test with a different value showed no fault.
	case trigger.Action == finding.Change && !fault.KeptOld, lost == cause && fault.Written.IsNull(), !t.faultAlsoOccursWithOtherTestValues(s, fault):
		trigger.Only = cause.FirstValueIn(t.configWithEdits(s.from.MergedWith(s.changes)))
	case aroundCause && fault.Kind == finding.Dropped && compare.IsNullOrZeroLength(fault.Stored):
		return ConfigChangeCausingFault{lost.Name, s.when, t.kindOfEditMadeToArgument(s.reproSteps, lost), compare.Absent}
	}
	return trigger
}

// faultAlsoOccursWithOtherTestValues reports whether the fault also occurs with a different value than the one that was
// tried.
func (t *resourceArgumentTester) faultAlsoOccursWithOtherTestValues(s *suspectedFault, fault *ConfirmedFault) bool {
	cause := fault.Argument
	if cause.HasNestedArguments() || cause.Field.Type == cty.Bool {
		return true
	}
	others := t.values.RemainingValuesToTryExcept(cause, cause.FirstValueIn(t.configWithEdits(s.from.MergedWith(s.changes))))
	for _, other := range others[:min(len(others), maxOthers)] {
		varied := s.reproSteps
		varied.changes = s.changes.MergedWith(argument.Edits{cause: other})
		if compare.Equal(other, cause.FirstValueIn(t.configWithEdits(s.from))) {
			continue
		}
		if loss, err := t.runReproStepsOnNewObject(varied, s.name); err == nil {
			// Return true if the second test value also failed to take effect. A mere change of notation, such as the
			// API storing "ABC" as "abc", does not count as a failure here, because a value that is written in the
			// API's own notation may work.
			return loss != nil && !spelling.EqualIgnoringNotation(loss.Written, loss.Stored)
		}
	}
	return fault.Kind != finding.Changed
}
