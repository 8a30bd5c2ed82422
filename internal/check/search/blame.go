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

// demotionReasonIfGeneratedValueToBlame returns the reason to demote a fault to a note if a value that check made
// up is to blame for it, and otherwise "". A made-up value is to blame if the failing expression reads it, and some
// other value would not fail there.
func (c severityClassifier) demotionReasonIfGeneratedValueToBlame(found issue.Issue) issue.DemotionReason {
	if found.Node == nil {
		return demotionReasonForErrorWithoutArgument(found)
	}
	failing := c.space.DependenciesOf(found.InvolvedNodes()...)
	if found.Kind == finding.EvalError {
		failing = c.space.DependenciesOfRange(found.Node, found.Culprit)
	}
	var reason issue.DemotionReason
	switch {
	case found.Summary == eval.InconsistentConditional && isUnexpectedOnlyInElementAttributes(found.Inputs):
		// The conditional accepts each element alone and fails only on the mixture, so the module is at fault and
		// the made-up value is not.
		return ""
	case failing.ReadsValueUnexpectedByModule(found.Inputs):
		reason = issue.GeneratedShape
	case isAboutNumberOfBlocks(found) && len(c.space.DependenciesOfExpression(found.Node).CollectionsWithGeneratedLength(found.Inputs)) > 0:
		return issue.GeneratedShape
	case found.Kind == finding.Conflict || !found.MakesTerraformFail():
		return ""
	case slices.ContainsFunc(found.Inputs, (*inputs.ValueChoice).IsOutsideEnum):
		return issue.GeneratedValue
	case len(failing.InputsWithGeneratedValue(found.Inputs)) > 0 && c.faultDependsOnGeneratedValue(found.Fault, found.Inputs):
		reason = issue.GeneratedValue
	default:
		return ""
	}
	if c.failsForEveryValue(found, failing) {
		return ""
	}
	return reason
}

func isAboutNumberOfBlocks(found issue.Issue) bool {
	return found.Reporter == issue.ByEngine && found.Kind != finding.EvalError
}

// isUnexpectedOnlyInElementAttributes reports whether the only unexpected values in an input set are collections
// whose elements have different attributes.
func isUnexpectedOnlyInElementAttributes(set inputs.InputSet) bool {
	return set.HasValueFromOrigin(inputs.Unexpected) && !slices.ContainsFunc(set, func(choice *inputs.ValueChoice) bool { return choice.IsUnexpectedByModule() && !choice.Uneven })
}

// demotionReasonForErrorWithoutArgument returns the reason to demote a provider's error that names no argument, or
// "". Any input may have caused such an error, so any made-up value is blamed.
func demotionReasonForErrorWithoutArgument(found issue.Issue) issue.DemotionReason {
	switch {
	case found.Inputs.HasValueFromOrigin(inputs.Unexpected):
		return issue.GeneratedShape
	case found.Kind == finding.InvalidValue && found.Inputs.HasValueFromOrigin(inputs.Generated):
		return issue.GeneratedValue
	}
	return ""
}

// faultDependsOnGeneratedValue reports whether a fault disappears when the values that check made up are replaced by
// unknown values. If the fault remains, those values are not its cause. If it disappears, they may or may not be.
func (c severityClassifier) faultDependsOnGeneratedValue(fault issue.Fault, set inputs.InputSet) bool {
	// These faults depend on whether a value is set, and not on what the value is.
	if fault.IsCausedByNullValue() || !fault.MakesTerraformFail() || fault.Kind == finding.Conflict || len(fault.Involved) > 1 {
		return false
	}
	if fault.Node == nil {
		return fault.Kind == finding.InvalidValue && set.HasValueFromOrigin(inputs.Generated)
	}
	withUnknowns, anyGenerated := c.space.WithGeneratedValuesMadeUnknown(fault.Node, fault.Range, set)
	return anyGenerated && !c.prober.reproduces(fault, withUnknowns)
}

// failsForEveryValue reports whether the failing expression would fail for every value that its variables' types
// allow. It tries only a few values, so it returns true only for an error about a type, and never for one about
// content.
func (c severityClassifier) failsForEveryValue(found issue.Issue, failing inputs.Dependencies) bool {
	suspects := failing.InputsRead()
	// The search never varies the keys of a map, and a different key might work, for example one that converts to
	// a number.
	mayBeAboutKey := failing.MayContainKeysOfMapInput() && found.Summary != "Unsupported attribute"
	if !isCausedByVariableType(found, failing) || mayBeAboutKey || slices.ContainsFunc(suspects, (*inputs.Input).IsUntyped) {
		return false
	}
	for _, suspect := range slices.Concat(failing.InputsWithGeneratedValue(found.Inputs), suspects) {
		for _, choice := range c.space.NonEmptyChoices(suspect, replacementValuesSuggestedByError(found.Fault)...) {
			if c.prober.mustStopEvaluating() {
				return false
			}
			result := c.prober.reevaluateTargetForFault(found.Fault, found.Inputs.With(choice))
			isSwitch := choice.Value.Type() == cty.Bool && !slices.Contains(failing.InputsSupplyingContent(), suspect)
			if _, remains := result.findFault(found.FaultKey); !remains && !isSwitch && result.DidEvaluateNode(found.Node) {
				return false
			}
		}
	}
	return true
}

// typeErrors matches the evaluation errors that are about a value's type. It is applied to "summary: detail".
var typeErrors = regexp.MustCompile(`^(Incorrect attribute value type|Invalid dynamic for_each value|Invalid for_each argument|Iteration over non-iterable` +
	`|Invalid template interpolation value|Inconsistent conditional result types|Invalid operand|Invalid value for input variable` +
	`|Invalid index: This value does not have any indices|Invalid function argument: .*(requires a|required|must have the same type))`)

func isCausedByVariableType(found issue.Issue, failing inputs.Dependencies) bool {
	if found.Reporter == issue.ByProvider {
		// A number variable that feeds a string argument can never give a duration, an ARN or a keyword, so the
		// variable's type is to blame.
		wantsText := found.Node.Field != nil && found.Node.Field.Type == cty.String
		onlyNumbers := !slices.ContainsFunc(failing.InputsSupplyingContent(), func(in *inputs.Input) bool { return in.Type != cty.Number })
		return found.Kind == finding.InvalidValue && wantsText && onlyNumbers && len(failing.InputsPassedUnchanged()) > 0
	}
	if found.Summary == "Unsupported attribute" {
		// A missing attribute is a type error only if the value is not computed. What jsondecode returns, for
		// example, has whatever attributes the text has.
		return !failing.MayComeFromFunctionOrResource()
	}
	return typeErrors.MatchString(found.Summary + ": " + found.Messages[0])
}
