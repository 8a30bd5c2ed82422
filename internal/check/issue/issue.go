package issue

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Issue is a fault in a module, together with its severity and the fewest variable values that cause it.
type Issue struct {
	Fault
	// Rule names the lint rule that found the issue. It is empty for an issue that was found by evaluating the module
	// with many combinations of variable values.
	Rule   finding.CheckRuleName
	Object *eval.Declaration
	// ShownIn is the declaration that holds the issue's source range, if that is not Object.
	ShownIn  *eval.Declaration
	Inputs   inputs.InputSet
	Severity finding.Severity
	// NoteReason says why the issue has the lowest severity, "note". It is empty for a warning or an error.
	NoteReason SeverityDowngradeReason
	// Omitted is the variable or attribute that the module's caller should have set to avoid the error. It is used only
	// if the error is blamed on the caller for that reason, and is therefore reported at the lowest severity.
	Omitted *inputs.ModuleInput
	// Deprecation says whether a deprecated argument is used by default, used under some variable values, or used only
	// when the caller asks for it. It is empty if the issue is not about a deprecation.
	Deprecation finding.Kind
	// Blockers lists the errors that the same variable values cause in the resources, local values and module calls
	// that this issue's resource depends on. Terraform would stop at those errors before it got to this issue.
	Blockers []FaultKey
	// Suspects lists the inputs that the failing part of an expression reads. Where such an input is missing because the
	// object around it is null, the list has that object in its place.
	Suspects []*inputs.ModuleInput
	// ByDefault is set if the fault occurs with the variables' default values.
	ByDefault bool
	// Cause is a key that is shared by the issues that a report groups into one finding. An issue with an empty
	// Cause is reported on its own.
	Cause string
	// Repeats holds the issues that were merged into this one, because they are the same mistake in other arguments of
	// the same resource.
	Repeats []Issue
}

// SeverityDowngradeReason says why an issue has the lowest severity, "note". Its text completes the sentence "This is a
// note because" in a report.
type SeverityDowngradeReason string

// These are the reasons for which an issue gets the lowest severity, "note".
const (
	UnexpectedNull     SeverityDowngradeReason = "it needs an input to be null, and nothing in the module suggests that null is allowed there"
	GeneratedShape     SeverityDowngradeReason = "tfwitness made up the length or structure of the input, and a real one may work"
	GeneratedValue     SeverityDowngradeReason = "tfwitness made up the value, and a real one may work"
	MismatchedLengths  SeverityDowngradeReason = "one list or map was given elements while another was left empty, and callers may be meant to fill both"
	CallersConflict    SeverityDowngradeReason = "the caller set each of the conflicting arguments, and can leave one out"
	CallersOmission    SeverityDowngradeReason = "the caller is expected to give a suitable value for" // In a report, the name of the omitted variable follows this text.
	DependsOnUnknown   SeverityDowngradeReason = "it depends on a value that only a real run can know"
	BlockedUpstream    SeverityDowngradeReason = "with these inputs, the engine would stop at another error first"
	FollowsAnother     SeverityDowngradeReason = "the same inputs cause another finding, and the engine would stop at that one first"
	RequiredAttribute  SeverityDowngradeReason = "the type may mirror another module's output, so that callers can pass that output in whole"
	NeedsEarlyValue    SeverityDowngradeReason = "the module needs that value to decide which instances to create"
	MaybeNewerLanguage SeverityDowngradeReason = "a newer Terraform or OpenTofu may know the name. Run validate to see whether yours does"
	CallersOrder       SeverityDowngradeReason = "it does no harm as long as callers only add elements at the end of the list"
	EmptyFallback      SeverityDowngradeReason = "the fallback is empty, and a provider usually treats null in the same way"
	MayNeverHaveWorked SeverityDowngradeReason = "tfwitness made up the value, and the API may always have refused it"
	OptInDeprecation   SeverityDowngradeReason = "only a caller who sets that input sees the deprecation warning"
)

// SeverityDowngradeReasonText returns the words that complete the sentence "This is a note because" in a report. It
// returns "" if the issue is a warning or an error.
func (i Issue) SeverityDowngradeReasonText() string {
	if i.NoteReason == CallersOmission {
		return string(i.NoteReason) + " " + i.Omitted.Address()
	}
	return string(i.NoteReason)
}

// DowngradeSeverityToNote lowers the issue to the lowest severity, "note", and records the reason.
func (i *Issue) DowngradeSeverityToNote(reason SeverityDowngradeReason) {
	i.Severity, i.NoteReason = finding.Note, reason
}

// FindingKind returns the kind of finding under which the issue appears in a report.
func (i Issue) FindingKind() finding.Kind { return cmp.Or(i.Deprecation, i.Kind) }

// CompareBySeverityThenPosition orders issues by severity, the most severe first, and then by their position in the
// source.
func CompareBySeverityThenPosition(a, b Issue) int {
	return cmp.Or(
		b.Severity.Rank()-a.Severity.Rank(),
		cmp.Compare(a.Range.Filename, b.Range.Filename), cmp.Compare(a.Range.Start.Byte, b.Range.Start.Byte),
		cmp.Compare(a.Object.Address, b.Object.Address), cmp.Compare(a.FindingKind(), b.FindingKind()), cmp.Compare(a.Label, b.Label),
		cmp.Compare(a.Range.End.Byte, b.Range.End.Byte),
	)
}

// Headline returns the one-line title of the issue's finding.
func (i Issue) Headline() string {
	if i.Reporter != ByProvider {
		return i.Summary
	}
	subject := cmp.Or(i.Path, i.Object.Address)
	if i.OnlyWarns {
		return "The provider warns about " + subject
	}
	if i.IsNullElement {
		return subject + " holds a null element"
	}
	switch i.FindingKind() {
	case finding.Conflict:
		return subject + " conflicts with " + cmp.Or(strings.Join(i.pathsOfOtherInvolvedArguments(), " and "), "another argument")
	case finding.MissingRequired:
		if len(i.Involved) > 1 {
			return "A required argument is missing"
		}
		return subject + " is required but not set"
	case finding.DeprecatedInUse:
		return subject + " is deprecated, and in use by default"
	case finding.DeprecatedReachable:
		return subject + " is deprecated, and some inputs put it to use"
	case finding.DeprecatedDormant:
		return subject + " is deprecated, but not set by default"
	default:
		return "The provider refuses the value of " + subject
	}
}

func (i Issue) pathsOfOtherInvolvedArguments() []string {
	var paths []string
	for _, argument := range i.Involved {
		if argument.Path != i.Path {
			paths = append(paths, argument.Path)
		}
	}
	return paths
}

// CannotBeShownByMockedPlan reports whether the error comes from a provider's plan or from its API. A test with mock providers gets
// to neither.
func (i Issue) CannotBeShownByMockedPlan() bool {
	return i.IsNullElement || i.Rule == finding.RuleNumberWithoutUnit
}

// MayFailOnlyDuringApply reports whether the issue is a provider's error in a data source that depends on a managed
// resource. Terraform validates such a data source only when it reads the data, which may be during the apply.
func (i Issue) MayFailOnlyDuringApply() bool {
	return i.Reporter == ByProvider && i.Object.HasResourceMode(addrs.Data) &&
		slices.ContainsFunc(i.Object.TransitiveDependencies(), func(object *eval.Declaration) bool { return object.HasResourceMode(addrs.Managed) })
}
