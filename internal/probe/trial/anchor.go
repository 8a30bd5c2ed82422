package trial

import (
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/ownership"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// findAnchors returns the arguments that must stay as they are written. Those are the ones that the
// fence fixes by their names, and any other optional one that stands in the object's id: it says
// which object this is, or where it lives. The copy must be as written.
func (t *trial) findAnchors() []*ownership.Fixed {
	anchors := slices.Clone(t.Copy.Fence().Fixed())
	parts := slices.DeleteFunc(t.Copy.Identifying(), func(a *argument.Argument) bool { return !a.IsWrittenIn(t.Config) })
	for _, a := range parts {
		if a.IsOptional() && t.standsInIDByItself(a, parts) {
			anchors = append(anchors, &ownership.Fixed{Argument: a, Because: "is a part of the object's id"})
		}
	}
	return anchors
}

// standsInIDByItself is false for a value that the id only has inside another of its parts, as when
// a database is named after its owner.
func (t *trial) standsInIDByItself(a *argument.Argument, parts []*argument.Argument) bool {
	text := compare.Text(a.In(t.Config))
	inOthers := 0
	for _, other := range parts {
		otherText := compare.Text(other.In(t.Config))
		// Of two optional arguments with the same value, either may be the one in the id.
		isEqualRival := otherText == text && other.IsOptional()
		if !isEqualRival {
			inOthers += strings.Count(otherText, text)
		}
	}
	return strings.Count(t.Copy.Identifier(), text) > inOthers
}

// isAnchored reports whether an argument must stay as written, as it is an anchor or holds a written one.
func (t *trial) isAnchored(a *argument.Argument) bool {
	return t.anchorAround(a) != nil || slices.ContainsFunc(t.anchors, func(anchor *ownership.Fixed) bool {
		return a.Encloses(anchor.Argument) && anchor.Argument.IsWrittenIn(t.Config)
	})
}

// anchorAround returns the anchor that an argument is or lies inside, or nil.
func (t *trial) anchorAround(a *argument.Argument) *ownership.Fixed {
	for _, anchor := range t.anchors {
		if anchor.Argument.Encloses(a) {
			return anchor
		}
	}
	return nil
}

// withhold reports whether an argument may not be given any value, and notes why.
func (t *trial) withhold(a *argument.Argument) bool {
	reason := t.anchorAround(a)
	if reason == nil && !t.values.HasAny(a) {
		reason = &ownership.Fixed{Argument: a, Because: "needs a value that probe cannot make up, such as the id of another copy"}
	}
	if reason != nil {
		t.ledger.set(a, Withheld, reason)
	}
	return reason != nil
}
