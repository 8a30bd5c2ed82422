// Package search looks for the inputs that break one object of a module.
//
// An explorer generates sets of inputs, and a Prober evaluates each and has the provider validate
// it. Every fault goes to the candidates, which shrink its inputs and have the classifier give it a
// severity. At the end the finisher makes each issue's inputs ready for the real engine.
package search

import (
	"context"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/check/validate"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// DefaultBudget is the most sets of inputs to try for one object, unless the user says otherwise.
const DefaultBudget = 5000

// Module is what all the searches of one module share. None of them changes it.
type Module struct {
	Program   *eval.Program
	Space     *inputs.Space
	Validator *validate.Validator
	// Budgets holds the most sets of inputs to try for each object.
	Budgets  map[*eval.Object]int
	Supplied []Supplied
	// Start is filled in by FindStart.
	Start Start
}

// Supplied is a set of inputs that someone wrote: in a variable file, an option or an example.
type Supplied struct {
	Inputs inputs.Set
	// AsGenerated holds the same values, for the search to take apart and combine with others.
	AsGenerated inputs.Set
	// ByUser is false for an example.
	ByUser bool
}

// Result is what the search of one object found, and how far it got.
type Result struct {
	Issues   []issue.Issue
	Coverage *Coverage
	// Accepted holds the hash of each set that was tried and that the module accepts.
	Accepted []eval.Hash
	// HasInstance and Validated report whether any inputs gave an instance, and got one to the provider.
	HasInstance, Validated bool
	// OutOfBudget is set if the budget ran out before every pair of choices was tried.
	OutOfBudget bool
	// Limit names a limit of the evaluator that left a value unknown, or is empty.
	Limit string
}

// Run searches one object. The error is a provider's, or the context's.
func Run(ctx context.Context, module *Module, target *eval.Object) (Result, error) {
	prober := NewProber(ctx, module, target, module.Budgets[target])
	found := newCandidates(prober, module.Space)
	result := newExplorer(prober, module.Space, found).explore(module.Start.Inputs, module.Supplied)
	result.Issues = found.issues(finisher{prober: prober, space: module.Space, start: module.Start.Inputs})
	result.Limit = prober.limit
	return result, prober.Err()
}
