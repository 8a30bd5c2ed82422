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

// slowFactor sets the timeout of a create or update, as a multiple of the time that the resource's first creation took.
// A timeout is needed because an argument such as wait_for_rollout can make a provider wait forever.
const slowFactor = 10

// TimeLimits holds the time limits for the provider calls of a throw-away resource.
type TimeLimits struct {
	// Step is the minimum timeout for a create or update, and Destroy is the minimum timeout for a destroy. Longer
	// timeouts are used if the resource's first creation was slow.
	Step, Destroy time.Duration
	// Retry is the wait before a destroy that failed is tried again.
	Retry time.Duration
	// TimeLeft returns how much is left of the time that --budget allows. It may be nil.
	TimeLeft func() time.Duration
}

// ThrowawayResource manages a temporary remote object that is a renamed copy of one of the user's resources. The
// object may be destroyed and created again many times, but at most one exists at a time. The type is not safe for
// concurrent use.
type ThrowawayResource struct {
	Address string
	Tree    *argument.Tree
	Account *ProviderAccount
	// Settle is how long to wait for an eventually consistent API. If the first read after a create or update does not
	// return the new values, the object is read again after this wait.
	Settle time.Duration
	// CollectSecrets is a callback that registers the secrets in an object for redaction. It is called with each object
	// that the provider returns, before the object is stored or reported.
	CollectSecrets func(config, object cty.Value)

	entry *journal.CreatedObject
	// restrictions lists the arguments that must not be edited, because an edit could make this resource affect
	// existing objects. It is nil until the ApproveConfigIfSafeToCreate method has succeeded.
	restrictions *ownership.EditRestrictions
	limits       TimeLimits
	// firstCreateTime is how long it took to create this resource's first object. The timeouts for later creates,
	// updates and destroys are multiples of this time, so that a slow API gets longer timeouts.
	firstCreateTime time.Duration

	// object is the state of the resource's current remote object. Its Value is null while no object exists.
	object client.ResourceState
	// original is the configuration with which the resource's remote object was first created, before any argument was
	// edited for a test.
	original cty.Value
	history  *history.ApplyHistory
	// earlier holds the states of up to two objects that were created for this resource and destroyed again: the first
	// one and the most recent one. A recreated object often gets the same id as before. So if a creation fails without
	// returning an id, the ids in these states are used to search for a half-created object.
	earlier []client.ResourceState
	// stuck is the error from a failed attempt to destroy the remote object. doubt is set if a remote object may have
	// been created without its id becoming known, for example because the creation was interrupted. Both errors tell
	// the user that an object may be left behind.
	stuck, doubt error
	// Scheduled holds the ids of the objects that still exist although their destroy succeeded, because the API deletes
	// them only after a waiting period.
	Scheduled []string
}

// NewThrowawayResource prepares a throw-away resource without creating its remote object. Call it for a resource's
// dependencies before the resource itself. If this run is killed, the next run destroys the leftover objects in the
// reverse order of these calls, so a dependency is then destroyed last.
func NewThrowawayResource(address string, tree *argument.Tree, account *ProviderAccount, objectJournal *journal.Journal, limits TimeLimits) *ThrowawayResource {
	return &ThrowawayResource{
		Address: address, Tree: tree, Account: account, limits: limits, object: client.ResourceState{Type: tree.Type, Value: compare.Absent},
		entry: objectJournal.NewEntry(address, tree.Type, account.Provider.Source, account.Identity), CollectSecrets: func(_, _ cty.Value) {},
	}
}

// EditRestrictions returns the arguments and values that are unsafe to try on this resource. It returns nil until the
// ApproveConfigIfSafeToCreate method has succeeded.
func (c *ThrowawayResource) EditRestrictions() *ownership.EditRestrictions { return c.restrictions }

// HasParentObjectCreatedByThisRun reports whether the throw-away object lives inside another object that this run
// created. Call it after ApproveConfigIfSafeToCreate.
func (c *ThrowawayResource) HasParentObjectCreatedByThisRun() bool { return c.entry.Ownership.Inside }

// State returns the most recent state of the remote object, or null if no object exists.
func (c *ThrowawayResource) State() cty.Value { return c.object.Value }

// Exists reports whether the resource currently has a remote object, according to the stored state.
func (c *ThrowawayResource) Exists() bool { return !c.object.Value.IsNull() }

// IsConfigRejectedError reports whether a create or update failed because of the configuration that was tried. If so, a
// different configuration is worth trying.
func IsConfigRejectedError(err error) bool {
	isAnswer := errors.As(err, new(*client.DiagnosticsError)) || errors.Is(err, ErrTooSlow) || errors.Is(err, ErrCrashed) ||
		errors.Is(err, client.ErrMisfit) || errors.Is(err, client.ErrDeferred) || errors.As(err, new(readBackFailedError)) ||
		errors.As(err, new(*InvalidProviderResponseError)) || errors.As(err, new(*ownership.UnchangeableArgument))
	return isAnswer && !errors.Is(err, ErrStuck)
}

