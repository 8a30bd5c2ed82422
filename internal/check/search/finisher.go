package search

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// inputRefiner prepares the inputs that are reported with an issue. It makes their values as small as possible,
// and adds what real Terraform needs to get as far as the fault.
type inputRefiner struct {
	prober *Prober
	space  *inputs.Space
	start  inputs.Set
}

func (f inputRefiner) refine(found issue.Issue) issue.Issue {
	f.prober.renewReserve()
	if found.Inputs.Has(inputs.Supplied) || found.Inputs.Has(inputs.Unexpected) || slices.ContainsFunc(found.Inputs, hasSeveralElements) {
		found.Inputs = f.space.Trim(found.Inputs, func(set inputs.Set) bool { return f.reproducesExactly(found.Fault, set) })
		f.demoteIfGenerated(&found)
	}
	if found.Severity == finding.Note {
		return found
	}
	return f.avoidUpstreamFaults(found)
}

// demoteIfGenerated checks again, after an issue's inputs were trimmed, whether a value that check made up is to
// blame. Only the first element of a collection is examined, so a made-up value in a later element shows only once
// the elements before it are gone.
func (f inputRefiner) demoteIfGenerated(found *issue.Issue) {
	if found.Severity == finding.Warning && !found.OnlyAsRoot && found.Inputs.Has(inputs.Generated) {
		if reason := (classifier{prober: f.prober, space: f.space}).generatedValueReason(*found); reason != "" {
			found.Demote(reason)
		}
	}
}

func hasSeveralElements(choice *inputs.Choice) bool {
	return compare.IsKnownNonNull(choice.Value) && choice.Value.CanIterateElements() && choice.Value.LengthInt() > 1
}

// reproducesExactly reports whether an input set causes the fault with no new error message. A new message would
// mean a different error in the same location.
func (f inputRefiner) reproducesExactly(fault issue.Fault, set inputs.Set) bool {
	if f.prober.stopped() {
		return false
	}
	again, found := f.prober.retry(fault, set).findFault(fault.Key)
	return found && !slices.ContainsFunc(again.Messages, func(message string) bool { return !slices.Contains(fault.Messages, message) })
}

// avoidUpstreamFaults adds inputs to an issue so that the things which its resource depends on do not fail first.
// If the issue's own inputs still make one of them fail, the issue becomes a note.
func (f inputRefiner) avoidUpstreamFaults(found issue.Issue) issue.Issue {
	upstream := found.Object.Upstream()
	for _, blocker := range f.upstreamFaults(upstream, found.Inputs) {
		found.Blockers = append(found.Blockers, blocker.Key)
	}
	found.Inputs = f.prober.lowerCost(found.Inputs, func(set inputs.Set) (int, []*inputs.Choice) {
		if !f.reproducesExactly(found.Fault, set) {
			return len(upstream) * costOfUnreached, nil
		}
		blockers := f.upstreamFaults(upstream, set)
		return len(blockers), f.remedies(blockers, set)
	})
	if again, ok := f.prober.retry(found.Fault, found.Inputs).findFault(found.Key); ok {
		found.Messages, found.Value = again.Messages, again.Value
	}
	byDefault := f.upstreamFaults(upstream, f.start)
	for _, blocker := range f.upstreamFaults(upstream, found.Inputs) {
		if !slices.ContainsFunc(byDefault, func(other issue.Fault) bool { return other.Key == blocker.Key }) {
			found.Demote(issue.BlockedUpstream)
		}
	}
	return found
}

// upstreamFaults returns the errors that an input set causes in the given dependencies. Terraform would stop at
// those before it got to the resource that is being searched.
func (f inputRefiner) upstreamFaults(upstream []*eval.Object, set inputs.Set) []issue.Fault {
	var faults []issue.Fault
	for _, object := range upstream {
		if object.Kind != eval.Variable && !f.prober.stopped() {
			faults = append(faults, f.prober.Validate(object, set).Faults...)
		}
	}
	return slices.DeleteFunc(faults, func(fault issue.Fault) bool { return !fault.StopsEngine() || fault.Uncertain })
}

// remedies returns values to try that may remove the faults: first the candidate values of every input that the
// faulty arguments read, and then other sample strings for the values that check made up.
func (f inputRefiner) remedies(faults []issue.Fault, set inputs.Set) []*inputs.Choice {
	var choices, alternatives []*inputs.Choice
	for _, fault := range faults {
		for _, node := range fault.Nodes() {
			choices = append(choices, f.space.Choices(node)...)
			alternatives = append(alternatives, f.space.Alternatives(node)...)
		}
	}
	return append(choices, slices.DeleteFunc(alternatives, func(choice *inputs.Choice) bool { return !f.space.IsGenerated(choice.Input, set) })...)
}
