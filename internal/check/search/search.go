// Package search looks for the variable values that break one resource, module call, output or local value.
//
// The work has five steps. First, combinations of variable values are generated (explorer.go). Each combination is
// evaluated, and the provider validates the result (prober.go). For each error, the variable values are reduced to
// those that are needed to cause it (candidates.go), and the error is given a severity (classifier.go). Last, the
// values are adjusted so that real Terraform reproduces the error (finisher.go).
package search

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/check/validate"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// DefaultBudget is the most combinations of variable values to try for one resource, module call, output or local
// value, unless the user sets --budget.
const DefaultBudget = 5000

// ModuleSearchContext holds the data about a module that is needed to search for variable values that break it. There
// is one search for each resource, module call, output and local value. All those searches share this data, and
// only read it.
type ModuleSearchContext struct {
	Program   *eval.CompiledModuleTree
	Space     *inputs.SearchSpace
	Validator *validate.Validator
	// Budgets holds, for each resource, module call, output and local value, how many combinations of variable values
	// may be tried for it.
	Budgets  map[*eval.Declaration]int
	Supplied []UserOrExampleInputs
	// Start holds the variable values with which the testing of every resource begins. The function
	// FindInitialValidVariableValues fills it in.
	Start InitialVariableValuesAndIssues
}

// UserOrExampleInputs holds variable values that a person wrote, in a variable file, an option or an example.
type UserOrExampleInputs struct {
	Inputs inputs.InputSet
	// AsGenerated holds a copy of the values in Inputs, labelled as made up by the check command. The copy is the one
	// that is mixed with sample values. Nobody wrote such a mixture, so if it fails, the report must not claim that the
	// user's or the example's own values fail.
	AsGenerated inputs.InputSet
	// ByUser is true for the user's own values, and false for those from the module's examples.
	ByUser bool
}

// Result holds the issues that were found by testing one resource, module call, output or local value with many
// variable values. It also says how complete that testing was.
type Result struct {
	Issues   []issue.Issue
	Coverage *ArgumentSetOrUnsetCoverage
	// Accepted holds the hash of each combination of variable values that was tried and that passed the module's
	// validations and preconditions.
	Accepted []eval.Hash
	// HasInstance is set if the resource had at least one instance under any of the variable values that were tried.
	// Validated is set if any instance was sent to the provider for validation.
	HasInstance, Validated bool
	// IsOffByConstants is set for a resource that no variable values can give an instance.
	IsOffByConstants bool
	// OutOfBudget is set if the limit on evaluations was reached before every pair of variable values had
	// been tested together.
	OutOfBudget bool
	// Limit is a message for the user. It is set if the expression evaluator gave up on a value that was too large or
	// too slow to compute, and says which limit was exceeded. Otherwise it is empty.
	Limit string
}

// Run searches for the variable values that break one resource, module call, output or local value. It returns an error
// only if a provider fails or the context ends.
func Run(ctx context.Context, module *ModuleSearchContext, target *eval.Declaration) (Result, error) {
	result, err := searchDeclaration(ctx, module, target, nil)
	alwaysFailing := result.Coverage.argumentsThatAlwaysFail()
	isReported := func(found issue.Issue) bool {
		return found.Severity != finding.Note && slices.Contains(alwaysFailing, found.Node)
	}
	if err != nil || target.Schema == nil || !slices.ContainsFunc(result.Issues, isReported) {
		return result, err
	}
	// An argument that always fails hides whatever the provider has to say about the others. Search once more, as if that
	// argument had been fixed.
	behind, err := searchDeclaration(ctx, module, target, alwaysFailing)
	for _, found := range behind.Issues {
		isKnown := slices.ContainsFunc(result.Issues, func(known issue.Issue) bool { return known.Fingerprint() == found.Fingerprint() })
		if found.BehindOwnError && !isKnown {
			result.Issues = append(result.Issues, found)
		}
	}
	return result, err
}

func searchDeclaration(ctx context.Context, module *ModuleSearchContext, target *eval.Declaration, tolerated []*eval.ExprOrBlockNode) (Result, error) {
	prober := NewEvaluatorWithAttemptLimit(ctx, module, target, module.Budgets[target])
	prober.tolerated = tolerated
	found := &faultCollector{
		prober:     prober,
		classifier: severityClassifier{prober: prober, space: module.Space},
		byKey:      map[issue.FaultKey]*bestFaultReproduction{},
	}
	result := newInputCombinationExplorer(prober, module.Space, found).tryInputSetsUntilAttemptLimit(module.Start.Inputs, module.Supplied)
	result.Issues = found.buildFinalIssues(reproducingInputsRefiner{prober: prober, space: module.Space, start: module.Start.Inputs})
	result.Limit = prober.limit
	result.IsOffByConstants = target.Resource != nil && !result.HasInstance && isSwitchedOffByConstants(module.Program, target)
	return result, prober.Err()
}

// isSwitchedOffByConstants reports whether a resource has no instance whatever the root module's variables are, as when
// its module is called with `create = false`.
func isSwitchedOffByConstants(program *eval.CompiledModuleTree, resource *eval.Declaration) bool {
	unknown := eval.NewHashedValue(cty.DynamicVal)
	run := program.NewEvaluator().StartEvaluation(func(*eval.Declaration) *eval.HashedValue { return unknown })
	for owner := resource; owner != nil; owner = owner.Module.Call {
		result := run.Evaluate(owner)
		hasFailed := slices.ContainsFunc(result.Visits, func(visit eval.ExprOrBlockResult) bool { return visit.State == eval.Failed })
		if result.Instances == 0 && !hasFailed {
			return true
		}
	}
	return false
}

// SameInputsCauseBothIssues reports whether one combination of variable values causes both of two issues. It tries the values of the
// two issues together.
func SameInputsCauseBothIssues(ctx context.Context, module *ModuleSearchContext, a, b issue.Issue) bool {
	prober := NewEvaluatorWithAttemptLimit(ctx, module, nil, DefaultBudget)
	breaks := func(found issue.Issue, set inputs.InputSet) bool {
		_, occurs := prober.reevaluateDeclarationToReproduceFault(found.Object, found.Fault, set).findFault(found.FaultKey)
		return occurs
	}
	candidates := []inputs.InputSet{a.Inputs, b.Inputs, a.Inputs.CopyWithChoicesAdded(b.Inputs...), b.Inputs.CopyWithChoicesAdded(a.Inputs...)}
	return slices.ContainsFunc(candidates, func(set inputs.InputSet) bool { return breaks(a, set) && breaks(b, set) })
}