// CreateWithoutReadingBack creates an object that other resources depend on. It does not read the object back to check
// its values.
func (c *ThrowawayResource) CreateWithoutReadingBack(ctx context.Context, config cty.Value) error {
	_, err := c.applyConfigIfEditsAreAllowed(ctx, config, true, false)
	return err
}

// Create destroys the current object if there is one, creates a new one, and reports the values that did not
// take effect.
func (c *ThrowawayResource) Create(ctx context.Context, config cty.Value) (CreateOrUpdateResult, error) {
	return c.applyConfigIfEditsAreAllowed(ctx, config, true, true)
}

// Update applies a configuration to the current object, replacing it if the provider requires that. It reports the
// values that did not take effect.
func (c *ThrowawayResource) Update(ctx context.Context, config cty.Value) (CreateOrUpdateResult, error) {
	return c.applyConfigIfEditsAreAllowed(ctx, config, false, true)
}

func (c *ThrowawayResource) createOrUpdateTimeout() time.Duration {
	if c.firstCreateTime == 0 {
		return 0
	}
	allowed := slowFactor * c.firstCreateTime
	if c.limits.TimeLeft != nil {
		// Near the end of the budget, a step that hangs gets little more time than one that works.
		allowed = min(allowed, max(c.limits.TimeLeft(), 2*c.firstCreateTime))
	}
	return max(c.limits.Step, allowed) + c.Settle
}

var errNotApproved = errors.New("probe cannot be sure that creating it leaves existing objects untouched")

// applyConfigIfEditsAreAllowed creates or updates the object from a configuration. It first checks that the
// configuration does not change an argument such as `name` or `region`, since that could affect an existing object.
// Every create and update that tests an argument goes through this method.
func (c *ThrowawayResource) applyConfigIfEditsAreAllowed(
	ctx context.Context,
	config cty.Value,
	recreate, verifyByReadingBack bool,
) (CreateOrUpdateResult, error) {
	if c.restrictions == nil {
		return CreateOrUpdateResult{}, errNotApproved
	}
	if err := c.restrictions.CheckNoRestrictedArgumentIsChanged(config); err != nil {
		return CreateOrUpdateResult{}, err
	}
	return c.applyRetryingIfNameTaken(ctx, config, recreate, verifyByReadingBack)
}

// applyRetryingIfNameTaken applies a configuration, and retries once if the API says that the name is taken. Some APIs
// hold a name for a moment after its object is destroyed.
func (c *ThrowawayResource) applyRetryingIfNameTaken(ctx context.Context, config cty.Value, recreate, verifyByReadingBack bool) (CreateOrUpdateResult, error) {
	step, err := c.applyConfigWithoutRetrying(ctx, config, recreate, verifyByReadingBack)
	if IsConfigRejectedError(err) && !c.Exists() && len(c.earlier) > 0 && stillThere.MatchString(err.Error()) {
		time.Sleep(c.limits.Retry)
		return c.applyConfigWithoutRetrying(ctx, config, true, verifyByReadingBack)
	}
	return step, err
}

var stillThere = regexp.MustCompile(`(?i)already exists|being deleted`)

func (c *ThrowawayResource) applyConfigWithoutRetrying(
	ctx context.Context,
	config cty.Value,
	recreate, verifyByReadingBack bool,
) (result CreateOrUpdateResult, err error) {
	if c.stuck != nil {
		return CreateOrUpdateResult{}, c.stuck
	}
	w := &createOrUpdateOperation{ThrowawayResource: c, config: config, creates: recreate || !c.Exists()}
	if err = c.Account.runWithProviderProcess(ctx, c.createOrUpdateTimeout(), w.plan); err != nil {
		return CreateOrUpdateResult{}, err
	}
	if w.creates {
		if err := c.Destroy(); err != nil {
			return CreateOrUpdateResult{}, err
		}
		if len(c.Scheduled) > 0 && c.entry.Ownership.Basis == ownership.ByName {
			return CreateOrUpdateResult{}, ErrNameHeld
		}
	}
	err = c.Account.runWithProviderProcess(ctx, c.createOrUpdateTimeout(), func(ctx context.Context, provider client.Client) (err error) {
		if err = w.apply(ctx, provider); err == nil && verifyByReadingBack {
			result, err = w.findValuesThatDidNotTakeEffect(ctx)
		}
		return err
	})
	if err != nil && w.sent {
		err = errors.Join(err, w.recoverFromFailedApply(err))
	}
	return result, err
}

// createOrUpdateOperation holds the data of one create or update of a remote object while that operation is planned,
// applied and checked.
type createOrUpdateOperation struct {
	*ThrowawayResource
	config  cty.Value
	creates bool
	planned client.PlannedChange
	// sent is true once the apply request has been sent to the provider. applied is true once that request
	// has succeeded.
	sent, applied bool
	calls         providerCallRecorder
}

