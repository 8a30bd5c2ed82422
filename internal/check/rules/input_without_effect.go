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
	Doc:   "An input is written into an argument, but a guard or a `try` keeps it from ever arriving there.",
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
		// Label identifies this issue, and Cause is the key by which a report groups issues. Cause uses the address
		// without "[*]", so that issues about var.list and var.list[*] are reported as one finding.
		found.Label = in.Address()
		found.Cause = "no effect of " + addrs.WithoutIndexesAndKeys(in.Address())
		issues = append(issues, found)
	}
	return issues
}

// argumentsReceivingInputUnchanged returns the arguments and blocks to which a variable's value may be passed
// unchanged. The caller then tests whether the variable affects any of them. The function returns nil if the variable
// is also used in some other way, such as in a string template, because the variable could then have an effect that
// this test would miss.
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
			// Outputs are ignored. An output often just echoes the input or a resource's argument, which does not show
			// that the input has any effect.
		case slices.ContainsFunc(flow.InputsPassedUnchanged(), isWithin):
			nodes = append(nodes, node)
		case slices.ContainsFunc(flow.InputsFlowingIntoValue(), isWithin) || in.Type == cty.Bool:
			return nil
		}
	}
	return nodes
}

// changingInputValueMayChangeArgument reports whether switching an input between two values may change an argument. It
// returns false only if the argument had the same known value for both, under every combination of its other inputs.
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

// argumentValueHashPerInstance evaluates an argument with the variable values in set, and returns the hash of the
// argument's value in each resource instance. The second result is false if the argument's value is unknown. It is also
// false if a validation rejected the variable values, and that validation might have passed with a different value of
// some unrelated variable.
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
