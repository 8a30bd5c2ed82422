package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// tally is what all the searches came to.
type tally struct {
	verdicts   []verdict
	unverified []finding.Unverified
	// sets holds each distinct set of inputs under which at least one object was judged.
	sets                 map[eval.Hash]bool
	resources, validated int
}

func (t *tally) add(s *search, verdicts []verdict) {
	t.verdicts = append(t.verdicts, verdicts...)
	for hash, accepted := range s.tried {
		if accepted {
			t.sets[hash] = true
		}
	}
	if resource := s.target.Resource; resource != nil && resource.Provider != config.BuiltInProvider {
		t.resources++
	}
	if s.validated {
		t.validated++
	}
	if reason := s.shortfall(); reason != "" {
		t.unverified = append(t.unverified, finding.Unverified{Address: s.target.Address, Reason: reason})
	}
}

// shortfall says what the search cannot vouch for, if anything.
func (s *search) shortfall() string {
	resource := s.target.Resource
	switch {
	case s.limit != "":
		return "checked only in part: " + s.limit
	case resource != nil && !s.exists:
		return "no input that was tried gives it an instance"
	case resource != nil && resource.Provider != config.BuiltInProvider && s.target.Schema == nil:
		return fmt.Sprintf("provider %s has no such type", resource.Provider)
	case s.target.Schema != nil && !s.validated:
		return "never validated, since an expression in it fails under every input that was tried"
	case s.cutShort:
		return fmt.Sprintf("the budget of %d input sets ran out before every pair was tried (raise it with --budget)", s.budget)
	}
	return ""
}

func (c *checker) conclude(total *tally) finding.Result {
	demoteFollowOns(total.verdicts)
	slices.SortFunc(total.verdicts, compareVerdicts)
	slices.SortStableFunc(total.unverified, func(a, b finding.Unverified) int { return cmp.Compare(a.Address, b.Address) })
	result := finding.Result{Verified: total.validated, Unverified: total.unverified}
	counts := map[finding.Severity]int{}
	for _, verdict := range total.verdicts {
		result.Findings = append(result.Findings, c.describe(verdict))
		counts[verdict.severity]++
	}
	var found []string
	for _, severity := range []finding.Severity{finding.Error, finding.Warning, finding.Note} {
		if counts[severity] > 0 {
			found = append(found, report.Count(counts[severity], string(severity)))
		}
	}
	result.Closing = []string{
		cmp.Or(strings.Join(found, ", "), "no findings"),
		report.Count(len(total.sets), "input set") + " judged",
		fmt.Sprintf("%d of %s validated", total.validated, report.Count(total.resources, "resource")),
	}
	return result
}
