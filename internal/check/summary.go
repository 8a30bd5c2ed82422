package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/check/search"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// summary adds up the results of a module's searches.
type summary struct {
	budget     int
	issues     []issue.Issue
	unverified []finding.Unverified
	// sets holds each distinct set of inputs under which at least one object was evaluated.
	sets                 map[eval.Hash]bool
	resources, validated int
}

func (s *summary) addUnverified(address, reason string) {
	s.unverified = append(s.unverified, finding.Unverified{Address: address, Reason: reason})
}

func (s *summary) addStart(start search.Start) {
	s.issues = append(s.issues, start.Issues...)
	for _, condition := range start.RefusedBy {
		s.addUnverified(condition.Owner.Address, fmt.Sprintf(
			"nothing was checked, since the condition at %s:%d refuses every input that was tried; give some that it accepts with -var or -var-file",
			condition.Range.Filename, condition.Range.Start.Line))
	}
}

func (s *summary) addResult(object *eval.Object, result search.Result) {
	s.issues = append(s.issues, result.Issues...)
	for _, hash := range result.Accepted {
		s.sets[hash] = true
	}
	if needsProvider(object) {
		s.resources++
	}
	if result.Validated {
		s.validated++
	}
	if reason := s.whyUnverified(object, result); reason != "" {
		s.addUnverified(object.Address, reason)
	}
}

func needsProvider(object *eval.Object) bool {
	return object.Resource != nil && object.Resource.Provider != config.BuiltInProvider
}

// whyUnverified returns what the search of an object left out, or "".
func (s *summary) whyUnverified(object *eval.Object, result search.Result) string {
	switch {
	case result.Limit != "":
		return "checked only in part: " + result.Limit
	case object.Resource != nil && !result.HasInstance:
		return "no input that was tried gives it an instance"
	case needsProvider(object) && object.Schema == nil:
		return fmt.Sprintf("provider %s has no such type", object.Resource.Provider)
	case object.Schema != nil && !result.Validated:
		return "never validated, since an expression in it fails under every input that was tried"
	case result.OutOfBudget:
		return fmt.Sprintf("the budget of %d input sets ran out before every pair was tried (raise it with --budget)", s.budget)
	}
	return ""
}

// finalIssues returns the issues to report, gravest first.
func (s *summary) finalIssues() []issue.Issue {
	issue.DemoteFollowOns(s.issues)
	slices.SortFunc(s.issues, issue.Compare)
	return s.issues
}

func (s *summary) result(root string, findings []finding.Finding) finding.Result {
	slices.SortStableFunc(s.unverified, func(a, b finding.Unverified) int { return cmp.Compare(a.Address, b.Address) })
	return finding.Result{
		Root: root, Verified: s.validated, Findings: findings, Unverified: s.unverified,
		Closing: []string{
			countBySeverity(findings),
			report.Count(len(s.sets), "input set") + " judged",
			fmt.Sprintf("%d of %s validated", s.validated, report.Count(s.resources, "resource")),
		},
	}
}

// countBySeverity returns a text such as "1 error, 2 notes".
func countBySeverity(findings []finding.Finding) string {
	counts := map[finding.Severity]int{}
	for _, found := range findings {
		counts[found.Severity]++
	}
	var parts []string
	for _, severity := range []finding.Severity{finding.Error, finding.Warning, finding.Note} {
		if counts[severity] > 0 {
			parts = append(parts, report.Count(counts[severity], string(severity)))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no findings")
}
