package search

import (
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// generatedReason returns a note's reason if a generated value or shape is to blame for a fault, or else "".
// It is to blame if it reaches the expression that fails, and another value would get through that expression.
func (c classifier) generatedReason(found issue.Issue) issue.NoteReason {
	if found.Node == nil {
		return wholeObjectReason(found)
	}
	failing := c.space.Of(found.Nodes()...)
	if found.Kind == finding.EvalError {
		failing = c.space.OfRange(found.Node, found.Culprit)
	}
	var reason issue.NoteReason
	switch {
	case found.Summary == eval.InconsistentConditional && isOnlyUneven(found.Inputs):
		// Each element gets through on its own, so it is the conditional that cannot take them together.
		return ""
	case failing.ReadsUnexpected(found.Inputs):
		reason = issue.GeneratedShape
	case isAboutNumberOfBlocks(found) && len(c.space.OfExpression(found.Node).GeneratedCollections(found.Inputs)) > 0:
		return issue.GeneratedShape
	case found.Kind == finding.Conflict || !found.StopsEngine():
		return ""
	case slices.ContainsFunc(found.Inputs, (*inputs.Choice).IsOutsideEnum):
		return issue.GeneratedValue
	case len(failing.Generated(found.Inputs)) > 0 && c.needsGeneratedValue(found.Fault, found.Inputs):
		reason = issue.GeneratedValue
	default:
		return ""
	}
	if c.failsForEveryValue(found, failing) {
		return ""
	}
	return reason
}

func isAboutNumberOfBlocks(found issue.Issue) bool {
	return found.Reporter == issue.ByEngine && found.Kind != finding.EvalError
}

// isOnlyUneven reports whether all that is unexpected about a set is a collection with elements of different shapes.
func isOnlyUneven(set inputs.Set) bool {
	return set.Has(inputs.Unexpected) && !slices.ContainsFunc(set, func(choice *inputs.Choice) bool { return choice.IsUnexpected() && !choice.Uneven })
}

// wholeObjectReason is for a provider's fault that names no argument, so that any input may be its cause.
func wholeObjectReason(found issue.Issue) issue.NoteReason {
	switch {
	case found.Inputs.Has(inputs.Unexpected):
		return issue.GeneratedShape
	case found.Kind == finding.InvalidValue && found.Inputs.Has(inputs.Generated):
		return issue.GeneratedValue
	}
	return ""
}

// needsGeneratedValue reports whether a fault goes away when the generated values are unknown
// instead. If it stays, they are not its cause. If it goes, that proves nothing yet.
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

// failsForEveryValue reports whether no value that the inputs' types allow gets through the failing
// expression. A few samples can show that only for a fault that is about types, not about content.
func (c classifier) failsForEveryValue(found issue.Issue, failing inputs.Dependencies) bool {
	suspects := failing.Reads()
	// The keys of a map are strings that no choice varies, and another might convert to a number.
	mayBeAboutKey := failing.HoldsKeys() && found.Summary != "Unsupported attribute"
	if !isAboutTypes(found, failing) || mayBeAboutKey || slices.ContainsFunc(suspects, (*inputs.Input).IsUntyped) {
		return false
	}
	for _, suspect := range slices.Concat(failing.Generated(found.Inputs), suspects) {
		for _, choice := range c.space.Substitutes(suspect, valuesInMessage(found.Fault)...) {
			if c.prober.stopped() {
				return false
			}
			result := c.prober.retry(found.Fault, found.Inputs.With(choice))
			isSwitch := choice.Value.Type() == cty.Bool && !slices.Contains(failing.Content(), suspect)
			if _, remains := result.find(found.Key); !remains && !isSwitch && result.Reaches(found.Node) {
				return false
			}
		}
	}
	return true
}

// typeErrors matches the summary and detail of the engine's errors that are about a value's type.
var typeErrors = regexp.MustCompile(`^(Incorrect attribute value type|Invalid dynamic for_each value|Invalid for_each argument|Iteration over non-iterable` +
	`|Invalid template interpolation value|Inconsistent conditional result types|Invalid operand|Invalid value for input variable` +
	`|Invalid index: This value does not have any indices|Invalid function argument: .*(requires a|required|must have the same type))`)

func isAboutTypes(found issue.Issue, failing inputs.Dependencies) bool {
	if found.Reporter == issue.ByProvider {
		// A number is a narrow choice of strings: none is a duration, an ARN or a name from a list.
		wantsText := found.Node.Field != nil && found.Node.Field.Type == cty.String
		onlyNumbers := !slices.ContainsFunc(failing.Content(), func(in *inputs.Input) bool { return in.Type != cty.Number })
		return found.Kind == finding.InvalidValue && wantsText && onlyNumbers && len(failing.Unchanged()) > 0
	}
	if found.Summary == "Unsupported attribute" {
		// What jsondecode returns has whatever attributes the text has.
		return !failing.IsComputed()
	}
	return typeErrors.MatchString(found.Summary + ": " + found.Messages[0])
}
