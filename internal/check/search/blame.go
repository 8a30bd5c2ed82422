package search

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/refusal"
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
	case errorQuotesOneOfValues(found.Fault, failing.GeneratedStringsInInputs(found.Inputs)) && !isCausedByVariableType(found, failing):
		return issue.GeneratedValue
	case failing.ReadsInputWithEdgeCaseValue(found.Inputs):
		reason = issue.GeneratedShape
	case isTooFewOrTooManyBlocksError(found) && len(c.space.DependenciesOfExpression(found.Node).CollectionInputsWithGeneratedLength(found.Inputs)) > 0:
		return issue.GeneratedShape
	case found.Kind == finding.Conflict || found.IsDeprecation():
		return ""
	case slices.ContainsFunc(found.Inputs, (*inputs.InputValueChoice).IsStringOutsideAllowedValues):
		return issue.GeneratedValue
	case len(failing.InputsWithGeneratedValue(found.Inputs)) > 0 && c.faultDependsOnGeneratedValue(found.Fault, found.Inputs):
		reason = issue.GeneratedValue
	default:
		return ""
	}
	if c.failsForEveryValueOfDeclaredType(found, failing) || c.providerRefusesTextThatModuleAddsToInput(found, failing) {
		return ""
	}
	return reason
}

// errorQuotesOneOfValues reports whether a provider's error names one of the given strings as the value that it refuses.
func errorQuotesOneOfValues(fault issue.Fault, texts []string) bool {
	return fault.Reporter == issue.ByProvider && fault.Kind == finding.InvalidValue && slices.ContainsFunc(texts, func(text string) bool {
		return slices.ContainsFunc(fault.Messages, func(message string) bool { return refusal.ErrorSaysValueWasRejected(message, text) })
	})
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
	if fault.IsCausedByNullValue() || fault.IsDeprecation() || fault.IsNullElement || fault.Kind == finding.Conflict || len(fault.Involved) > 1 {
		return false
	}
	if fault.Node == nil {
		return fault.Kind == finding.InvalidValue && set.HasValueFromOrigin(inputs.Generated)
	}
	withUnknowns, anyGenerated := c.space.WithGeneratedValuesMadeUnknown(fault.Node, fault.Range, set)
	return anyGenerated && !c.prober.inputsReproduceFault(fault, withUnknowns)
}
