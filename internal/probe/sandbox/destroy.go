package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/ownership"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

const (
	// destroyTries is the maximum number of attempts to destroy an object. A first attempt can fail because the API is
	// still busy with that object or with a related one.
	destroyTries = 3
	// vanishWaits is how many times to wait and read again, while the API still returns an object that has been
	// destroyed. Each wait is twice as long as the previous one.
	vanishWaits = 4
)

var (
	// ErrStuck says that a throw-away object could not be destroyed. No further argument is tried on its resource.
	ErrStuck = errors.New("it could not be destroyed")

	// ErrNameHeld says that the resource cannot be created again under the same name. Its previous object was
	// destroyed, but the API deletes that object only after a waiting period, and keeps the name reserved until then.
	ErrNameHeld = errors.New("its first throw-away object is only scheduled for deletion, so the name is still taken")

	errStillThere = errors.New("the provider reported success, but a read still finds the object")
	errMayRemain  = errors.New("its creation was cut short before the provider returned an id, so the object may exist")
)

// Destroy destroys the resource's remote object, if there is one. It runs to the end even if the user interrupts
// the run.
func (c *ThrowawayResource) Destroy() error {
	if !c.Exists() || c.stuck != nil {
		return c.stuck
	}
	err := c.destroyWithRetries(c.object)
	// mayBeProtected is true if the API rejected the destroy, or the object still exists afterwards. The cause may be
	// that the probe command turned on deletion protection while testing an argument. Updating the object back to its
	// original configuration turns that protection off.
	mayBeProtected := errors.As(err, new(*client.DiagnosticsError)) || errors.Is(err, errStillThere)
	if mayBeProtected && c.updateBackToOriginalConfig() {
		err = c.destroyWithRetries(c.object)
	}
	if err != nil {
		c.stuck = fmt.Errorf("%w: %w", ErrStuck, err)
		return c.stuck
	}
	if c.Tree.ArgumentThatSetsDeletionDelay() != nil {
		c.Scheduled = append(c.Scheduled, c.ObjectID())
	}
	c.earlier = append(c.earlier[:min(len(c.earlier), 1)], c.object)
	c.object = client.ResourceState{Type: c.Tree.Type, Value: compare.Absent}
	return c.entry.Delete()
}

// updateBackToOriginalConfig updates the object in place to the configuration that the resource was first created with.
// It reports whether that succeeded.
func (c *ThrowawayResource) updateBackToOriginalConfig() (succeeded bool) {
	w := &createOrUpdateOperation{ThrowawayResource: c, config: c.original}
	if c.original.IsNull() || c.Account.runWithProviderProcess(context.Background(), c.createOrUpdateTimeout(), w.plan) != nil || w.creates {
		return false
	}
	return c.Account.runWithProviderProcess(context.Background(), c.createOrUpdateTimeout(), w.apply) == nil && w.applied
}

func (c *ThrowawayResource) destroyWithRetries(object client.ResourceState) (err error) {
	for try := range destroyTries {
		time.Sleep(time.Duration(try) * c.limits.Retry)
		err = c.destroyWithoutRetrying(object)
		if err == nil && c.stillExistsAfterDestroy(object) {
			return errStillThere
		}
		if err == nil || c.readConfirmsObjectIsGone(object) {
			return nil
		}
		if errors.Is(err, ErrTooSlow) {
			break
		}
	}
	return err
}

func (c *ThrowawayResource) destroyWithoutRetrying(object client.ResourceState) error {
	object.Value = c.Tree.WithoutDestroyProtection(object.Value, nil)
	return c.Account.runWithProviderProcess(
		context.Background(),
		max(c.limits.Destroy, 2*slowFactor*c.firstCreateTime),
		func(ctx context.Context, provider client.Client) error {
			return provider.Destroy(ctx, object)
		},
	)
}

// stillExistsAfterDestroy reports whether the provider can still read an object after a successful destroy. It returns
// false without reading in three cases:
//
//   - The object will disappear together with another temporary object, such as its parent.
//   - The object exists only in the Terraform state.
//   - The resource type has an argument for a deletion delay, so the object is expected to remain for a while.
func (c *ThrowawayResource) stillExistsAfterDestroy(object client.ResourceState) bool {
	proof := c.entry.Ownership
	goesAnyway := proof.Inside || proof.Basis == ownership.ByParent || proof.Basis == ownership.OnlyInState
	if goesAnyway || c.Tree.ArgumentThatSetsDeletionDelay() != nil {
		return false
	}
	for wait := range vanishWaits {
		if !c.readConfirmsObjectExists(object) {
			return false
		}
		time.Sleep(c.limits.Retry << wait)
	}
	return c.readConfirmsObjectExists(object)
}

