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
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// destroyTries allows for an API that is busy with the object, or with one beside it.
const destroyTries = 3

var (
	// ErrStuck says that a copy could not be destroyed. It takes no further step.
	ErrStuck = errors.New("it could not be destroyed")

	errMayRemain = errors.New("its creation broke off before the provider named the object, so one may exist")
)

// Destroy removes the object, if there is one. An interrupt does not stop it.
func (c *Copy) Destroy() error {
	if !c.Exists() || c.stuck != nil {
		return c.stuck
	}
	err := c.remove(c.object)
	// An argument under trial may protect the object on the server's side.
	if errors.As(err, new(*client.Refusal)) && c.restore() {
		err = c.remove(c.object)
	}
	if err != nil {
		c.stuck = fmt.Errorf("%w: %w", ErrStuck, err)
		return c.stuck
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
		if err = c.removeOnce(object); err == nil || c.isGone(object) {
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

func (c *Copy) isGone(object client.Object) bool {
	read, err := c.read(context.Background(), object)
	return err == nil && read.Value.IsNull()
}

// sweep destroys any object that exists under the id of one that was made from this resource.
// Since that one was ours and is destroyed, so is this one ours. It reports whether an object that
// was being created from a configuration is now known to be gone.
func (c *Copy) sweep(config cty.Value, earlier []client.Object) (gone bool, err error) {
	gone = c.getsKnownID(config, earlier)
	for _, object := range slices.CompactFunc(slices.Clone(earlier), func(a, b client.Object) bool { return c.key(a) == c.key(b) }) {
		switch read, err := c.read(context.Background(), object); {
		case err != nil:
			// What made the provider fail after its write may make it fail at each read too.
			gone = c.removeOnce(object) == nil && gone
		case !read.Value.IsNull():
			gone, c.object = true, read
			if err := errors.Join(c.entry.Record(c.Tree.Schema, compare.Absent, read), c.Destroy()); err != nil {
				return false, err
			}
		}
	}
	return gone, nil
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

// Identifying returns the arguments that the first object's id was made of. While those stay as they
// are, an object can be found again even if its creation breaks off.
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

// Names returns the texts by which another object may refer to this one: its id, and the values in that.
func (c *Copy) Names() []string {
	names := []string{c.Identifier()}
	for _, a := range c.partsOfID(c.object) {
		names = append(names, a.In(c.object.Value).AsString())
	}
	return names
}

// Record returns the path of the copy's file in the journal, which may not exist.
func (c *Copy) Record() string { return c.entry.File() }
