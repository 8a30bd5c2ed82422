package search

import (
	"cmp"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

const (
	// budgetsPerModule limits the evaluations of a whole module. The limit is budgetsPerModule multiplied by the number
	// of evaluations that is allowed for one resource.
	budgetsPerModule = 24
	// minShare is the smallest number of evaluations that is worth giving to a resource or other object. It is enough
	// to try the default values, the user's values and a few more. An object that would get fewer is not tested.
	minShare = 20
	// childWeight applies when a module's evaluation budget is too small for all its resources and other objects. An
	// object in the root module then gets childWeight times as many evaluations as an object in a child module.
	childWeight = 4
)

// DivideEvaluationBudgetAmongObjects decides how many combinations of variable values may be tried for each resource, output or
// other object, so that the total stays bounded in a module of any size. Budget that a simple object does not need is
// given to the other objects. If there are too many objects, those deepest in the module tree get no budget.
func DivideEvaluationBudgetAmongObjects(space *inputs.SearchSpace, objects []*eval.DeclaredObject, maxPerObject int) map[*eval.DeclaredObject]int {
	remaining := max(maxPerObject, minShare) * budgetsPerModule
	objects = slices.Clone(objects)
	slices.SortStableFunc(objects, func(a, b *eval.DeclaredObject) int { return cmp.Compare(moduleDepth(a), moduleDepth(b)) })
	objects = objects[:min(len(objects), max(remaining, DefaultBudget*budgetsPerModule)/minShare)]

	needs, weights := map[*eval.DeclaredObject]int{}, 0
	for _, object := range objects {
		needs[object] = min(estimateInputSetsNeeded(space, object), maxPerObject)
		weights += relativeShareOfEvaluationBudget(object)
	}
	slices.SortStableFunc(objects, func(a, b *eval.DeclaredObject) int {
		return cmp.Compare(needs[a]*relativeShareOfEvaluationBudget(b), needs[b]*relativeShareOfEvaluationBudget(a))
	})
	budgets := map[*eval.DeclaredObject]int{}
	for _, object := range objects {
		budgets[object] = min(maxPerObject, max(remaining*relativeShareOfEvaluationBudget(object)/weights, minShare))
		// The estimate of how many evaluations an object needs is rough, so the object may use up to
		// twice the estimate.
		budgets[object] = min(budgets[object], max(2*needs[object], minShare))
		remaining -= min(budgets[object], needs[object])
		weights -= relativeShareOfEvaluationBudget(object)
	}
	return budgets
}

func moduleDepth(object *eval.DeclaredObject) int {
	if object.Module.Call == nil {
		return 0
	}
	return 1 + moduleDepth(object.Module.Call)
}

func relativeShareOfEvaluationBudget(object *eval.DeclaredObject) int {
	if object.Module.Call == nil {
		return childWeight
	}
	return 1
}

// estimateInputSetsNeeded returns roughly how many input sets a complete search of a resource or other object would
// try.
func estimateInputSetsNeeded(space *inputs.SearchSpace, object *eval.DeclaredObject) int {
	const overhead = 20
	nodes := slices.Collect(object.AllNodes())
	for call := object.Module.Call; call != nil; call = call.Module.Call {
		nodes = append(nodes, call.Repetition)
	}
	need, total := overhead, 0
	for _, node := range nodes {
		n := len(space.CandidateValuesAffectingArgument(node))
		need += 4*n + n*n/2 + min(n*n*n/6, maxTriples)
		total += n
		if n > 2 {
			need += randomAttempts
		}
	}
	if object.Schema != nil {
		need += total * total
	}
	return need
}
