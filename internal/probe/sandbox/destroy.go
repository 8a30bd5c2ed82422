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
	// destroyTries is how often a destroy is attempted. The API may be busy with the object, or with a related
	// one.
	destroyTries = 3
	// vanishWaits is how often to wait for a destroyed object to disappear from reads. Each wait is twice as long
	// as the last.
	vanishWaits = 4
)

var (
	// ErrStuck says that a throw-away object could not be destroyed. No further argument is tried on its resource.
	ErrStuck = errors.New("it could not be destroyed")

	// ErrNameHeld says that a new object cannot be created, because the destroyed one is only scheduled for
	// deletion and still has the name.
	ErrNameHeld = errors.New("its first throw-away object is only scheduled for deletion, so the name is still taken")

	errStillThere = errors.New("the provider reported success, but a read still finds the object")
	errMayRemain  = errors.New("its creation was cut short before the provider returned an id, so the object may exist")
)

// Destroy removes the object, if there is one. An interrupt does not stop it.
func (c *ThrowawayResource) Destroy() error {
	if !c.Exists() || c.stuck != nil {
		return c.stuck
	}
	err := c.destroyWithRetries(c.object)
	// A tried argument may have turned on deletion protection in the API. If so, going back to the first
	// configuration turns it off.
	mayBeProtected := errors.As(err, new(*client.DiagnosticsError)) || errors.Is(err, errStillThere)
	if mayBeProtected && c.revertToFirstConfig() {
		err = c.destroyWithRetries(c.object)
	}
	if err != nil {
		c.stuck = fmt.Errorf("%w: %w", ErrStuck, err)
		return c.stuck
	}
	if c.Tree.DeletionWindowArgument() != nil {
		c.Scheduled = append(c.Scheduled, c.ObjectID())
	}
	c.earlier = append(c.earlier[:min(len(c.earlier), 1)], c.object)
	c.object = client.ResourceState{Type: c.Tree.Type, Value: compare.Absent}
	return c.entry.Delete()
}

// revertToFirstConfig updates the object in place to the configuration that the resource was first created with.
// It reports whether that succeeded.
func (c *ThrowawayResource) revertToFirstConfig() bool {
	w := &writeOperation{ThrowawayResource: c, config: c.original}
	if c.original.IsNull() || c.Account.withProcess(context.Background(), c.writeTimeLimit(), w.plan) != nil || w.creates {
		return false
	}
	return c.Account.withProcess(context.Background(), c.writeTimeLimit(), w.apply) == nil && w.applied
}

func (c *ThrowawayResource) destroyWithRetries(object client.ResourceState) (err error) {
	for try := range destroyTries {
		time.Sleep(time.Duration(try) * c.limits.Retry)
		err = c.destroyOnce(object)
		if err == nil && c.stillExistsAfterDestroy(object) {
			return errStillThere
		}
		if err == nil || c.isGone(object) {
			return nil
		}
		if errors.Is(err, ErrTooSlow) {
			break
		}
	}
	return err
}

func (c *ThrowawayResource) destroyOnce(object client.ResourceState) error {
	object.Value = c.Tree.WithoutDestroyProtection(object.Value, nil)
	return c.Account.withProcess(context.Background(), max(c.limits.Destroy, 2*slowFactor*c.firstCreateTime), func(ctx context.Context, provider client.Client) error {
		return provider.Destroy(ctx, object)
	})
}

// stillExistsAfterDestroy reports whether reads still find an object after its destroy has succeeded. It ignores an object
// that belongs to another throw-away object, since destroying that parent removes it.
func (c *ThrowawayResource) stillExistsAfterDestroy(object client.ResourceState) bool {
	proof := c.entry.Ownership
	goesAnyway := proof.Inside || proof.Basis == ownership.ByParent || proof.Basis == ownership.OnlyInState
	if goesAnyway || c.Tree.DeletionWindowArgument() != nil {
		return false
	}
	for wait := range vanishWaits {
		if !c.isShownToExist(object) {
			return false
		}
		time.Sleep(c.limits.Retry << wait)
	}
	return c.isShownToExist(object)
}

