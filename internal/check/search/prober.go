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
	// workPerSet is how much evaluator work counts as one input set against the budget. An input set that expands
	// to very many instances therefore counts as several.
	workPerSet = 2000
	// The reserve is how many input sets may be evaluated beyond the budget, to minimise and classify the faults
	// already found. It equals the budget, within these bounds.
	minReserve, maxReserve = 200, 2000
)

// Prober evaluates resources and other objects under input sets, and counts that work against a budget. It is not
// safe for concurrent use.
type Prober struct {
	// Target is the resource or other object that Evaluate evaluates. If it is nil, only validations and
	// preconditions are evaluated.
	Target *eval.Object

	ctx       context.Context
	space     *inputs.Space
	validator *validate.Validator
	evaluator *eval.Evaluator
	// failingByDefault holds the validations and preconditions that reject the default values. They are evaluated
	// for every input set, even one that changes none of their variables.
	failingByDefault []*eval.Node
	bodies           map[bodyKey][]issue.Fault

	evaluations                int
	budget, reserve, hardLimit int
	limit                      string
	err                        error
}

type bodyKey struct {
	object *eval.Object
	hash   eval.Hash
}

// NewProber returns a Prober for target, with a budget of that many input sets.
func NewProber(ctx context.Context, module *Module, target *eval.Object, budget int) *Prober {
	reserve := min(max(budget, minReserve), maxReserve)
	return &Prober{
		Target: target, ctx: ctx, space: module.Space, validator: module.Validator, evaluator: module.Program.NewEvaluator(),
		failingByDefault: module.Start.failingByDefault, bodies: map[bodyKey][]issue.Fault{}, budget: budget, reserve: reserve, hardLimit: budget + reserve,
	}
}

// Err returns the error that stopped the Prober, if any.
func (p *Prober) Err() error { return cmp.Or(p.err, p.ctx.Err()) }

func (p *Prober) budgetSpent() int { return max(p.evaluations, p.evaluator.Work/workPerSet) }

// OutOfBudget reports whether the search should stop trying new input sets. Faults that were already found may
// still be minimised.
func (p *Prober) OutOfBudget() bool { return p.budgetSpent() >= p.budget || p.stopped() }

// stopped reports whether all evaluation must end, even the minimising of known faults, because the reserve is
// spent or an error has occurred.
func (p *Prober) stopped() bool { return p.budgetSpent() >= p.hardLimit || p.Err() != nil }

// renewReserve allows a full reserve of further evaluations from now on, however many were spent before.
func (p *Prober) renewReserve() { p.hardLimit = p.budgetSpent() + p.reserve }

// Evaluate evaluates the Prober's target under an input set, without asking the provider to validate it.
func (p *Prober) Evaluate(set inputs.Set) *Evaluation { return p.EvaluateObject(p.Target, set) }

// EvaluateObject evaluates any resource, output or other object under an input set, without asking the provider to
// validate it.
func (p *Prober) EvaluateObject(object *eval.Object, set inputs.Set) *Evaluation {
	p.evaluations++
	result := &Evaluation{Inputs: set}
	values, fits := p.space.Inputs(set)
	if !fits {
		result.Refused = true
		return result
	}
	run := p.evaluator.Run(values)
	for _, condition := range append(p.space.Conditions(set), p.failingByDefault...) {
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
	result.ObjectResult = run.Evaluate(object)
	for _, failure := range result.Failures {
		result.Faults = append(result.Faults, issue.FromFailure(failure))
	}
	if object == p.Target {
		p.limit = cmp.Or(p.limit, run.Limit)
	}
	return result
}

// Validate evaluates a resource or other object under an input set, and adds the faults that its provider finds in
// each instance.
func (p *Prober) Validate(object *eval.Object, set inputs.Set) *Evaluation {
	result := p.EvaluateObject(object, set)
	for _, body := range result.Bodies {
		key := bodyKey{object, body.Hash}
		faults, known := p.bodies[key]
		if !known && p.err == nil {
			faults, p.err = p.validator.Faults(p.ctx, object, body)
			p.bodies[key] = faults
		}
		for _, fault := range faults {
			fault.Uncertain = body.Uncertain
			result.Faults = append(result.Faults, fault)
		}
	}
	return result
}

// retry evaluates the target under another input set, to see whether a fault recurs. It asks the provider only if
// the fault came from the provider.
func (p *Prober) retry(fault issue.Fault, set inputs.Set) *Evaluation {
	return p.retryObject(p.Target, fault, set)
}

func (p *Prober) retryObject(object *eval.Object, fault issue.Fault, set inputs.Set) *Evaluation {
	if fault.Reporter == issue.ByProvider {
		return p.Validate(object, set)
	}
	return p.EvaluateObject(object, set)
}

// reproduces reports whether the fault occurs under an input set.
func (p *Prober) reproduces(fault issue.Fault, set inputs.Set) bool {
	_, found := p.retry(fault, set).findFault(fault.Key)
	return found
}
