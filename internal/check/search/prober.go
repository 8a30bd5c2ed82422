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
	// workPerSet makes a set that expands to a great deal count as several against the budget.
	workPerSet = 2000
	// The reserve is how many sets past the budget may go to shrinking and classifying what was found.
	// It is as large as the budget, within these bounds.
	minReserve, maxReserve = 200, 2000
)

// Prober evaluates objects under sets of inputs, and counts that work against a budget. It is for one goroutine.
type Prober struct {
	// Target is the object that Evaluate and Validate are about. It is nil to evaluate conditions only.
	Target *eval.Object

	ctx       context.Context
	space     *inputs.Space
	validator *validate.Validator
	evaluator *eval.Evaluator
	// strict holds the conditions that refuse the defaults, and so must be evaluated for every set.
	strict []*eval.Node
	bodies map[bodyKey][]issue.Fault

	evaluations                int
	budget, reserve, hardLimit int
	limit                      string
	err                        error
}

type bodyKey struct {
	object *eval.Object
	hash   eval.Hash
}

// NewProber returns a Prober that may evaluate budget sets.
func NewProber(ctx context.Context, module *Module, target *eval.Object, budget int) *Prober {
	reserve := min(max(budget, minReserve), maxReserve)
	return &Prober{
		Target: target, ctx: ctx, space: module.Space, validator: module.Validator, evaluator: module.Program.NewEvaluator(),
		strict: module.Start.strict, bodies: map[bodyKey][]issue.Fault{}, budget: budget, reserve: reserve, hardLimit: budget + reserve,
	}
}

// Err returns the error that stopped the Prober, if any.
func (p *Prober) Err() error { return cmp.Or(p.err, p.ctx.Err()) }

func (p *Prober) spent() int { return max(p.evaluations, p.evaluator.Work/workPerSet) }

// OutOfBudget reports whether no new sets should be generated.
func (p *Prober) OutOfBudget() bool { return p.spent() >= p.budget || p.stopped() }

// stopped reports whether even shrinking must end.
func (p *Prober) stopped() bool { return p.spent() >= p.hardLimit || p.Err() != nil }

// renewReserve allows another reserve of sets, however many were spent before.
func (p *Prober) renewReserve() { p.hardLimit = p.spent() + p.reserve }

// Evaluate evaluates the target, without asking the provider.
func (p *Prober) Evaluate(set inputs.Set) *Evaluation { return p.EvaluateObject(p.Target, set) }

// EvaluateObject evaluates any object, without asking the provider.
func (p *Prober) EvaluateObject(object *eval.Object, set inputs.Set) *Evaluation {
	p.evaluations++
	result := &Evaluation{Inputs: set}
	values, fits := p.space.Inputs(set)
	if !fits {
		result.Refused = true
		return result
	}
	run := p.evaluator.Run(values)
	for _, condition := range append(p.space.Conditions(set), p.strict...) {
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

// Validate evaluates an object, and adds the faults that its provider finds in each instance.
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

// retry evaluates the target under other inputs, and asks the provider only if the fault is one of the provider's.
func (p *Prober) retry(fault issue.Fault, set inputs.Set) *Evaluation {
	return p.retryObject(p.Target, fault, set)
}

func (p *Prober) retryObject(object *eval.Object, fault issue.Fault, set inputs.Set) *Evaluation {
	if fault.Reporter == issue.ByProvider {
		return p.Validate(object, set)
	}
	return p.EvaluateObject(object, set)
}

// reproduces reports whether a set causes the fault.
func (p *Prober) reproduces(fault issue.Fault, set inputs.Set) bool {
	_, found := p.retry(fault, set).find(fault.Key)
	return found
}
