package search

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// severityClassifier decides how severe a problem found in a module is. The problem gets the severity "warning" or
// "error" only if the module's maintainer would want to fix it. It gets the lowest severity, "note", if the module's
// caller is to blame, or if the problem might not occur in a real run.
type severityClassifier struct {
	prober *EvaluatorWithAttemptLimit
	space  *inputs.SearchSpace
}

// classify decides the severity of an error or deprecation (fault), and returns it as an issue with that severity. The
// variable values in result must already be reduced to those that are needed to cause the fault.
func (c severityClassifier) classify(fault issue.Fault, result *DeclarationEvaluationResult) issue.Issue {
	found := issue.Issue{Fault: fault, Object: c.prober.Target, Inputs: result.Inputs, ByDefault: len(result.Inputs) == 0, Severity: finding.Warning}
	if fault.Kind == finding.EvalError {
		found.Suspects = c.space.DependenciesOfSubexpressionAt(fault.Node, fault.Culprit).InputsReadOrNullObjectsAroundThem(result.Inputs)
	}
	if fault.IsDeprecation() {
		found.Deprecation = c.deprecationKind(found)
	}
	if reason, omitted := c.reasonToDowngradeSeverityToNote(found, result); reason != "" {
		found.DowngradeSeverityToNote(reason)
		found.Omitted = omitted
	} else if fault.MakesTerraformFail() && !fault.OnlyAsRoot && c.failsWithDefaultVariableValues(found) {
		found.Severity = finding.Error
	}
	return found
}

func (c severityClassifier) deprecationKind(found issue.Issue) finding.Kind {
	switch {
	case found.ByDefault:
		return finding.DeprecatedInUse
	case c.space.IsArgumentSetOnlyByOptionalInput(found.Node, found.Inputs):
		return finding.DeprecatedDormant
	}
	return finding.DeprecatedReachable
}

// reasonToDowngradeSeverityToNote returns the reason for giving a fault the lowest severity, "note": either the
// module's caller is to blame, or the fault might not occur in a real run. It returns "" if there is no such reason. If
// the reason is that the caller left an input out, it also returns that input.
func (c severityClassifier) reasonToDowngradeSeverityToNote(
	found issue.Issue,
	result *DeclarationEvaluationResult,
) (downgradeReason issue.SeverityDowngradeReason, omittedInput *inputs.ModuleInput) {
	switch {
	case found.Deprecation == finding.DeprecatedDormant:
		return issue.OptInDeprecation, nil
	case slices.ContainsFunc(found.Inputs, (*inputs.InputValueChoice).IsNullThatModuleNeverChecksFor):
		return issue.UnexpectedNull, nil
	case found.Uncertain || result.Undecided:
		return issue.DependsOnUnknown, nil
	case found.OnlyAsRoot:
		return "", nil
	case found.Kind == finding.Conflict && c.callerSetAllConflictingArguments(found):
		return issue.CallersConflict, nil
	case found.IsNullElement && !c.nullIsOnlyElementOfRequiredList(found), c.isMissingBecauseFallbackIsBypassed(found):
		// The null comes from an input that may be left out, so no made-up value is to blame, and neither is the caller.
		return c.downgradeReasonIfGeneratedStructureIsCause(found), nil
	case found.Kind != finding.Conflict && !found.IsDeprecation() && !isForEachOverWrongType(found):
		if omitted := c.inputCallerShouldHaveSet(found); omitted != nil {
			return issue.CallersOmission, omitted
		}
	}
	reason := c.downgradeReasonIfGeneratedValueIsCause(found)
	if reason == "" && mayBeCausedByTooShortList(found.Fault) && c.space.ReadsEmptyCollectionWhileAnotherIsFilled(found.Node, found.Range, found.Inputs) {
		return issue.MismatchedLengths, nil
	}
	return reason, nil
}

// nullIsOnlyElementOfRequiredList reports whether a null is all that a required list holds. Leaving the null out would not
// help then, so the caller has to give a value.
func (c severityClassifier) nullIsOnlyElementOfRequiredList(found issue.Issue) bool {
	return found.Value.LengthInt() == 1 && found.Node.Field.Required
}

// isMissingBecauseFallbackIsBypassed reports whether a required argument is null, because its input was left out and the
// module's fallback for that input is not used.
func (c severityClassifier) isMissingBecauseFallbackIsBypassed(found issue.Issue) bool {
	if found.Kind != finding.MissingRequired || found.Node == nil {
		return false
	}
	unset := c.space.DependenciesOfExpression(found.Node).OptionalInputsLeftUnset(found.Inputs)
	return slices.ContainsFunc(unset, (*inputs.ModuleInput).HasFallbackThatNullBypasses)
}

