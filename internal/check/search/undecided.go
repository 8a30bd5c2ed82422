package search

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// mayRefuseInRealPlan takes a validation or a precondition whose result is unknown here. It reports whether a real plan,
// which knows more, might reject the given variable values because of that condition. It cannot if the condition reads
// none of those values, or if the plan does not know the result either.
func (p *EvaluatorWithAttemptLimit) mayRefuseInRealPlan(condition *eval.ExprOrBlockNode, set inputs.InputSet) bool {
	readsChosenValue := slices.ContainsFunc(p.space.DependenciesOfExpression(condition).InputsRead(), func(in *inputs.ModuleInput) bool {
		return slices.ContainsFunc(set, func(choice *inputs.InputValueChoice) bool { return choice.Input.Variable == in.Variable })
	})
	return readsChosenValue && !p.isDeferredToApply(condition)
}

// isDeferredToApply reports whether a condition is unknown only because it reads an attribute of a resource that is yet to
// be created. Terraform checks such a condition during the apply, and goes on with the plan.
func (p *EvaluatorWithAttemptLimit) isDeferredToApply(condition *eval.ExprOrBlockNode) bool {
	isDeferred, isCached := p.deferred[condition]
	if isCached {
		return isDeferred
	}
	dependencies := condition.TransitiveDependencies()
	dependsOn := func(mode addrs.ResourceMode) bool {
		return slices.ContainsFunc(dependencies, func(object *eval.Declaration) bool { return object.HasResourceMode(mode) })
	}
	p.deferred[condition] = dependsOn(addrs.Managed) && !dependsOn(addrs.Data)
	return p.deferred[condition]
}
