package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/check/search"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// sortAndGroupIssues returns one issue for each faulty location, the most severe first. It fills in each issue's Cause
// field, which is the key by which a report groups issues into one finding.
func sortAndGroupIssues(ctx context.Context, issues []issue.Issue, module *search.ModuleSearchContext, tree *config.ModuleTree) []issue.Issue {
	slices.SortFunc(issues, issue.CompareBySeverityThenPosition)
	// Errors and warnings that look alike share a cause only if the same variable values break each of them. leaders holds
	// the first issue of each such group.
	leaders := map[string][]issue.Issue{}
	for i, found := range issues {
		if found.Cause != "" || found.Reporter == issue.ByRule {
			continue
		}
		key := groupingKeyForIssuesWithSameCause(found, module.Space, tree)
		if key != "" && found.Severity != finding.Note {
			group := slices.IndexFunc(leaders[key], func(leader issue.Issue) bool {
				return inputsDifferOnlyInCreateSwitches(leader, found, module.Space) || search.SameInputsCauseBothIssues(ctx, module, leader, found)
			})
			if group < 0 {
				group = len(leaders[key])
				leaders[key] = append(leaders[key], found)
			}
			key = fmt.Sprint(key, " group ", group)
		}
		issues[i].Cause = key
	}
	return issue.KeepMostSevereOfEachFault(issue.ExpandToOneIssuePerLocation(issues))
}

// inputsDifferOnlyInCreateSwitches reports whether two issues have the same values for the variables that their failing expressions
// read. Their other values then only choose between resources, as between two near copies of which one is created.
func inputsDifferOnlyInCreateSwitches(a, b issue.Issue, space *inputs.SearchSpace) bool {
	read := dependenciesOfFailure(a, space).InputsRead()
	valuesRead := func(found issue.Issue) (values []cty.Value) {
		for _, in := range read {
			value := space.ValueOfInput(in, found.Inputs)
			if value == cty.NilVal {
				value = cty.DynamicVal
			}
			values = append(values, value)
		}
		return values
	}
	return slices.EqualFunc(valuesRead(a), valuesRead(b), cty.Value.RawEquals)
}

func dependenciesOfFailure(found issue.Issue, space *inputs.SearchSpace) inputs.ExpressionDependencies {
	if found.Reporter == issue.ByEngine {
		return space.DependenciesOfSubexpressionAt(found.Node, found.Culprit)
	}
	return space.DependenciesOfArgumentsAndBlocks(found.InvolvedArgumentsAndBlocks()...)
}

// groupingKeyForIssuesWithSameCause returns a string that is equal for issues with the same cause, so that a report can
// show those issues as one finding. For example, two warnings get the same key if the same variables lead to the same
// error. Two notes (issues of the lowest severity) get the same key if they involve the same variables and were given
// that low severity for the same reason. The key "" means that the issue is reported on its own.
func groupingKeyForIssuesWithSameCause(found issue.Issue, space *inputs.SearchSpace, tree *config.ModuleTree) string {
	if found.Node == nil {
		return ""
	}
	dependencies := space.DependenciesOfArgumentsAndBlocks(found.InvolvedArgumentsAndBlocks()...)
	if found.Severity != finding.Note {
		dependencies = dependenciesOfFailure(found, space)
		// Return the empty key, so that the issue is reported on its own, in two cases. The first is a failing
		// expression that reads no variable, because that mistake has to be fixed in each place where it is written.
		// The second is an error that Terraform reports only in a root module.
		if len(dependencies.InputsRead()) == 0 || found.OnlyAsRoot {
			return ""
		}
		return fmt.Sprint(
			found.FindingKind(),
			found.Summary,
			found.Messages,
			failingExpressionTextOrArgumentPath(found, tree),
			sortedInputAddresses(dependencies.InputsRead()),
		)
	}
	switch found.NoteReason {
	case issue.UnexpectedNull:
		return string(found.NoteReason)
	case issue.GeneratedValue:
		// If the module only passes on a value that the check command made up, and the provider rejects that value, the
		// module is not at fault. All issues of this sort get the same key, so that the report shows them as one.
		if found.Kind == finding.InvalidValue && len(dependencies.InputsPassedUnchanged()) > 0 {
			return string(found.NoteReason)
		}
	case issue.OptInDeprecation, issue.CallersConflict:
		return fmt.Sprint(found.NoteReason, found.Object.Address)
	}
	return fmt.Sprint(found.NoteReason, namesOfVariablesCausingIssue(found, dependencies))
}

// failingExpressionTextOrArgumentPath returns the module's folder and the source text of the expression that failed to
// evaluate. For an error from a provider, the function returns the path of the rejected argument instead.
func failingExpressionTextOrArgumentPath(found issue.Issue, tree *config.ModuleTree) string {
	if found.Reporter != issue.ByEngine {
		return found.Path
	}
	at := found.Culprit
	if at.Empty() {
		at = found.Range
	}
	return found.Object.Module.Config.Dir + tree.SourceWithoutFormatting(at)
}

// namesOfVariablesCausingIssue returns names that identify the cause of an issue. It returns the first of these lists
// that is not empty:
//
//   - The variables that must be set to reproduce the issue, and that the failing expression also reads.
//   - All the variables that must be set to reproduce the issue.
//   - A list with one entry, made of the resource's address and the argument's path.
func namesOfVariablesCausingIssue(found issue.Issue, dependencies inputs.ExpressionDependencies) []string {
	var all, reaching []string
	for _, choice := range found.Inputs {
		all = append(all, choice.Input.Variable.Name)
		if slices.ContainsFunc(dependencies.InputsRead(), func(in *inputs.ModuleInput) bool { return in.Variable == choice.Input.Variable }) {
			reaching = append(reaching, choice.Input.Variable.Name)
		}
	}
	if len(reaching) > 0 {
		return slices.Compact(reaching)
	}
	if len(all) == 0 {
		return []string{found.ResourceAddressAndArgumentPath()}
	}
	return slices.Compact(all)
}

func sortedInputAddresses(moduleInputs []*inputs.ModuleInput) []string {
	var texts []string
	for _, in := range moduleInputs {
		texts = append(texts, in.Address())
	}
	slices.Sort(texts)
	return texts
}
