package rules

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// refusedInput finds an input that no caller can use. The usual cause is a condition that tests another input for null,
// although that input's default is empty and not null.
//
// A made-up value that is rejected proves little. So the rule gives the input an unknown value, which stands for all values
// at once, and reports it only if the condition is false even then.
var refusedInput = Rule{
	Name:     finding.RuleRefusedInput,
	Doc:      "The module's own validation or precondition rejects every value of an input.",
	rootOnly: true,
	check:    checkInputAlwaysRefused,
}

// maxOtherInputs is the greatest number of further inputs that a condition may read. The rule tries all their combinations.
const maxOtherInputs = 4

// announcesRefusal matches an error message which says that an input is refused on purpose.
var announcesRefusal = regexp.MustCompile(`(?i)deprecated|removed|renamed|no longer|not (yet )?(supported|implemented|available)|unsupported|instead|reserved`)

func checkInputAlwaysRefused(target RuleTarget) (issues []issue.Issue) {
	variable := target.Space.InputForRootVariable(target.Object)
	if variable == nil || isDocumentedAsDeprecatedOrUnused(target.Object.Variable) {
		return nil
	}
	var refused []*inputs.ModuleInput
	for _, in := range variable.SelfAndAllNestedInputs() {
		isInsideRefused := slices.ContainsFunc(refused, in.IsNestedInOrEqualTo)
		if !in.IsDeclaredInVariableType() || !in.IsEmptyByDefault() || isInsideRefused || target.Usage.IsUnused(in) {
			continue
		}
		set := target.addNonEmptyValueForInput(target.Start, in)
		for _, condition := range target.Prober.EvaluateDeclaration(nil, set).RefusedBy {
			if !announcesRefusal.MatchString(condition.ErrorMessage) && refusesEveryValue(target, condition, in) {
				refused = append(refused, in)
				issues = append(issues, newRefusedInputIssue(condition, in, set))
				break
			}
		}
	}
	return issues
}

func newRefusedInputIssue(condition *eval.ExprOrBlockNode, in *inputs.ModuleInput, set inputs.InputSet) issue.Issue {
	detail := fmt.Sprintf("This condition fails whenever %s is set, with any value, and the other inputs have their defaults or ordinary values. "+
		"Check whether it tests for null an input whose default is empty, or compares with a value that can never match.", in.Address())
	if condition.ErrorMessage != "" {
		detail += "\n\nThe caller gets this error: " + condition.ErrorMessage
	}
	found := newWarningAtArgumentOrBlock(finding.EvalError, condition, set, "The module rejects every value of "+in.Address(), detail)
	found.Label = "refuses " + in.Address()
	found.Cause = "refused by " + condition.Range.String()
	return found
}

// refusesEveryValue reports whether a condition accepts the module's defaults, but rejects every value of one input,
// whatever a caller gives for the other inputs that the condition depends on.
func refusesEveryValue(target RuleTarget, condition *eval.ExprOrBlockNode, in *inputs.ModuleInput) bool {
	refuses := func(set inputs.InputSet) bool {
		return !target.Prober.ReachedAttemptLimit() && slices.Contains(target.Prober.EvaluateDeclaration(nil, set).RefusedBy, condition)
	}
	withoutInput := target.Space.WithEnclosingObjectGivenAndInputLeftOut(target.Start, in)
	surroundings, isComplete := combinationsOfOtherInputs(target, condition, in)
	if !isComplete || refuses(withoutInput) || !readsInput(target, condition, in) {
		return false
	}
	refusesEverywhere := func(value *inputs.InputValueChoice) bool {
		return !slices.ContainsFunc(surroundings, func(set inputs.InputSet) bool { return !refuses(set.CopyWithChoicesAdded(value)) })
	}
	if refusesEverywhere(target.Space.AnyValueButNullOrEmpty(in)) {
		return true
	}
	// A condition that only compares values with constants can be decided by trying those constants.
	isAccepted := func(value *inputs.InputValueChoice) bool { return !refusesEverywhere(value) }
	return in.Type.IsPrimitiveType() && onlyComparesWithConstants(condition) && !slices.ContainsFunc(target.Space.NonEmptyValuesToTry(in), isAccepted)
}

// combinationsOfOtherInputs returns variable values that cover everything which a caller can reasonably give for the other
// inputs of a condition. Each input keeps its default, or has any value. It may also be null, unless its default is empty,
// because no caller expects to have to replace an empty default with null.
func combinationsOfOtherInputs(target RuleTarget, condition *eval.ExprOrBlockNode, in *inputs.ModuleInput) (sets []inputs.InputSet, isComplete bool) {
	var others []*inputs.ModuleInput
	for _, other := range target.Space.DependenciesOfExpression(condition).InputsRead() {
		if isRelated := other.IsNestedInOrEqualTo(in) || in.IsNestedInOrEqualTo(other); !isRelated {
			others = append(others, other)
		}
	}
	sets = []inputs.InputSet{target.Start}
	for _, other := range others[:min(len(others), maxOtherInputs)] {
		values := []*inputs.InputValueChoice{target.Space.AnyValueButNull(other)}
		if other.Default == cty.NilVal || !compare.IsNullOrZeroLength(other.Default) {
			values = append(values, target.Space.NewGeneratedValueChoice(other, cty.NullVal(cty.DynamicPseudoType)))
		}
		for _, set := range sets {
			for _, value := range values {
				if candidate := set.CopyWithChoicesAdded(value); inputsMatchDeclaredTypes(target, candidate) {
					sets = append(sets, candidate)
				}
			}
		}
	}
	return sets, len(others) <= maxOtherInputs
}

func readsInput(target RuleTarget, condition *eval.ExprOrBlockNode, in *inputs.ModuleInput) bool {
	return slices.ContainsFunc(target.Space.DependenciesOfExpression(condition).InputsRead(), func(read *inputs.ModuleInput) bool {
		return read.IsNestedInOrEqualTo(in)
	})
}

func inputsMatchDeclaredTypes(target RuleTarget, set inputs.InputSet) bool {
	_, fits := target.Space.RootVariableValues(set)
	return fits
}

// onlyComparesWithConstants reports whether a condition does nothing but test inputs for equality with constants.
func onlyComparesWithConstants(condition *eval.ExprOrBlockNode) bool {
	isPlain := len(condition.TransitiveDependencies()) == 1
	plainOperations := []*hclsyntax.Operation{hclsyntax.OpEqual, hclsyntax.OpNotEqual, hclsyntax.OpLogicalAnd, hclsyntax.OpLogicalOr}
	_ = hclsyntax.VisitAll(condition.Expr, func(part hclsyntax.Node) hcl.Diagnostics {
		switch part := part.(type) {
		case *hclsyntax.FunctionCallExpr:
			isPlain = isPlain && slices.Contains([]string{"contains", "lower", "upper", "alltrue", "anytrue"}, part.Name)
		case *hclsyntax.BinaryOpExpr:
			isPlain = isPlain && slices.Contains(plainOperations, part.Op)
		case *hclsyntax.TemplateExpr:
			isPlain = isPlain && part.IsStringLiteral()
		}
		return nil
	})
	return isPlain
}
