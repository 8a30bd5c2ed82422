package sandbox

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/ownership"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// This file holds the reads that tell whether an object exists, where the plain answer of a
// provider does not: some never report that an object is missing, and some fail instead.

var (
	errExists = errors.New("it has no name that probe could make its own, and a read did not show that no such object exists")

	// saysNotFound matches the refusal to read an object that does not exist, or an id that cannot.
	saysNotFound = regexp.MustCompile(`(?i)not ?found|does not exist|no such|malformed|invalid|\b404\b`)
)

// Admit makes a copy ready to be created from a draft, or returns why that could touch an object
// which this run did not create. No write is made without it.
func (c *Copy) Admit(ctx context.Context, draft *ownership.Draft) error {
	claim, err := draft.Claim()
	if err != nil {
		return err
	}
	if claim.Basis == ownership.ByNewID || claim.Basis == ownership.ByAbsence {
		if err := c.checkAbsence(ctx, draft.Config, claim); err != nil {
			return err
		}
	}
	c.entry.Claim = claim
	c.fence = draft.Fence(claim)
	return nil
}

// checkAbsence reads the object that a configuration would make. Where the API chooses the id, it
// reads under a made-up one: a type that exists only once answers whatever the id is.
func (c *Copy) checkAbsence(ctx context.Context, config cty.Value, claim ownership.Claim) error {
	w := &writing{Copy: c, config: config, creates: true}
	if err := c.Account.use(ctx, c.limits.Step, w.plan); err != nil {
		return err
	}
	expected := client.Object{Type: c.Tree.Type, Value: cty.UnknownAsNull(w.planned.Planned)}
	madeUpID := ownership.NewMark()
	if claim.Basis == ownership.ByNewID {
		expected.Value = withID(expected.Value, madeUpID)
	}
	var found client.Object
	err := c.Account.use(ctx, c.limits.Step, func(ctx context.Context, provider client.Client) (err error) {
		found, err = provider.Read(ctx, expected)
		return err
	})
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil && found.Value.IsNull():
		return nil
	case claim.Basis == ownership.ByNewID && refusesID(err, madeUpID):
		return nil
	case err != nil:
		return fmt.Errorf("%w: %v", errExists, err) //nolint:errorlint // It must not pass for the refusal of a value.
	default:
		return errExists
	}
}

// refusesID reports whether a read failed because of the made-up id that it was given.
func refusesID(err error, id string) bool {
	if !errors.As(err, new(*client.Refusal)) {
		return false
	}
	return saysNotFound.MatchString(err.Error()) || strings.Contains(err.Error(), id)
}

// withID returns an object with another id, if it has one that is a string.
func withID(object cty.Value, id string) cty.Value {
	attributes := object.AsValueMap()
	if old, found := attributes["id"]; found && old.Type() == cty.String {
		attributes["id"] = cty.StringVal(id)
	}
	return cty.ObjectVal(attributes)
}

// isGone reports whether a read says that an object does not exist.
func (c *Copy) isGone(object client.Object) bool {
	read, err := c.read(context.Background(), object)
	return err == nil && read.Value.IsNull()
}

// isShownToExist reports whether a read finds an object, where it would not find one that never existed.
func (c *Copy) isShownToExist(object client.Object) bool {
	read, err := c.read(context.Background(), object)
	if err != nil || read.Value.IsNull() {
		return false
	}
	if c.entry.Claim.Basis == ownership.ByAbsence {
		return true
	}
	otherMark := ownership.NewMark()
	read, err = c.read(context.Background(), c.withOtherMark(object, otherMark))
	if err != nil {
		return refusesID(err, otherMark)
	}
	return read.Value.IsNull()
}

// findByName looks for an object that a creation has made without saying so, under the copy's name
// as its id. It reports whether there is one, which is then the copy's object.
func (c *Copy) findByName(config cty.Value) bool {
	if c.entry.Claim.Basis != ownership.ByName {
		return false
	}
	config = cty.UnknownAsNull(config)
	for _, leaf := range compare.Leaves(config) {
		name := compare.Text(leaf)
		guess := client.Object{Type: c.Tree.Type, Value: withID(config, name)}
		if !ownership.HasMark(name, c.entry.Claim.Mark) || !c.isShownToExist(guess) {
			continue
		}
		if read, err := c.read(context.Background(), guess); err == nil && !read.Value.IsNull() {
			c.object = read
			return true
		}
	}
	return false
}

// withOtherMark returns an object like the one given, under another name and id.
func (c *Copy) withOtherMark(object client.Object, other string) client.Object {
	mark := c.entry.Claim.Mark
	if !ownership.HasMark(compare.ID(object.Value), mark) {
		object.Value = withID(object.Value, other)
	}
	if mark != "" {
		swap := strings.NewReplacer(mark, other, strings.ToUpper(mark), strings.ToUpper(other))
		object.Value = ownership.RewriteTexts(object.Value, swap.Replace)
	}
	return object
}

// hasMark reports whether an object has the random part of the copy's name, or of its parent's.
func (c *Copy) hasMark(object cty.Value) bool {
	for _, leaf := range compare.Leaves(object) {
		if ownership.HasMark(compare.Text(leaf), c.entry.Claim.Mark) {
			return true
		}
	}
	return false
}

// isKnownByMark reports whether the provider finds an object by a text with the mark in it. No
// other object can then be found in its place, as one can under an id that the API gives out again.
func (c *Copy) isKnownByMark(object cty.Value) bool {
	if c.Tree.Schema.Field("id") == nil {
		return c.hasMark(object)
	}
	return ownership.HasMark(compare.ID(object), c.entry.Claim.Mark)
}
