package trial

import (
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/ownership"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// findFixedArguments returns the arguments that must stay as they are written. They are those that package
// ownership knows by name, and any other optional one whose value is a part of the object's id. Changing
// such an argument could reach another object. Call it while the copy has the user's own configuration.
func (t *trial) findFixedArguments() []*ownership.Fixed {
	fixedArguments := slices.Clone(t.Copy.Fence().Fixed())
	parts := slices.DeleteFunc(t.Copy.Identifying(), func(a *argument.Argument) bool { return !a.IsWrittenIn(t.Config) })
	for _, a := range parts {
		if a.IsOptional() && t.standsInIDByItself(a, parts) {
			fixedArguments = append(fixedArguments, &ownership.Fixed{Argument: a, Because: "is a part of the object's id"})
		}
	}
	return fixedArguments
}

// standsInIDByItself reports whether an argument's value is a part of the id in its own right. It is not
// if the id only has it inside another argument's value, as when a database is named after its owner.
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

// mustStayAsWritten reports whether an argument must stay as written, because it is fixed or holds a fixed argument.
func (t *trial) mustStayAsWritten(a *argument.Argument) bool {
	return t.fixedAround(a) != nil || slices.ContainsFunc(t.fixedArguments, func(fixed *ownership.Fixed) bool {
		return a.Encloses(fixed.Argument) && fixed.Argument.IsWrittenIn(t.Config)
	})
}

// fixedAround returns the fixed argument that an argument is or lies inside, or nil.
func (t *trial) fixedAround(a *argument.Argument) *ownership.Fixed {
	for _, fixed := range t.fixedArguments {
		if fixed.Argument.Encloses(a) {
			return fixed
		}
	}
	return nil
}

// withhold records an argument as withheld if it cannot safely be given any value, and reports whether it did.
func (t *trial) withhold(a *argument.Argument) bool {
	reason := t.fixedAround(a)
	if reason == nil && !t.values.HasAny(a) {
		reason = &ownership.Fixed{Argument: a, Because: "needs a value that probe cannot make up, such as the id of another copy"}
	}
	if reason != nil {
		t.coverage.set(a, Withheld, reason)
	}
	return reason != nil
}
