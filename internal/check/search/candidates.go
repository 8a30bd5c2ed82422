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
	// ties holds other reproductions of the same error that are as good as the one in the field best: they have the
	// same severity and set as many variables. Later, each reproduction may need extra variables so that Terraform does
	// not stop at another error first. The ties are kept because one of them may then need the fewest variables.
	ties []issue.Issue
	// causes holds every combination of variable values that was seen to cause the fault, each reduced to the values
	// that are really needed.
	causes []inputs.InputSet
}

// One error may be caused by many combinations of variable values, and reducing each combination to a minimal
// reproduction is slow. These constants limit how many combinations are reduced for one error. In order, they apply to
// combinations with an edge case such as an unchecked null, to those with ordinary made-up sample values, and to those
// with no made-up values. More realistic combinations get a higher limit, because they are more likely to show that the
// error deserves a higher severity.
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
	if known != nil && !known.mayBeImprovedByInputSet(set) {
		return
	}
	// When the module is tested with the user's or an example's variable values, any secret or unknown parts of those
	// values may have been replaced by made-up samples. Ignore an error that such a sample causes, since the real
	// values may be fine.
	if set.HasValueFromOrigin(inputs.Supplied) && fault.MakesTerraformFail() && c.classifier.faultDependsOnGeneratedValue(fault, set) {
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

// mayBeImprovedByInputSet is given another combination of variable values that causes the same fault. It reports
// whether that combination might reproduce the fault with a higher severity or with fewer variables, and so is worth
// reducing to a minimal reproduction.
func (c *bestFaultReproduction) mayBeImprovedByInputSet(set inputs.InputSet) bool {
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
	// The variable values in set include no made-up samples. If the error occurs with such realistic values, it is the
	// module's own mistake, and its severity would rise from "note" to "warning". So the highest limit applies to how
	// many such combinations are examined.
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