// destroyObjectsLeftByFailedCreate cleans up after a creation that failed without returning an id, but may still have
// made an object. earlierObjects are the objects that were previously created and destroyed for the same resource. A
// recreated object often gets the same id as before, so the method destroys whatever now exists under their ids. It
// skips any id that the API could have reused for somebody else's object.
//
// nothingRemains is true if the failed creation is known to have left no object behind.
func (c *ThrowawayResource) destroyObjectsLeftByFailedCreate(config cty.Value, earlierObjects []client.ResourceState) (nothingRemains bool, err error) {
	earlierObjects = slices.DeleteFunc(slices.Clone(earlierObjects), func(object client.ResourceState) bool { return !c.onlyThisRunCanCreateObjectWithSameID(object) })
	nothingRemains = c.configWouldGiveSameIDAsEarlierObject(config, earlierObjects)
	for _, object := range slices.CompactFunc(earlierObjects, func(a, b client.ResourceState) bool { return c.remoteObjectKey(a) == c.remoteObjectKey(b) }) {
		switch read, err := c.refreshObject(context.Background(), object); {
		case err != nil:
			// The provider failed to read the object that a failed creation may have left behind. That does not mean
			// that the object is absent, since one provider bug can break both creating and reading. So try to destroy
			// the object anyway.
			nothingRemains = c.destroyWithoutRetrying(object) == nil && nothingRemains
		case !read.Value.IsNull():
			nothingRemains = true
			c.object = read
			if err := errors.Join(c.recordObjectInJournal(), c.Destroy()); err != nil {
				return false, err
			}
		}
	}
	return nothingRemains, nil
}

// onlyThisRunCanCreateObjectWithSameID reports whether only this run can create an object with the same id as the given
// object. That is true, for example, if the id contains this run's random name suffix. It is false for an id that the
// API chose, since the API may give that id to somebody else's object once the given object is destroyed.
func (c *ThrowawayResource) onlyThisRunCanCreateObjectWithSameID(object client.ResourceState) bool {
	switch c.entry.Ownership.Basis {
	case ownership.ByAbsence:
		return true
	case ownership.ByParent:
		return len(c.argumentsWithValuesInObjectID(object)) > 0
	default:
		return c.idContainsRandomNameSuffix(object.Value)
	}
}

// configWouldGiveSameIDAsEarlierObject predicts whether an object created from config would get the same id as one of
// earlierObjects. For example, if an earlier object with `name = "orders"` had the id "db/orders", and config sets the
// same name, the result is true.
func (c *ThrowawayResource) configWouldGiveSameIDAsEarlierObject(config cty.Value, earlierObjects []client.ResourceState) bool {
	return slices.ContainsFunc(earlierObjects, func(object client.ResourceState) bool {
		named := false
		for _, a := range c.argumentsWithValuesInObjectID(object) {
			written := a.FirstValueIn(config)
			if compare.IsKnownNonNull(written) && !written.RawEquals(a.FirstValueIn(object.Value)) {
				return false
			}
			named = named || compare.IsKnownNonNull(written)
		}
		return named
	})
}

// argumentsWithValuesInObjectID returns the string arguments whose values appear in an object's id.
func (c *ThrowawayResource) argumentsWithValuesInObjectID(object client.ResourceState) []*argument.Argument {
	id := compare.IDAttribute(object.Value)
	return slices.DeleteFunc(slices.Clone(c.Tree.All), func(a *argument.Argument) bool {
		value := a.FirstValueIn(object.Value)
		return value.Type() != cty.String || compare.IsNullOrZeroValue(value) || !value.IsKnown() || !strings.Contains(id, value.AsString())
	})
}

// ArgumentsWhoseValuesAppearInID returns the arguments whose values appear in the object's id. If the resource has
// been created several times, it looks at the first object that was created.
func (c *ThrowawayResource) ArgumentsWhoseValuesAppearInID() []*argument.Argument {
	return c.argumentsWithValuesInObjectID(append(slices.Clone(c.earlier), c.object)[0])
}

// WhyObjectMayStillExist returns the reason why an object may still exist at the end of a run, or nil. If a destroy
// failed earlier, it reads the object again, because a slow destroy may have finished since.
func (c *ThrowawayResource) WhyObjectMayStillExist() error {
	if c.stuck != nil && c.readConfirmsObjectIsGone(c.object) {
		c.stuck, c.object.Value = nil, compare.Absent
		return errors.Join(c.doubt, c.entry.Delete())
	}
	if c.stuck == nil && c.Exists() {
		return ErrStuck
	}
	return errors.Join(c.stuck, c.doubt)
}

// ObjectID returns the remote object's id, so that a report can tell a person which object to delete. The result may
// be "".
func (c *ThrowawayResource) ObjectID() string { return compare.IDAttribute(c.object.Value) }

// RandomNameSuffix returns the random suffix that the probe command added to the object's name. If that name has none, it
// returns the suffix in the name of the parent object, or else "".
func (c *ThrowawayResource) RandomNameSuffix() string { return c.entry.Ownership.RandomSuffix }

// JournalFile returns the path of the file that records this resource's object. The file may not exist.
func (c *ThrowawayResource) JournalFile() string { return c.entry.FilePath() }
