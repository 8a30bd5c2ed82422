// Package trial tests the arguments of one resource on a throw-away copy of that resource.
//
// It first creates objects to find a value that the provider accepts for each argument (search.go). It then runs
// updates that set each argument, change it, remove it and give it its zero value (sequence.go), and writes each
// repeatable block twice (repeat.go). If a value does not
// take effect, the package reproduces that on a new object (confirm.go), and minimizes the configuration that shows the
// fault (shrink.go).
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

// maxAlone is the largest number of optional arguments for which each argument of a resource type is tested on its own.
// If a type has more, the arguments of each nested block are tested together, which is several times faster. One
// series of updates still changes them one at a time.
const maxAlone = 100

// ErrBudget says that the probe reached the limit on writes or time that --budget sets.
var ErrBudget = errors.New("the budget was spent (see --budget)")

// ResourceUnderTest is one resource from the user's configuration, with everything needed to test its arguments on a
// throw-away copy.
type ResourceUnderTest struct {
	Copy *sandbox.ThrowawayResource
	// Config is the user's configuration of the resource, with this run's random names.
	Config cty.Value
	// Ignored holds the paths in the resource's ignore_changes setting. When the object is created from the user's
	// unedited configuration, a value under one of these paths is not reported even if it did not take effect.
	Ignored      []cty.Path
	ConfigValues argument.TestValuesFromUserConfig
}

// Options control how arguments are tested. The same options apply to every resource in a run.
type Options struct {
	// Steps is the most creates and updates to spend on one resource type. Zero means no limit.
	Steps int
	// IsOutOfTime reports whether the resource type has used up its share of the time. It is nil if there is no limit.
	IsOutOfTime func() bool
	// Settle is how long to wait for an eventually consistent API to return a newly written value, before concluding
	// that the value did not take effect. LongSettle is a second, longer wait for a value that is still missing after
	// Settle. The longer wait is skipped once the API has proved to be fast.
	Settle, LongSettle time.Duration
	// Shrink is true if the configuration that reproduces each fault should be reduced to as few arguments as possible.
	// That takes extra creates and updates.
	Shrink   bool
	IsSecret func(text string) bool
	// Progress is called after each create or update, with the number of arguments that have got a result since
	// the last call.
	Progress func(settled int)
}

// resourceArgumentTester tests the arguments of one resource, and holds what has been learned about them so far.
type resourceArgumentTester struct {
	ResourceUnderTest
	ctx      context.Context
	options  Options
	coverage *ArgumentTestCoverage
	tree     *argument.Tree
	values   *argument.TestValueGenerator

	// acceptedBatches holds the groups of attributes for which the provider has accepted values so far, each with
	// those values.
	acceptedBatches []*attributeBatchAcceptedByProvider
	// editsThatAdd maps each optional nested block to a known way of adding it to the configuration, namely the first
	// set of edits with which the provider accepted that block.
	editsThatAdd map[*argument.Argument]argument.Edits
	// refusedUnder maps each argument that the provider rejected to the number of supporting edits in that attempt. A
	// supporting edit changes another part of the configuration, for example by adding a neighboring block. A rejected
	// argument is retried only with more supporting edits than before, since an identical attempt would fail again.
	refusedUnder map[*argument.Argument]int
	// forbidden holds the blocks that the provider does not allow in this resource at all, each with the error
	// that said so.
	forbidden map[*argument.Argument]error
	// lostAsWritten holds the attributes whose values do not take effect even with the user's unedited configuration.
	// lostInLastStep holds the attributes whose values did not take effect in the latest create or update.
	lostAsWritten, lostInLastStep map[string]bool
	suspects                      []*suspectedFault
	// unread holds the arguments that the provider did not refresh from the API when they were first tested. Such an
	// argument is reported only if a test on a second object gives the same result.
	unread map[*argument.Argument]bool
	// needed holds the arguments that the schema calls optional, but that cannot be removed from the configuration,
	// because the provider then rejects the resource.
	needed map[*argument.Argument]bool
	// fixedArguments holds the arguments that must not be edited, such as the object's name, because an edit could
	// affect another object.
	fixedArguments []*ownership.UnchangeableArgument
	// defaults holds the values that the first object got for the arguments that the user's configuration leaves out.
	defaults map[*argument.Argument]cty.Value
	// stopped is the reason why the testing ended early, such as an interrupt or the limit that --budget sets. It is
	// nil while the testing goes on.
	stopped error
}

