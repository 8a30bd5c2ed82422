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

// findIssues searches for inputs that break each resource, module call, output and local value, then applies the
// rules to each, and adds the results to total. The searches run in parallel, but nothing that they share depends
// on their order, so every run gives the same result.
func findIssues(ctx context.Context, options Options, tree *config.Tree, module *search.ModuleSearchContext, total *searchSummary) error {
	if err := search.FindStartingInputs(ctx, module); err != nil {
		return err
	}
	total.addStartingInputsResult(module.Start)
	if len(module.Start.RefusedBy) > 0 {
		return nil
	}
	perObject := cmp.Or(options.Budget, DefaultBudget)
	searched, variables := divideEvaluationBudget(module, perObject, total)

	coverage := search.CoverageByObject{}
	err := forEachObjectInParallel(ctx, searched, total, func(ctx context.Context, object *eval.Object) (func(), error) {
		result, err := search.Run(ctx, module, object)
		return func() {
			coverage[object] = result.Coverage
			total.addSearchResult(object, module.Budgets[object], result)
			if options.Progress != nil {
				options.Progress(len(coverage), len(searched))
			}
		}, err
	})
	if err != nil {
		return err
	}

	ruled := rules.NewModuleFacts(tree, module.Program, module.Space, coverage)
	return forEachObjectInParallel(ctx, slices.Concat(searched, variables), total, func(ctx context.Context, object *eval.Object) (func(), error) {
		budget := module.Budgets[object]
		if object.Module == module.Program.Root {
			budget = max(budget, minRuleBudget)
		}
		target := rules.RuleTarget{ModuleFacts: ruled, Object: object, Prober: search.NewBudgetedEvaluator(ctx, module, object, budget)}
		var issues []issue.Issue
		for _, rule := range rules.All {
			issues = append(issues, rule.Check(target)...)
		}
		return func() { total.issues = append(total.issues, issues...) }, target.Prober.Err()
	})
}

// minRuleBudget is the least number of evaluations that the rules get for an object of the root module. Some rules
// must try every combination of an expression's inputs, which can exceed the search budget of a simple object.
const minRuleBudget = 2500

// divideEvaluationBudget divides the module's evaluation budget among its objects, and stores the shares in
// module.Budgets. It returns the objects to search, largest budget first so that no long search starts last. It
// also returns the root module's variables, which only the rules look at.
func divideEvaluationBudget(module *search.ModuleSearchContext, perObject int, total *searchSummary) (searched, variables []*eval.Object) {
	for _, object := range module.Program.Objects {
		if object.Kind != eval.Variable {
			searched = append(searched, object)
		} else if object.Module == module.Program.Root {
			variables = append(variables, object)
		}
	}
	module.Budgets = search.DivideBudgetAmongObjects(module.Space, searched, perObject)
	if left := len(searched) - len(module.Budgets); left > 0 {
		total.addUnverified("child modules", fmt.Sprintf("%s deepest in the module tree were not checked, because the budget is too small for them all (raise it with --budget)",
			phrase.Count(left, "object")))
	}
	searched = slices.DeleteFunc(searched, func(object *eval.Object) bool { return module.Budgets[object] == 0 })
	slices.SortStableFunc(searched, func(a, b *eval.Object) int { return cmp.Compare(module.Budgets[b], module.Budgets[a]) })
	return searched, variables
}

// forEachObjectInParallel calls work for all the objects in parallel. It calls the record function that work
// returns under a lock, so that function may update shared results. The first error cancels the rest. An object
// whose work panics is listed as not verified.
func forEachObjectInParallel(ctx context.Context, objects []*eval.Object, total *searchSummary, work func(context.Context, *eval.Object) (record func(), err error)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var mutex sync.Mutex
	// A search spends much of its time waiting for a provider, so two searches run for each processor.
	panics := parallel.Each(2*runtime.GOMAXPROCS(0), objects, func(object *eval.Object) error {
		record, err := work(ctx, object)
		if err != nil {
			cancel(err)
			return nil
		}
		mutex.Lock()
		defer mutex.Unlock()
		record()
		return nil
	})
	for i, err := range panics {
		if err != nil {
			total.addUnverified(objects[i].Address, err.Error())
		}
	}
	return context.Cause(ctx)
}
