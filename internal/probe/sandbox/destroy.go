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
	// destroyTries allows for an API that is busy with the object, or with one beside it.
	destroyTries = 3
	// vanishWaits allows for an API that shows a destroyed object for a while. Each is twice as long as the last.
	vanishWaits = 4
)

var (
	// ErrStuck says that a copy could not be destroyed. It takes no further step.
	ErrStuck = errors.New("it could not be destroyed")

	// ErrNameHeld says that a copy takes no further step, as the API keeps its destroyed object for a while.
	ErrNameHeld = errors.New("its first copy is only scheduled for deletion, and still has the name")

	errStillThere = errors.New("the provider reported success, but a read still finds the object")
	errMayRemain  = errors.New("its creation broke off before the provider named the object, so one may exist")
)

// Destroy removes the object, if there is one. An interrupt does not stop it.
func (c *Copy) Destroy() error {
	if !c.Exists() || c.stuck != nil {
		return c.stuck
	}
	err := c.remove(c.object)
	// An argument under trial may protect the object on the server's side.
	mayBeProtected := errors.As(err, new(*client.Refusal)) || errors.Is(err, errStillThere)
	if mayBeProtected && c.restore() {
		err = c.remove(c.object)
	}
	if err != nil {
		c.stuck = fmt.Errorf("%w: %w", ErrStuck, err)
		return c.stuck
	}
	if c.Tree.WaitingPeriod() != nil {
		c.scheduled = append(c.scheduled, c.Identifier())
	}
	c.earlier = append(c.earlier[:min(len(c.earlier), 1)], c.object)
	c.object = client.Object{Type: c.Tree.Type, Value: compare.Absent}
	return c.entry.Forget()
}

// restore updates the object to its first configuration, and reports whether that was done.
func (c *Copy) restore() bool {
	w := &writing{Copy: c, config: c.original}
	if c.original.IsNull() || c.Account.use(context.Background(), c.stepLimit(), w.plan) != nil || w.creates {
		return false
	}
	return c.Account.use(context.Background(), c.stepLimit(), w.apply) == nil && w.applied
}

func (c *Copy) remove(object client.Object) (err error) {
	for try := range destroyTries {
		time.Sleep(time.Duration(try) * c.limits.Retry)
		err = c.removeOnce(object)
		if err == nil && c.outlivesDestroy(object) {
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

func (c *Copy) removeOnce(object client.Object) error {
	object.Value = c.Tree.Disposable(object.Value, nil)
	return c.Account.use(context.Background(), max(c.limits.Destroy, 2*slowFactor*c.took), func(ctx context.Context, provider client.Client) error {
		return provider.Destroy(ctx, object)
	})
}

// outlivesDestroy reports whether an object is still there after its destroy has succeeded. What
// remains in or on another copy does not count, since it goes with that.
func (c *Copy) outlivesDestroy(object client.Object) bool {
	claim := c.entry.Claim
	goesAnyway := claim.Inside || claim.Basis == ownership.ByParent || claim.Basis == ownership.OnlyInState
	if goesAnyway || c.Tree.WaitingPeriod() != nil {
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

// sweep destroys any object that exists under the id of one that was made from this resource, if
// no stranger's object can have that id. It reports whether an object that was being created from
// a configuration is now known to be gone.
func (c *Copy) sweep(config cty.Value, earlier []client.Object) (gone bool, err error) {
	earlier = slices.DeleteFunc(slices.Clone(earlier), func(object client.Object) bool { return !c.keepsID(object) })
	gone = c.getsKnownID(config, earlier)
	for _, object := range slices.CompactFunc(earlier, func(a, b client.Object) bool { return c.key(a) == c.key(b) }) {
		switch read, err := c.read(context.Background(), object); {
		case err != nil:
			// What made the provider fail after its write may make it fail at each read too.
			gone = c.removeOnce(object) == nil && gone
		case !read.Value.IsNull():
			gone = true
			c.object = read
			if err := errors.Join(c.recordObject(), c.Destroy()); err != nil {
				return false, err
			}
		}
	}
	return gone, nil
}

// keepsID reports whether the id of a destroyed object is still the copy's own. One that the API
// chose is free for its next object, which may be anybody's.
func (c *Copy) keepsID(object client.Object) bool {
	switch c.entry.Claim.Basis {
	case ownership.ByAbsence:
		return true
	case ownership.ByParent:
		return len(c.partsOfID(object)) > 0
	default:
		return c.isKnownByMark(object.Value)
	}
}

// getsKnownID reports whether an object that is made from a configuration would have the id of an
// earlier one: that id is made of the earlier one's own arguments, and these are the same.
func (c *Copy) getsKnownID(config cty.Value, earlier []client.Object) bool {
	return slices.ContainsFunc(earlier, func(object client.Object) bool {
		named := false
		for _, a := range c.partsOfID(object) {
			written := a.In(config)
			if compare.Present(written) && !written.RawEquals(a.In(object.Value)) {
				return false
			}
			named = named || compare.Present(written)
		}
		return named
	})
}

// partsOfID returns the arguments whose values stand in an object's id.
func (c *Copy) partsOfID(object client.Object) []*argument.Argument {
	id := compare.ID(object.Value)
	return slices.DeleteFunc(slices.Clone(c.Tree.All), func(a *argument.Argument) bool {
		value := a.In(object.Value)
		return value.Type() != cty.String || compare.IsEmpty(value) || !value.IsKnown() || !strings.Contains(id, value.AsString())
	})
}

// Identifying returns the arguments that the first object's id was made of.
func (c *Copy) Identifying() []*argument.Argument {
	return c.partsOfID(append(slices.Clone(c.earlier), c.object)[0])
}

// Leftover returns why an object may still exist at the end of a run, or nil. It looks once more
// for one that was stuck: a slow destroy may have ended since.
func (c *Copy) Leftover() error {
	if c.stuck != nil && c.isGone(c.object) {
		c.stuck, c.object.Value = nil, compare.Absent
		return errors.Join(c.doubt, c.entry.Forget())
	}
	if c.stuck == nil && c.Exists() {
		return ErrStuck
	}
	return errors.Join(c.stuck, c.doubt)
}

// Identifier returns the object's id, for a person to look for. It may be "".
func (c *Copy) Identifier() string { return compare.ID(c.object.Value) }

// Mark returns the random part of the copy's name, or of its parent's. It may be "".
func (c *Copy) Mark() string { return c.entry.Claim.Mark }

// Scheduled returns the ids of the objects that the API keeps for a waiting period after their destroy.
func (c *Copy) Scheduled() []string { return c.scheduled }

// Record returns the path of the copy's file in the journal, which may not exist.
func (c *Copy) Record() string { return c.entry.File() }