// TryArgumentsOfResource tests arguments by creating and updating a throw-away copy of one resource. It skips the
// arguments that were already tested on another resource of the same type. The caller must destroy the copy afterwards.
// An error means that the copy could not be created from the user's unedited configuration.
func TryArgumentsOfResource(ctx context.Context, subject ResourceUnderTest, coverage *ArgumentTestCoverage, options Options) error {
	subject.ConfigValues.SafeValue = subject.Copy.EditRestrictions().MakeValueSafeToTry
	t := &resourceArgumentTester{
		ResourceUnderTest: subject,
		ctx:               ctx,
		options:           options,
		coverage:          coverage,
		tree:              coverage.Tree,
		values: argument.NewTestValueGenerator(
			coverage.Tree,
			subject.ConfigValues,
			options.IsSecret,
		),
		editsThatAdd:  map[*argument.Argument]argument.Edits{},
		lostAsWritten: map[string]bool{},
		unread:        map[*argument.Argument]bool{},
		needed:        map[*argument.Argument]bool{},
		refusedUnder:  map[*argument.Argument]int{},
		forbidden:     map[*argument.Argument]error{},
		defaults:      map[*argument.Argument]cty.Value{},
	}
	coverage.Resources++
	if err := t.createFromUneditedConfig(); err != nil {
		coverage.Resources--
		return err
	}
	t.findValuesProviderAccepts()
	t.tryHarmlessValuesForRiskyArguments()
	for _, group := range t.groupAttributesToTestInSameUpdates() {
		t.tryUpdatingArguments(group)
		t.confirmSuspectedFaults()
	}
	t.tryRepeatingBlocks()
	coverage.recordThatTestingOfResourceEnded(t.stopped, len(t.suspects))
	return nil
}

// createFromUneditedConfig creates the object from the user's unedited configuration, and checks that the configured
// values took effect. It records those values as ones that the provider accepts.
func (t *resourceArgumentTester) createFromUneditedConfig() error {
	step, err := t.createWithEdits(nil)
	if err != nil {
		return err
	}
	t.fixedArguments = t.findUnchangeableArguments()
	for _, a := range t.tree.All {
		// If the provider or the API filled in a default for an unset argument, the provider will probably also accept
		// that value when it is set explicitly. So add the default to the values to try.
		if !a.IsSecret() && !a.IsSetIn(t.Config) {
			t.defaults[a] = a.FirstValueIn(t.Copy.State())
			t.values.AddArgumentDefaultToValuesToTry(a, t.defaults[a])
		}
	}
	t.queueFaultsSuspectedInUneditedConfig(step)
	t.markUserSetArgumentsAsAccepted()
	t.confirmSuspectedFaults()
	return nil
}

// configWithEdits returns the user's configuration with the given edits applied. It also turns off arguments such as
// deletion_protection, so that the object can be destroyed. If one of the edits sets such an argument in order to test
// it, the edit's value is kept.
func (t *resourceArgumentTester) configWithEdits(edits argument.Edits) cty.Value {
	return t.tree.WithoutDestroyProtection(t.tree.ApplyEdits(t.Config, edits, t.values.ValueToTryForArgument), edits)
}

func (t *resourceArgumentTester) createWithEdits(edits argument.Edits) (sandbox.CreateOrUpdateResult, error) {
	return t.createOrUpdateIfWithinBudget(t.Copy.Create, edits)
}

func (t *resourceArgumentTester) updateWithEdits(edits argument.Edits) (sandbox.CreateOrUpdateResult, error) {
	return t.createOrUpdateIfWithinBudget(t.Copy.Update, edits)
}

// createOrUpdateIfWithinBudget runs one create or update, and counts it against the limit that --budget sets. If the
// operation fails for any reason other than a rejection of the tested values, every later call fails at once with the
// same error.
func (t *resourceArgumentTester) createOrUpdateIfWithinBudget(
	write func(context.Context, cty.Value) (sandbox.CreateOrUpdateResult, error),
	edits argument.Edits,
) (sandbox.CreateOrUpdateResult, error) {
	t.stopped = cmp.Or(t.stopped, t.coverage.CheckBudget(t.options))
	if t.stopped != nil {
		return sandbox.CreateOrUpdateResult{}, t.stopped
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

// addRequiredArgumentsOfNewBlocks takes configuration edits that may add nested blocks. It returns those edits, plus
// explicit values for the required arguments of the added blocks. Without explicit values, such arguments are filled in
// with generated values that change as the testing goes on. With them, the edits produce the same configuration every
// time that they are applied.
func (t *resourceArgumentTester) addRequiredArgumentsOfNewBlocks(edits argument.Edits) argument.Edits {
	config, pinned := t.configWithEdits(edits), edits.MergedWith(nil)
	for _, a := range t.tree.All {
		isAdded := !a.IsSetIn(t.Config) && a.IsSetIn(config)
		if _, edited := edits[a]; isAdded && !edited && !a.IsOptional() && !a.HasNestedArguments() {
			pinned[a] = a.FirstValueIn(config)
		}
	}
	return pinned
}

func argumentsExcept(arguments, excluded []*argument.Argument) []*argument.Argument {
	return slices.DeleteFunc(slices.Clone(arguments), func(a *argument.Argument) bool { return slices.Contains(excluded, a) })
}
