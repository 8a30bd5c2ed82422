package sandbox

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/journal"
	"github.com/tfwitness/tfwitness/internal/probe/ownership"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// slowFactor is how many times longer than the first creation a later step may take. An argument
// such as wait_for_rollout can make a provider wait for something that never comes.
const slowFactor = 10

// Limits are the times that a copy allows.
type Limits struct {
	// Step and Destroy are the least time that each gets, however quick the first creation was.
	Step, Destroy time.Duration
	// Retry is the wait before a destroy that failed is tried again.
	Retry time.Duration
}

// Copy is the throw-away copy of one resource: at most one object at a time. It is for one goroutine.
type Copy struct {
	Address string
	Tree    *argument.Tree
	Account *Account
	// Settle is what the API is given to settle before a loss counts.
	Settle time.Duration
	// Learn is told of each object, before anything is stored or said of it.
	Learn func(config, object cty.Value)

	entry *journal.Entry
	// fence is nil until the copy is admitted.
	fence  *ownership.Fence
	limits Limits
	// took is how long the first creation did.
	took time.Duration

	// object has a null value while there is none. original is the first one's configuration.
	object   client.Object
	original cty.Value
	history  *history.History
	// earlier holds the first object and the latest, both destroyed.
	earlier []client.Object
	// stuck is why the object could not be destroyed, and doubt why another may exist.
	stuck, doubt error
	// scheduled holds the ids of the objects that a destroy has only scheduled for deletion.
	scheduled []string
}

// NewCopy creates nothing yet. Call it in the order of the resources' dependencies.
func NewCopy(address string, tree *argument.Tree, account *Account, in *journal.Journal, limits Limits) *Copy {
	return &Copy{
		Address: address, Tree: tree, Account: account, limits: limits, object: client.Object{Type: tree.Type, Value: compare.Absent},
		entry: in.NewEntry(address, tree.Type, account.Provider.Source, account.Identity), Learn: func(_, _ cty.Value) {},
	}
}

// Fence returns what the trials on an admitted copy may not do.
func (c *Copy) Fence() *ownership.Fence { return c.fence }

// IsInsideAnother reports whether an admitted copy lives in an object that this run created.
func (c *Copy) IsInsideAnother() bool { return c.entry.Claim.Inside }

// State returns the object as it was last seen, or null.
func (c *Copy) State() cty.Value { return c.object.Value }

// Exists reports whether there is an object.
func (c *Copy) Exists() bool { return !c.object.Value.IsNull() }

// IsRefusal reports whether an error of a step is the provider's answer to that configuration,
// so that another is worth a try.
func IsRefusal(err error) bool {
	isAnswer := errors.As(err, new(*client.Refusal)) || errors.Is(err, ErrTooSlow) || errors.Is(err, ErrCrashed) ||
		errors.Is(err, client.ErrMisfit) || errors.Is(err, client.ErrDeferred) || errors.As(err, new(unjudged)) ||
		errors.As(err, new(*EngineError)) || errors.As(err, new(*ownership.Fixed))
	return isAnswer && !errors.Is(err, ErrStuck)
}

// Provide creates an object for others to depend on. It is not read back.
func (c *Copy) Provide(ctx context.Context, config cty.Value) error {
	_, err := c.write(ctx, config, true, false)
	return err
}

// Create destroys the object if there is one, creates another, and judges that.
func (c *Copy) Create(ctx context.Context, config cty.Value) (Step, error) {
	return c.write(ctx, config, true, true)
}

// Update does what an apply would do to the object, and judges that. It may replace it.
func (c *Copy) Update(ctx context.Context, config cty.Value) (Step, error) {
	return c.write(ctx, config, false, true)
}

func (c *Copy) stepLimit() time.Duration {
	if c.took == 0 {
		return 0
	}
	return max(c.limits.Step, slowFactor*c.took) + c.Settle
}

var errNotAdmitted = errors.New("nothing shows that its object would be this run's own")

// write is the one way by which a configuration of this run reaches a provider.
func (c *Copy) write(ctx context.Context, config cty.Value, fresh, judged bool) (Step, error) {
	if c.fence == nil {
		return Step{}, errNotAdmitted
	}
	if err := c.fence.Check(config); err != nil {
		return Step{}, err
	}
	return c.writeAdmitted(ctx, config, fresh, judged)
}

// writeAdmitted allows for an API that holds a name for a moment after its object is destroyed.
func (c *Copy) writeAdmitted(ctx context.Context, config cty.Value, fresh, judged bool) (Step, error) {
	step, err := c.writeOnce(ctx, config, fresh, judged)
	if IsRefusal(err) && !c.Exists() && len(c.earlier) > 0 && stillThere.MatchString(err.Error()) {
		time.Sleep(c.limits.Retry)
		return c.writeOnce(ctx, config, true, judged)
	}
	return step, err
}

var stillThere = regexp.MustCompile(`(?i)already exists|being deleted`)

