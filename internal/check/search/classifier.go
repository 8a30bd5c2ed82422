package search

import (
	"cmp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// severityClassifier decides the severity of a fault. A fault is a warning or an error only if the module's maintainer
// would want to fix it. A fault gets the lowest severity, "note", if the module's caller is to blame, or if it might
// not occur in a real run.
type severityClassifier struct {
	prober *BudgetedEvaluator
	space  *inputs.SearchSpace
}

// classify decides the severity of a fault, and returns the fault as an issue. The variable values in result must
// already be reduced to those that the fault needs.
func (c severityClassifier) classify(fault issue.Fault, result *ObjectEvaluation) issue.Issue {
	found := issue.Issue{Fault: fault, Object: c.prober.Target, Inputs: result.Inputs, ByDefault: len(result.Inputs) == 0, Severity: finding.Warning}
	if fault.Kind == finding.DeprecatedInUse {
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

// reasonToDowngradeSeverityToNote returns the reason for giving a fault the lowest severity, "note": either the module's caller is
// to blame, or the fault might not occur in a real run. It returns "" if there is no such reason. If the reason is that
// the caller left an input out, it also returns that input.
func (c severityClassifier) reasonToDowngradeSeverityToNote(
	found issue.Issue,
	result *ObjectEvaluation,
) (downgradeReason issue.SeverityDowngradeReason, omittedInput *inputs.ModuleInput) {
	switch {
	case found.Deprecation == finding.DeprecatedDormant:
		return issue.OptInDeprecation, nil
	case slices.ContainsFunc(found.Inputs, (*inputs.ValueChoice).IsNullThatModuleNeverChecksFor):
		return issue.UnexpectedNull, nil
	case found.Uncertain || result.Undecided:
		return issue.DependsOnUnknown, nil
	case found.OnlyAsRoot:
		return "", nil
	case found.Kind == finding.Conflict && c.callerSetAllConflictingArguments(found):
		return issue.CallersConflict, nil
	case found.Kind != finding.Conflict && found.MakesTerraformFail():
		if omitted := c.inputCallerShouldHaveSet(found); omitted != nil {
			return issue.CallersOmission, omitted
		}
	}
	reason := c.downgradeReasonIfGeneratedValueIsCause(found)
	if reason == "" && mayBeCausedByShortList(found.Fault) && c.space.ReadsEmptyCollectionWhileOtherIsSet(found.Node, found.Range, found.Inputs) {
		return issue.MismatchedLengths, nil
	}
	return reason, nil
}

// mayBeCausedByShortList reports whether a fault may come from a list that is too short. There are two signs of that:
// an expression failed, as an index out of range does, or the provider rejected an empty string, which modules often
// use to pad a short list.
func mayBeCausedByShortList(fault issue.Fault) bool {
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

// isArgumentSetByModuleCaller reports whether an argument or block is present because the module's caller gave a value for it.
func (c severityClassifier) isArgumentSetByModuleCaller(node *eval.ExprOrBlockNode, set inputs.InputSet) bool {
	return node != nil && node.Role != eval.StaticBlock && c.space.DependenciesOfArgumentsAndBlocks(node).IncludesValueSetByModuleCaller(set)
}

// inputCallerShouldHaveSet returns an input that the module's caller should have set to avoid a fault. For example, a
// caller who sets `create = true` may also have to set a name. It returns nil if the fault is not caused by the caller
// leaving an input out.
func (c severityClassifier) inputCallerShouldHaveSet(found issue.Issue) *inputs.ModuleInput {
	for _, argument := range found.Involved {
		// The module sets this argument without being asked to by its caller. So it is the module's job, and not the
		// caller's, to also set the other arguments that the provider requires together with this one.
		if argument.IsSet && !c.isArgumentSetByModuleCaller(argument.Node, found.Inputs) && found.ByDefault {
			return nil
		}
		// The module's caller did give a value for the missing argument, but the module failed to pass that value to
		// the resource. So the caller is not to blame.
		if !argument.IsSet && len(found.Inputs) > 0 && c.inputsPassNonEmptyStringToArgument(argument.Node, found.Inputs) {
			return nil
		}
	}
	if companion := c.inputThatSetsMissingArgument(found); companion != nil {
		return companion
	}
	for _, in := range c.space.DependenciesOfArgumentsAndBlocks(found.InvolvedArgumentsAndBlocks()...).OptionalInputsLeftUnset(found.Inputs) {
		if !c.isCallerExpectedToSetInput(found, in) {
			continue
		}
		// If the provider rejects an input's default of "", the module's caller should have set that input. This holds
		// even if none of the sample values removes the error, since the provider may want a format that no sample has.
		isUnfinishedText := in.DefaultsToEmptyString() && found.Reporter == issue.ByProvider
		if isUnfinishedText || findValueThatRemovesFault(c.prober, c.space, found, found.Inputs, in) != nil {
			return in
		}
	}
	return nil
}

// inputsPassNonEmptyStringToArgument reports whether set assigns a non-empty string to an input that is passed unchanged to
// the given argument.
func (c severityClassifier) inputsPassNonEmptyStringToArgument(node *eval.ExprOrBlockNode, set inputs.InputSet) bool {
	return slices.ContainsFunc(set, func(choice *inputs.ValueChoice) bool {
		return choice.Value.Type() == cty.String && !compare.IsNullOrZeroLength(choice.Value) &&
			slices.Contains(c.space.DependenciesOfArgumentsAndBlocks(node).InputsPassedUnchanged(), choice.Input)
	})
}

// inputThatSetsMissingArgument returns an input with which the module's caller can set one of the arguments that the
// provider found missing, or nil. Normally the input must supply the argument's value. But if the argument became
// necessary because of another value that the caller set, then a flag that only enables the argument also qualifies.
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
	// Prefer an input that the module's caller has not set, since that is more likely to be the one that
	// the caller forgot.
	if unset := slices.IndexFunc(companions, func(in *inputs.ModuleInput) bool { return c.space.ValueOfInput(in, found.Inputs) == cty.NilVal }); unset >= 0 {
		return companions[unset]
	}
	return cmp.Or(companions...)
}

// isCallerExpectedToSetInput reports whether a caller of the module who passes the variable values that cause the issue
// could reasonably be expected to set the given input as well.
func (c severityClassifier) isCallerExpectedToSetInput(found issue.Issue, in *inputs.ModuleInput) bool {
	switch {
	case found.Kind == finding.EvalError:
		// If an expression fails on a variable's null default, the module should have handled the null. But the module
		// cannot invent a name, a list element or a map key, so if one of those is missing, the module's caller should
		// have supplied it.
		isIndexed := slices.ContainsFunc(
			c.space.DependenciesOfSubexpressionAt(found.Node, found.Culprit).InputsPassedUnchanged(),
			func(part *inputs.ModuleInput) bool { return part.Parent == in && part.IsCollectionElement() },
		)
		isMissingElement := isIndexed && !found.IsCausedByNullValue()
		isLeftEmpty := in.DefaultsToEmptyString() || isMissingElement
		isCompanion := !found.ByDefault && isLeftEmpty && mayBeCausedByUnsetVariable(found.Fault, in)
		isMissingKey := in.Parent != nil && !in.IsOptionalAttribute() && !found.IsCausedByNullValue()
		return isCompanion || isMissingKey
	case in.IsOptionalAttribute() && found.Node != nil:
		// A caller who turns a feature on can be expected to set the optional attributes that the feature needs, such
		// as a name or a size. There are two exceptions, in which the module is at fault: a bool attribute should have
		// a default, and an argument that every resource instance needs should not come from an optional attribute.
		isAlwaysRequired := found.Node.Parent == nil && found.Node.Field != nil && found.Node.Field.Required &&
			!found.Inputs.HasValueFromOrigin(inputs.FromModule)
		return in.Type != cty.Bool && !isAlwaysRequired
	}
	return !found.ByDefault || found.Kind == finding.MissingRequired
}

// failsWithDefaultVariableValues reports whether a fault occurs with the default values, whichever values are tried for the
// required variables.
func (c severityClassifier) failsWithDefaultVariableValues(found issue.Issue) bool {
	if !found.ByDefault {
		return false
	}
	// In a module that has required variables, the author may also expect every caller to set a variable whose default
	// is null. So a failure on that null does not prove that the module fails for a normal caller.
	if found.IsCausedByNullValue() && c.space.HasRequiredVariable() && c.space.ReadsInputThatDefaultsToEmpty(found.Node) {
		return false
	}
	for node := range found.Object.AllNodes() {
		for _, choice := range c.space.CandidateValuesOfRequiredVariables(node) {
			if choice.IsShapeModuleDoesNotExpect() || c.prober.mustStopEvaluating() {
				continue
			}
			result := c.prober.reevaluateTargetToReproduceFault(found.Fault, inputs.InputSet{choice})
			if _, remains := result.findFault(found.FaultKey); result.Succeeded() && !remains {
				return false
			}
		}
	}
	return true
}
