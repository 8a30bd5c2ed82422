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
	// Ignored holds the paths in its ignore_changes. A loss there is not held against Config.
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
	ctx     context.Context
	options Options
	ledger  *Ledger
	tree    *argument.Tree
	values  *argument.Values

	// units holds what the search has found, and recipes the first accepted edits that add each block.
	units   []*unit
	recipes map[*argument.Argument]argument.Edits
	// refusedUnder counts the edits on top of which an argument was refused.
	refusedUnder map[*argument.Argument]int
	// barred holds the blocks that may not be added at all, each with the refusal that said so.
	barred map[*argument.Argument]error
	// standing holds the losses of Config itself, by name, and recent those of the latest step.
	standing, recent map[string]bool
	suspects         []*suspect
	// unread holds the arguments that a first object did not have read back.
	unread map[*argument.Argument]bool
	// needed holds the written arguments that the provider will not do without.
	needed map[*argument.Argument]bool
	// anchors holds the arguments that must stay as they are written.
	anchors []*ownership.Fixed
	// stopped is why no further step is taken.
	stopped error
}

// Run tries the arguments that the ledger still has open. It leaves the copy to be destroyed. The
// error says why the resource could not be created as it is written.
func Run(ctx context.Context, subject Subject, ledger *Ledger, options Options) error {
	subject.Surroundings.Vet = subject.Copy.Fence().Vet
	t := &trial{
		Subject: subject, ctx: ctx, options: options, ledger: ledger, tree: ledger.Tree,
		values: argument.NewValues(ledger.Tree, subject.Surroundings, options.IsSecret), recipes: map[*argument.Argument]argument.Edits{},
		standing: map[string]bool{}, unread: map[*argument.Argument]bool{}, needed: map[*argument.Argument]bool{},
		refusedUnder: map[*argument.Argument]int{}, barred: map[*argument.Argument]error{},
	}
	ledger.resources++
	if err := t.createAsWritten(); err != nil {
		ledger.resources--
		return err
	}
	t.search()
	for _, group := range t.groups() {
		t.sequence(group)
		t.confirmAll()
	}
	ledger.close(t.stopped, len(t.suspects))
	return nil
}

// createAsWritten judges the user's own configuration, whose values count as accepted.
func (t *trial) createAsWritten() error {
	step, err := t.create(nil)
	if err != nil {
		return err
	}
	t.anchors = t.findAnchors()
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

// config returns the configuration with the edits. Its switches let a destroy remove the object,
// unless they are under trial.
func (t *trial) config(edits argument.Edits) cty.Value {
	return t.tree.Disposable(t.tree.Apply(t.Config, edits, t.values.Current), edits)
}

func (t *trial) create(edits argument.Edits) (sandbox.Step, error) {
	return t.step(t.Copy.Create, edits)
}

func (t *trial) update(edits argument.Edits) (sandbox.Step, error) {
	return t.step(t.Copy.Update, edits)
}

// step is the one place where the budget is spent. After an error that is no refusal, it takes no more.
func (t *trial) step(write func(context.Context, cty.Value) (sandbox.Step, error), edits argument.Edits) (sandbox.Step, error) {
	if t.stopped = cmp.Or(t.stopped, t.ledger.Exhausted(t.options)); t.stopped != nil {
		return sandbox.Step{}, t.stopped
	}
	t.ledger.Steps++
	step, err := write(t.ctx, t.config(edits))
	if err != nil && !sandbox.IsRefusal(err) {
		t.stopped = err
	}
	if step.Lagged {
		t.ledger.patience.lags = true
	}
	t.options.Progress(t.ledger.newlySettled())
	return step, err
}

// pin writes into the edits the values that added blocks get for what they require, so that the
// edits give the same configuration whatever is refused later.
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
