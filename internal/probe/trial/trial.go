// Package trial tries the arguments of one resource on its throw-away copy.
//
//	search    finds for each argument a value that is accepted, by creating an object with it
//	sequence  then sets, changes, removes and zeroes it by update
//	confirm   reproduces each loss from a fresh object, and shrink makes that reproduction small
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

// maxAlone is the most optional arguments that a type may have for each to be tried by itself. In
// a larger type, those of one block go together. That is several times faster, but one argument's
// update can then hide that another's sends nothing.
const maxAlone = 100

// ErrBudget says that the budget is spent.
var ErrBudget = errors.New("the budget was spent (see --budget)")

// Subject is a resource to try arguments on.
type Subject struct {
	Copy *sandbox.Copy
	// Config is the user's configuration of it, with the names of this run.
	Config cty.Value
	// Ignored holds the paths in its ignore_changes. Losses under them are not reported for the user's own configuration.
	Ignored      []cty.Path
	Surroundings argument.Surroundings
}

// Options are the same for every subject.
type Options struct {
	// Steps bounds the steps on the resources of one type, and Deadline those of the run. Either may be zero.
	Steps    int
	Deadline time.Time
	// Settle is what an eventually consistent API is given before a loss is confirmed. It is given
	// LongSettle too, until it is known not to need that much.
	Settle, LongSettle time.Duration
	// Shrink asks for the smallest configurations, which costs further steps.
	Shrink   bool
	IsSecret func(text string) bool
	// Progress is called after each step, with the number of arguments that it settled.
	Progress func(settled int)
}

// trial is the work on one subject.
type trial struct {
	Subject
	ctx      context.Context
	options  Options
	coverage *Coverage
	tree     *argument.Tree
	values   *argument.Values

	// acceptedBatches holds what the search has found. editsThatAdd holds, for each block, the first accepted edits that add it.
	acceptedBatches []*acceptedBatch
	editsThatAdd    map[*argument.Argument]argument.Edits
	// refusedUnder holds, for a refused argument, how many other edits it was tried with. A second try needs more.
	refusedUnder map[*argument.Argument]int
	// forbidden holds the blocks that may not be added at all, each with the refusal that said so.
	forbidden map[*argument.Argument]error
	// lostAsWritten holds the arguments that the user's own configuration loses, and lostInLastStep those that the latest step lost.
	lostAsWritten, lostInLastStep map[string]bool
	suspects                      []*suspect
	// unread holds the arguments that were not read back on their first object. A second object has to confirm that.
	unread map[*argument.Argument]bool
	// needed holds the written optional arguments without which the provider refuses the resource.
	needed map[*argument.Argument]bool
	// fixedArguments holds the arguments that must stay as they are written.
	fixedArguments []*ownership.Fixed
	// stopped is why no further step is taken.
	stopped error
}

// Run tries the arguments that have no result in the coverage yet. The caller has to destroy the copy. The
// error says why the resource could not be created as it is written.
func Run(ctx context.Context, subject Subject, coverage *Coverage, options Options) error {
	subject.Surroundings.Vet = subject.Copy.Fence().Vet
	t := &trial{
		Subject: subject, ctx: ctx, options: options, coverage: coverage, tree: coverage.Tree,
		values: argument.NewValues(coverage.Tree, subject.Surroundings, options.IsSecret), editsThatAdd: map[*argument.Argument]argument.Edits{},
		lostAsWritten: map[string]bool{}, unread: map[*argument.Argument]bool{}, needed: map[*argument.Argument]bool{},
		refusedUnder: map[*argument.Argument]int{}, forbidden: map[*argument.Argument]error{},
	}
	coverage.resources++
	if err := t.createAsWritten(); err != nil {
		coverage.resources--
		return err
	}
	t.search()
	for _, group := range t.groups() {
		t.sequence(group)
		t.confirmAll()
	}
	coverage.close(t.stopped, len(t.suspects))
	return nil
}

// createAsWritten judges the user's own configuration, whose values count as accepted.
func (t *trial) createAsWritten() error {
	step, err := t.create(nil)
	if err != nil {
		return err
	}
	t.fixedArguments = t.findFixedArguments()
	for _, a := range t.tree.All {
		// What the provider or the API chooses is likely to be accepted when it is written.
		if !a.IsSecret() && !a.IsWrittenIn(t.Config) {
			t.values.Offer(a, a.In(t.Copy.State()))
		}
	}
	t.suspectAsWritten(step)
	t.takeWritten()
	t.confirmAll()
	return nil
}

// config returns the user's configuration with the edits. It turns off protections such as
// deletion_protection, so that a destroy works, unless an edit is trying that very argument.
func (t *trial) config(edits argument.Edits) cty.Value {
	return t.tree.Disposable(t.tree.Apply(t.Config, edits, t.values.Current), edits)
}

func (t *trial) create(edits argument.Edits) (sandbox.Step, error) {
	return t.step(t.Copy.Create, edits)
}

func (t *trial) update(edits argument.Edits) (sandbox.Step, error) {
	return t.step(t.Copy.Update, edits)
}

// step makes one write, and counts it against the budget. After an error that is no refusal, it makes no further write.
func (t *trial) step(write func(context.Context, cty.Value) (sandbox.Step, error), edits argument.Edits) (sandbox.Step, error) {
	t.stopped = cmp.Or(t.stopped, t.coverage.Exhausted(t.options))
	if t.stopped != nil {
		return sandbox.Step{}, t.stopped
	}
	t.coverage.Steps++
	step, err := write(t.ctx, t.config(edits))
	if err != nil && !sandbox.IsRefusal(err) {
		t.stopped = err
	}
	if step.Lagged {
		t.coverage.patience.lags = true
	}
	t.options.Progress(t.coverage.newlySettled())
	return step, err
}

// pin adds to the edits the values that were filled in for the required arguments of added blocks. The
// edits then give the same configuration again, even after those arguments have moved on to other values.
func (t *trial) pin(edits argument.Edits) argument.Edits {
	config, pinned := t.config(edits), edits.With(nil)
	for _, a := range t.tree.All {
		isAdded := !a.IsWrittenIn(t.Config) && a.IsWrittenIn(config)
		if _, edited := edits[a]; isAdded && !edited && !a.IsOptional() && !a.IsNested() {
			pinned[a] = a.In(config)
		}
	}
	return pinned
}

func without(arguments, others []*argument.Argument) []*argument.Argument {
	return slices.DeleteFunc(slices.Clone(arguments), func(a *argument.Argument) bool { return slices.Contains(others, a) })
}
