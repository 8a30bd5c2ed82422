package search

import (
	"cmp"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

const (
	// budgetsPerModule limits how many combinations of variable values are evaluated for a whole module. The module's
	// limit is this number multiplied by the limit for a single resource, which the --budget option sets.
	budgetsPerModule = 24
	// minShare is the smallest number of evaluations that is worth allowing for one resource, module call, output or
	// local value. It is enough to try the default values, the user's values and a few more. A resource that would get
	// fewer evaluations is not tested at all.
	minShare = 20
	// childWeight applies when a module's total limit on evaluations is too low to test every resource fully. A
	// resource in the root module then gets childWeight times as many evaluations as a resource in a child module.
	childWeight = 4
)

// ComputeMaxEvaluationsPerDeclaration decides how many combinations of variable values may be evaluated for each
// resource, module call, output and local value, so that the total stays bounded in a module of any size. Evaluations
// that a simple declaration does not need are given to the others. If there are too many declarations, those deepest in
// the module tree are left out of the result.
func ComputeMaxEvaluationsPerDeclaration(space *inputs.SearchSpace, declarations []*eval.Declaration, maxEvaluationsEach int) map[*eval.Declaration]int {
	remaining := max(maxEvaluationsEach, minShare) * budgetsPerModule
	declarations = slices.Clone(declarations)
	slices.SortStableFunc(declarations, func(a, b *eval.Declaration) int { return cmp.Compare(moduleDepth(a), moduleDepth(b)) })
	declarations = declarations[:min(len(declarations), max(remaining, DefaultBudget*budgetsPerModule)/minShare)]

	needs, weights := map[*eval.Declaration]int{}, 0
	for _, object := range declarations {
		needs[object] = min(estimateInputSetsNeeded(space, object), maxEvaluationsEach)
		weights += relativeShareOfEvaluationBudget(object)
	}
	slices.SortStableFunc(declarations, func(a, b *eval.Declaration) int {
		return cmp.Compare(needs[a]*relativeShareOfEvaluationBudget(b), needs[b]*relativeShareOfEvaluationBudget(a))
	})
	budgets := map[*eval.Declaration]int{}
	for _, object := range declarations {
		budgets[object] = min(maxEvaluationsEach, max(remaining*relativeShareOfEvaluationBudget(object)/weights, minShare))
		// needs[object] is only a rough estimate of how many evaluations this resource or other declaration needs, so
		// allow up to twice that number.
		budgets[object] = min(budgets[object], max(2*needs[object], minShare))
		remaining -= min(budgets[object], needs[object])
		weights -= relativeShareOfEvaluationBudget(object)
	}
	return budgets
}

func moduleDepth(declaration *eval.Declaration) int {
	if declaration.Module.Call == nil {
		return 0
	}
	return 1 + moduleDepth(declaration.Module.Call)
}

func relativeShareOfEvaluationBudget(declaration *eval.Declaration) int {
	if declaration.Module.Call == nil {
		return childWeight
	}
	return 1
}

// estimateInputSetsNeeded returns roughly how many combinations of variable values it takes to test one resource,
// module call, output or local value completely.
func estimateInputSetsNeeded(space *inputs.SearchSpace, declaration *eval.Declaration) int {
	const overhead = 20
	nodes := slices.Collect(declaration.AllArgumentsAndNestedBlocks())
	for call := declaration.Module.Call; call != nil; call = call.Module.Call {
		nodes = append(nodes, call.Repetition)
	}
	need, total := overhead, 0
	for _, node := range nodes {
		n := len(space.InputValuesToTryForArgument(node))
		need += 4*n + n*n/2 + min(n*n*n/6, maxTriples)
		total += n
		if n > 2 {
			need += randomAttempts
		}
	}
	if declaration.Schema != nil {
		need += total * total
	}
	return need
}
