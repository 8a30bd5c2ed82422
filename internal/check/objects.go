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

// findIssuesInModule searches for variable values that break each resource, module call, output and local value. It
// then applies the lint rules to each of those, and adds all the results to summary. The searches run in parallel, but
// the order in which they finish has no effect on the result, so every run finds the same issues.
func findIssuesInModule(ctx context.Context, options Options, tree *config.ModuleTree, module *search.ModuleSearchContext, summary *moduleCheckSummary) error {
	if err := search.FindInitialValidVariableValues(ctx, module); err != nil {
		return err
	}
	summary.recordIssuesFromInitialVariableValues(module.Start)
	if len(module.Start.RefusedBy) > 0 {
		return nil
	}
	perObject := cmp.Or(options.Budget, DefaultBudget)
	searched, variables := limitEvaluationsPerDeclaration(module, perObject, summary)

	coverage := search.ArgumentCoverageByDeclaration{}
	summary.coverage = coverage
	err := forEachDeclarationInParallel(ctx, searched, summary, func(ctx context.Context, object *eval.Declaration) (func(), error) {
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

	ruled := rules.NewModuleFacts(tree, module, coverage, summary.issues)
	return forEachDeclarationInParallel(ctx, slices.Concat(searched, variables), summary, func(ctx context.Context, object *eval.Declaration) (func(), error) {
		budget := module.Budgets[object]
		if object.Module == module.Program.Root {
			budget = max(budget, minRuleBudget)
		}
		target := rules.RuleTarget{ModuleFacts: ruled, Object: object, Prober: search.NewEvaluatorWithAttemptLimit(ctx, module, object, budget)}
		var issues []issue.Issue
		for _, rule := range rules.All {
			issues = append(issues, rule.Check(target)...)
		}
		return func() { summary.issues = append(summary.issues, issues...) }, target.Prober.Err()
	})
}

// minRuleBudget is the least number of evaluations that the lint rules are allowed for one resource, variable, output
// or local value of the root module. Without this minimum, a simple resource would be allowed only a few evaluations.
// That is too few for the rules that evaluate an expression with every combination of variable values.
const minRuleBudget = 2500

// limitEvaluationsPerDeclaration decides how many times each resource, module call, output and local value may be
// evaluated, and stores those limits in module.Budgets. It returns these declarations with the highest limit first, so
// that the slowest are started first. It returns the root module's variables separately and sets no limit for them,
// because variables are only linted and not tested with different values.
func limitEvaluationsPerDeclaration(
	module *search.ModuleSearchContext,
	maxEvaluationsEach int,
	summary *moduleCheckSummary,
) (declarationsToTest, rootVariables []*eval.Declaration) {
	for _, object := range module.Program.Objects {
		if object.Kind != eval.Variable {
			declarationsToTest = append(declarationsToTest, object)
		} else if object.Module == module.Program.Root {
			rootVariables = append(rootVariables, object)
		}
	}
	module.Budgets = search.ComputeMaxEvaluationsPerDeclaration(module.Space, declarationsToTest, maxEvaluationsEach)
	if left := len(declarationsToTest) - len(module.Budgets); left > 0 {
		summary.recordAddressAsUnverified(
			"child modules",
			fmt.Sprintf("%s deepest in the module tree were not checked, because the budget is too small for them all (raise it with --budget)",
				phrase.CountWithNoun(left, "object")),
		)
	}
	declarationsToTest = slices.DeleteFunc(declarationsToTest, func(object *eval.Declaration) bool { return module.Budgets[object] == 0 })
	slices.SortStableFunc(declarationsToTest, func(a, b *eval.Declaration) int { return cmp.Compare(module.Budgets[b], module.Budgets[a]) })
	return declarationsToTest, rootVariables
}

// forEachDeclarationInParallel calls work in parallel for each of the given resources, outputs and other declarations.
// Each call of work returns a function, recordResult, which is run under a lock and so may update shared data. The
// first error cancels the remaining work. If work panics for a declaration, that declaration is listed in summary
// as not verified.
func forEachDeclarationInParallel(
	ctx context.Context,
	declarations []*eval.Declaration,
	summary *moduleCheckSummary,
	work func(context.Context, *eval.Declaration) (recordResult func(), err error),
) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var mutex sync.Mutex
	// Checking a resource mostly means waiting for its provider's answers, so two goroutines are run
	// for each processor.
	panics := parallel.ForEach(2*runtime.GOMAXPROCS(0), declarations, func(object *eval.Declaration) error {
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
			summary.recordAddressAsUnverified(declarations[i].Address, err.Error())
		}
	}
	return context.Cause(ctx)
}
