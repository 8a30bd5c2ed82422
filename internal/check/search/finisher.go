package search

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// reproducingInputsRefiner prepares the variable values that a report shows for reproducing an issue. It makes those
// values as small as possible. It also sets any further variables that are needed so that Terraform does not stop at
// another error first.
type reproducingInputsRefiner struct {
	prober *EvaluatorWithAttemptLimit
	space  *inputs.SearchSpace
	start  inputs.InputSet
}

func (f reproducingInputsRefiner) shrinkInputsAndAvoidDependencyErrors(found issue.Issue) issue.Issue {
	f.prober.allowExtraAttemptsForShrinkingInputs()
	if found.Inputs.HasValueFromOrigin(inputs.Supplied) || found.Inputs.HasValueFromOrigin(inputs.Unexpected) ||
		slices.ContainsFunc(found.Inputs, hasSeveralElements) {
		found.Inputs = f.space.RemoveUnneededElementsAndAttributes(
			found.Inputs,
			func(set inputs.InputSet) bool { return f.reproducesFaultWithSameMessages(found.Fault, set) },
		)
		f.downgradeIfCausedByGeneratedValue(&found)
	}
	if found.Severity == finding.Note {
		return found
	}
	return f.addInputsToAvoidErrorsInDependencies(found)
}

// downgradeIfCausedByGeneratedValue lowers an issue's severity if its cause is a sample value that the check command
// made up. The same question was asked when the issue was found, but it looks only at the first element of each list or
// map. It has to be asked again after unneeded elements have been removed, because a made-up value may now be
// the first element.
func (f reproducingInputsRefiner) downgradeIfCausedByGeneratedValue(found *issue.Issue) {
	if found.Severity == finding.Warning && !found.OnlyAsRoot && !found.IsNullElement && found.Inputs.HasValueFromOrigin(inputs.Generated) {
		if reason := (severityClassifier{prober: f.prober, space: f.space}).downgradeReasonIfGeneratedValueIsCause(*found); reason != "" {
			found.DowngradeSeverityToNote(reason)
		}
	}
}

func hasSeveralElements(choice *inputs.InputValueChoice) bool {
	return compare.IsKnownNonNull(choice.Value) && choice.Value.CanIterateElements() && choice.Value.LengthInt() > 1
}

// reproducesFaultWithSameMessages reports whether the given variable values cause the fault again, with no error
// message that the fault did not have before. A new message would mean a different error in the same location.
func (f reproducingInputsRefiner) reproducesFaultWithSameMessages(fault issue.Fault, set inputs.InputSet) bool {
	if f.prober.mustStopEvaluating() {
		return false
	}
	again, found := f.prober.reevaluateToReproduceFault(fault, set).findFault(fault.FaultKey)
	return found && !slices.ContainsFunc(again.Messages, func(message string) bool { return !slices.Contains(fault.Messages, message) })
}

// addInputsToAvoidErrorsInDependencies adds further variable values to those that reproduce an issue, so that Terraform
// does not first stop at an error in something that the issue's resource depends on. If the issue's variable values
// still cause such an earlier error, the issue is lowered to the lowest severity, "note".
func (f reproducingInputsRefiner) addInputsToAvoidErrorsInDependencies(found issue.Issue) issue.Issue {
	upstream := found.Object.TransitiveDependencies()
	for _, blocker := range f.errorsInDependencies(upstream, found.Inputs) {
		found.Blockers = append(found.Blockers, blocker.FaultKey)
	}
	found.Inputs = f.prober.addInputValuesThatReduceErrors(found.Inputs, func(set inputs.InputSet) (int, []*inputs.InputValueChoice) {
		if !f.reproducesFaultWithSameMessages(found.Fault, set) {
			return len(upstream) * costOfUnreached, nil
		}
		blockers := f.errorsInDependencies(upstream, set)
		return len(blockers), f.inputValuesThatMayFixFaults(blockers, set)
	})
	if again, ok := f.prober.reevaluateToReproduceFault(found.Fault, found.Inputs).findFault(found.FaultKey); ok {
		found.Messages, found.Value = again.Messages, again.Value
	}
	byDefault := f.errorsInDependencies(upstream, f.start)
	for _, blocker := range f.errorsInDependencies(upstream, found.Inputs) {
		if !slices.ContainsFunc(byDefault, func(other issue.Fault) bool { return other.FaultKey == blocker.FaultKey }) {
			found.DowngradeSeverityToNote(issue.BlockedUpstream)
		}
	}
	return found
}

// errorsInDependencies returns the errors that the given variable values cause in the dependencies of the resource
// being tested. Terraform would stop at those errors before it got to that resource.
func (f reproducingInputsRefiner) errorsInDependencies(dependencies []*eval.Declaration, set inputs.InputSet) []issue.Fault {
	var faults []issue.Fault
	for _, object := range dependencies {
		if object.Kind != eval.Variable && !f.prober.mustStopEvaluating() {
			faults = append(faults, f.prober.EvaluateAndValidateWithProvider(object, set).Faults...)
		}
	}
	return slices.DeleteFunc(faults, func(fault issue.Fault) bool { return !fault.MakesTerraformFail() || fault.Uncertain })
}

// inputValuesThatMayFixFaults returns variable values that may make the given errors go away. It first lists the usual
// test values of every variable that the failing arguments read. Then, for each variable that currently holds a made-up
// sample string, it lists sample strings in other formats, such as an ARN.
func (f reproducingInputsRefiner) inputValuesThatMayFixFaults(faults []issue.Fault, set inputs.InputSet) []*inputs.InputValueChoice {
	var choices, alternatives []*inputs.InputValueChoice
	for _, fault := range faults {
		for _, node := range fault.InvolvedArgumentsAndBlocks() {
			choices = append(choices, f.space.InputValuesToTryForArgument(node)...)
			alternatives = append(alternatives, f.space.SampleStringsInAllFormatsForArgument(node)...)
		}
	}
	return append(
		choices,
		slices.DeleteFunc(alternatives, func(choice *inputs.InputValueChoice) bool { return !f.space.InputHasGeneratedValue(choice.Input, set) })...)
}
