// Package trial tries the arguments of one resource on its throw-away copy.
//
// It first finds a value that the provider accepts for each argument, by creating objects (search.go).
// It then sets, changes, removes and zeroes each argument by update (sequence.go). It reproduces each
// lost value on a fresh object (confirm.go), and minimizes the configuration that loses it (shrink.go).
package trial

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/ownership"
	"github.com/tfwitness/tfwitness/internal/probe/sandbox"
)

// maxAlone is the most optional arguments that a resource type may have for each to be tried separately. In a
// larger type, the arguments of one block are tried together. That is several times faster, but it can miss an
// argument whose update is sent only when another changes too.
const maxAlone = 100

// ErrBudget says that the probe reached the limit on writes or time that --budget sets.
var ErrBudget = errors.New("the budget was spent (see --budget)")

// ResourceUnderTest is a resource to try arguments on.
type ResourceUnderTest struct {
	Copy *sandbox.ThrowawayResource
	// Config is the user's configuration of the resource, with this run's random names.
	Config cty.Value
	// Ignored holds the paths in the resource's ignore_changes. Values lost under them are not reported for the
	// user's own configuration.
	Ignored      []cty.Path
	ConfigValues argument.CandidatesFromConfig
}

// Options control the trials, and are the same for every resource.
type Options struct {
	// Steps is the most creates and updates to spend on one resource type, and Deadline ends the whole run. Zero
	// means no limit.
	Steps    int
	Deadline time.Time
	// Settle is how long an eventually consistent API gets to show a written value before the value counts as
	// lost. LongSettle is a longer second wait, which is used until the API is known to be quick.
	Settle, LongSettle time.Duration
	// Shrink asks for a minimal configuration that reproduces each fault. That costs extra writes.
	Shrink   bool
	IsSecret func(text string) bool
	// Progress is called after each create or update, with the number of arguments that have got a result since
	// the last call.
	Progress func(settled int)
}

// argumentTrial holds the state of trying the arguments of one resource.
type argumentTrial struct {
	ResourceUnderTest
	ctx      context.Context
	options  Options
	coverage *ArgumentCoverage
	tree     *argument.Tree
	values   *argument.CandidateValues

	// acceptedBatches holds the argument values that the provider has accepted. editsThatAdd holds, for each
	// block, the first accepted edits that added it.
	acceptedBatches []*acceptedAttributeBatch
	editsThatAdd    map[*argument.Argument]argument.Edits
	// refusedUnder holds, for each refused argument, how many other edits it was tried with. It is tried again
	// only with more edits than that.
	refusedUnder map[*argument.Argument]int
	// forbidden holds the blocks that the provider does not allow in this resource at all, each with the error
	// that said so.
	forbidden map[*argument.Argument]error
	// lostAsWritten holds the attributes whose values are lost even with the user's unedited configuration.
	// lostInLastStep holds those that the latest write lost.
	lostAsWritten, lostInLastStep map[string]bool
	suspects                      []*suspectedFault
	// unread holds the arguments that the provider did not refresh from the API on the first object. They are
	// reported only if a second object confirms that.
	unread map[*argument.Argument]bool
	// needed holds the written optional arguments without which the provider refuses the resource.
	needed map[*argument.Argument]bool
	// fixedArguments holds the arguments that must stay as they are written.
	fixedArguments []*ownership.UnchangeableArgument
	// stopped is the reason why the trials ended early, such as an interrupt or the budget. It is nil while they
	// go on.
	stopped error
}

