package check

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/check/rules"
	"github.com/tfwitness/tfwitness/internal/check/search"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// findIssuesInModule searches for variable values that break each resource, module call, output and local value. It then
// applies the lint rules to each of those, and adds all the results to summary. The searches run in parallel, but the
// order in which they finish has no effect on the result, so every run finds the same issues.
func findIssuesInModule(ctx context.Context, options Options, tree *config.ModuleTree, module *search.ModuleSearchContext, summary *moduleCheckSummary) error {
	if err := search.FindStartingInputs(ctx, module); err != nil {
		return err
	}
	summary.recordIssuesFromStartingInputs(module.Start)
	if len(module.Start.RefusedBy) > 0 {
		return nil
	}
	perObject := cmp.Or(options.Budget, DefaultBudget)
	searched, variables := divideEvaluationBudget(module, perObject, summary)

	coverage := search.CoverageByObject{}
	err := forEachObjectInParallel(ctx, searched, summary, func(ctx context.Context, object *eval.DeclaredObject) (func(), error) {
		result, err := search.Run(ctx, module, object)
		return func() {
			coverage[object] = result.Coverage
			summary.addSearchResult(object, module.Budgets[object], result)
			if options.Progress != nil {
				options.Progress(len(coverage), len(searched))
			}
		}, err
	})
	if err != nil {
		return err
	}

	ruled := rules.NewModuleFacts(tree, module.Program, module.Space, coverage)
	return forEachObjectInParallel(ctx, slices.Concat(searched, variables), summary, func(ctx context.Context, object *eval.DeclaredObject) (func(), error) {
		budget := module.Budgets[object]
		if object.Module == module.Program.Root {
			budget = max(budget, minRuleBudget)
		}
		target := rules.RuleTarget{ModuleFacts: ruled, Object: object, Prober: search.NewBudgetedEvaluator(ctx, module, object, budget)}
		var issues []issue.Issue
		for _, rule := range rules.All {
			issues = append(issues, rule.Check(target)...)
		}
		return func() { summary.issues = append(summary.issues, issues...) }, target.Prober.Err()
	})
}

// minRuleBudget is the least number of evaluations that the lint rules may spend on one resource, variable or other
// object of the root module. Some rules must try every combination of an expression's inputs, which can take more
// evaluations than a simple object is otherwise allowed.
const minRuleBudget = 2500

// divideEvaluationBudget decides how many evaluations each resource, module call, output and local value may use, and
// stores those budgets in module.Budgets. It returns these objects with the largest budget first, so that no slow one
// is started last. It also returns the root module's variables, which only the lint rules examine.
func divideEvaluationBudget(
	module *search.ModuleSearchContext,
	maxPerObject int,
	summary *moduleCheckSummary,
) (objectsToSearch, rootVariables []*eval.DeclaredObject) {
	for _, object := range module.Program.Objects {
		if object.Kind != eval.Variable {
			objectsToSearch = append(objectsToSearch, object)
		} else if object.Module == module.Program.Root {
			rootVariables = append(rootVariables, object)
		}
	}
	module.Budgets = search.DivideEvaluationBudgetAmongObjects(module.Space, objectsToSearch, maxPerObject)
	if left := len(objectsToSearch) - len(module.Budgets); left > 0 {
		summary.recordAddressAsUnverified(
			"child modules",
			fmt.Sprintf("%s deepest in the module tree were not checked, because the budget is too small for them all (raise it with --budget)",
				phrase.CountWithNoun(left, "object")),
		)
	}
	objectsToSearch = slices.DeleteFunc(objectsToSearch, func(object *eval.DeclaredObject) bool { return module.Budgets[object] == 0 })
	slices.SortStableFunc(objectsToSearch, func(a, b *eval.DeclaredObject) int { return cmp.Compare(module.Budgets[b], module.Budgets[a]) })
	return objectsToSearch, rootVariables
}

// forEachObjectInParallel calls work for all the objects in parallel. Each call of work returns a function,
// recordResult, which is run under a lock and so may update shared data. The first error cancels the remaining work. If
// work panics for an object, that object is listed in summary as not verified.
func forEachObjectInParallel(
	ctx context.Context,
	objects []*eval.DeclaredObject,
	summary *moduleCheckSummary,
	work func(context.Context, *eval.DeclaredObject) (recordResult func(), err error),
) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var mutex sync.Mutex
	// Checking an object mostly means waiting for a provider's answers, so two objects are checked at once
	// for each processor.
	panics := parallel.ForEach(2*runtime.GOMAXPROCS(0), objects, func(object *eval.DeclaredObject) error {
		recordResult, err := work(ctx, object)
		if err != nil {
			cancel(err)
			return nil
		}
		mutex.Lock()
		defer mutex.Unlock()
		recordResult()
		return nil
	})
	for i, err := range panics {
		if err != nil {
			summary.recordAddressAsUnverified(objects[i].Address, err.Error())
		}
	}
	return context.Cause(ctx)
}
