package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/check/search"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// summary adds up the results of a module's searches.
type summary struct {
	issues     []issue.Issue
	unverified []finding.Unverified
	// sets holds each distinct set of inputs under which at least one object was evaluated.
	sets                 map[eval.Hash]bool
	resources, validated int
	// onlyNew is set once the issues of an earlier revision have been dropped.
	onlyNew bool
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

func (s *summary) addResult(object *eval.Object, budget int, result search.Result) {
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
	if reason := whyUnverified(object, budget, result); reason != "" {
		s.addUnverified(object.Address, reason)
	}
}

func needsProvider(object *eval.Object) bool {
	return object.Resource != nil && object.Resource.Provider != config.BuiltInProvider
}

// whyUnverified returns what the search of an object left out, or "".
func whyUnverified(object *eval.Object, budget int, result search.Result) string {
	switch {
	case result.Limit != "":
		return "checked only in part: " + result.Limit
	case object.Resource != nil && !result.HasInstance && !result.OutOfBudget:
		return "no input that was tried gives it an instance"
	case needsProvider(object) && object.Schema == nil:
		return fmt.Sprintf("provider %s has no such type", object.Resource.Provider)
	case object.Schema != nil && !result.Validated && !result.OutOfBudget:
		return "never validated, since an expression in it fails under every input that was tried"
	case result.OutOfBudget:
		return fmt.Sprintf("the budget of %d input sets ran out before every pair was tried (raise it with --budget)", budget)
	}
	return ""
}

// foldedIssues returns one issue for each cause, gravest first.
func (s *summary) foldedIssues(space *inputs.Space, tree *config.Tree) []issue.Issue {
	slices.SortFunc(s.issues, issue.Compare)
	for i, found := range s.issues {
		if found.Cause == "" && found.Reporter != issue.ByRule {
			s.issues[i].Cause = causeOf(found, space, tree)
		}
	}
	return issue.Fold(s.issues)
}

func (s *summary) result(root string, findings []finding.Finding) finding.Result {
	slices.SortStableFunc(s.unverified, func(a, b finding.Unverified) int { return cmp.Compare(a.Address, b.Address) })
	counts := countBySeverity(findings)
	if s.onlyNew {
		counts += " that the earlier revision did not have"
	}
	return finding.Result{
		// With something left out, an accept entry that matches nothing may still be needed.
		Scope: finding.Scope{Kinds: finding.CheckKinds(), Everything: len(s.unverified) == 0 && !s.onlyNew},
		Root:  root, Verified: s.validated, Findings: findings, Unverified: s.unverified,
		Closing: []string{
			counts,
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