func (w *createOrUpdateOperation) plan(ctx context.Context, provider client.Client) (err error) {
	diagnostics, err := provider.Validate(ctx, protocol.Managed, w.Tree.Type, w.config)
	if err = cmp.Or(err, client.ErrorFromDiagnostics(diagnostics)); err != nil {
		return err
	}
	provider = w.calls.recordingClient(w.Account.Provider, provider)
	if !w.creates {
		if w.planned, err = w.planAndCheckValidity(ctx, provider, w.object); err != nil || len(w.planned.Replace) == 0 {
			return err
		}
		w.creates = true
	}
	w.planned, err = w.planAndCheckValidity(ctx, provider, client.ResourceState{Type: w.Tree.Type, Value: compare.Absent})
	return err
}

func (w *createOrUpdateOperation) apply(ctx context.Context, provider client.Client) error {
	provider = w.calls.recordingClient(w.Account.Provider, provider)
	switch {
	case w.creates:
		w.history = history.Open(history.FileLocation{})
		if err := w.entry.Save(w.Tree.Schema, journal.CreatedObjectContent{Original: w.original, Creating: w.config, Objects: w.earlier}); err != nil {
			return err
		}
	case compare.Equal(w.planned.Planned, w.object.Value):
		return nil
	}
	w.sent = true
	start := time.Now()
	result, err := provider.Apply(ctx, w.object, w.planned, w.config)
	w.applied = err == nil
	if !result.Value.IsNull() {
		w.CollectSecrets(w.config, result.Value)
		// Store the state that the provider returned, except after a failed update that kept the object's id. The state
		// from such an update cannot be trusted, because providers built on the legacy plugin SDK return the planned
		// values as if they had been applied.
		if w.applied || w.creates || w.remoteObjectKey(result) != w.remoteObjectKey(w.object) {
			w.object = result
			err = errors.Join(err, w.recordObjectInJournal())
		}
	}
	if err != nil {
		return err
	}
	if err := w.checkApplyResult(); err != nil {
		return err
	}
	if w.firstCreateTime == 0 {
		w.firstCreateTime = max(time.Since(start), 1)
		w.original = w.config
	}
	return nil
}

// recordObjectInJournal saves the current object's state in the on-disk journal, so that a later run can destroy the
// object if this run is killed.
func (c *ThrowawayResource) recordObjectInJournal() error {
	return c.entry.Save(c.Tree.Schema, journal.CreatedObjectContent{Original: c.original, Creating: compare.Absent, Objects: []client.ResourceState{c.object}})
}

func (c *ThrowawayResource) remoteObjectKey(object client.ResourceState) string {
	return record.RemoteObjectKey(c.Tree.Type, c.Tree.Schema, object.Value)
}

// recoverFromFailedApply deals with whatever a failed create or update has left behind. After a failed update, it
// refreshes the object's state. After a failed creation that returned no state, it looks for an object that was created
// anyway, and destroys that object.
func (w *createOrUpdateOperation) recoverFromFailedApply(applyErr error) error {
	ctx := context.Background()
	if w.Exists() {
		if !w.creates && !w.applied {
			if read, err := w.refreshObject(ctx, w.object); err == nil && !read.Value.IsNull() {
				w.object = read
			}
		}
		return nil
	}
	// The creation failed, but the provider may have created an object without returning its id. If no object was
	// created for this resource before, there is no previous id to try. So ask the provider to read an object whose id
	// is the resource's name.
	if len(w.earlier) == 0 && w.findObjectUsingNameAsID(w.planned.Planned) {
		return errors.Join(w.recordObjectInJournal(), w.Destroy())
	}
	gone, err := w.destroyObjectsLeftByFailedCreate(w.planned.Planned, w.earlier)
	if brokeOff := !errors.As(applyErr, new(*client.DiagnosticsError)); brokeOff && !gone {
		w.doubt = errMayRemain
	}
	if err != nil {
		return err
	}
	return w.entry.Delete()
}

func (c *ThrowawayResource) refreshObject(ctx context.Context, object client.ResourceState) (refreshed client.ResourceState, err error) {
	err = c.Account.runWithProviderProcess(ctx, max(c.limits.Step, c.createOrUpdateTimeout()), func(ctx context.Context, provider client.Client) (err error) {
		refreshed, err = provider.ReadResource(ctx, object)
		return err
	})
	if err == nil && !refreshed.Value.IsNull() {
		c.CollectSecrets(object.Value, refreshed.Value)
	}
	return refreshed, err
}

// RefreshWithPriorState asks the provider to read the object, passing priorState in place of the stored state. It
// returns the refreshed state, and leaves the stored state unchanged.
func (c *ThrowawayResource) RefreshWithPriorState(ctx context.Context, priorState cty.Value) (cty.Value, error) {
	object := c.object
	object.Value = priorState
	read, err := c.refreshObject(ctx, object)
	return read.Value, err
}