func (c *Copy) writeOnce(ctx context.Context, config cty.Value, fresh, judged bool) (step Step, err error) {
	if c.stuck != nil {
		return Step{}, c.stuck
	}
	w := &writing{Copy: c, config: config, creates: fresh || !c.Exists()}
	if err = c.Account.use(ctx, c.stepLimit(), w.plan); err != nil {
		return Step{}, err
	}
	if w.creates {
		if err := c.Destroy(); err != nil {
			return Step{}, err
		}
		if len(c.scheduled) > 0 && c.entry.Claim.Basis == ownership.ByName {
			return Step{}, ErrNameHeld
		}
	}
	err = c.Account.use(ctx, c.stepLimit(), func(ctx context.Context, provider client.Client) (err error) {
		if err = w.apply(ctx, provider); err == nil && judged {
			step, err = w.judge(ctx)
		}
		return err
	})
	if err != nil && w.sent {
		err = errors.Join(err, w.recover(err))
	}
	return step, err
}

// writing is one step on its way.
type writing struct {
	*Copy
	config  cty.Value
	creates bool
	planned client.PlannedChange
	// sent is set once the apply has been asked for, and applied once it has succeeded.
	sent, applied bool
	calls         recording
}

func (w *writing) plan(ctx context.Context, provider client.Client) (err error) {
	diagnostics, err := provider.Validate(ctx, protocol.Managed, w.Tree.Type, w.config)
	if err = cmp.Or(err, client.Refused(diagnostics)); err != nil {
		return err
	}
	provider = w.calls.through(w.Account.Provider, provider)
	if !w.creates {
		if w.planned, err = w.checkedPlan(ctx, provider, w.object); err != nil || len(w.planned.Replace) == 0 {
			return err
		}
		w.creates = true
	}
	w.planned, err = w.checkedPlan(ctx, provider, client.Object{Type: w.Tree.Type, Value: compare.Absent})
	return err
}

func (w *writing) apply(ctx context.Context, provider client.Client) error {
	provider = w.calls.through(w.Account.Provider, provider)
	switch {
	case w.creates:
		w.history = history.Open(history.Place{})
		if err := w.entry.Record(w.Tree.Schema, journal.Content{Original: w.original, Creating: w.config, Objects: w.earlier}); err != nil {
			return err
		}
	case compare.Equal(w.planned.Planned, w.object.Value):
		return nil
	}
	w.sent = true
	start := time.Now()
	result, err := provider.Apply(ctx, w.object, w.planned, w.config)
	if w.applied = err == nil; !result.Value.IsNull() {
		w.Learn(w.config, result.Value)
		// After a failed update the older SDK answers with what it planned, as if that had been done.
		if w.applied || w.creates || w.key(result) != w.key(w.object) {
			w.object = result
			err = errors.Join(err, w.recordObject())
		}
	}
	if err != nil {
		return err
	}
	if err := w.checkResult(); err != nil {
		return err
	}
	if w.took == 0 {
		w.took = max(time.Since(start), 1)
		w.original = w.config
	}
	return nil
}

// recordObject writes into the journal that the object exists.
func (c *Copy) recordObject() error {
	return c.entry.Record(c.Tree.Schema, journal.Content{Original: c.original, Creating: compare.Absent, Objects: []client.Object{c.object}})
}

func (c *Copy) key(object client.Object) string {
	return record.Key(c.Tree.Type, c.Tree.Schema, object.Value)
}

// recover finds out what a failed step has left.
func (w *writing) recover(cause error) error {
	ctx := context.Background()
	if w.Exists() {
		if !w.creates && !w.applied {
			if read, err := w.read(ctx, w.object); err == nil && !read.Value.IsNull() {
				w.object = read
			}
		}
		return nil
	}
	// A provider may fail, or be stopped, between creating an object and naming it.
	if len(w.earlier) == 0 && w.findByName(w.planned.Planned) {
		return errors.Join(w.recordObject(), w.Destroy())
	}
	gone, err := w.sweep(w.planned.Planned, w.earlier)
	if brokeOff := !errors.As(cause, new(*client.Refusal)); brokeOff && !gone {
		w.doubt = errMayRemain
	}
	if err != nil {
		return err
	}
	return w.entry.Forget()
}

func (c *Copy) read(ctx context.Context, object client.Object) (read client.Object, err error) {
	err = c.Account.use(ctx, max(c.limits.Step, c.stepLimit()), func(ctx context.Context, provider client.Client) (err error) {
		read, err = provider.Read(ctx, object)
		return err
	})
	if err == nil && !read.Value.IsNull() {
		c.Learn(object.Value, read.Value)
	}
	return read, err
}

// ReadFrom returns what the provider reads of the object when it is told that the state is the
// one given. The copy's own state stays as it is.
func (c *Copy) ReadFrom(ctx context.Context, state cty.Value) (cty.Value, error) {
	object := c.object
	object.Value = state
	read, err := c.read(ctx, object)
	return read.Value, err
}
