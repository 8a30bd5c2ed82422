package search

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// DeclarationEvaluationResult is the result of evaluating one resource, module call, output or local value under one
// combination of variable values.
type DeclarationEvaluationResult struct {
	Inputs inputs.InputSet
	// Refused is set if a variable's type, a validation or a precondition rejects the variable values being tested.
	Refused bool
	// Undecided is set if a validation or a precondition evaluates to an unknown value, and a real plan might reject the
	// variable values being tested.
	Undecided bool
	eval.DeclarationEvaluationResult
	Faults []issue.Fault

	// RefusedBy holds the validations and preconditions that rejected the variable values being tested. It is empty if
	// the values were rejected because one did not fit its variable's type.
	RefusedBy []*eval.ExprOrBlockNode

	hadToleratedFailure bool
}

// findFault returns the error or deprecation with the given key, if this evaluation produced it. If several resource
// instances have that error, findFault prefers an instance that is certain to exist, meaning one whose count or
// for_each is known.
func (e *DeclarationEvaluationResult) findFault(key issue.FaultKey) (found issue.Fault, ok bool) {
	for _, fault := range e.Faults {
		if canImprove := !ok || found.Uncertain; canImprove && fault.FaultKey == key {
			found, ok = fault, true
		}
	}
	return found, ok
}

// ResultsPerInstanceOf returns the result of an argument or block in each instance in which it was evaluated.
func (e *DeclarationEvaluationResult) ResultsPerInstanceOf(node *eval.ExprOrBlockNode) []eval.ExprOrBlockResult {
	return slices.DeleteFunc(slices.Clone(e.Visits), func(visit eval.ExprOrBlockResult) bool { return visit.Node != node })
}

// DidEvaluateNode reports whether an argument or block was evaluated. For example, the arguments of a resource with
// count = 0 are not evaluated.
func (e *DeclarationEvaluationResult) DidEvaluateNode(node *eval.ExprOrBlockNode) bool {
	return slices.ContainsFunc(e.Visits, func(visit eval.ExprOrBlockResult) bool { return visit.Node == node })
}

// AnyInstanceOfArgumentHasPresence reports whether an argument or block was present, absent or unknown, whichever
// wantedPresence asks for, in at least one instance of the resource.
func (e *DeclarationEvaluationResult) AnyInstanceOfArgumentHasPresence(node *eval.ExprOrBlockNode, wantedPresence eval.ValuePresence) bool {
	return slices.ContainsFunc(e.Visits, func(visit eval.ExprOrBlockResult) bool { return visit.Node == node && visit.State == wantedPresence })
}

// Succeeded reports whether the variable values passed all type checks, validations and preconditions, the resource has
// an instance, and no expression failed. Only then would Terraform send the resource to its provider.
func (e *DeclarationEvaluationResult) Succeeded() bool {
	return !e.Refused && len(e.Failures) == 0 && e.Instances > 0
}