func (c severityClassifier) downgradeReasonIfGeneratedStructureIsCause(found issue.Issue) issue.SeverityDowngradeReason {
	if c.space.DependenciesOfExpression(found.Node).ReadsInputWithEdgeCaseValue(found.Inputs) {
		return issue.GeneratedShape
	}
	return ""
}

// mayBeCausedByTooShortList reports whether a fault may come from a list that is too short. There are two signs of
// that: an expression failed, as an index out of range does, or the provider rejected an empty string, which modules
// often use to pad a short list.
func mayBeCausedByTooShortList(fault issue.Fault) bool {
	if fault.Kind == finding.InvalidValue {
		return isEmptyString(fault.Value)
	}
	return fault.Kind == finding.EvalError && !fault.IsCausedByNullValue()
}

// callerSetAllConflictingArguments reports whether the module's caller gave a value for every one of the arguments that
// conflict. If any of those arguments gets its value from a default in the module, even false or [], then the conflict
// is the module's fault.
func (c severityClassifier) callerSetAllConflictingArguments(found issue.Issue) bool {
	return len(found.Involved) > 0 && !slices.ContainsFunc(found.Involved, func(argument issue.ArgumentInvolvedInFault) bool {
		return !c.isArgumentSetByModuleCaller(argument.Node, found.Inputs)
	})
}

// isArgumentSetByModuleCaller reports whether an argument or block is present because the module's caller gave a
// value for it.
func (c severityClassifier) isArgumentSetByModuleCaller(node *eval.ExprOrBlockNode, set inputs.InputSet) bool {
	return node != nil && node.Role != eval.StaticBlock && c.space.DependenciesOfArgumentsAndBlocks(node).IncludesValueSetByModuleCaller(set)
}

// inputCallerShouldHaveSet returns a variable or attribute that the module's caller should have set to avoid an error.
// For example, a caller who sets `create = true` may also have to set a name. The method returns nil if the error has
// some other cause.
func (c severityClassifier) inputCallerShouldHaveSet(found issue.Issue) *inputs.ModuleInput {
	for _, argument := range found.Involved {
		// The provider's error says that some arguments must be set together. If the module sets one of them by
		// default, the module must also set the others. Return nil, because the module's caller has forgotten nothing.
		if argument.IsSet && !c.isArgumentSetByModuleCaller(argument.Node, found.Inputs) && found.ByDefault {
			return nil
		}
		// The provider says that an argument is missing, although the module's caller gave a value for it. The module
		// failed to pass the value on. Return nil, because the caller has forgotten nothing.
		if !argument.IsSet && len(found.Inputs) > 0 && c.inputsPassNonEmptyStringToArgument(argument.Node, found.Inputs) {
			return nil
		}
	}
	if companion := c.inputThatSetsMissingArgument(found); companion != nil && !companion.HasFallbackThatNullBypasses() {
		return companion
	}
	for _, in := range c.space.DependenciesOfArgumentsAndBlocks(found.InvolvedArgumentsAndBlocks()...).OptionalInputsLeftUnset(found.Inputs) {
		if !c.isCallerExpectedToSetInput(found, in) || found.ByDefault && isInOptionalDynamicBlockOverInput(in, found.Node, c.space, found.Inputs) {
			continue
		}
		// isUnfinishedText is true if the provider rejected an argument whose variable was left at its default of "".
		// The module's caller should then have set that variable. This holds even if the provider also rejects every
		// sample string, since the provider may want a format that none of the samples has.
		isUnfinishedText := in.DefaultsToEmptyString() && found.Reporter == issue.ByProvider
		if isUnfinishedText || findValueThatRemovesFault(c.prober, c.space, found, found.Inputs, in) != nil {
			return in
		}
	}
	return nil
}

// inputsPassNonEmptyStringToArgument reports whether the given test values assign a non-empty string to a variable or
// attribute that the module passes unchanged to the given argument.
func (c severityClassifier) inputsPassNonEmptyStringToArgument(node *eval.ExprOrBlockNode, set inputs.InputSet) bool {
	return slices.ContainsFunc(set, func(choice *inputs.InputValueChoice) bool {
		return choice.Value.Type() == cty.String && !compare.IsNullOrZeroLength(choice.Value) &&
			slices.Contains(c.space.DependenciesOfArgumentsAndBlocks(node).InputsPassedUnchanged(), choice.Input)
	})
}

