package rules

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// inputWithoutEffect is the lint rule that finds a variable which appears in an argument's expression but never affects
// the argument's value. That happens when a condition always goes one way, or when a try hides an error. The rule
// evaluates the argument with two different values of the variable, under every combination of the other variables that
// the argument reads. It reports the variable if the two values always give the same result.
var inputWithoutEffect = Rule{
	Name:  finding.RuleInputWithoutEffect,
	Doc:   "An argument's expression refers to an input, but a condition or a `try` always chooses another value, so the input is never used.",
	check: checkInputWithoutEffect,
}

func checkInputWithoutEffect(target RuleTarget) []issue.Issue {
	variable := target.Space.InputForRootVariable(target.Object)
	if variable == nil || variable.IsDeprecated() {
		return nil
	}
	var issues []issue.Issue
	for _, in := range variable.SelfAndAllNestedInputs() {
		values := target.Space.TwoDistinctSampleValues(in)
		nodes := argumentsReceivingInputUnchanged(target, in)
		if values == nil || len(nodes) == 0 ||
			slices.ContainsFunc(nodes, func(node *eval.ExprOrBlockNode) bool {
				return changingInputValueMayChangeArgument(target, node, values)
			}) {
			continue
		}
		seed, _ := target.Coverage.FirstInputsThatReachedArgument(nodes[0])
		found := newWarningAtArgumentOrBlock(
			finding.InputIgnored,
			nodes[0],
			seed.CopyWithChoicesAdded(values[0]),
			fmt.Sprintf("%s never reaches %s", in.Address(), nodes[0].Path),
			fmt.Sprintf(
				"The expression uses %s, but its result is the same whatever value that has, under every combination of the expression's other inputs. "+
					"Look for a condition that always goes one way, or a try that hides an error.",
				in.Address(),
			),
		)
		// found.Label makes the issue unique, so it holds the variable's full address. found.Cause, on the next line,
		// is the key by which a report groups issues. It omits "[*]", so that var.list and var.list[*]
		// share one finding.
		found.Label = in.Address()
		found.Cause = "no effect of " + addrs.WithoutIndexesAndKeys(in.Address())
		issues = append(issues, found)
	}
	return issues
}

// argumentsReceivingInputUnchanged returns the arguments and blocks to which a variable's value may be passed
// unchanged. The lint rule reports the variable if changing it affects none of those. If the variable is also used in
// some other way, such as in a string template, the function returns nil, so that the rule skips the variable.
func argumentsReceivingInputUnchanged(target RuleTarget, in *inputs.ModuleInput) []*eval.ExprOrBlockNode {
	if !in.IsDeclaredInVariableType() || target.Usage.IsEnclosingValueUsedInItsEntirety(in) {
		return nil
	}
	var nodes []*eval.ExprOrBlockNode
	for _, node := range target.Usage.NodesReadingInput(in) {
		flow := target.Space.DependenciesOfExpression(node)
		isWithin := func(other *inputs.ModuleInput) bool { return other.IsNestedInOrEqualTo(in) }
		switch {
		case node.Owner.Kind == eval.Output:
			// Ignore a use of the variable in an output. An output often just repeats a variable or a resource's
			// argument, which does not show that the variable has any effect on the infrastructure.
		case slices.ContainsFunc(flow.InputsPassedUnchanged(), isWithin):
			nodes = append(nodes, node)
		case slices.ContainsFunc(flow.InputsFlowingIntoValue(), isWithin) || in.Type == cty.Bool:
			return nil
		}
	}
	return nodes
}

// changingInputValueMayChangeArgument reports whether an argument's value may change when a variable is switched
// between two test values. It returns false only if both test values gave the argument the same known value, under
// every combination of the other variables that the argument reads.
func changingInputValueMayChangeArgument(target RuleTarget, argument *eval.ExprOrBlockNode, twoInputValues []*inputs.InputValueChoice) bool {
	seed, reached := target.Coverage.FirstInputsThatReachedArgument(argument)
	if !reached {
		return true
	}
	compared := false
	differs := func(set inputs.InputSet) bool {
		first, firstKnown := argumentValueHashPerInstance(target, argument, set.CopyWithChoicesAdded(twoInputValues[0]))
		second, secondKnown := argumentValueHashPerInstance(target, argument, set.CopyWithChoicesAdded(twoInputValues[1]))
		compared = compared || len(first) > 0
		return !firstKnown || !secondKnown || !slices.Equal(first, second) || target.Prober.ReachedAttemptLimit()
	}
	if differs(seed) {
		return true
	}
	sets, complete := target.Space.AllInputCombinationsAffectingArgument(seed, argument, twoInputValues[0].Input)
	return !complete || slices.ContainsFunc(sets, differs) || !compared
}

// argumentValueHashPerInstance evaluates an argument with the given variable values, and returns the hash of the
// argument's value in each resource instance. The result known is false if the evaluation was inconclusive. That is the
// case if the argument's value is unknown, or if the evaluation was stopped by a validation that also reads variables
// unrelated to the argument.
func argumentValueHashPerInstance(target RuleTarget, node *eval.ExprOrBlockNode, set inputs.InputSet) (hashes []eval.Hash, known bool) {
	result := target.Prober.EvaluateDeclaration(node.Owner, set)
	if failedValidationReadsUnrelatedInput(target, node, result) {
		return nil, false
	}
	for _, visit := range result.ResultsPerInstanceOf(node) {
		if !visit.Value.IsWhollyKnown() {
			return nil, false
		}
		hashes = append(hashes, visit.Value.Hash)
	}
	return hashes, true
}
