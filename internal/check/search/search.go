// Package search looks for the variable values that break one resource, module call, output or local value.
//
// The work has five steps. First, combinations of variable values, called input sets, are generated (explorer.go). Each
// combination is evaluated, and the provider validates the result (prober.go). For each error, the variable values are
// reduced to those that are needed to cause it (candidates.go), and the error is given a severity (classifier.go).
// Last, the values are adjusted so that real Terraform reproduces the error (finisher.go).
package search

import (
	"context"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/check/validate"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// DefaultBudget is the most combinations of variable values to try for one resource or other object, unless the
// user sets --budget.
const DefaultBudget = 5000

// ModuleSearchContext holds the data about a module that is needed to search for variable values that break it. There
// is one search for each resource or other object. All those searches share this data, and only read it.
type ModuleSearchContext struct {
	Program   *eval.CompiledModuleTree
	Space     *inputs.SearchSpace
	Validator *validate.Validator
	// Budgets holds the most input sets that may be tried for each resource or other object.
	Budgets  map[*eval.DeclaredObject]int
	Supplied []UserOrExampleInputs
	// Start holds the inputs from which every search begins. FindStartingInputs fills it in.
	Start StartingInputs
}

// UserOrExampleInputs holds variable values that a person wrote, in a variable file, an option or an example.
type UserOrExampleInputs struct {
	Inputs inputs.InputSet
	// AsGenerated holds the same values as Inputs, but marked as if the check command had made them up. These copies
	// are used in mixtures with other values, so that a failure of a mixture is not reported as a failure of the values
	// that the person wrote.
	AsGenerated inputs.InputSet
	// ByUser is true for the user's own values, and false for those from the module's examples.
	ByUser bool
}

// Result holds the issues that the search of one resource or other object found, and says how complete that search
// was.
type Result struct {
	Issues   []issue.Issue
	Coverage *ArgumentStateCoverage
	// Accepted holds the hash of each input set that was tried and that passed the module's validations and
	// preconditions.
	Accepted []eval.Hash
	// HasInstance is set if any input set gave the resource an instance. Validated is set if any instance was sent
	// to the provider.
	HasInstance, Validated bool
	// OutOfBudget is set if the budget ran out before every pair of candidate input values was tried.
	OutOfBudget bool
	// Limit describes the limit on size or work that made the expression evaluator give up on a value. It is empty if
	// no such limit was reached.
	Limit string
}

// Run searches for the inputs that break one resource or other object. It returns an error only if a provider
// fails or the context ends.
func Run(ctx context.Context, module *ModuleSearchContext, target *eval.DeclaredObject) (Result, error) {
	prober := NewBudgetedEvaluator(ctx, module, target, module.Budgets[target])
	found := &faultCollector{
		prober:     prober,
		classifier: severityClassifier{prober: prober, space: module.Space},
		byKey:      map[issue.FaultKey]*bestFaultReproduction{},
	}
	result := newInputCombinationExplorer(prober, module.Space, found).tryInputSetsWithinBudget(module.Start.Inputs, module.Supplied)
	result.Issues = found.buildFinalIssues(reproducingInputsRefiner{prober: prober, space: module.Space, start: module.Start.Inputs})
	result.Limit = prober.limit
	return result, prober.Err()
}
