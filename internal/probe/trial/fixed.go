package trial

import (
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/ownership"
	"github.com/tfwitness/tfwitness/internal/provider/refusal"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// findUnchangeableArguments returns the arguments that must not be edited, because an edit could affect another
// remote object. These are arguments such as `name` and `region`, and any optional argument whose value is part of
// the object's id. Call it after the object has been created from the user's configuration, and before any argument
// is edited.
func (t *resourceArgumentTester) findUnchangeableArguments() []*ownership.UnchangeableArgument {
	fixedArguments := slices.Clone(t.Copy.EditRestrictions().Arguments)
	parts := slices.DeleteFunc(t.Copy.ArgumentsWhoseValuesAppearInID(), func(a *argument.Argument) bool { return !a.IsSetIn(t.Config) })
	for _, a := range parts {
		if a.IsOptional() && t.objectIDIsBuiltFromArgument(a, parts) {
			fixedArguments = append(fixedArguments, &ownership.UnchangeableArgument{Argument: a, Because: "is a part of the object's id"})
		}
	}
	return fixedArguments
}

// objectIDIsBuiltFromArgument reports whether the object's id seems to be built from the argument's value. The result
// is false if the value appears in the id only as a part of another argument's value. For example, the id "alice_db" is
// built from `name = "alice_db"`, and not from `owner = "alice"`.
func (t *resourceArgumentTester) objectIDIsBuiltFromArgument(a *argument.Argument, argumentsFoundInID []*argument.Argument) bool {
	text := compare.PrimitiveAsString(a.FirstValueIn(t.Config))
	inOthers := 0
	for _, other := range argumentsFoundInID {
		otherText := compare.PrimitiveAsString(other.FirstValueIn(t.Config))
		// isEqualRival is true if another optional argument has exactly the same value as the argument being checked.
		// If that value appears in the object's id, it could have come from either argument. To be safe, the id is then
		// assumed to be built from both.
		isEqualRival := otherText == text && other.IsOptional()
		if !isEqualRival {
			inOthers += strings.Count(otherText, text)
		}
	}
	return strings.Count(t.Copy.ObjectID(), text) > inOthers
}

// argumentMustNotBeEdited reports whether editing an argument could change which object the resource refers to. That is the
// case for an argument that identifies the object, for an argument nested in such an argument, and for a block that
// contains one.
func (t *resourceArgumentTester) argumentMustNotBeEdited(a *argument.Argument) bool {
	return t.findUnchangeableArgumentOrParentBlock(a) != nil || slices.ContainsFunc(t.fixedArguments, func(fixed *ownership.UnchangeableArgument) bool {
		return a.IsSameAsOrAncestorOf(fixed.Argument) && fixed.Argument.IsSetIn(t.Config)
	})
}

// findUnchangeableArgumentOrParentBlock checks the given argument, and each block that contains it, against the list of
// arguments that must not be edited, such as `name` and `region`. It returns the matching list entry, which includes
// the reason, or nil if nothing matches.
func (t *resourceArgumentTester) findUnchangeableArgumentOrParentBlock(a *argument.Argument) *ownership.UnchangeableArgument {
	for _, fixed := range t.fixedArguments {
		if fixed.Argument.IsSameAsOrAncestorOf(a) {
			return fixed
		}
	}
	return nil
}

// skipArgumentIfNoValueIsSafeToTry checks whether there is a test value for the argument that cannot affect existing remote
// objects. If there is none, it records the argument as not tested, and returns true.
func (t *resourceArgumentTester) skipArgumentIfNoValueIsSafeToTry(a *argument.Argument) (skipped bool) {
	reason := t.findUnchangeableArgumentOrParentBlock(a)
	if reason == nil && !t.values.HasValueToTryFor(a) {
		reason = &ownership.UnchangeableArgument{Argument: a, Because: "needs a value that probe cannot make up, such as the id of another copy"}
	}
	if reason != nil {
		t.coverage.setStatus(a, Withheld, reason)
	}
	return reason != nil
}

// tryHarmlessValuesForRiskyArguments creates an object with each of the arguments that may not be varied, but that have one
// value which is safe.
func (t *resourceArgumentTester) tryHarmlessValuesForRiskyArguments() {
	restrictions := t.Copy.EditRestrictions()
	for _, a := range t.tree.Top {
		var edits argument.Edits
		switch entry := t.coverage.entries[a]; {
		case entry == nil:
		case entry.Outcome == Withheld:
			edits = restrictions.AllowWritingCurrentLocationExplicitly(a, t.defaults[a])
		case entry.Outcome == Refused && refusal.ClassifySDKValidationError(entry.Reason.Error()) == refusal.Conflict:
			edits = restrictions.AllowRandomNameAsPrefix(a)
		}
		if edits == nil {
			continue
		}
		if step, err := t.createWithEdits(edits); err == nil {
			t.coverage.setStatus(a, Tried, nil)
			t.queueSuspectedFaults(step, finding.OnCreate, edits.WithoutEditsToArguments(a), edits.OnlyEditsToArguments(a))
			t.confirmSuspectedFaults()
		}
	}
}
