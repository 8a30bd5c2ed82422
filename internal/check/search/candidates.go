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
	// ties holds other ways to reproduce the fault that rank equally with the field best. They are kept because, once
	// variables are added to stop Terraform from failing earlier on something else, one of them may turn out to need
	// the fewest variables.
	ties []issue.Issue
	// causes holds every combination of variable values that was seen to cause the fault, each reduced to the values
	// that are really needed.
	causes []inputs.InputSet
}

// These constants limit how many combinations of variable values are reduced to a minimal reproduction for one fault,
// because reducing is slow. The limit is lowest for combinations with values that the module shows no sign of handling,
// higher for those with ordinary made-up values, and highest for those with no made-up values. The more realistic a
// combination is, the more likely it is to raise the fault's severity.
const (
	maxUnexpectedCauses = 4
	maxGeneratedCauses  = 8
	maxLiteralCauses    = 64
)

// faultCollector gathers the faults that are found in one resource or other object. For each fault it keeps the
// variable values that reproduce the fault best.
type faultCollector struct {
	prober     *BudgetedEvaluator
	classifier severityClassifier
	byKey      map[issue.FaultKey]*bestFaultReproduction
}

func (c *faultCollector) addFaultsOfEvaluation(result *ObjectEvaluation) {
	for _, fault := range result.Faults {
		c.add(fault, result.Inputs)
	}
}

func (c *faultCollector) add(fault issue.Fault, set inputs.InputSet) {
	known := c.byKey[fault.FaultKey]
	if known != nil && !known.mayBeImprovedByInputSet(set) {
		return
	}
	// Secret or unknown parts of the values from the user or an example may have been replaced by sample values. Ignore
	// a fault that such a sample value causes, since the real values may be fine.
	if set.HasValueFromOrigin(inputs.Supplied) && fault.MakesTerraformFail() && c.classifier.faultDependsOnGeneratedValue(fault, set) {
		return
	}
	cause := c.prober.MinimiseInputSet(set, func(smaller inputs.InputSet) bool { return c.prober.inputsReproduceFault(fault, smaller) })
	result := c.prober.reevaluateTargetToReproduceFault(fault, cause)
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

// mayBeImprovedByInputSet is given another combination of variable values that causes the same fault. It reports whether
// that combination might reproduce the fault with a higher severity or with fewer variables, and so is worth reducing
// to a minimal reproduction.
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
	// This combination holds no made-up values. A fault that occurs with such values is the module's own mistake, and
	// would be raised from a note to a warning, so many such combinations are worth examining.
	return len(c.causes) < maxLiteralCauses
}

// isMoreSevereOrHasSimplerInputs reports whether issue a demonstrates a fault better than issue b. The higher severity wins. At
// equal severity, an issue that needs no values from the user or an example wins. After that, the issue that sets fewer
// variables wins.
func isMoreSevereOrHasSimplerInputs(a, b issue.Issue) bool {
	supplied := func(i issue.Issue) int {
		if i.Inputs.HasValueFromOrigin(inputs.Supplied) {
			return 1
		}
		return 0
	}
	return cmp.Or(a.Severity.Rank()-b.Severity.Rank(), supplied(b)-supplied(a), len(b.Inputs)-len(a.Inputs)) > 0
}

// buildFinalIssues returns one issue for each fault that was collected, with its final inputs and severity.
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