// destroyObjectsWithPreviouslyUsedIDs cleans up after a failed creation, which may have reused the id of an earlier
// object of this resource. It destroys whatever exists under those ids, unless the id could now be somebody else's.
// gone reports whether the object that config would have created is known not to exist.
func (c *ThrowawayResource) destroyObjectsWithPreviouslyUsedIDs(config cty.Value, earlier []client.ResourceState) (gone bool, err error) {
	earlier = slices.DeleteFunc(slices.Clone(earlier), func(object client.ResourceState) bool { return !c.idCannotBeReusedByOthers(object) })
	gone = c.wouldGetIDOfEarlierObject(config, earlier)
	for _, object := range slices.CompactFunc(earlier, func(a, b client.ResourceState) bool { return c.objectIdentityKey(a) == c.objectIdentityKey(b) }) {
		switch read, err := c.refreshObject(context.Background(), object); {
		case err != nil:
			// The fault that broke the creation may break every read too, so try the destroy without a read.
			gone = c.destroyOnce(object) == nil && gone
		case !read.Value.IsNull():
			gone = true
			c.object = read
			if err := errors.Join(c.recordObjectInJournal(), c.Destroy()); err != nil {
				return false, err
			}
		}
	}
	return gone, nil
}

// idCannotBeReusedByOthers reports whether only this run can have an object under a destroyed object's id. That is not
// so if the API chose the id, since the API may give it to anybody's next object.
func (c *ThrowawayResource) idCannotBeReusedByOthers(object client.ResourceState) bool {
	switch c.entry.Ownership.Basis {
	case ownership.ByAbsence:
		return true
	case ownership.ByParent:
		return len(c.argumentsAppearingInID(object)) > 0
	default:
		return c.idContainsRandomSuffix(object.Value)
	}
}

// wouldGetIDOfEarlierObject reports whether an object created from config would get the id of one of the earlier
// objects. That is so if the id is built from arguments, and config has the same values for them.
func (c *ThrowawayResource) wouldGetIDOfEarlierObject(config cty.Value, earlier []client.ResourceState) bool {
	return slices.ContainsFunc(earlier, func(object client.ResourceState) bool {
		named := false
		for _, a := range c.argumentsAppearingInID(object) {
			written := a.FirstValueIn(config)
			if compare.IsKnownNonNull(written) && !written.RawEquals(a.FirstValueIn(object.Value)) {
				return false
			}
			named = named || compare.IsKnownNonNull(written)
		}
		return named
	})
}

// argumentsAppearingInID returns the string arguments whose values appear in an object's id.
func (c *ThrowawayResource) argumentsAppearingInID(object client.ResourceState) []*argument.Argument {
	id := compare.ID(object.Value)
	return slices.DeleteFunc(slices.Clone(c.Tree.All), func(a *argument.Argument) bool {
		value := a.FirstValueIn(object.Value)
		return value.Type() != cty.String || compare.IsEmpty(value) || !value.IsKnown() || !strings.Contains(id, value.AsString())
	})
}

// ArgumentsAppearingInFirstObjectID returns the arguments whose values appear in the id of the resource's first object.
func (c *ThrowawayResource) ArgumentsAppearingInFirstObjectID() []*argument.Argument {
	return c.argumentsAppearingInID(append(slices.Clone(c.earlier), c.object)[0])
}

// WhyObjectMayStillExist returns the reason why an object may still exist at the end of a run, or nil. If a destroy failed
// earlier, it reads the object again, because a slow destroy may have finished since.
func (c *ThrowawayResource) WhyObjectMayStillExist() error {
	if c.stuck != nil && c.isGone(c.object) {
		c.stuck, c.object.Value = nil, compare.Absent
		return errors.Join(c.doubt, c.entry.Delete())
	}
	if c.stuck == nil && c.Exists() {
		return ErrStuck
	}
	return errors.Join(c.stuck, c.doubt)
}

// ObjectID returns the object's id, for a person to look for. It may be "".
func (c *ThrowawayResource) ObjectID() string { return compare.ID(c.object.Value) }

// RandomSuffix returns the random part of the object's name, or of its parent's name. It may be "".
func (c *ThrowawayResource) RandomSuffix() string { return c.entry.Ownership.RandomSuffix }

// JournalFile returns the path of the file that records this resource's object. The file may not exist.
func (c *ThrowawayResource) JournalFile() string { return c.entry.FilePath() }
