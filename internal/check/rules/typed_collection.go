package rules

import (
	"fmt"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

var typedCollection = Rule{
	Name:  finding.RuleTypedCollection,
	Doc:   "An expression works when an `any` variable is written in place, but fails when it is a typed map or list.",
	check: applyCheckToEachArgumentAndBlock(checkWorksAsLiteralButFailsAsMapOrList),
}

func checkWorksAsLiteralButFailsAsMapOrList(target RuleTarget, node *eval.ExprOrBlockNode) []issue.Issue {
	seed, reached := target.Coverage.FirstInputsThatReachedArgument(node)
	if !reached || node.Expr == nil {
		return nil
	}
	var tried []*eval.Declaration
	for _, in := range target.Space.DependenciesOfExpression(node).InputsRead() {
		if found, fails := issueIfElementsFailOnlyTogether(target, node, seed, in.Parent); fails {
			return []issue.Issue{found}
		}
		if slices.Contains(tried, in.Variable) || target.Prober.ReachedAttemptLimit() {
			continue
		}
		tried = append(tried, in.Variable)
		if found, fails := issueIfVariableFailsOnlyAsMapOrList(target, node, seed, target.Space.InputForRootVariable(in.Variable)); fails {
			return []issue.Issue{found}
		}
	}
	return nil
}

func issueIfVariableFailsOnlyAsMapOrList(
	target RuleTarget,
	node *eval.ExprOrBlockNode,
	baseInputs inputs.InputSet,
	variable *inputs.ModuleInput,
) (issue.Issue, bool) {
	literal, typed := target.Space.SampleValueAsLiteralAndAsMapOrList(variable)
	if typed == nil {
		return issue.Issue{}, false
	}
	// The variable is about to be tested with a value of a map or list type. First remove any test values for the
	// variable's elements and attributes. Writing one of those into the map or list would turn it into an object or a
	// tuple, and the test would no longer use the intended type.
	baseInputs = baseInputs.WithoutValuesForNestedInputsOf(variable)
	set := baseInputs.CopyWithChoicesAdded(typed)
	if !evaluatesWithoutError(target, node, baseInputs.CopyWithChoicesAdded(literal)) {
		return issue.Issue{}, false
	}
	fault, fails := faultThatCertainlyOccursIn(target, node, set)
	fault.Messages = append(fault.Messages, fmt.Sprintf(
		"The same value works when it is written in place, as a literal. It fails as a %s, which is what %s holds when the caller passes a typed variable.",
		typed.Value.Type().FriendlyName(), variable.Address()))
	return issue.Issue{Fault: fault, Object: target.Object, Inputs: set, Severity: finding.Warning, Cause: "typed " + variable.Address()}, fails
}

// issueIfElementsFailOnlyTogether finds an expression that works for each of two elements of a collection, but fails when a caller
// passes both. object is an input of type `any` inside those elements, or nil.
func issueIfElementsFailOnlyTogether(
	target RuleTarget,
	node *eval.ExprOrBlockNode,
	baseInputs inputs.InputSet,
	object *inputs.ModuleInput,
) (issue.Issue, bool) {
	if object == nil || target.Prober.ReachedAttemptLimit() {
		return issue.Issue{}, false
	}
	for _, values := range target.Space.CollectionsWhoseElementsDifferInOneKey(object) {
		base := baseInputs.WithoutValuesForNestedInputsOf(values.Both.Input)
		if !evaluatesWithoutError(target, node, base.CopyWithChoicesAdded(values.First)) ||
			!evaluatesWithoutError(target, node, base.CopyWithChoicesAdded(values.Second)) {
			continue
		}
		set := base.CopyWithChoicesAdded(values.Both)
		if fault, fails := faultThatCertainlyOccursIn(target, node, set); fails {
			fault.Messages = append(fault.Messages, fmt.Sprintf(
				"Each of the two elements works alone. Together they must have one type, so %s becomes a map and is no longer an object.", object.Address()))
			return issue.Issue{Fault: fault, Object: target.Object, Inputs: set, Severity: finding.Warning, Cause: "typed " + object.Address()}, true
		}
	}
	return issue.Issue{}, false
}
