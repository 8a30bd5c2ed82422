package trial

import (
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/ownership"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// findFixedArguments returns the arguments that must not change, because changing them could affect another
// object. They are the ones that package ownership recognizes by name, and any optional argument whose value is
// part of the object's id. Call it while the object has the user's own configuration.
func (t *trial) findFixedArguments() []*ownership.FixedArgument {
	fixedArguments := slices.Clone(t.Copy.Restrictions().Arguments)
	parts := slices.DeleteFunc(t.Copy.ArgumentsInFirstID(), func(a *argument.Argument) bool { return !a.IsWrittenIn(t.Config) })
	for _, a := range parts {
		if a.IsOptional() && t.appearsInIDByItself(a, parts) {
			fixedArguments = append(fixedArguments, &ownership.FixedArgument{Argument: a, Because: "is a part of the object's id"})
		}
	}
	return fixedArguments
}

// appearsInIDByItself reports whether an argument's value is a part of the object's id in its own right. It is not
// if the id only has it inside another argument's value, as when a database is named after its owner.
func (t *trial) appearsInIDByItself(a *argument.Argument, parts []*argument.Argument) bool {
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

// mustStayAsWritten reports whether an argument must not be edited, because it identifies the object, or is inside
// or around an argument that does.
func (t *trial) mustStayAsWritten(a *argument.Argument) bool {
	return t.enclosingFixedArgument(a) != nil || slices.ContainsFunc(t.fixedArguments, func(fixed *ownership.FixedArgument) bool {
		return a.Encloses(fixed.Argument) && fixed.Argument.IsWrittenIn(t.Config)
	})
}

// enclosingFixedArgument returns the unchangeable argument that is a or contains a. It returns nil if there is
// none.
func (t *trial) enclosingFixedArgument(a *argument.Argument) *ownership.FixedArgument {
	for _, fixed := range t.fixedArguments {
		if fixed.Argument.Encloses(a) {
			return fixed
		}
	}
	return nil
}

// withholdIfUnsafe records an argument as not tried if no value is safe to give it, and reports whether it did so.
func (t *trial) withholdIfUnsafe(a *argument.Argument) bool {
	reason := t.enclosingFixedArgument(a)
	if reason == nil && !t.values.HasAny(a) {
		reason = &ownership.FixedArgument{Argument: a, Because: "needs a value that probe cannot make up, such as the id of another copy"}
	}
	if reason != nil {
		t.coverage.set(a, Withheld, reason)
	}
	return reason != nil
}