// inputThatSetsMissingArgument returns a variable with which the module's caller could set an argument that the
// provider reports as missing, or nil if there is none. Normally that is a variable whose value is passed to the
// argument. If the caller has set an argument that requires the missing one, the result may also be a flag, such as
// var.on in `var.on ? "x" : null`.
func (c severityClassifier) inputThatSetsMissingArgument(found issue.Issue) *inputs.ModuleInput {
	if found.Kind != finding.MissingRequired || len(found.Involved) < 2 {
		return nil
	}
	callerAskedForIt := slices.ContainsFunc(found.Involved, func(argument issue.ArgumentInvolvedInFault) bool {
		return argument.IsSet && c.isArgumentSetByModuleCaller(argument.Node, found.Inputs)
	})
	var companions []*inputs.ModuleInput
	for _, argument := range found.Involved {
		if argument.IsSet {
			continue
		}
		companions = append(companions, c.space.DependenciesOfArgumentsAndBlocks(argument.Node).InputsFlowingIntoValue()...)
		if callerAskedForIt {
			companions = append(companions, c.space.DependenciesOfArgumentsAndBlocks(argument.Node).InputsRead()...)
		}
	}
	// Several variables may be able to set the missing argument. Prefer one that the module's caller has not set, since
	// that is most likely the one that the caller forgot.
	if unset := slices.IndexFunc(companions, func(in *inputs.ModuleInput) bool { return c.space.ValueOfInput(in, found.Inputs) == cty.NilVal }); unset >= 0 {
		return companions[unset]
	}
	return cmp.Or(companions...)
}

// foundNoValue matches the error of coalesce and coalescelist when all their arguments are null or empty.
var foundNoValue = regexp.MustCompile(`no non-null`)

// isCallerExpectedToSetInput reports whether a caller of the module who passes the variable values that cause the issue
// could reasonably be expected to set the given input as well.
func (c severityClassifier) isCallerExpectedToSetInput(found issue.Issue, in *inputs.ModuleInput) bool {
	switch {
	case in.HasFallbackThatNullBypasses():
		// The module has a fallback for this input, so its author meant that callers may leave it out.
		return false
	case found.Kind == finding.EvalError:
		// An expression failed because a variable was left unset. The module's caller is expected to set the variable
		// if the expression lacked a string, a list element or a map key, because the module cannot invent those. If
		// the expression failed on a null default, the module should have handled the null.
		isIndexed := slices.ContainsFunc(
			c.space.DependenciesOfSubexpressionAt(found.Node, found.Culprit).InputsPassedUnchanged(),
			func(part *inputs.ModuleInput) bool { return part.Parent == in && part.IsCollectionElement() },
		)
		isMissingElement := isIndexed && !found.IsCausedByNullValue()
		isLeftEmpty := in.DefaultsToEmptyString() || isMissingElement
		isCompanion := !found.ByDefault && isLeftEmpty && mayBeCausedByUnsetVariable(found.Fault, in)
		isMissingKey := in.Parent != nil && !in.IsOptionalAttribute() && !found.IsCausedByNullValue()
		// A coalesce that finds no value for a required argument has nothing to fall back on, so the caller must give one.
		lacksRequiredValue := !found.ByDefault && found.Node.Field != nil && found.Node.Field.Required && foundNoValue.MatchString(found.Messages[0])
		return isCompanion || isMissingKey || lacksRequiredValue
	case in.IsOptionalAttribute() && found.Node != nil:
		// The error occurred because an optional attribute was left out. A caller who turns a feature on is expected to
		// set the attributes that the feature needs, such as a name or a size. The module is to blame in two cases: if
		// the attribute is a bool, which should have a default, and if the provider always requires the argument, so
		// that the attribute should not be optional.
		isAlwaysRequired := found.Node.Parent == nil && found.Node.Field != nil && found.Node.Field.Required &&
			!found.Inputs.HasValueFromOrigin(inputs.FromModule)
		return in.Type != cty.Bool && !isAlwaysRequired
	}
	return !found.ByDefault || found.Kind == finding.MissingRequired
}

// failsWithDefaultVariableValues reports whether an error occurs when every optional variable keeps its default. If the
// module has required variables, the error must occur with every sample value of those variables.
func (c severityClassifier) failsWithDefaultVariableValues(found issue.Issue) bool {
	if !found.ByDefault {
		return false
	}
	// Do not count a failure on a variable's null default if the module also has required variables. No caller can use
	// such a module with its defaults alone, and the author may expect every caller to set this variable too.
	if found.IsCausedByNullValue() && c.space.HasRequiredVariable() && c.space.ReadsInputThatDefaultsToEmpty(found.Node) {
		return false
	}
	for node := range found.Object.AllArgumentsAndNestedBlocks() {
		for _, choice := range c.space.ValuesToTryForRequiredVariables(node) {
			if choice.IsEdgeCaseModuleNeverChecksFor() || c.prober.mustStopEvaluating() {
				continue
			}
			result := c.prober.reevaluateToReproduceFault(found.Fault, inputs.InputSet{choice})
			if _, remains := result.findFault(found.FaultKey); result.Succeeded() && !remains {
				return false
			}
		}
	}
	return true
}
