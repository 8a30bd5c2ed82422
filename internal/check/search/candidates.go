package search

import (
	"cmp"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
)

// candidate holds the best reproduction of a fault so far: highest severity, then fewest inputs.
type candidate struct {
	best issue.Issue
	// ties are as good as best, but may need fewer further inputs for the engine to reach them.
	ties []issue.Issue
	// causes holds every shrunk set that was seen to cause the fault.
	causes []inputs.Set
}

// Shrinking is costly, so only this many causes of one fault are looked into. A set with fewer
// generated values is likelier to raise the severity, so it is allowed more.
const (
	maxUnexpectedCauses = 4
	maxGeneratedCauses  = 8
	maxLiteralCauses    = 64
)

// candidates collects the faults of one object.
type candidates struct {
	prober     *Prober
	classifier classifier
	byKey      map[issue.Key]*candidate
}

func newCandidates(prober *Prober, space *inputs.Space) *candidates {
	return &candidates{prober: prober, classifier: classifier{prober: prober, space: space}, byKey: map[issue.Key]*candidate{}}
}

func (c *candidates) addAll(result *Evaluation) {
	for _, fault := range result.Faults {
		c.add(fault, result.Inputs)
	}
}

func (c *candidates) add(fault issue.Fault, set inputs.Set) {
	known := c.byKey[fault.Key]
	if known != nil && !known.mayImprove(set) {
		return
	}
	// A placeholder in someone's inputs must not make those inputs look wrong.
	if set.Has(inputs.Supplied) && fault.StopsEngine() && c.classifier.needsGeneratedValue(fault, set) {
		return
	}
	cause := c.prober.Shrink(set, func(smaller inputs.Set) bool { return c.prober.reproduces(fault, smaller) })
	result := c.prober.retry(fault, cause)
	fault, ok := result.find(fault.Key)
	if !ok {
		return
	}
	found := c.classifier.classify(fault, result)
	switch {
	case known == nil:
		known = &candidate{best: found}
		c.byKey[fault.Key] = known
	case isBetter(found, known.best):
		known.best, known.ties = found, nil
	case found.Severity != finding.Note && !isBetter(known.best, found):
		known.ties = append(known.ties, found)
	}
	known.causes = append(known.causes, cause)
}

// mayImprove reports whether a set that causes the fault is worth shrinking.
func (c *candidate) mayImprove(set inputs.Set) bool {
	if slices.ContainsFunc(c.causes, func(cause inputs.Set) bool { return len(cause) > 0 && set.Includes(cause) }) {
		return false
	}
	if best := c.best.Inputs; c.best.Severity != finding.Note {
		avoidsSupplied := best.Has(inputs.Supplied) && !set.Has(inputs.Supplied)
		mayTie := len(set) == len(best) || avoidsSupplied
		return len(set) < len(best) || mayTie && len(c.causes) < maxGeneratedCauses
	}
	switch {
	case set.Has(inputs.Unexpected):
		return len(c.causes) < maxUnexpectedCauses
	case set.Has(inputs.Generated):
		return len(c.causes) < maxGeneratedCauses
	}
	// Retry with the module's own literals: if they fail too, this is a warning, not a note.
	return len(c.causes) < maxLiteralCauses
}

// isBetter prefers the higher severity, then inputs that are not the user's own, then fewer inputs.
func isBetter(a, b issue.Issue) bool {
	supplied := func(i issue.Issue) int {
		if i.Inputs.Has(inputs.Supplied) {
			return 1
		}
		return 0
	}
	return cmp.Or(a.Severity.Rank()-b.Severity.Rank(), supplied(b)-supplied(a), len(b.Inputs)-len(a.Inputs)) > 0
}

// issues returns each fault once, ready to be reported.
func (c *candidates) issues(finisher finisher) []issue.Issue {
	var issues []issue.Issue
	for _, candidate := range c.byKey {
		issues = append(issues, candidate.best)
	}
	slices.SortFunc(issues, issue.Compare)
	issues = issue.WithoutWiderConflicts(issues)
	for i, best := range issues {
		issues[i] = finisher.finish(best)
		for _, tie := range c.byKey[best.Key].ties {
			if finished := finisher.finish(tie); isBetter(finished, issues[i]) {
				issues[i] = finished
			}
		}
	}
	return issue.MergeRepeats(issues)
}
