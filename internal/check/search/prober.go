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
	// workPerSet makes a slow evaluation, such as that of a resource with very many instances, count as several
	// evaluations against the limit on their number. The expression evaluator measures its work in abstract units, and
	// every workPerSet units count as one evaluation.
	workPerSet = 2000
	// minReserve and maxReserve bound the number of extra evaluations that are allowed after a resource's limit on
	// evaluations is reached. Between these bounds, the number equals the limit itself. The extra evaluations are used
	// only to simplify the variable values that reproduce the errors already found, and to decide the severity
	// of those errors.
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
	// failingByDefault holds the validations and preconditions that reject the variables' default values. A test
	// normally evaluates only the conditions that read a variable which the test changes, but every test evaluates
	// these conditions.
	failingByDefault []*eval.ExprOrBlockNode
	bodies           map[resourceBodyCacheKey][]issue.Fault
	// tolerated holds the arguments of Target whose failures are ignored, so that the provider gets to see the others.
	tolerated []*eval.ExprOrBlockNode
	// When a validation rejects a combination of variable values, the search sets more variables until it passes. If
	// mayTry is set, the search tries only the combinations for which it returns true.
	mayTry func(inputs.InputSet) bool
	// deferred caches the answers of isDeferredToApply.
	deferred map[*eval.ExprOrBlockNode]bool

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
		deferred:         map[*eval.ExprOrBlockNode]bool{},
		budget:           maxAttempts,
		reserve:          reserve,
		hardLimit:        maxAttempts + reserve,
	}
}

// Err returns the error that ended the evaluations early, such as a provider's failure or a cancelled context, or nil.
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

// allowExtraAttemptsForShrinkingInputs grants a fresh allowance of evaluations, whose size is p.reserve, even if the
// normal limit has been reached. The allowance is meant for simplifying the variable values that reproduce an error
// which has already been found.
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
		if answer == eval.Undecided && p.mayRefuseInRealPlan(condition, set) {
			result.Undecided = true
		}
	}
	if result.Refused || declaration == nil {
		return result
	}
	result.DeclarationEvaluationResult = run.Evaluate(declaration)
	p.ignoreToleratedFailures(result)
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
			fault.BehindOwnError = result.hadToleratedFailure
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
