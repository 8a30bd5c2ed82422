package issue

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/finding"
)

// DropRedundantArgumentConflicts removes redundant issues about conflicting arguments. For example, an issue
// saying that a, b and c conflict is removed if another issue already says that a and b conflict.
func DropRedundantArgumentConflicts(issues []Issue) []Issue {
	return slices.DeleteFunc(slices.Clone(issues), func(i Issue) bool { return slices.ContainsFunc(issues, i.isArgumentConflictMadeRedundantBy) })
}

func (i Issue) isArgumentConflictMadeRedundantBy(other Issue) bool {
	bothConflicts := i.Kind == finding.Conflict && other.Kind == finding.Conflict
	otherIsSmaller := len(other.Involved) >= 2 && len(other.Involved) < len(i.Involved)
	otherIsWeaker := other.Severity.Rank() < i.Severity.Rank() && len(other.Inputs) > len(i.Inputs)
	if !bothConflicts || !otherIsSmaller || otherIsWeaker {
		return false
	}
	return !slices.ContainsFunc(other.Involved, func(argument ArgumentInvolvedInFault) bool { return !slices.Contains(i.Involved, argument) })
}

// KeepMostSevereOfEachFault removes an issue if another issue is about the same fault, and is at least as severe. The search
// may see a fault only with made-up values and call it a note, while a rule proves with other values that the module is to blame.
func KeepMostSevereOfEachFault(issues []Issue) []Issue {
	slices.SortStableFunc(issues, func(a, b Issue) int { return b.Severity.Rank() - a.Severity.Rank() })
	seen := map[string]bool{}
	return slices.DeleteFunc(issues, func(found Issue) bool {
		isRepeated := seen[found.Fingerprint()]
		seen[found.Fingerprint()] = true
		return isRepeated
	})
}

// MergeIssuesWithSameMistake combines the issues that are caused by the same mistake in several arguments of one
// resource. It keeps the first such issue, and stores the others in that issue's Repeats field.
func MergeIssuesWithSameMistake(issues []Issue) []Issue {
	var merged []Issue
	for _, next := range issues {
		first := slices.IndexFunc(merged, next.isSameMistakeAs)
		if first < 0 {
			merged = append(merged, next)
			continue
		}
		merged[first].Repeats = append(merged[first].Repeats, next)
		if next.Kind == finding.MissingRequired {
			merged[first].Messages = slices.Concat(merged[first].Messages, next.Messages)
			merged[first].Involved = slices.Concat(merged[first].Involved, next.Involved)
		}
	}
	return merged
}

func (i Issue) isSameMistakeAs(other Issue) bool {
	alike := i.Kind == other.Kind && i.Severity == other.Severity && slices.Equal(i.Inputs, other.Inputs)
	if !alike || i.Node == nil || other.Node == nil {
		return false
	}
	if i.Kind == finding.MissingRequired {
		return i.Node.Parent != nil && i.Node.Parent == other.Node.Parent && len(i.Inputs) > 0
	}
	hasSameCause := slices.ContainsFunc(i.Suspects, func(in *inputs.ModuleInput) bool { return slices.Contains(other.Suspects, in) })
	if len(i.Suspects)+len(other.Suspects) == 0 {
		hasSameCause = slices.Equal(i.Messages, other.Messages)
	}
	return i.Kind == finding.EvalError && i.Summary == other.Summary && hasSameCause
}

// DowngradeIssuesMaskedByDependencyError lowers an issue to the lowest severity, "note", if the same variable values
// also cause a reported error in something that the issue's resource depends on. Terraform would stop at that
// other error first.
func DowngradeIssuesMaskedByDependencyError(issues []Issue) {
	reported := map[FaultKey]bool{}
	for _, i := range issues {
		// Collect the errors that could hide another issue, because Terraform would stop at them first. Leave out an
		// error that occurs even with the default variable values. Such an error occurs in nearly every test, so it
		// would lower the severity of every issue in the resources that depend on the failing one.
		if i.Severity == finding.Warning && i.MakesTerraformFail() && !i.ByDefault {
			reported[i.FaultKey] = true
		}
	}
	for at, i := range issues {
		if slices.ContainsFunc(i.Blockers, func(key FaultKey) bool { return reported[key] }) {
			issues[at].DowngradeSeverityToNote(FollowsAnother)
		}
	}
}
