package rules

import (
	"cmp"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// undeclaredName finds a reference to something that the module does not declare, and an argument or block that
// the provider's schema lacks. Inside a dynamic block, Terraform notices such a mistake only when a caller's
// inputs give that block an instance.
var undeclaredName = Rule{
	Name:  finding.RuleUndeclaredName,
	Doc:   "A reference, function, argument or block is declared neither by the module nor by the provider.",
	check: checkUndeclaredReferenceOrArgument,
}

func checkUndeclaredReferenceOrArgument(target RuleTarget) []issue.Issue {
	var issues []issue.Issue
	for _, unresolved := range target.Object.Unresolved {
		node := unresolved.Node
		found := newWarningAtArgumentOrBlock(finding.EvalError, node, inputsUnderWhichArgumentIsEvaluated(target, node), unresolved.Summary, unresolved.Detail)
		found.Range = *unresolved.Subject
		found.Label = unresolved.Summary
		found.Cause = target.Object.Address + unresolved.Detail
		switch {
		case unresolved.Misspelled:
		case unresolved.Summary == eval.UnknownFunction:
			found.DowngradeSeverityToNote(issue.MaybeNewerLanguage)
		case node.InDynamicBlock() || node.Role == eval.DynamicBlock:
		case unresolved.Certain:
			found.Severity = finding.Error
		default:
			found.DowngradeSeverityToNote(issue.MaybeNewerLanguage)
		}
		issues = append(issues, found)
	}
	return issues
}

// inputsUnderWhichArgumentIsEvaluated returns variable values under which Terraform evaluates an argument or block. An
// argument that the provider's schema lacks is never evaluated, so for such an argument the function returns variable
// values under which the enclosing block exists.
func inputsUnderWhichArgumentIsEvaluated(target RuleTarget, node *eval.ExprOrBlockNode) inputs.InputSet {
	if seed, reached := target.Coverage.FirstInputsThatReachedArgument(node); reached {
		return seed
	}
	holder := cmp.Or(node.Parent, node.Owner.Repetition)
	if holder == nil {
		return nil
	}
	example, _ := target.Coverage.SmallestInputsThatSetOrUnsetArgument(holder, eval.Present)
	return example
}
