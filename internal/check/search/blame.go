package search

import (
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// downgradeReasonIfGeneratedValueIsCause decides whether an issue was caused by a sample value that the check command
// made up. If so, it returns the reason for lowering the issue to the lowest severity, and otherwise "". A made-up
// value counts as the cause if the failing expression reads it, and some other value would not fail there.
func (c severityClassifier) downgradeReasonIfGeneratedValueIsCause(found issue.Issue) issue.SeverityDowngradeReason {
	if found.Node == nil {
		return downgradeReasonForResourceLevelError(found)
	}
	failing := c.space.DependenciesOfArgumentsAndBlocks(found.InvolvedArgumentsAndBlocks()...)
	if found.Kind == finding.EvalError {
		failing = c.space.DependenciesOfSubexpressionAt(found.Node, found.Culprit)
	}
	var reason issue.SeverityDowngradeReason
	switch {
	case found.Summary == eval.InconsistentConditional && allEdgeCasesAreCollectionsOfMixedObjects(found.Inputs):
		// The two results of a conditional expression have inconsistent types, only because the objects in a sample
		// collection have different attributes. The expression would accept each of those objects alone. That is a real
		// mistake in the module, so return no reason for lowering the severity.
		return ""
	case failing.ReadsInputWithEdgeCaseValue(found.Inputs):
		reason = issue.GeneratedShape
	case isTooFewOrTooManyBlocksError(found) && len(c.space.DependenciesOfExpression(found.Node).CollectionInputsWithGeneratedLength(found.Inputs)) > 0:
		return issue.GeneratedShape
	case found.Kind == finding.Conflict || !found.MakesTerraformFail():
		return ""
	case slices.ContainsFunc(found.Inputs, (*inputs.InputValueChoice).IsStringOutsideAllowedValues):
		return issue.GeneratedValue
	case len(failing.InputsWithGeneratedValue(found.Inputs)) > 0 && c.faultDependsOnGeneratedValue(found.Fault, found.Inputs):
		reason = issue.GeneratedValue
	default:
		return ""
	}
	if c.failsForEveryValueOfDeclaredType(found, failing) {
		return ""
	}
	return reason
}

func isTooFewOrTooManyBlocksError(found issue.Issue) bool {
	return found.Reporter == issue.ByEngine && found.Kind != finding.EvalError
}

// allEdgeCasesAreCollectionsOfMixedObjects looks at the edge cases among the variable values in set, meaning values
// such as null that the module shows no sign of handling. It returns true if set has at least one edge case, and every
// edge case is a collection of objects with differing attributes.
func allEdgeCasesAreCollectionsOfMixedObjects(set inputs.InputSet) bool {
	return set.HasValueFromOrigin(inputs.Unexpected) &&
		!slices.ContainsFunc(set, func(choice *inputs.InputValueChoice) bool {
			return choice.IsEdgeCaseModuleNeverChecksFor() && !choice.Uneven
		})
}

// downgradeReasonForResourceLevelError handles a provider's error that names no argument. Any variable may have caused
// such an error, so a sample value that the check command made up for any variable counts as a possible cause. The
// function returns the reason for lowering the error's severity, or "" if there is none.
func downgradeReasonForResourceLevelError(found issue.Issue) issue.SeverityDowngradeReason {
	switch {
	case found.Inputs.HasValueFromOrigin(inputs.Unexpected):
		return issue.GeneratedShape
	case found.Kind == finding.InvalidValue && found.Inputs.HasValueFromOrigin(inputs.Generated):
		return issue.GeneratedValue
	}
	return ""
}

// faultDependsOnGeneratedValue reports whether a fault disappears when the sample values that the check command made up
// are replaced by unknown values. If the fault remains, the sample values are not its cause. If the fault disappears,
// they may be its cause, but that is not certain.
func (c severityClassifier) faultDependsOnGeneratedValue(fault issue.Fault, set inputs.InputSet) bool {
	// Errors about null values, deprecations, conflicts and groups of required arguments depend only on whether a value
	// is set. The content of a made-up value cannot be their cause.
	if fault.IsCausedByNullValue() || !fault.MakesTerraformFail() || fault.Kind == finding.Conflict || len(fault.Involved) > 1 {
		return false
	}
	if fault.Node == nil {
		return fault.Kind == finding.InvalidValue && set.HasValueFromOrigin(inputs.Generated)
	}
	withUnknowns, anyGenerated := c.space.WithGeneratedValuesMadeUnknown(fault.Node, fault.Range, set)
	return anyGenerated && !c.prober.inputsReproduceFault(fault, withUnknowns)
}

// failsForEveryValueOfDeclaredType reports whether the failing expression would fail for every value that its
// variables' types allow. Only a few sample values can be tested, so the function can return true only for a type
// error. For an error about a value's content, it returns false, because some untested value might work.
func (c severityClassifier) failsForEveryValueOfDeclaredType(found issue.Issue, failing inputs.ExpressionDependencies) bool {
	suspects := failing.InputsRead()
	// The check command tests a map variable with only a few fixed sample keys, such as "example". If the failing
	// expression uses the map's keys, then the error might not occur with a different key, such as one that can be
	// converted to a number.
	mayBeAboutKey := failing.MayContainKeysOfMapInput() && found.Summary != "Unsupported attribute"
	if !isCausedByVariableType(found, failing) || mayBeAboutKey || slices.ContainsFunc(suspects, (*inputs.ModuleInput).TypeContainsDynamicType) {
		return false
	}
	for _, suspect := range slices.Concat(failing.InputsWithGeneratedValue(found.Inputs), suspects) {
		for _, choice := range c.space.NonEmptyValuesToTry(suspect, replacementValuesSuggestedByError(found.Fault)...) {
			if c.prober.mustStopEvaluating() {
				return false
			}
			result := c.prober.reevaluateToReproduceFault(found.Fault, found.Inputs.CopyWithChoicesAdded(choice))
			isSwitch := choice.Value.Type() == cty.Bool && !slices.Contains(failing.InputsFlowingIntoValue(), suspect)
			if _, remains := result.findFault(found.FaultKey); !remains && !isSwitch && result.DidEvaluateNode(found.Node) {
				return false
			}
		}
	}
	return true
}

// typeErrors matches the evaluation errors that are about a value's type. The text to match is the diagnostic's
// summary, followed by ": " and the diagnostic's detail.
var typeErrors = regexp.MustCompile(`^(Incorrect attribute value type|Invalid dynamic for_each value|Invalid for_each argument|Iteration over non-iterable` +
	`|Invalid template interpolation value|Inconsistent conditional result types|Invalid operand|Invalid value for input variable` +
	`|Invalid index: This value does not have any indices|Invalid function argument: .*(requires a|required|must have the same type))`)

func isCausedByVariableType(found issue.Issue, failing inputs.ExpressionDependencies) bool {
	if found.Reporter == issue.ByProvider {
		// If a variable of type number is passed to a string argument, the argument can never be a duration, an ARN or
		// a keyword. When the provider rejects the value, the variable's type is therefore the cause.
		wantsText := found.Node.Field != nil && found.Node.Field.Type == cty.String
		onlyNumbers := !slices.ContainsFunc(failing.InputsFlowingIntoValue(), func(in *inputs.ModuleInput) bool { return in.Type != cty.Number })
		return found.Kind == finding.InvalidValue && wantsText && onlyNumbers && len(failing.InputsPassedUnchanged()) > 0
	}
	if found.Summary == "Unsupported attribute" {
		// An "Unsupported attribute" error is blamed on a variable's declared type only if the object does not come
		// from a function or a resource. The attributes of such an object do not depend on any declared type: the
		// result of jsondecode, for example, has whatever attributes the JSON text has.
		return !failing.MayComeFromFunctionOrResource()
	}
	return typeErrors.MatchString(found.Summary + ": " + found.Messages[0])
}
