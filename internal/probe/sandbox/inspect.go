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

// This file finds out whether a remote object exists. A single read through the provider is not always enough: some
// providers return a state even for a missing object, and others return an error instead of a null state.

var (
	errExists = errors.New("it has no name that probe can make unique, and a read could not rule out that the object already exists")

	// saysNotFound matches a provider's error for reading an object that does not exist, or an id that is malformed.
	saysNotFound = regexp.MustCompile(`(?i)not ?found|does not exist|no such|malformed|invalid|\b404\b`)
)

// ApproveConfigIfSafeToCreate returns an error if creating the resource from throwawayConfig could affect an object
// that this run did not create. It must be called first: the Create and Update methods fail until this check has
// passed.
func (c *ThrowawayResource) ApproveConfigIfSafeToCreate(ctx context.Context, throwawayConfig *ownership.ThrowawayConfig) error {
	proof, err := throwawayConfig.ProveObjectWouldBelongToThisRun()
	if err != nil {
		return err
	}
	if proof.Basis == ownership.ByNewID || proof.Basis == ownership.ByAbsence {
		if err := c.checkObjectDoesNotExistYet(ctx, throwawayConfig.Config, proof); err != nil {
			return err
		}
	}
	c.entry.Ownership = proof
	c.restrictions = throwawayConfig.EditRestrictions(proof)
	return nil
}

// checkObjectDoesNotExistYet asks the provider to read the object that config describes, before that object is created.
// It returns nil only if the read shows that no such object exists.
//
// If the id is not known before the creation, the read uses a made-up id. A provider that finds an object even then
// must be ignoring the id, as it does for a singleton such as an account's settings. Creating such a resource would
// overwrite the existing object.
func (c *ThrowawayResource) checkObjectDoesNotExistYet(ctx context.Context, config cty.Value, proof ownership.EvidenceOfOwnership) error {
	w := &createOrUpdateOperation{ThrowawayResource: c, config: config, creates: true}
	if err := c.Account.runWithProviderProcess(ctx, c.limits.Step, w.plan); err != nil {
		return err
	}
	expected := client.ResourceState{Type: c.Tree.Type, Value: cty.UnknownAsNull(w.planned.Planned)}
	madeUpID := ownership.NewRandomSuffix()
	if proof.Basis == ownership.ByNewID {
		expected.Value = withIDAttributeSetTo(expected.Value, madeUpID)
	}
	var found client.ResourceState
	err := c.Account.runWithProviderProcess(ctx, c.limits.Step, func(ctx context.Context, provider client.Client) (err error) {
		found, err = provider.ReadResource(ctx, expected)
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

// withIDAttributeSetTo returns the object with its id attribute replaced. An object without a string id is returned
// unchanged.
func withIDAttributeSetTo(object cty.Value, id string) cty.Value {
	attributes := object.AsValueMap()
	if old, found := attributes["id"]; found && old.Type() == cty.String {
		attributes["id"] = cty.StringVal(id)
	}
	return cty.ObjectVal(attributes)
}

// readConfirmsObjectIsGone reports whether a read says that an object does not exist.
func (c *ThrowawayResource) readConfirmsObjectIsGone(object client.ResourceState) bool {
	read, err := c.refreshObject(context.Background(), object)
	return err == nil && read.Value.IsNull()
}

// readConfirmsObjectExists reports whether a read finds the object. Some providers return a state even for an object
// that does not exist. To rule that out, the method also reads an object with a made-up name, and requires that second
// read to find nothing.
func (c *ThrowawayResource) readConfirmsObjectExists(object client.ResourceState) bool {
	read, err := c.refreshObject(context.Background(), object)
	if err != nil || read.Value.IsNull() {
		return false
	}
	if c.entry.Ownership.Basis == ownership.ByAbsence {
		return true
	}
	otherSuffix := ownership.NewRandomSuffix()
	read, err = c.refreshObject(context.Background(), c.stateWithRandomNameSuffixReplaced(object, otherSuffix))
	if err != nil {
		return isIDNotFoundError(err, otherSuffix)
	}
	return read.Value.IsNull()
}

// findObjectUsingNameAsID looks for an object that a failed creation made without returning an id. It reads the object
// with the resource's random name in place of the id. If the read finds an object, that object is stored as the
// resource's current object, and the result is true.
func (c *ThrowawayResource) findObjectUsingNameAsID(config cty.Value) (found bool) {
	if c.entry.Ownership.Basis != ownership.ByName {
		return false
	}
	config = cty.UnknownAsNull(config)
	for _, name := range compare.StringsIn(config) {
		guess := client.ResourceState{Type: c.Tree.Type, Value: withIDAttributeSetTo(config, name)}
		if !ownership.ContainsRandomSuffix(name, c.entry.Ownership.RandomSuffix) || !c.readConfirmsObjectExists(guess) {
			continue
		}
		if read, err := c.refreshObject(context.Background(), guess); err == nil && !read.Value.IsNull() {
			c.object = read
			return true
		}
	}
	return false
}

// stateWithRandomNameSuffixReplaced returns a copy of an object's state with a different random suffix, newSuffix, in
// its name and id. No remote object has that name. Callers ask the provider to refresh the copy, to find out whether
// the provider really queries the API or just returns the state that it was given.
func (c *ThrowawayResource) stateWithRandomNameSuffixReplaced(object client.ResourceState, newSuffix string) client.ResourceState {
	suffix := c.entry.Ownership.RandomSuffix
	if !ownership.ContainsRandomSuffix(compare.IDAttribute(object.Value), suffix) {
		object.Value = withIDAttributeSetTo(object.Value, newSuffix)
	}
	if suffix != "" {
		swap := strings.NewReplacer(suffix, newSuffix, strings.ToUpper(suffix), strings.ToUpper(newSuffix))
		object.Value = ownership.RewriteStringsAndMapKeys(object.Value, swap.Replace)
	}
	return object
}

// anyAttributeContainsRandomNameSuffix reports whether any value of an object contains the random suffix of this
// resource's name, or of its parent's name.
func (c *ThrowawayResource) anyAttributeContainsRandomNameSuffix(object cty.Value) bool {
	return slices.ContainsFunc(
		compare.StringsIn(object),
		func(text string) bool { return ownership.ContainsRandomSuffix(text, c.entry.Ownership.RandomSuffix) },
	)
}

// idContainsRandomNameSuffix reports whether the object's id contains the random name suffix. If the resource type has no
// id attribute, all attributes are searched instead. An id with the random suffix can never belong to somebody else's
// object, unlike an id that the API chose and may reuse.
func (c *ThrowawayResource) idContainsRandomNameSuffix(object cty.Value) bool {
	if c.Tree.Schema.Field("id") == nil {
		return c.anyAttributeContainsRandomNameSuffix(object)
	}
	return ownership.ContainsRandomSuffix(compare.IDAttribute(object), c.entry.Ownership.RandomSuffix)
}
