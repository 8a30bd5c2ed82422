package search

import (
	"cmp"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
)

// bestFaultReproduction holds the best inputs found so far that reproduce one fault. A higher severity is better,
// and then fewer inputs.
type bestFaultReproduction struct {
	best issue.Issue
	// ties holds other reproductions that are as good as best. One of them may need fewer extra inputs for
	// Terraform to get as far as the fault.
	ties []issue.Issue
	// causes holds every minimised input set that was seen to cause the fault.
	causes []inputs.InputSet
}

// These limit how many different input sets are minimised for one fault, because minimising is slow. A set with
// fewer made-up values is more likely to raise the fault's severity, so its limit is higher.
const (
	maxUnexpectedCauses = 4
	maxGeneratedCauses  = 8
	maxLiteralCauses    = 64
)

// faultCollector gathers the faults that the search finds in one resource or other object, and keeps the best
// reproduction of each.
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
	if known != nil && !known.mayBeBeatenByInputSet(set) {
		return
	}
	// Some of the user's or an example's values may have been replaced by placeholders. Ignore a fault that a
	// placeholder causes, since the real values may be fine.
	if set.HasValueFromOrigin(inputs.Supplied) && fault.MakesTerraformFail() && c.classifier.faultDependsOnGeneratedValue(fault, set) {
		return
	}
	cause := c.prober.MinimiseInputSet(set, func(smaller inputs.InputSet) bool { return c.prober.reproduces(fault, smaller) })
	result := c.prober.reevaluateTargetForFault(fault, cause)
	fault, ok := result.findFault(fault.FaultKey)
	if !ok {
		return
	}
	found := c.classifier.classify(fault, result)
	switch {
	case known == nil:
		known = &bestFaultReproduction{best: found}
		c.byKey[fault.FaultKey] = known
	case isBetterReproduction(found, known.best):
		known.best, known.ties = found, nil
	case found.Severity != finding.Note && !isBetterReproduction(known.best, found):
		known.ties = append(known.ties, found)
	}
	known.causes = append(known.causes, cause)
}

// mayBeBeatenByInputSet reports whether another input set that causes the fault might give a better reproduction,
// and so is worth minimising.
func (c *bestFaultReproduction) mayBeBeatenByInputSet(set inputs.InputSet) bool {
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
	// This set uses only values that the module itself names. If the fault occurs with those too, it is a warning
	// and not a note, so many such sets are tried.
	return len(c.causes) < maxLiteralCauses
}

// isBetterReproduction reports whether a is a better reproduction of a fault than b. It prefers the higher
// severity, then inputs that do not come from the user or an example, then fewer inputs.
func isBetterReproduction(a, b issue.Issue) bool {
	supplied := func(i issue.Issue) int {
		if i.Inputs.HasValueFromOrigin(inputs.Supplied) {
			return 1
		}
		return 0
	}
	return cmp.Or(a.Severity.Rank()-b.Severity.Rank(), supplied(b)-supplied(a), len(b.Inputs)-len(a.Inputs)) > 0
}

// issues returns one issue for each fault that was collected, with its final inputs and severity.
func (c *faultCollector) issues(finisher reproductionRefiner) []issue.Issue {
	var issues []issue.Issue
	for _, candidate := range c.byKey {
		issues = append(issues, candidate.best)
	}
	slices.SortFunc(issues, issue.CompareBySeverityThenPosition)
	issues = issue.DropConflictsThatContainSmallerOnes(issues)
	for i, best := range issues {
		issues[i] = finisher.minimiseAndCompleteInputs(best)
		for _, tie := range c.byKey[best.FaultKey].ties {
			if finished := finisher.minimiseAndCompleteInputs(tie); isBetterReproduction(finished, issues[i]) {
				issues[i] = finished
			}
		}
	}
	return issue.MergeRepeatedIssues(issues)
}
