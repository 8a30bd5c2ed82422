package rules

import (
	"fmt"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// mixedValues finds a conditional such as `var.on ? merge(var.x, { a = true }) : var.x`. Its two results have different
// attributes, so Terraform converts both to maps, and that works only while all the values have one type.
var mixedValues = Rule{
	Name:     finding.RuleMixedValues,
	Doc:      "A conditional fails when an untyped input holds values of different types, such as a string and a list.",
	rootOnly: true,
	check:    applyCheckToEachArgumentAndBlock(checkConditionalFailsOnMixedValues),
}

func checkConditionalFailsOnMixedValues(target RuleTarget, node *eval.ExprOrBlockNode) []issue.Issue {
	seed, reached := target.Coverage.FirstInputsThatReachedArgument(node)
	if !reached || node.Role != eval.Argument {
		return nil
	}
	for _, variable := range target.Space.DependenciesOfExpression(node).InputsPassedUnchanged() {
		like, mixed := target.Space.SampleObjectsWithOneAndTwoValueTypes(variable)
		// A variable that ends up in a map, such as tags, cannot hold mixed values anyway.
		goesIntoMap := func(reader *eval.ExprOrBlockNode) bool { return reader.Field != nil && reader.Field.Type.IsMapType() }
		if mixed == nil || slices.ContainsFunc(target.Usage.NodesReadingInput(variable), goesIntoMap) {
			continue
		}
		set := seed.CopyWithChoicesAdded(mixed)
		fault, fails := faultThatCertainlyOccursIn(target, node, set)
		if !fails || fault.Summary != eval.InconsistentConditional || !evaluatesWithoutError(target, node, seed.CopyWithChoicesAdded(like)) {
			continue
		}
		fault.Messages = append(fault.Messages, fmt.Sprintf(
			"The type of %s allows values of different types, but this conditional works only while they all have the same one. "+
				"Give both results the same attributes, or move the conditional inside merge().", variable.Address()))
		return []issue.Issue{{Fault: fault, Object: target.Object, Inputs: set, Severity: finding.Warning}}
	}
	return nil
}
