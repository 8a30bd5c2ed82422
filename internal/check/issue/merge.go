package issue

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding"
)

// DropConflictsThatContainSmallerOnes drops a conflict among several arguments if another issue already reports a
// conflict among just some of them.
func DropConflictsThatContainSmallerOnes(issues []Issue) []Issue {
	return slices.DeleteFunc(slices.Clone(issues), func(i Issue) bool { return slices.ContainsFunc(issues, i.conflictsOverSupersetOfArguments) })
}

func (i Issue) conflictsOverSupersetOfArguments(other Issue) bool {
	bothConflicts := i.Kind == finding.Conflict && other.Kind == finding.Conflict
	otherIsSmaller := len(other.Involved) >= 2 && len(other.Involved) < len(i.Involved)
	otherIsWeaker := other.Severity.Rank() < i.Severity.Rank() && len(other.Inputs) > len(i.Inputs)
	if !bothConflicts || !otherIsSmaller || otherIsWeaker {
		return false
	}
	return !slices.ContainsFunc(other.Involved, func(argument InvolvedArgument) bool { return !slices.Contains(i.Involved, argument) })
}

// MergeRepeatedIssues combines the issues in which one mistake shows in several arguments of a resource. It keeps the
// first, and stores the others in its Repeats.
func MergeRepeatedIssues(issues []Issue) []Issue {
	var merged []Issue
	for _, next := range issues {
		first := slices.IndexFunc(merged, next.isRepeatOf)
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

func (i Issue) isRepeatOf(other Issue) bool {
	alike := i.Kind == other.Kind && i.Severity == other.Severity && slices.Equal(i.Inputs, other.Inputs)
	if !alike || i.Node == nil || other.Node == nil {
		return false
	}
	if i.Kind == finding.MissingRequired {
		return i.Node.Parent != nil && i.Node.Parent == other.Node.Parent && len(i.Inputs) > 0
	}
	hasSameCause := len(i.Inputs) > 0 || slices.Equal(i.Messages, other.Messages)
	return i.Kind == finding.EvalError && i.Summary == other.Summary && hasSameCause
}

// DemoteIssuesHiddenByUpstreamFault lowers an issue to a note if the same inputs cause a warning in something that
// it depends on. Terraform would stop at that other fault first.
func DemoteIssuesHiddenByUpstreamFault(issues []Issue) {
	reported := map[FaultKey]bool{}
	for _, i := range issues {
		// A fault that occurs with the defaults blocks everything after it under any inputs, so it is no reason to
		// demote these issues.
		if i.Severity == finding.Warning && i.MakesTerraformFail() && !i.ByDefault {
			reported[i.FaultKey] = true
		}
	}
	for at, i := range issues {
		if slices.ContainsFunc(i.Blockers, func(key FaultKey) bool { return reported[key] }) {
			issues[at].DemoteToNote(FollowsAnother)
		}
	}
}
