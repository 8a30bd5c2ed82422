package sandbox

import (
	"context"
	"errors"
	"regexp"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/journal"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

var (
	errSecretID = errors.New("its id is sensitive, so it was not recorded")

	// saysTaken matches the refusal of a name that is in use.
	saysTaken = regexp.MustCompile(`(?i)already|exists|in use|duplicate|conflict|\b409\b`)
)

// Resume removes what an entry of an earlier run records. planned is the resource's configuration
// now, or null. The copy that it returns says what is left.
func Resume(entry *journal.Entry, tree *argument.Tree, account *Account, planned cty.Value, limits Limits) *Copy {
	c := &Copy{
		Address: entry.Address, Tree: tree, Account: account, entry: entry, limits: limits,
		object: client.Object{Type: tree.Type, Value: compare.Absent}, Learn: func(_, _ cty.Value) {},
	}
	creating, objects, err := entry.Recall(tree.Schema)
	switch {
	case err != nil:
		c.doubt = err
	case !creating.IsNull():
		c.doubt = c.finishCreation(withSecrets(tree, creating, planned), objects)
	case len(objects) == 0 || tree.Schema.Field("id") != nil && objects[0].Value.GetAttr("id").IsNull():
		c.doubt = errors.Join(errSecretID, entry.Forget())
	default:
		c.object = objects[0]
		c.object.Value = withSecrets(tree, c.object.Value, planned)
		// A kill may have come between an update and its record.
		if read, err := c.read(context.Background(), c.object); err == nil && !read.Value.IsNull() {
			c.object = read
		}
		_ = c.Destroy() // Leftover tells.
	}
	return c
}

// withSecrets puts back the sensitive arguments, which the journal lacks.
func withSecrets(tree *argument.Tree, object, planned cty.Value) cty.Value {
	return tree.Rewrite(object, func(a *argument.Argument, value cty.Value) cty.Value {
		if now := a.In(planned); value.IsNull() && a.IsSecret() && now.IsWhollyKnown() {
			return now
		}
		return value
	})
}

// finishCreation deals with a creation whose outcome was never learnt. It returns an error if an
// object may remain.
func (c *Copy) finishCreation(config cty.Value, earlier []client.Object) error {
	gone, err := c.sweep(config, earlier)
	if err != nil {
		return nil // The copy is stuck, and says so itself.
	}
	if gone {
		return c.entry.Forget()
	}
	// Where the name decides the id, creating it again reaches the same object. An object that
	// makes this fail is left alone, since it may have been there before the probe.
	c.earlier = earlier
	refusal := c.Provide(context.Background(), config)
	made := c.object
	if c.Destroy() != nil {
		return nil
	}
	sameObject := refusal == nil && c.getsKnownID(config, []client.Object{made})
	neverMade := errors.As(refusal, new(*client.Refusal)) && len(earlier) > 0 && !saysTaken.MatchString(refusal.Error())
	if sameObject || neverMade {
		return c.entry.Forget()
	}
	return errors.Join(errMayRemain, c.entry.Forget())
}
