package search

import (
	"cmp"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
)

// bestFaultReproduction holds the best variable values found so far that reproduce one fault. Values that give the
// fault a higher severity are better. At equal severity, setting fewer variables is better.
type bestFaultReproduction struct {
	best issue.Issue
	// ties holds other combinations of variable values that reproduce the error as well as the field `best` does, with
	// the same severity and the same number of variables. They are kept because a later step may have to add variables
	// to each combination, and one of the ties may then turn out to be the smallest.
	ties []issue.Issue
	// causes holds every combination of variable values that was seen to cause the fault, each reduced to the values
	// that are really needed.
	causes []inputs.InputSet
}

// Many combinations of variable values may cause the same error, and reducing one to a minimal reproduction is slow.
// These constants limit how many combinations are reduced for one error. More realistic values get a higher limit,
// because they are more likely to show that the error is severe.
//
//   - maxUnexpectedCauses is for combinations with an edge case, such as a null that the module never checks for.
//   - maxGeneratedCauses is for combinations with ordinary sample values that the check command made up.
//   - maxLiteralCauses is for combinations with no made-up values.
const (
	maxUnexpectedCauses = 4
	maxGeneratedCauses  = 8
	maxLiteralCauses    = 64
)

// faultCollector gathers the errors and deprecations that are found in one resource, module call, output or local
// value. For each of them it keeps the variable values that reproduce it best.
type faultCollector struct {
	prober     *EvaluatorWithAttemptLimit
	classifier severityClassifier
	byKey      map[issue.FaultKey]*bestFaultReproduction
}

func (c *faultCollector) addFaultsOfEvaluation(result *DeclarationEvaluationResult) {
	for _, fault := range result.Faults {
		c.add(fault, result.Inputs)
	}
}

func (c *faultCollector) add(fault issue.Fault, set inputs.InputSet) {
	known := c.byKey[fault.FaultKey]
	if known != nil && !known.inputsMayReproduceFaultBetter(set) {
		return
	}
	// This condition applies to a test with variable values from the user or from one of the module's examples. Secret
	// or unknown parts of those values may have been replaced by made-up samples. If such a sample caused the error,
	// ignore the error, because the real values may be fine.
	if set.HasValueFromOrigin(inputs.Supplied) && !fault.IsDeprecation() && c.classifier.faultDependsOnGeneratedValue(fault, set) {
		return
	}
	cause := c.prober.MinimiseInputSet(set, func(smaller inputs.InputSet) bool { return c.prober.inputsReproduceFault(fault, smaller) })
	result := c.prober.reevaluateToReproduceFault(fault, cause)
	fault, ok := result.findFault(fault.FaultKey)
	if !ok {
		return
	}
	found := c.classifier.classify(fault, result)
	switch {
	case known == nil:
		known = &bestFaultReproduction{best: found}
		c.byKey[fault.FaultKey] = known
	case isMoreSevereOrHasSimplerInputs(found, known.best):
		known.best, known.ties = found, nil
	case found.Severity != finding.Note && !isMoreSevereOrHasSimplerInputs(known.best, found):
		known.ties = append(known.ties, found)
	}
	known.causes = append(known.causes, cause)
}

// inputsMayReproduceFaultBetter is given another combination of variable values that causes the same fault. It reports
// whether that combination might reproduce the fault with a higher severity or with fewer variables, and so is worth
// reducing to a minimal reproduction.
func (c *bestFaultReproduction) inputsMayReproduceFaultBetter(set inputs.InputSet) bool {
	if slices.ContainsFunc(c.causes, func(cause inputs.InputSet) bool { return len(cause) > 0 && set.IsSupersetOf(cause) }) {
		return false
	}
	if best := c.best.Inputs; c.best.Severity != finding.Note {
		avoidsSupplied := best.HasValueFromOrigin(inputs.Supplied) && !set.HasValueFromOrigin(inputs.Supplied)
		mayTie := len(set) == len(best) || avoidsSupplied
		isWorthATie := mayTie && len(c.causes) < maxGeneratedCauses
		return len(set) < len(best) || isWorthATie
	}
	switch {
	case set.HasValueFromOrigin(inputs.Unexpected):
		return len(c.causes) < maxUnexpectedCauses
	case set.HasValueFromOrigin(inputs.Generated):
		return len(c.causes) < maxGeneratedCauses
	}
	// So far the error has the lowest severity, "note". These variable values include no made-up samples, so they may
	// prove that the module is at fault, which would make the error a warning. Such values are therefore examined up to
	// maxLiteralCauses times for one error, more often than values of any other kind.
	return len(c.causes) < maxLiteralCauses
}

// isMoreSevereOrHasSimplerInputs compares two reproductions of the same error, and reports whether a is the better one
// to show to the user. The higher severity wins. At equal severity, a reproduction that needs no values from the user
// or from an example wins. After that, the reproduction that sets fewer variables wins.
func isMoreSevereOrHasSimplerInputs(a, b issue.Issue) bool {
	supplied := func(i issue.Issue) int {
		if i.Inputs.HasValueFromOrigin(inputs.Supplied) {
			return 1
		}
		return 0
	}
	return cmp.Or(a.Severity.Rank()-b.Severity.Rank(), supplied(b)-supplied(a), len(b.Inputs)-len(a.Inputs)) > 0
}

// buildFinalIssues returns an issue for each error or deprecation that was collected. Each issue has its final
// severity, and the smallest variable values that were found to reproduce it.
func (c *faultCollector) buildFinalIssues(refiner reproducingInputsRefiner) []issue.Issue {
	var issues []issue.Issue
	for _, candidate := range c.byKey {
		issues = append(issues, candidate.best)
	}
	slices.SortFunc(issues, issue.CompareBySeverityThenPosition)
	issues = issue.DropRedundantArgumentConflicts(issues)
	for i, best := range issues {
		issues[i] = refiner.shrinkInputsAndAvoidDependencyErrors(best)
		for _, tie := range c.byKey[best.FaultKey].ties {
			if finished := refiner.shrinkInputsAndAvoidDependencyErrors(tie); isMoreSevereOrHasSimplerInputs(finished, issues[i]) {
				issues[i] = finished
			}
		}
	}
	return issue.MergeIssuesWithSameMistake(issues)
}
