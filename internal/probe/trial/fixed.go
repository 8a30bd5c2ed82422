package trial

import (
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/ownership"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// findUnchangeableArguments returns the arguments that must not change, because changing them could affect another
// object. They are the ones that package ownership recognizes by name, and any optional argument whose value is
// part of the object's id. Call it while the object has the user's own configuration.
func (t *argumentTrial) findUnchangeableArguments() []*ownership.UnchangeableArgument {
	fixedArguments := slices.Clone(t.Copy.EditRestrictions().Arguments)
	parts := slices.DeleteFunc(t.Copy.ArgumentsAppearingInFirstObjectID(), func(a *argument.Argument) bool { return !a.IsWrittenIn(t.Config) })
	for _, a := range parts {
		if a.IsOptional() && t.isOwnPartOfObjectID(a, parts) {
			fixedArguments = append(fixedArguments, &ownership.UnchangeableArgument{Argument: a, Because: "is a part of the object's id"})
		}
	}
	return fixedArguments
}

// isOwnPartOfObjectID reports whether an argument's value is a part of the object's id in its own right. It is not
// if the id only has it inside another argument's value, as when a database is named after its owner.
func (t *argumentTrial) isOwnPartOfObjectID(a *argument.Argument, parts []*argument.Argument) bool {
	text := compare.Text(a.FirstValueIn(t.Config))
	inOthers := 0
	for _, other := range parts {
		otherText := compare.Text(other.FirstValueIn(t.Config))
		// Of two optional arguments with the same value, either may be the one in the id.
		isEqualRival := otherText == text && other.IsOptional()
		if !isEqualRival {
			inOthers += strings.Count(otherText, text)
		}
	}
	return strings.Count(t.Copy.ObjectID(), text) > inOthers
}

// mustNotBeEdited reports whether an argument must not be edited, because it identifies the object, or is inside
// or around an argument that does.
func (t *argumentTrial) mustNotBeEdited(a *argument.Argument) bool {
	return t.enclosingUnchangeableArgument(a) != nil || slices.ContainsFunc(t.fixedArguments, func(fixed *ownership.UnchangeableArgument) bool {
		return a.Encloses(fixed.Argument) && fixed.Argument.IsWrittenIn(t.Config)
	})
}

// enclosingUnchangeableArgument returns the unchangeable argument that is a or contains a. It returns nil if there is
// none.
func (t *argumentTrial) enclosingUnchangeableArgument(a *argument.Argument) *ownership.UnchangeableArgument {
	for _, fixed := range t.fixedArguments {
		if fixed.Argument.Encloses(a) {
			return fixed
		}
	}
	return nil
}

// skipArgumentIfNoSafeValue records an argument as not tried if no value is safe to give it, and reports whether it did so.
func (t *argumentTrial) skipArgumentIfNoSafeValue(a *argument.Argument) bool {
	reason := t.enclosingUnchangeableArgument(a)
	if reason == nil && !t.values.HasCandidateFor(a) {
		reason = &ownership.UnchangeableArgument{Argument: a, Because: "needs a value that probe cannot make up, such as the id of another copy"}
	}
	if reason != nil {
		t.coverage.setStatus(a, Withheld, reason)
	}
	return reason != nil
}
