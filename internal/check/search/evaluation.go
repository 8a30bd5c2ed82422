package search

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Evaluation is the result for one object under one set of inputs.
type Evaluation struct {
	Inputs inputs.Set
	// Refused is set if a type, a validation or a precondition does not accept the inputs.
	Refused bool
	// Undecided is set if a validation or a precondition is unknown.
	Undecided bool
	eval.ObjectResult
	Faults []issue.Fault

	// RefusedBy holds the conditions that failed. It is empty if a type refused the inputs.
	RefusedBy []*eval.Node
}

// find returns the fault with a key, preferably from an instance that is certain to exist.
func (e *Evaluation) find(key issue.Key) (found issue.Fault, ok bool) {
	for _, fault := range e.Faults {
		if fault.Key == key && (!ok || found.Uncertain) {
			found, ok = fault, true
		}
	}
	return found, ok
}

// Reaches reports whether the node was evaluated.
func (e *Evaluation) Reaches(node *eval.Node) bool {
	return slices.ContainsFunc(e.Visits, func(visit eval.Visit) bool { return visit.Node == node })
}

// Shows reports whether the node was in the given state in some instance.
func (e *Evaluation) Shows(node *eval.Node, state eval.State) bool {
	return slices.ContainsFunc(e.Visits, func(visit eval.Visit) bool { return visit.Node == node && visit.State == state })
}

// Succeeded reports whether the object has an instance and no expression failed, so that a provider would see it.
func (e *Evaluation) Succeeded() bool { return !e.Refused && len(e.Failures) == 0 && e.Instances > 0 }
