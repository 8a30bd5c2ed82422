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
	// Rule names the rule that found the issue. It is empty for an issue that the search found.
	Rule     finding.Rule
	Object   *eval.Object
	Inputs   inputs.Set
	Severity finding.Severity
	// NoteReason says why the issue is only a note. It is empty for a warning or an error.
	NoteReason NoteReason
	// Deprecation is the exact kind of a deprecation, and empty for any other fault.
	Deprecation finding.Kind
	// Blockers lists the faults that the same inputs cause in things that this resource depends on. Terraform
	// would report those first.
	Blockers []Key
	// ByDefault is set if the fault occurs with the variables' default values.
	ByDefault bool
	// Cause is a key that is shared by the issues that a report groups into one finding. An issue with an empty
	// Cause is reported on its own.
	Cause string
	// Repeats holds the issues that MergeRepeats found to be the same mistake in other arguments.
	Repeats []Issue
}

// NoteReason says why an issue is only a note. It completes the sentence "This is a note because".
type NoteReason string

// The reasons why an issue is only a note.
const (
	UnexpectedNull     NoteReason = "the module never compares that input with null"
	GeneratedShape     NoteReason = "the length or shape of that input was made up"
	GeneratedValue     NoteReason = "the value was made up"
	MismatchedLengths  NoteReason = "one collection was given elements while another was left empty"
	CallersConflict    NoteReason = "the caller gave a value for each of these arguments"
	CallersOmission    NoteReason = "it takes another input, which the caller has not set"
	DependsOnUnknown   NoteReason = "it depends on a value that only a real run can know"
	BlockedUpstream    NoteReason = "the engine would stop at another fault first"
	FollowsAnother     NoteReason = "the inputs that cause it also cause another finding, which the engine meets first"
	RequiredAttribute  NoteReason = "the type may mirror a value that callers pass on whole"
	NeedsEarlyValue    NoteReason = "the module needs that value to decide which instances there are"
	MaybeNewerLanguage NoteReason = "a newer engine may know the name, and validate reports it if yours does not"
	OptInDeprecation   NoteReason = "only a caller who sets that input sees the warning"
)

// Demote lowers the issue's severity to a note, and records the reason.
func (i *Issue) Demote(reason NoteReason) { i.Severity, i.NoteReason = finding.Note, reason }

// FindingKind returns the kind that the issue is reported as.
func (i Issue) FindingKind() finding.Kind { return cmp.Or(i.Deprecation, i.Kind) }

// Compare orders issues by severity, the most severe first, and then by their position in the source.
func Compare(a, b Issue) int {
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
	switch i.FindingKind() {
	case finding.Conflict:
		return subject + " conflicts with " + cmp.Or(strings.Join(i.otherPaths(), " and "), "another argument")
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

func (i Issue) otherPaths() []string {
	var paths []string
	for _, argument := range i.Involved {
		if argument.Path != i.Path {
			paths = append(paths, argument.Path)
		}
	}
	return paths
}

// ShowsOnlyInApply reports whether the issue is a provider's error in a data source that depends on a managed
// resource. Terraform validates such a data source only when it reads it, which may be during the apply.
func (i Issue) ShowsOnlyInApply() bool {
	hasMode := func(object *eval.Object, mode addrs.Mode) bool {
		return object.Resource != nil && object.Resource.Mode == mode
	}
	return i.Reporter == ByProvider && hasMode(i.Object, addrs.Data) &&
		slices.ContainsFunc(i.Object.Upstream(), func(object *eval.Object) bool { return hasMode(object, addrs.Managed) })
}
