package search

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// classifier decides the severity of a fault. It is a warning or an error only if the module's
// maintainer would change the module, and a note if the caller is to blame or the fault is in doubt.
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
	} else if fault.StopsEngine() && !fault.OnlyAsRoot && c.failsByDefault(found) {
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
	switch {
	case found.Deprecation == finding.DeprecatedDormant:
		return issue.OptInDeprecation
	case slices.ContainsFunc(found.Inputs, (*inputs.Choice).IsUnexpectedNull):
		return issue.UnexpectedNull
	case found.Uncertain || result.Undecided:
		return issue.DependsOnUnknown
	case found.OnlyAsRoot:
		return ""
	case found.Kind == finding.Conflict && c.isCallersConflict(found):
		return issue.CallersConflict
	case found.Kind != finding.Conflict && found.StopsEngine() && c.isCallersOmission(found):
		return issue.CallersOmission
	}
	if reason := c.generatedReason(found); reason != "" {
		return reason
	}
	if mayDependOnLengths(found.Fault) && c.space.MismatchesLengths(found.Node, found.Range, found.Inputs) {
		return issue.MismatchedLengths
	}
	return ""
}

// mayDependOnLengths reports whether a fault may be a failed index, or the "" that a module pads a short list with.
func mayDependOnLengths(fault issue.Fault) bool {
	if fault.Kind == finding.InvalidValue {
		return isBlankText(fault.Value)
	}
	return fault.Kind == finding.EvalError && !fault.IsAboutNull()
}

// isCallersConflict reports whether each argument of a conflict holds a value that the caller gave.
// A default that the provider counts as set, such as false or [], is the module's.
func (c classifier) isCallersConflict(found issue.Issue) bool {
	return len(found.Involved) > 0 && !slices.ContainsFunc(found.Involved, func(argument issue.InvolvedArgument) bool {
		return !c.isCallers(argument.Node, found.Inputs)
	})
}

// isCallers reports whether an argument or block is there because the caller gave a value for it.
func (c classifier) isCallers(node *eval.Node, set inputs.Set) bool {
	return node != nil && node.Role != eval.StaticBlock && c.space.Of(node).HoldsCallersValue(set)
}

// isCallersOmission reports whether a fault comes from an input that the caller left unset, such as
// the companion of a switch or one of a required choice.
func (c classifier) isCallersOmission(found issue.Issue) bool {
	for _, argument := range found.Involved {
		// The module set this argument of its own accord, so it must supply what goes with it.
		if argument.IsSet && !c.isCallers(argument.Node, found.Inputs) && found.ByDefault {
			return false
		}
		// The caller did give a value for this one, and the module lost it.
		if !argument.IsSet && len(found.Inputs) > 0 && c.isLost(argument.Node, found.Inputs) {
			return false
		}
	}
	if found.Kind == finding.MissingRequired && len(found.Involved) > 1 && c.offersCompanion(found) {
		return true
	}
	return slices.ContainsFunc(c.space.Of(found.Nodes()...).Unset(found.Inputs), func(in *inputs.Input) bool {
		// A provider may want a format that none of our values has.
		isUnfinishedText := in.DefaultsToEmptyText() && found.Reporter == issue.ByProvider
		return c.isCallersToSet(found, in) && (isUnfinishedText || findRemedy(c.prober, c.space, found, found.Inputs, in) != nil)
	})
}

// isLost reports whether a set gives a value to a variable that the node should be.
func (c classifier) isLost(node *eval.Node, set inputs.Set) bool {
	return slices.ContainsFunc(set, func(choice *inputs.Choice) bool {
		return choice.Value.Type() == cty.String && !compare.IsBlank(choice.Value) && slices.Contains(c.space.Of(node).Unchanged(), choice.Input)
	})
}

// offersCompanion reports whether the caller can set one of the missing arguments: directly, or by a
// switch if it is the caller's own value that asks for it.
func (c classifier) offersCompanion(found issue.Issue) bool {
	callerAskedForIt := slices.ContainsFunc(found.Involved, func(argument issue.InvolvedArgument) bool {
		return argument.IsSet && c.isCallers(argument.Node, found.Inputs)
	})
	return slices.ContainsFunc(found.Involved, func(argument issue.InvolvedArgument) bool {
		missing := c.space.Of(argument.Node)
		return !argument.IsSet && (len(missing.Content()) > 0 || callerAskedForIt && len(missing.Reads()) > 0)
	})
}

// isCallersToSet reports whether a caller who causes the fault would be expected to set the input too.
func (c classifier) isCallersToSet(found issue.Issue, in *inputs.Input) bool {
	isKeyOfMap := in.Parent != nil && !in.IsOptionalAttribute()
	switch {
	case found.Kind == finding.EvalError:
		// An expression should cope with a null default. It cannot make up a name, or an element of a list.
		isIndexed := slices.ContainsFunc(c.space.OfRange(found.Node, found.Culprit).Unchanged(), func(part *inputs.Input) bool { return part.Parent == in && part.IsElement() })
		isCompanion := !found.ByDefault && (in.DefaultsToEmptyText() || isIndexed && !found.IsAboutNull()) && mayLackValue(found.Fault, in)
		isMissingKey := isKeyOfMap && !found.IsAboutNull()
		return isCompanion || isMissingKey
	case in.IsOptionalAttribute() && found.Node != nil:
		// A caller who asks for a block or a mode can be asked for its name or number. But a flag needs a
		// default, and what every instance requires is not optional.
		isAlwaysRequired := found.Node.Parent == nil && found.Node.Field != nil && found.Node.Field.Required && !found.Inputs.Has(inputs.FromModule)
		return in.Type != cty.Bool && !isAlwaysRequired
	}
	return !found.ByDefault || found.Kind == finding.MissingRequired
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
