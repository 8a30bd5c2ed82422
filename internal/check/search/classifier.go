package search

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
)

// classifier decides the severity of a fault.
type classifier struct {
	prober *Prober
	space  *inputs.Space
}

// classify returns the issue for a fault whose inputs, those of result, are already shrunk.
func (c classifier) classify(fault issue.Fault, result *Evaluation) issue.Issue {
	found := issue.Issue{Fault: fault, Object: c.prober.Target, Inputs: result.Inputs, ByDefault: len(result.Inputs) == 0, Severity: finding.Warning}
	if fault.Kind == finding.DeprecatedInUse {
		found.Deprecation = c.deprecationKind(found)
	}
	if reason := c.noteReason(found, result); reason != "" {
		found.Demote(reason)
	} else if fault.StopsEngine() && c.failsByDefault(found) {
		found.Severity = finding.Error
	}
	return found
}

func (c classifier) deprecationKind(found issue.Issue) finding.Kind {
	switch {
	case found.ByDefault:
		return finding.DeprecatedInUse
	case c.space.FedByOptIn(found.Node, found.Inputs):
		return finding.DeprecatedDormant
	}
	return finding.DeprecatedReachable
}

// noteReason returns why the caller is to blame or the fault is in doubt, or "" if neither holds.
func (c classifier) noteReason(found issue.Issue, result *Evaluation) issue.NoteReason {
	if found.Deprecation == finding.DeprecatedDormant {
		return issue.OptInDeprecation
	}
	for _, choice := range found.Inputs {
		switch {
		case choice.IsUnexpectedNull():
			return issue.UnexpectedNull
		case choice.IsUnexpected():
			return issue.GeneratedShape
		case choice.IsOutsideEnum() && found.Kind != finding.Conflict && found.StopsEngine():
			return issue.GeneratedValue
		}
	}
	switch {
	case found.Uncertain || result.Undecided:
		return issue.DependsOnUnknown
	case found.Kind == finding.Conflict && c.isCallersConflict(found):
		return issue.CallersConflict
	case found.Kind == finding.MissingRequired && c.isCallersOmission(found):
		return issue.CallersOmission
	case c.needsGeneratedValue(found.Fault, found.Inputs):
		return issue.GeneratedValue
	case mayDependOnLengths(found.Fault) && c.space.MismatchesLengths(found.Node, found.Range, found.Inputs):
		return issue.MismatchedLengths
	}
	return ""
}

// mayDependOnLengths reports whether a fault may be a failed index, or the "" that a module pads a short list with.
func mayDependOnLengths(fault issue.Fault) bool {
	if fault.Kind == finding.InvalidValue {
		return fault.Value != cty.NilVal && fault.Value.RawEquals(cty.StringVal(""))
	}
	return fault.Kind == finding.EvalError && !fault.IsAboutNull()
}

// isCallersConflict reports whether the caller set every argument of a conflict directly.
func (c classifier) isCallersConflict(found issue.Issue) bool {
	isComputed := func(argument issue.InvolvedArgument) bool { return !c.space.IsPassThrough(argument.Node) }
	callerSetSomething := !found.ByDefault || len(c.space.RequiredBy(found.Node)) > 0
	return len(found.Involved) > 0 && !slices.ContainsFunc(found.Involved, isComputed) && callerSetSomething
}

// isCallersOmission reports whether the module offers a missing argument to a caller who has not set it.
func (c classifier) isCallersOmission(found issue.Issue) bool {
	offered := false
	for _, argument := range found.Involved {
		if argument.Node != nil && !c.space.IsPassThrough(argument.Node) {
			return false
		}
		offered = offered || argument.Node != nil && !argument.IsSet
	}
	return offered && (found.ByDefault || len(found.Involved) > 1 || found.Node.IsBlock())
}

// needsGeneratedValue reports whether a fault goes away when the generated values are unknown instead.
func (c classifier) needsGeneratedValue(fault issue.Fault, set inputs.Set) bool {
	// These faults are about whether a value is there, and not about what it is.
	if fault.IsAboutNull() || !fault.StopsEngine() || fault.Kind == finding.Conflict || len(fault.Involved) > 1 {
		return false
	}
	if fault.Node == nil {
		return fault.Kind == finding.InvalidValue && set.Has(inputs.Generated)
	}
	withUnknowns, anyGenerated := c.space.WithGeneratedUnknown(fault.Node, fault.Range, set)
	return anyGenerated && !c.prober.reproduces(fault, withUnknowns)
}

// failsByDefault reports whether a fault needs no particular input, not even of a required variable.
func (c classifier) failsByDefault(found issue.Issue) bool {
	if !found.ByDefault {
		return false
	}
	// In a module with required variables, a null default may be one more input that callers fill in.
	if found.IsAboutNull() && c.space.HasRequired() && c.space.CouldBeSet(found.Node) {
		return false
	}
	for node := range found.Object.AllNodes() {
		for _, choice := range c.space.RequiredBy(node) {
			if choice.IsUnexpected() || c.prober.stopped() {
				continue
			}
			result := c.prober.retry(found.Fault, inputs.Set{choice})
			if _, remains := result.find(found.Key); result.Succeeded() && !remains {
				return false
			}
		}
	}
	return true
}
