package search

import (
	"context"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// InitialVariableValuesAndIssues holds the variable values from which the testing of every resource in a module begins,
// and the problems that were found while those values were chosen.
type InitialVariableValuesAndIssues struct {
	// Inputs is the smallest combination of variable values that the module's validations and preconditions accept. It
	// is empty if they accept the defaults.
	Inputs inputs.InputSet
	// RefusedBy is empty unless the module rejected every combination of variable values that was tried. It then holds
	// the validations and preconditions that failed, and none of the module's resources can be tested.
	RefusedBy []*eval.ExprOrBlockNode
	// Issues holds an error for each validation or precondition that cannot be evaluated with the default values. It
	// also holds an issue of the lowest severity for each variable whose empty default breaks the module.
	Issues []issue.Issue

	// failingByDefault holds the validations and preconditions that reject the default values.
	failingByDefault []*eval.ExprOrBlockNode
}

// FindInitialValidVariableValues looks for variable values that pass the module's validations and preconditions and do
// not break the module. It stores them in module.Start, and the testing of every resource begins with them. It may also
// replace some variables' empty defaults in module.Space, so it must finish before any resource is tested.
func FindInitialValidVariableValues(ctx context.Context, module *ModuleSearchContext) error {
	module.Start = evaluateConditionsWithDefaultValues(module)
	prober := NewEvaluatorWithAttemptLimit(ctx, module, nil, DefaultBudget)
	set := findAcceptedInputsThatKeepResources(prober, module)
	if result := prober.Evaluate(set); result.Refused {
		module.Start.RefusedBy = result.RefusedBy
		return prober.Err()
	}
	module.Start.Inputs = prober.MinimiseInputSet(set, func(smaller inputs.InputSet) bool { return !prober.Evaluate(smaller).Refused })
	module.Start.Issues = append(module.Start.Issues, markVariablesRequiredIfDefaultFails(prober, module, module.Start.Inputs)...)
	return prober.Err()
}

func evaluateConditionsWithDefaultValues(module *ModuleSearchContext) InitialVariableValuesAndIssues {
	var start InitialVariableValuesAndIssues
	defaults, _ := module.Space.RootVariableValues(nil)
	run := module.Program.NewEvaluator().StartEvaluation(defaults)
	for _, object := range module.Program.Objects {
		for _, condition := range object.Conditions {
			answer, failure := run.EvaluateCondition(condition)
			if answer == eval.Refused {
				start.failingByDefault = append(start.failingByDefault, condition)
			}
			// It is fine for a validation or precondition to be false with the default values. But if its expression
			// cannot be evaluated at all, that is an error in the module.
			if failure != nil && len(module.Space.ValuesToTryForRequiredVariables(condition)) == 0 {
				fault := issue.FaultFromEvaluationFailure(eval.EvaluationFailure{Node: condition, Diagnostic: failure})
				start.Issues = append(start.Issues, issue.Issue{Fault: fault, Object: object, Severity: finding.Error})
			}
		}
	}
	return start
}

// findAcceptedInputsThatKeepResources looks for variable values that pass the module's validations and preconditions.
// The easiest way past such a condition is often `create = false`, which would leave nothing to check. So the function
// first looks for values that keep every resource which the defaults create, then for values that keep at least half of
// them, and only then for any values.
func findAcceptedInputsThatKeepResources(evaluator *EvaluatorWithAttemptLimit, module *ModuleSearchContext) inputs.InputSet {
	if !evaluator.Evaluate(nil).Refused {
		return nil
	}
	byDefault := evaluator.resourcesThatExist(module.Program.Objects, nil)
	var set inputs.InputSet
	for _, fewest := range []int{len(byDefault), (len(byDefault) + 1) / 2, 0} {
		evaluator.mayTry = func(candidate inputs.InputSet) bool {
			return len(evaluator.resourcesThatExist(byDefault, candidate)) >= fewest
		}
		evaluator.allowExtraAttemptsForShrinkingInputs()
		set = findInputsThatPassValidations(evaluator, module)
		if !evaluator.Evaluate(set).Refused {
			break
		}
	}
	evaluator.mayTry = nil
	evaluator.allowExtraAttemptsForShrinkingInputs()
	return set
}

// resourcesThatExist returns those of the declarations that are managed resources, and that may have an instance under
// the given variable values. It ignores validations and preconditions.
func (p *EvaluatorWithAttemptLimit) resourcesThatExist(declarations []*eval.Declaration, set inputs.InputSet) (existing []*eval.Declaration) {
	values, fit := p.space.RootVariableValues(set)
	if !fit {
		return nil
	}
	run := p.evaluator.StartEvaluation(values)
	for _, object := range declarations {
		if !object.HasResourceMode(addrs.Managed) {
			continue
		}
		if addresses, isKnown := run.InstanceAddresses(object); !isKnown || len(addresses) > 0 {
			existing = append(existing, object)
		}
	}
	return existing
}

// findInputsThatPassValidations looks for variable values that pass the module's validations and preconditions. It
// starts from the defaults, and sets one more variable at a time. If that does not succeed, it repeats the process from
// other starting points: the user's values, the examples' values, and each value that could affect a failing condition.
// If nothing succeeds, it returns the values that the first attempt ended with.
func findInputsThatPassValidations(evaluator *EvaluatorWithAttemptLimit, module *ModuleSearchContext) inputs.InputSet {
	nearest := evaluator.AddInputsUntilArgumentEvaluates(nil, nil)
	refusedBy := evaluator.Evaluate(nearest).RefusedBy
	if len(refusedBy) == 0 {
		return nearest
	}
	var seeds []inputs.InputSet
	for _, supplied := range module.Supplied {
		seeds = append(seeds, supplied.AsGenerated)
	}
	for _, condition := range refusedBy {
		for _, node := range append([]*eval.ExprOrBlockNode{condition}, inputs.EnclosingBlockCountAndForEachNodes(condition)...) {
			for _, choice := range slices.Concat(module.Space.InputValuesToTryForArgument(node), module.Space.SampleStringsInAllFormatsForArgument(node)) {
				seeds = append(seeds, nearest.CopyWithChoicesAdded(choice))
			}
		}
	}
	for _, seed := range seeds {
		if !evaluator.mayTry(seed) {
			continue
		}
		if set := evaluator.AddInputsUntilArgumentEvaluates(seed, nil); !evaluator.Evaluate(set).Refused {
			return set
		}
	}
	return nearest
}
