package search

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// reproductionRefiner prepares the inputs that are reported with an issue. It makes their values as small as possible,
// and adds what real Terraform needs to get as far as the fault.
type reproductionRefiner struct {
	prober *BudgetedEvaluator
	space  *inputs.SearchSpace
	start  inputs.InputSet
}

func (f reproductionRefiner) minimiseAndCompleteInputs(found issue.Issue) issue.Issue {
	f.prober.renewBudgetForMinimising()
	if found.Inputs.HasValueFromOrigin(inputs.Supplied) || found.Inputs.HasValueFromOrigin(inputs.Unexpected) || slices.ContainsFunc(found.Inputs, hasSeveralElements) {
		found.Inputs = f.space.RemoveUnneededElementsAndAttributes(found.Inputs, func(set inputs.InputSet) bool { return f.reproducesExactly(found.Fault, set) })
		f.demoteIfGeneratedValueToBlame(&found)
	}
	if found.Severity == finding.Note {
		return found
	}
	return f.avoidUpstreamFaults(found)
}

// demoteIfGeneratedValueToBlame checks again, after an issue's inputs were trimmed, whether a value that check made
// up is to blame. Only the first element of a collection is examined, so a made-up value in a later element shows
// only once the elements before it are gone.
func (f reproductionRefiner) demoteIfGeneratedValueToBlame(found *issue.Issue) {
	if found.Severity == finding.Warning && !found.OnlyAsRoot && found.Inputs.HasValueFromOrigin(inputs.Generated) {
		if reason := (severityClassifier{prober: f.prober, space: f.space}).demotionReasonIfGeneratedValueToBlame(*found); reason != "" {
			found.DemoteToNote(reason)
		}
	}
}

func hasSeveralElements(choice *inputs.ValueChoice) bool {
	return compare.IsKnownNonNull(choice.Value) && choice.Value.CanIterateElements() && choice.Value.LengthInt() > 1
}

// reproducesExactly reports whether an input set causes the fault with no new error message. A new message would
// mean a different error in the same location.
func (f reproductionRefiner) reproducesExactly(fault issue.Fault, set inputs.InputSet) bool {
	if f.prober.mustStopEvaluating() {
		return false
	}
	again, found := f.prober.reevaluateTargetForFault(fault, set).findFault(fault.FaultKey)
	return found && !slices.ContainsFunc(again.Messages, func(message string) bool { return !slices.Contains(fault.Messages, message) })
}

// avoidUpstreamFaults adds inputs to an issue so that the things which its resource depends on do not fail first.
// If the issue's own inputs still make one of them fail, the issue becomes a note.
func (f reproductionRefiner) avoidUpstreamFaults(found issue.Issue) issue.Issue {
	upstream := found.Object.TransitiveDependencies()
	for _, blocker := range f.upstreamFaults(upstream, found.Inputs) {
		found.Blockers = append(found.Blockers, blocker.FaultKey)
	}
	found.Inputs = f.prober.greedilyAddCostLoweringChoices(found.Inputs, func(set inputs.InputSet) (int, []*inputs.ValueChoice) {
		if !f.reproducesExactly(found.Fault, set) {
			return len(upstream) * costOfUnreached, nil
		}
		blockers := f.upstreamFaults(upstream, set)
		return len(blockers), f.choicesThatMayRemoveFaults(blockers, set)
	})
	if again, ok := f.prober.reevaluateTargetForFault(found.Fault, found.Inputs).findFault(found.FaultKey); ok {
		found.Messages, found.Value = again.Messages, again.Value
	}
	byDefault := f.upstreamFaults(upstream, f.start)
	for _, blocker := range f.upstreamFaults(upstream, found.Inputs) {
		if !slices.ContainsFunc(byDefault, func(other issue.Fault) bool { return other.FaultKey == blocker.FaultKey }) {
			found.DemoteToNote(issue.BlockedUpstream)
		}
	}
	return found
}

// upstreamFaults returns the errors that an input set causes in the given dependencies. Terraform would stop at
// those before it got to the resource that is being searched.
func (f reproductionRefiner) upstreamFaults(upstream []*eval.Object, set inputs.InputSet) []issue.Fault {
	var faults []issue.Fault
	for _, object := range upstream {
		if object.Kind != eval.Variable && !f.prober.mustStopEvaluating() {
			faults = append(faults, f.prober.Validate(object, set).Faults...)
		}
	}
	return slices.DeleteFunc(faults, func(fault issue.Fault) bool { return !fault.MakesTerraformFail() || fault.Uncertain })
}

// choicesThatMayRemoveFaults returns values to try that may remove the faults: first the candidate values of every
// input that the faulty arguments read, and then other sample strings for the values that check made up.
func (f reproductionRefiner) choicesThatMayRemoveFaults(faults []issue.Fault, set inputs.InputSet) []*inputs.ValueChoice {
	var choices, alternatives []*inputs.ValueChoice
	for _, fault := range faults {
		for _, node := range fault.InvolvedNodes() {
			choices = append(choices, f.space.ChoicesAffectingNode(node)...)
			alternatives = append(alternatives, f.space.OtherStringFormatChoices(node)...)
		}
	}
	return append(choices, slices.DeleteFunc(alternatives, func(choice *inputs.ValueChoice) bool { return !f.space.HasGeneratedValue(choice.Input, set) })...)
}
