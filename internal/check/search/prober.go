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
	// workPerSet is used to make a slow evaluation count as several against the limit on evaluations. The expression
	// evaluator keeps a counter of the work that it does, and every workPerSet units on that counter count as one
	// evaluation. This matters for a resource with very many instances.
	workPerSet = 2000
	// When the limit on evaluations is reached, a reserve of extra evaluations is still allowed. The reserve is used
	// only to simplify the variable values that reproduce the errors already found, and to decide the severity of those
	// errors. The reserve is as large as the limit itself, but at least minReserve and at most maxReserve.
	minReserve, maxReserve = 200, 2000
)

// EvaluatorWithAttemptLimit evaluates a resource, module call, output or local value with given combinations of
// variable values. It counts each evaluation as one attempt, so that callers can stop when a limit is reached. It is
// not safe for concurrent use.
type EvaluatorWithAttemptLimit struct {
	// Target is the resource, module call, output or local value that the method Evaluate evaluates. If Target is nil,
	// that method evaluates only validations and preconditions.
	Target *eval.Declaration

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
	object *eval.Declaration
	hash   eval.Hash
}

// NewEvaluatorWithAttemptLimit returns an evaluator for target, which is a resource, module call, output or local
// value. maxAttempts is the number of combinations of variable values that the evaluator may try.
func NewEvaluatorWithAttemptLimit(ctx context.Context, module *ModuleSearchContext, target *eval.Declaration, maxAttempts int) *EvaluatorWithAttemptLimit {
	reserve := min(max(maxAttempts, minReserve), maxReserve)
	return &EvaluatorWithAttemptLimit{
		Target:           target,
		ctx:              ctx,
		space:            module.Space,
		validator:        module.Validator,
		evaluator:        module.Program.NewEvaluator(),
		failingByDefault: module.Start.failingByDefault,
		bodies:           map[resourceBodyCacheKey][]issue.Fault{},
		budget:           maxAttempts,
		reserve:          reserve,
		hardLimit:        maxAttempts + reserve,
	}
}

// Err returns the error that stopped the EvaluatorWithAttemptLimit, if any.
func (p *EvaluatorWithAttemptLimit) Err() error { return cmp.Or(p.err, p.ctx.Err()) }

func (p *EvaluatorWithAttemptLimit) attemptsUsed() int {
	return max(p.evaluations, p.evaluator.Work/workPerSet)
}

// ReachedAttemptLimit reports whether the limit on evaluations has been reached, so that the caller should stop trying
// new combinations of variable values. Some extra evaluations are still allowed after that, to simplify the variable
// values that reproduce the errors already found.
func (p *EvaluatorWithAttemptLimit) ReachedAttemptLimit() bool {
	return p.attemptsUsed() >= p.budget || p.mustStopEvaluating()
}

// mustStopEvaluating reports whether no further evaluation is allowed for any purpose. That is the case after a
// provider has failed or the context has ended. It is also the case once the normal limit on evaluations, and the extra
// evaluations for simplifying the reproductions of errors, are both used up.
func (p *EvaluatorWithAttemptLimit) mustStopEvaluating() bool {
	return p.attemptsUsed() >= p.hardLimit || p.Err() != nil
}

// allowExtraAttemptsForShrinkingInputs allows p.reserve more evaluations, however many were used before. They are meant
// for simplifying the variable values that reproduce an error which has already been found.
func (p *EvaluatorWithAttemptLimit) allowExtraAttemptsForShrinkingInputs() {
	p.hardLimit = p.attemptsUsed() + p.reserve
}

// Evaluate evaluates p.Target with the given variable values, without asking the provider to validate the result.
func (p *EvaluatorWithAttemptLimit) Evaluate(set inputs.InputSet) *DeclarationEvaluationResult {
	return p.EvaluateDeclaration(p.Target, set)
}

// EvaluateDeclaration evaluates a resource, module call, output or local value with the variable values in set. It does
// not ask the provider to validate the result.
func (p *EvaluatorWithAttemptLimit) EvaluateDeclaration(declaration *eval.Declaration, set inputs.InputSet) *DeclarationEvaluationResult {
	p.evaluations++
	result := &DeclarationEvaluationResult{Inputs: set}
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
	if result.Refused || declaration == nil {
		return result
	}
	result.DeclarationEvaluationResult = run.Evaluate(declaration)
	for _, failure := range result.Failures {
		result.Faults = append(result.Faults, issue.FaultFromEvaluationFailure(failure))
	}
	if declaration == p.Target {
		p.limit = cmp.Or(p.limit, run.Limit)
	}
	return result
}

// EvaluateAndValidateWithProvider evaluates a resource or other declaration with the variable values in set. It then
// has the provider validate each resource instance, and adds the provider's errors and deprecation warnings
// to the result.
func (p *EvaluatorWithAttemptLimit) EvaluateAndValidateWithProvider(declaration *eval.Declaration, set inputs.InputSet) *DeclarationEvaluationResult {
	result := p.EvaluateDeclaration(declaration, set)
	for _, body := range result.Bodies {
		key := resourceBodyCacheKey{declaration, body.Hash}
		faults, known := p.bodies[key]
		if !known && p.err == nil {
			faults, p.err = p.validator.ValidateResourceInstance(p.ctx, declaration, body)
			p.bodies[key] = faults
		}
		for _, fault := range faults {
			fault.Uncertain = body.Uncertain
			result.Faults = append(result.Faults, fault)
		}
	}
	return result
}

// reevaluateToReproduceFault evaluates p.Target with other variable values, to see whether a fault occurs again.
// It asks the provider to validate the result only if the provider reported the original fault.
func (p *EvaluatorWithAttemptLimit) reevaluateToReproduceFault(fault issue.Fault, set inputs.InputSet) *DeclarationEvaluationResult {
	return p.reevaluateDeclarationToReproduceFault(p.Target, fault, set)
}

func (p *EvaluatorWithAttemptLimit) reevaluateDeclarationToReproduceFault(declaration *eval.Declaration, fault issue.Fault, set inputs.InputSet) *DeclarationEvaluationResult {
	if fault.Reporter == issue.ByProvider {
		return p.EvaluateAndValidateWithProvider(declaration, set)
	}
	return p.EvaluateDeclaration(declaration, set)
}

// inputsReproduceFault reports whether the given error or deprecation occurs again with the variable values in set.
func (p *EvaluatorWithAttemptLimit) inputsReproduceFault(fault issue.Fault, set inputs.InputSet) bool {
	_, found := p.reevaluateToReproduceFault(fault, set).findFault(fault.FaultKey)
	return found
}
