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

// downgradeReasonIfGeneratedValueIsCause decides whether an error was caused by a sample value that the check command
// made up. That is the case if the failing expression reads the sample value and would succeed with some other value.
// The method then returns the reason to give for reporting the error at the lowest severity. Otherwise it returns "".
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
		// The test value is a collection of objects with different attributes, and it made a conditional fail with
		// "Inconsistent conditional result types". The module accepts each of those objects alone, so it should accept
		// them together too. This is a real mistake, so return "", which keeps the error's full severity.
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

// allEdgeCasesAreCollectionsOfMixedObjects reports whether the only unusual values in a test are collections of objects
// with differing attributes, such as `[{a = 1}, {b = 2}]`. It returns false if the test has no such collection, or also
// has another edge case that the module shows no sign of handling, such as a null.
func allEdgeCasesAreCollectionsOfMixedObjects(set inputs.InputSet) bool {
	return set.HasValueFromOrigin(inputs.Unexpected) &&
		!slices.ContainsFunc(set, func(choice *inputs.InputValueChoice) bool {
			return choice.IsEdgeCaseModuleNeverChecksFor() && !choice.Uneven
		})
}

// downgradeReasonForResourceLevelError returns the reason for reporting a provider's error at the lowest severity, or
// "" if the error keeps its severity. It is for an error that names no argument. Any variable may have caused such an
// error, so any sample value that the check command made up is treated as a possible cause.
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
	// Some errors depend only on whether an argument is set, and not on its content: errors about null, deprecation
	// warnings, conflicts between arguments, and arguments that must be set together. The content of a sample value
	// that the check command made up cannot be their cause.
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
		// The provider rejected an argument's value. Blame the variable's declared type if the variable is a number and
		// the argument is a string, because no number can be a valid duration, ARN or keyword.
		wantsText := found.Node.Field != nil && found.Node.Field.Type == cty.String
		onlyNumbers := !slices.ContainsFunc(failing.InputsFlowingIntoValue(), func(in *inputs.ModuleInput) bool { return in.Type != cty.Number })
		return found.Kind == finding.InvalidValue && wantsText && onlyNumbers && len(failing.InputsPassedUnchanged()) > 0
	}
	if found.Summary == "Unsupported attribute" {
		// The expression read an attribute that an object does not have. If the object comes from a variable, the
		// variable's declared type lacks the attribute, so the type is the cause. If the object may come from a
		// resource or from a function such as jsondecode, its attributes do not depend on any variable's type.
		return !failing.MayComeFromFunctionOrResource()
	}
	return typeErrors.MatchString(found.Summary + ": " + found.Messages[0])
}