// Run tries, on one resource, the arguments of its type that have no result yet. The caller must destroy the
// throw-away object afterwards. An error means that the resource could not be created as the user wrote it.
func Run(ctx context.Context, subject ResourceUnderTest, coverage *ArgumentCoverage, options Options) error {
	subject.ConfigValues.SafeValue = subject.Copy.EditRestrictions().MakeValueSafeToTry
	t := &argumentTrial{
		ResourceUnderTest: subject, ctx: ctx, options: options, coverage: coverage, tree: coverage.Tree,
		values: argument.NewCandidateValues(coverage.Tree, subject.ConfigValues, options.IsSecret), editsThatAdd: map[*argument.Argument]argument.Edits{},
		lostAsWritten: map[string]bool{}, unread: map[*argument.Argument]bool{}, needed: map[*argument.Argument]bool{},
		refusedUnder: map[*argument.Argument]int{}, forbidden: map[*argument.Argument]error{},
	}
	coverage.Resources++
	if err := t.createFromUneditedConfig(); err != nil {
		coverage.Resources--
		return err
	}
	t.findValuesProviderAccepts()
	for _, group := range t.groupBatchesForUpdates() {
		t.tryUpdatingArguments(group)
		t.confirmSuspectedFaults()
	}
	coverage.recordEndOfResourceTrial(t.stopped, len(t.suspects))
	return nil
}

// createFromUneditedConfig creates the object from the user's unedited configuration, and checks it for lost values. The
// written values count as accepted.
func (t *argumentTrial) createFromUneditedConfig() error {
	step, err := t.createWithEdits(nil)
	if err != nil {
		return err
	}
	t.fixedArguments = t.findUnchangeableArguments()
	for _, a := range t.tree.All {
		// A default that the provider or the API filled in is likely to be accepted as a written value too.
		if !a.IsSecret() && !a.IsWrittenIn(t.Config) {
			t.values.AddDefaultAsCandidate(a, a.FirstValueIn(t.Copy.State()))
		}
	}
	t.queueSuspectedFaultsOfUserConfig(step)
	t.markUserArgumentsAccepted()
	t.confirmSuspectedFaults()
	return nil
}

// configWithEdits returns the user's configuration with the edits. It turns off protections such as
// deletion_protection, so that a destroy works, unless an edit is trying that very argument.
func (t *argumentTrial) configWithEdits(edits argument.Edits) cty.Value {
	return t.tree.WithoutDestroyProtection(t.tree.ApplyEdits(t.Config, edits, t.values.Current), edits)
}

func (t *argumentTrial) createWithEdits(edits argument.Edits) (sandbox.WriteResult, error) {
	return t.writeWithinBudget(t.Copy.Create, edits)
}

func (t *argumentTrial) updateWithEdits(edits argument.Edits) (sandbox.WriteResult, error) {
	return t.writeWithinBudget(t.Copy.Update, edits)
}

// writeWithinBudget makes one create or update, and counts it against the budget. After an error that is not a
// refusal of the tried values, it makes no more writes.
func (t *argumentTrial) writeWithinBudget(write func(context.Context, cty.Value) (sandbox.WriteResult, error), edits argument.Edits) (sandbox.WriteResult, error) {
	t.stopped = cmp.Or(t.stopped, t.coverage.CheckWriteAndTimeBudget(t.options))
	if t.stopped != nil {
		return sandbox.WriteResult{}, t.stopped
	}
	t.coverage.Steps++
	step, err := write(t.ctx, t.configWithEdits(edits))
	if err != nil && !sandbox.IsConfigRejectedError(err) {
		t.stopped = err
	}
	if step.Lagged {
		t.coverage.patience.lags = true
	}
	t.options.Progress(t.coverage.newlySettled)
	t.coverage.newlySettled = 0
	return step, err
}

// withRequiredArgumentsFilled adds to the edits the values that were filled in for the required arguments of added blocks.
// The edits then always give the same configuration, even after other values have been tried for those arguments.
func (t *argumentTrial) withRequiredArgumentsFilled(edits argument.Edits) argument.Edits {
	config, pinned := t.configWithEdits(edits), edits.With(nil)
	for _, a := range t.tree.All {
		isAdded := !a.IsWrittenIn(t.Config) && a.IsWrittenIn(config)
		if _, edited := edits[a]; isAdded && !edited && !a.IsOptional() && !a.HasNestedArguments() {
			pinned[a] = a.FirstValueIn(config)
		}
	}
	return pinned
}

func argumentsExcept(arguments, others []*argument.Argument) []*argument.Argument {
	return slices.DeleteFunc(slices.Clone(arguments), func(a *argument.Argument) bool { return slices.Contains(others, a) })
}
