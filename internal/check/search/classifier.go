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

// severityClassifier decides the severity of a fault. It is a warning or an error only if the module's
// maintainer would change the module, and a note if the caller is to blame or the fault is in doubt.
type severityClassifier struct {
	prober *BudgetedEvaluator
	space  *inputs.SearchSpace
}

// classify decides the severity of a fault, and returns it as an issue. The inputs in result must already be
// minimised.
func (c severityClassifier) classify(fault issue.Fault, result *ObjectEvaluation) issue.Issue {
	found := issue.Issue{Fault: fault, Object: c.prober.Target, Inputs: result.Inputs, ByDefault: len(result.Inputs) == 0, Severity: finding.Warning}
	if fault.Kind == finding.DeprecatedInUse {
		found.Deprecation = c.deprecationKind(found)
	}
	if reason, omitted := c.reasonToDemoteToNote(found, result); reason != "" {
		found.DemoteToNote(reason)
		found.Omitted = omitted
	} else if fault.MakesTerraformFail() && !fault.OnlyAsRoot && c.failsByDefault(found) {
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

// reasonToDemoteToNote returns the reason why a fault is only a note: the module's caller is to blame, or the fault
// is in doubt. It returns "" if there is no such reason. For issue.CallersOmission, it also returns the input that
// the caller should have set.
func (c severityClassifier) reasonToDemoteToNote(found issue.Issue, result *ObjectEvaluation) (issue.DemotionReason, *inputs.Input) {
	switch {
	case found.Deprecation == finding.DeprecatedDormant:
		return issue.OptInDeprecation, nil
	case slices.ContainsFunc(found.Inputs, (*inputs.ValueChoice).IsNullThatModuleNeverTests):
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
	reason := c.demotionReasonIfGeneratedValueToBlame(found)
	if reason == "" && mayBeCausedByShortList(found.Fault) && c.space.FillsOneCollectionButNotAnother(found.Node, found.Range, found.Inputs) {
		return issue.MismatchedLengths, nil
	}
	return reason, nil
}

// mayBeCausedByShortList reports whether a fault may come from a list that is too short: either an expression failed,
// as an index would, or the provider rejected the "" with which modules often pad a list.
func mayBeCausedByShortList(fault issue.Fault) bool {
	if fault.Kind == finding.InvalidValue {
		return isBlankText(fault.Value)
	}
	return fault.Kind == finding.EvalError && !fault.IsCausedByNullValue()
}

// callerSetAllConflictingArguments reports whether the module's caller gave a value for every argument in a
// conflict. If one of them holds the module's own default, even false or [], the conflict is the module's fault.
func (c severityClassifier) callerSetAllConflictingArguments(found issue.Issue) bool {
	return len(found.Involved) > 0 && !slices.ContainsFunc(found.Involved, func(argument issue.InvolvedArgument) bool {
		return !c.isSetByCaller(argument.Node, found.Inputs)
	})
}

// isSetByCaller reports whether an argument or block is present because the module's caller gave a value for it.
func (c severityClassifier) isSetByCaller(node *eval.Node, set inputs.InputSet) bool {
	return node != nil && node.Role != eval.StaticBlock && c.space.DependenciesOf(node).HoldsCallersValue(set)
}

// inputCallerShouldHaveSet returns an input that the module's caller should have set to avoid a fault, such as the
// name that goes with `create = true`. It returns nil if the fault is not the caller's omission.
func (c severityClassifier) inputCallerShouldHaveSet(found issue.Issue) *inputs.Input {
	for _, argument := range found.Involved {
		// The module sets this argument by default, so the module must also set the arguments that the provider
		// requires with it.
		if argument.IsSet && !c.isSetByCaller(argument.Node, found.Inputs) && found.ByDefault {
			return nil
		}
		// The caller did give a value for the missing argument, and the module failed to pass it on.
		if !argument.IsSet && len(found.Inputs) > 0 && c.givesNonEmptyStringToArgument(argument.Node, found.Inputs) {
			return nil
		}
	}
	if companion := c.inputThatSetsMissingArgument(found); companion != nil {
		return companion
	}
	for _, in := range c.space.DependenciesOf(found.InvolvedNodes()...).UnsetInputs(found.Inputs) {
		if !c.isCallerExpectedToSetInput(found, in) {
			continue
		}
		// An empty string counts as the caller's omission even if no replacement works, since the provider may
		// want a format that none of our sample values has.
		isUnfinishedText := in.DefaultsToEmptyText() && found.Reporter == issue.ByProvider
		if isUnfinishedText || findValueThatRemovesFault(c.prober, c.space, found, found.Inputs, in) != nil {
			return in
		}
	}
	return nil
}

// givesNonEmptyStringToArgument reports whether an input set gives a non-empty string to an input that an argument
// takes its value from unchanged.
func (c severityClassifier) givesNonEmptyStringToArgument(node *eval.Node, set inputs.InputSet) bool {
	return slices.ContainsFunc(set, func(choice *inputs.ValueChoice) bool {
		return choice.Value.Type() == cty.String && !compare.IsBlank(choice.Value) && slices.Contains(c.space.DependenciesOf(node).InputsPassedUnchanged(), choice.Input)
	})
}

// inputThatSetsMissingArgument returns an input with which the module's caller can set one of the arguments that
// the provider found missing, or nil. An input that only switches the argument on counts too, if it was the
// caller's own value that made the argument necessary.
func (c severityClassifier) inputThatSetsMissingArgument(found issue.Issue) *inputs.Input {
	if found.Kind != finding.MissingRequired || len(found.Involved) < 2 {
		return nil
	}
	callerAskedForIt := slices.ContainsFunc(found.Involved, func(argument issue.InvolvedArgument) bool {
		return argument.IsSet && c.isSetByCaller(argument.Node, found.Inputs)
	})
	var companions []*inputs.Input
	for _, argument := range found.Involved {
		if argument.IsSet {
			continue
		}
		companions = append(companions, c.space.DependenciesOf(argument.Node).InputsSupplyingContent()...)
		if callerAskedForIt {
			companions = append(companions, c.space.DependenciesOf(argument.Node).InputsRead()...)
		}
	}
	// Prefer an input that the caller has not set yet, since that is the more likely one to be forgotten.
	if unset := slices.IndexFunc(companions, func(in *inputs.Input) bool { return c.space.ValueOf(in, found.Inputs) == cty.NilVal }); unset >= 0 {
		return companions[unset]
	}
	return cmp.Or(companions...)
}

// isCallerExpectedToSetInput reports whether a caller whose inputs cause the fault could reasonably be expected to
// set this input as well.
func (c severityClassifier) isCallerExpectedToSetInput(found issue.Issue, in *inputs.Input) bool {
	switch {
	case found.Kind == finding.EvalError:
		// A module's expression should handle a null default itself. But it cannot invent a name, a list element
		// or a map key, so the caller has to give those.
		isIndexed := slices.ContainsFunc(c.space.DependenciesOfRange(found.Node, found.Culprit).InputsPassedUnchanged(), func(part *inputs.Input) bool { return part.Parent == in && part.IsCollectionElement() })
		isMissingElement := isIndexed && !found.IsCausedByNullValue()
		isLeftEmpty := in.DefaultsToEmptyText() || isMissingElement
		isCompanion := !found.ByDefault && isLeftEmpty && mayBeCausedByUnsetVariable(found.Fault, in)
		isMissingKey := in.Parent != nil && !in.IsOptionalAttribute() && !found.IsCausedByNullValue()
		return isCompanion || isMissingKey
	case in.IsOptionalAttribute() && found.Node != nil:
		// A caller who enables a block or a mode can be expected to give its name or number. But a bool should
		// have a default, and an argument that every instance needs should not come from an optional attribute.
		isAlwaysRequired := found.Node.Parent == nil && found.Node.Field != nil && found.Node.Field.Required && !found.Inputs.HasValueFromOrigin(inputs.FromModule)
		return in.Type != cty.Bool && !isAlwaysRequired
	}
	return !found.ByDefault || found.Kind == finding.MissingRequired
}

// failsByDefault reports whether a fault occurs with the default values, whichever values are tried for the
// required variables.
func (c severityClassifier) failsByDefault(found issue.Issue) bool {
	if !found.ByDefault {
		return false
	}
	// If the module has required variables, a variable with a null default may be one more that every caller is
	// expected to set.
	if found.IsCausedByNullValue() && c.space.HasRequiredVariable() && c.space.ReadsInputThatDefaultsToEmpty(found.Node) {
		return false
	}
	for node := range found.Object.AllNodes() {
		for _, choice := range c.space.RequiredVariableChoices(node) {
			if choice.IsUnexpectedByModule() || c.prober.mustStopEvaluating() {
				continue
			}
			result := c.prober.reevaluateTargetForFault(found.Fault, inputs.InputSet{choice})
			if _, remains := result.findFault(found.FaultKey); result.Succeeded() && !remains {
				return false
			}
		}
	}
	return true
}
