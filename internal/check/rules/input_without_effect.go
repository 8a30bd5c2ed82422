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

// inputWithoutEffect finds an input that appears in the expressions of some arguments but never affects their values,
// because a condition always goes one way or a try hides an error. The rule tries two values for the input, under every
// combination of the other inputs of those arguments, and reports the input if the two values never make a difference.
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
		values := target.Space.TwoDistinctCandidateValues(in)
		nodes := argumentsReceivingInputUnchanged(target, in)
		if values == nil || len(nodes) == 0 ||
			slices.ContainsFunc(nodes, func(node *eval.ExprOrBlockNode) bool { return switchingInputMayChangeArgument(target, node, values) }) {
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
		// Cause is the key by which a report groups issues. The "[*]" is removed from the address in Cause, so that a
		// list and its elements are reported as one finding.
		found.Label = in.Address()
		found.Cause = "no effect of " + addrs.WithoutIndexesAndKeys(in.Address())
		issues = append(issues, found)
	}
	return issues
}

// argumentsReceivingInputUnchanged returns the arguments and blocks that may receive an input's value unchanged. It returns nil if the
// input is also used in some other way, such as in a string template, because the input could then have an effect even
// though those arguments never change.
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

// switchingInputMayChangeArgument reports whether switching an input between two values may change an argument. It returns false
// only if the argument had the same known value for both, under every combination of its other inputs.
func switchingInputMayChangeArgument(target RuleTarget, argument *eval.ExprOrBlockNode, twoInputValues []*inputs.ValueChoice) bool {
	seed, reached := target.Coverage.FirstInputsThatReachedArgument(argument)
	if !reached {
		return true
	}
	compared := false
	differs := func(set inputs.InputSet) bool {
		first, firstKnown := argumentValueHashPerInstance(target, argument, set.CopyWithChoicesAdded(twoInputValues[0]))
		second, secondKnown := argumentValueHashPerInstance(target, argument, set.CopyWithChoicesAdded(twoInputValues[1]))
		compared = compared || len(first) > 0
		return !firstKnown || !secondKnown || !slices.Equal(first, second) || target.Prober.OutOfBudget()
	}
	if differs(seed) {
		return true
	}
	sets, complete := target.Space.AllInputCombinationsAffectingArgument(seed, argument, twoInputValues[0].Input)
	return !complete || slices.ContainsFunc(sets, differs) || !compared
}

// argumentValueHashPerInstance returns the hash of an argument's value in each resource instance, for the given
// variable values. The result known is false if the argument's value is unknown. It is also false if the variable
// values were rejected by a validation that might pass if some other variable were set too.
func argumentValueHashPerInstance(target RuleTarget, node *eval.ExprOrBlockNode, set inputs.InputSet) (hashes []eval.Hash, known bool) {
	result := target.Prober.EvaluateObject(node.Owner, set)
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
