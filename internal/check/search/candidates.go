package search

import (
	"cmp"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
)

// faultRecord holds the best inputs found so far that reproduce one fault. A higher severity is better, and then
// fewer inputs.
type faultRecord struct {
	best issue.Issue
	// ties holds other reproductions that are as good as best. One of them may need fewer extra inputs for
	// Terraform to get as far as the fault.
	ties []issue.Issue
	// causes holds every minimised input set that was seen to cause the fault.
	causes []inputs.Set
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
	prober     *Prober
	classifier classifier
	byKey      map[issue.Key]*faultRecord
}

func (c *faultCollector) addAll(result *Evaluation) {
	for _, fault := range result.Faults {
		c.add(fault, result.Inputs)
	}
}

func (c *faultCollector) add(fault issue.Fault, set inputs.Set) {
	known := c.byKey[fault.Key]
	if known != nil && !known.mayImprove(set) {
		return
	}
	// Some of the user's or an example's values may have been replaced by placeholders. Ignore a fault that a
	// placeholder causes, since the real values may be fine.
	if set.Has(inputs.Supplied) && fault.StopsEngine() && c.classifier.needsGeneratedValue(fault, set) {
		return
	}
	cause := c.prober.Shrink(set, func(smaller inputs.Set) bool { return c.prober.reproduces(fault, smaller) })
	result := c.prober.retry(fault, cause)
	fault, ok := result.findFault(fault.Key)
	if !ok {
		return
	}
	found := c.classifier.classify(fault, result)
	switch {
	case known == nil:
		known = &faultRecord{best: found}
		c.byKey[fault.Key] = known
	case isBetterReproduction(found, known.best):
		known.best, known.ties = found, nil
	case found.Severity != finding.Note && !isBetterReproduction(known.best, found):
		known.ties = append(known.ties, found)
	}
	known.causes = append(known.causes, cause)
}

// mayImprove reports whether another input set that causes the fault might give a better reproduction, and so is
// worth minimising.
func (c *faultRecord) mayImprove(set inputs.Set) bool {
	if slices.ContainsFunc(c.causes, func(cause inputs.Set) bool { return len(cause) > 0 && set.Includes(cause) }) {
		return false
	}
	if best := c.best.Inputs; c.best.Severity != finding.Note {
		avoidsSupplied := best.Has(inputs.Supplied) && !set.Has(inputs.Supplied)
		mayTie := len(set) == len(best) || avoidsSupplied
		isWorthATie := mayTie && len(c.causes) < maxGeneratedCauses
		return len(set) < len(best) || isWorthATie
	}
	switch {
	case set.Has(inputs.Unexpected):
		return len(c.causes) < maxUnexpectedCauses
	case set.Has(inputs.Generated):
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
		if i.Inputs.Has(inputs.Supplied) {
			return 1
		}
		return 0
	}
	return cmp.Or(a.Severity.Rank()-b.Severity.Rank(), supplied(b)-supplied(a), len(b.Inputs)-len(a.Inputs)) > 0
}

// issues returns one issue for each fault that was collected, with its final inputs and severity.
func (c *faultCollector) issues(finisher inputRefiner) []issue.Issue {
	var issues []issue.Issue
	for _, candidate := range c.byKey {
		issues = append(issues, candidate.best)
	}
	slices.SortFunc(issues, issue.Compare)
	issues = issue.WithoutWiderConflicts(issues)
	for i, best := range issues {
		issues[i] = finisher.refine(best)
		for _, tie := range c.byKey[best.Key].ties {
			if finished := finisher.refine(tie); isBetterReproduction(finished, issues[i]) {
				issues[i] = finished
			}
		}
	}
	return issue.MergeRepeats(issues)
}
