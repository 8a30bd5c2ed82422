package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/check/validate"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

const (
	// workPerSet is how many units of work in the expression evaluator are charged to the budget as one evaluation. An
	// evaluation that expands to very many resource instances is therefore charged as several.
	workPerSet = 2000
	// After the evaluation budget is spent, some extra evaluations (the reserve) are allowed, to simplify the variable
	// values of the faults already found and to decide their severity. The reserve is as large as the budget, but at
	// least minReserve and at most maxReserve.
	minReserve, maxReserve = 200, 2000
)

// BudgetedEvaluator evaluates resources and other objects with given combinations of variable values, and counts the
// evaluations against a limit, called the budget. It is not safe for concurrent use.
type BudgetedEvaluator struct {
	// Target is the resource or other object that Evaluate evaluates. If it is nil, only validations and
	// preconditions are evaluated.
	Target *eval.DeclaredObject

	ctx       context.Context
	space     *inputs.SearchSpace
	validator *validate.Validator
	evaluator *eval.Evaluator
	// failingByDefault holds the validations and preconditions that reject the default values. These are checked in
	// every evaluation, even when none of the variables that they read has been changed.
	failingByDefault []*eval.ExprOrBlockNode
	bodies           map[resourceBodyCacheKey][]issue.Fault

	evaluations                int
	budget, reserve, hardLimit int
	limit                      string
	err                        error
}

type resourceBodyCacheKey struct {
	object *eval.DeclaredObject
	hash   eval.Hash
}

// NewBudgetedEvaluator returns an evaluator for the resource or other object target. budget is the number of
// combinations of variable values that the evaluator may try.
func NewBudgetedEvaluator(ctx context.Context, module *ModuleSearchContext, target *eval.DeclaredObject, budget int) *BudgetedEvaluator {
	reserve := min(max(budget, minReserve), maxReserve)
	return &BudgetedEvaluator{
		Target:           target,
		ctx:              ctx,
		space:            module.Space,
		validator:        module.Validator,
		evaluator:        module.Program.NewEvaluator(),
		failingByDefault: module.Start.failingByDefault,
		bodies:           map[resourceBodyCacheKey][]issue.Fault{},
		budget:           budget,
		reserve:          reserve,
		hardLimit:        budget + reserve,
	}
}

// Err returns the error that stopped the BudgetedEvaluator, if any.
func (p *BudgetedEvaluator) Err() error { return cmp.Or(p.err, p.ctx.Err()) }

func (p *BudgetedEvaluator) budgetSpent() int { return max(p.evaluations, p.evaluator.Work/workPerSet) }

// OutOfBudget reports whether the caller should stop trying new combinations of variable values. Some evaluations may
// still be made after that, to simplify the variable values of the faults that were already found.
func (p *BudgetedEvaluator) OutOfBudget() bool {
	return p.budgetSpent() >= p.budget || p.mustStopEvaluating()
}

// mustStopEvaluating reports whether no further evaluation is allowed for any purpose. That is the case after an error,
// or when both the budget and the extra evaluations for simplifying known faults are used up.
func (p *BudgetedEvaluator) mustStopEvaluating() bool {
	return p.budgetSpent() >= p.hardLimit || p.Err() != nil
}

// grantExtraBudgetForShrinkingInputs grants a fresh allowance of p.reserve evaluations for simplifying the variable values of
// known faults, however many evaluations were used before.
func (p *BudgetedEvaluator) grantExtraBudgetForShrinkingInputs() {
	p.hardLimit = p.budgetSpent() + p.reserve
}

// Evaluate evaluates p.Target with the given variable values, without asking the provider to validate the result.
func (p *BudgetedEvaluator) Evaluate(set inputs.InputSet) *ObjectEvaluation {
	return p.EvaluateObject(p.Target, set)
}

// EvaluateObject evaluates any resource, output or other object under an input set, without asking the provider to
// validate it.
func (p *BudgetedEvaluator) EvaluateObject(object *eval.DeclaredObject, set inputs.InputSet) *ObjectEvaluation {
	p.evaluations++
	result := &ObjectEvaluation{Inputs: set}
	values, fits := p.space.RootVariableValues(set)
	if !fits {
		result.Refused = true
		return result
	}
	run := p.evaluator.StartEvaluation(values)
	for _, condition := range append(p.space.ValidationsAndPreconditionsAffectedBy(set), p.failingByDefault...) {
		answer, _ := run.EvaluateCondition(condition)
		if answer == eval.Refused && !slices.Contains(result.RefusedBy, condition) {
			result.Refused = true
			result.RefusedBy = append(result.RefusedBy, condition)
		}
		result.Undecided = result.Undecided || answer == eval.Undecided
	}
	if result.Refused || object == nil {
		return result
	}
	result.ObjectEvaluationResult = run.Evaluate(object)
	for _, failure := range result.Failures {
		result.Faults = append(result.Faults, issue.FaultFromEvaluationFailure(failure))
	}
	if object == p.Target {
		p.limit = cmp.Or(p.limit, run.Limit)
	}
	return result
}

// EvaluateAndValidateWithProvider evaluates a resource or other object under an input set, and adds the faults that its provider finds in
// each instance.
func (p *BudgetedEvaluator) EvaluateAndValidateWithProvider(object *eval.DeclaredObject, set inputs.InputSet) *ObjectEvaluation {
	result := p.EvaluateObject(object, set)
	for _, body := range result.Bodies {
		key := resourceBodyCacheKey{object, body.Hash}
		faults, known := p.bodies[key]
		if !known && p.err == nil {
			faults, p.err = p.validator.ValidateResourceInstance(p.ctx, object, body)
			p.bodies[key] = faults
		}
		for _, fault := range faults {
			fault.Uncertain = body.Uncertain
			result.Faults = append(result.Faults, fault)
		}
	}
	return result
}

// reevaluateTargetToReproduceFault evaluates p.Target with other variable values, to see whether a fault occurs again. It asks
// the provider to validate the result only if the provider reported the original fault.
func (p *BudgetedEvaluator) reevaluateTargetToReproduceFault(fault issue.Fault, set inputs.InputSet) *ObjectEvaluation {
	return p.reevaluateObjectToReproduceFault(p.Target, fault, set)
}

func (p *BudgetedEvaluator) reevaluateObjectToReproduceFault(object *eval.DeclaredObject, fault issue.Fault, set inputs.InputSet) *ObjectEvaluation {
	if fault.Reporter == issue.ByProvider {
		return p.EvaluateAndValidateWithProvider(object, set)
	}
	return p.EvaluateObject(object, set)
}

// inputsReproduceFault reports whether the fault occurs under an input set.
func (p *BudgetedEvaluator) inputsReproduceFault(fault issue.Fault, set inputs.InputSet) bool {
	_, found := p.reevaluateTargetToReproduceFault(fault, set).findFault(fault.FaultKey)
	return found
}
