package sandbox

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/ownership"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// This file holds the reads that tell whether an object exists, where the plain answer of a
// provider does not: some never report that an object is missing, and some fail instead.

var (
	errExists = errors.New("it has no name that probe can make unique, and a read could not rule out that the object already exists")

	// saysNotFound matches a provider's error for reading an object that does not exist, or an id that is
	// malformed.
	saysNotFound = regexp.MustCompile(`(?i)not ?found|does not exist|no such|malformed|invalid|\b404\b`)
)

// ApproveConfigIfSafe allows the resource to be created from a renamed configuration. It returns an error if that could
// touch an object which this run did not create. Every write fails until ApproveConfigIfSafe has succeeded.
func (c *ThrowawayResource) ApproveConfigIfSafe(ctx context.Context, draft *ownership.ThrowawayConfig) error {
	proof, err := draft.ProveOwnership()
	if err != nil {
		return err
	}
	if proof.Basis == ownership.ByNewID || proof.Basis == ownership.ByAbsence {
		if err := c.checkObjectDoesNotExistYet(ctx, draft.Config, proof); err != nil {
			return err
		}
	}
	c.entry.Ownership = proof
	c.restrictions = draft.EditRestrictions(proof)
	return nil
}

// checkObjectDoesNotExistYet returns an error unless a read shows that the object which config describes does not exist
// yet. If the API chooses the id, it reads a made-up id. That exposes a singleton, such as an account's settings, which
// is found under any id.
func (c *ThrowawayResource) checkObjectDoesNotExistYet(ctx context.Context, config cty.Value, proof ownership.Proof) error {
	w := &writeOperation{ThrowawayResource: c, config: config, creates: true}
	if err := c.Account.withProcess(ctx, c.limits.Step, w.plan); err != nil {
		return err
	}
	expected := client.ResourceState{Type: c.Tree.Type, Value: cty.UnknownAsNull(w.planned.Planned)}
	madeUpID := ownership.NewRandomSuffix()
	if proof.Basis == ownership.ByNewID {
		expected.Value = withID(expected.Value, madeUpID)
	}
	var found client.ResourceState
	err := c.Account.withProcess(ctx, c.limits.Step, func(ctx context.Context, provider client.Client) (err error) {
		found, err = provider.Read(ctx, expected)
		return err
	})
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil && found.Value.IsNull(), proof.Basis == ownership.ByNewID && isIDNotFoundError(err, madeUpID):
		return nil
	case err != nil:
		return fmt.Errorf("%w: %v", errExists, err) //nolint:errorlint // Wrapping it would make it look like the refusal of a tried value.
	default:
		return errExists
	}
}

// isIDNotFoundError reports whether a read failed because no object has the made-up id that it was given.
func isIDNotFoundError(err error, id string) bool {
	if !errors.As(err, new(*client.DiagnosticsError)) {
		return false
	}
	return saysNotFound.MatchString(err.Error()) || strings.Contains(err.Error(), id)
}

// withID returns the object with its id attribute replaced. An object without a string id is returned unchanged.
func withID(object cty.Value, id string) cty.Value {
	attributes := object.AsValueMap()
	if old, found := attributes["id"]; found && old.Type() == cty.String {
		attributes["id"] = cty.StringVal(id)
	}
	return cty.ObjectVal(attributes)
}

// isGone reports whether a read says that an object does not exist.
func (c *ThrowawayResource) isGone(object client.ResourceState) bool {
	read, err := c.refreshObject(context.Background(), object)
	return err == nil && read.Value.IsNull()
}

// isShownToExist reports whether a read finds the object. Some providers "find" any object, so it also checks that
// a read under a made-up name finds nothing.
func (c *ThrowawayResource) isShownToExist(object client.ResourceState) bool {
	read, err := c.refreshObject(context.Background(), object)
	if err != nil || read.Value.IsNull() {
		return false
	}
	if c.entry.Ownership.Basis == ownership.ByAbsence {
		return true
	}
	otherSuffix := ownership.NewRandomSuffix()
	read, err = c.refreshObject(context.Background(), c.withOtherRandomSuffix(object, otherSuffix))
	if err != nil {
		return isIDNotFoundError(err, otherSuffix)
	}
	return read.Value.IsNull()
}

// findObjectUsingNameAsID looks for an object that a failed creation made without returning its id, by trying the
// random name as the id. If it finds one, it keeps that as the current object and returns true.
func (c *ThrowawayResource) findObjectUsingNameAsID(config cty.Value) bool {
	if c.entry.Ownership.Basis != ownership.ByName {
		return false
	}
	config = cty.UnknownAsNull(config)
	for _, name := range compare.StringsIn(config) {
		guess := client.ResourceState{Type: c.Tree.Type, Value: withID(config, name)}
		if !ownership.ContainsRandomSuffix(name, c.entry.Ownership.RandomSuffix) || !c.isShownToExist(guess) {
			continue
		}
		if read, err := c.refreshObject(context.Background(), guess); err == nil && !read.Value.IsNull() {
			c.object = read
			return true
		}
	}
	return false
}

// withOtherRandomSuffix returns the object with another random suffix in its name and id, so that it describes an object
// that does not exist.
func (c *ThrowawayResource) withOtherRandomSuffix(object client.ResourceState, other string) client.ResourceState {
	suffix := c.entry.Ownership.RandomSuffix
	if !ownership.ContainsRandomSuffix(compare.ID(object.Value), suffix) {
		object.Value = withID(object.Value, other)
	}
	if suffix != "" {
		swap := strings.NewReplacer(suffix, other, strings.ToUpper(suffix), strings.ToUpper(other))
		object.Value = ownership.RewriteStringsAndMapKeys(object.Value, swap.Replace)
	}
	return object
}

// containsRandomSuffix reports whether any value of an object contains the random suffix of this resource's name, or of
// its parent's name.
func (c *ThrowawayResource) containsRandomSuffix(object cty.Value) bool {
	return slices.ContainsFunc(compare.StringsIn(object), func(text string) bool { return ownership.ContainsRandomSuffix(text, c.entry.Ownership.RandomSuffix) })
}

// idContainsRandomSuffix reports whether the object's id contains the random name suffix. For a type without an id, any
// value counts. Such an id can never lead to somebody else's object, unlike an id that the API may reuse.
func (c *ThrowawayResource) idContainsRandomSuffix(object cty.Value) bool {
	if c.Tree.Schema.Field("id") == nil {
		return c.containsRandomSuffix(object)
	}
	return ownership.ContainsRandomSuffix(compare.ID(object), c.entry.Ownership.RandomSuffix)
}
