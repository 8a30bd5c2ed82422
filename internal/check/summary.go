package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/check/search"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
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
	// isRefused is set when the module's conditions refuse every input, so that nothing was searched.
	isRefused bool
	// cutShort holds the addresses whose search met a limit or ran out of budget.
	cutShort map[string]bool
	// onlyNew is set once the issues of an earlier revision have been dropped.
	onlyNew bool
}

func (s *summary) addUnverified(address, reason string) {
	s.unverified = append(s.unverified, finding.Unverified{Address: address, Reason: reason})
}

func (s *summary) addStart(start search.Start) {
	s.issues = append(s.issues, start.Issues...)
	s.isRefused = len(start.RefusedBy) > 0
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
	if needsProvider(object) && !isAction(object) {
		s.resources++
	}
	if result.Validated && !isAction(object) {
		s.validated++
	}
	if result.Limit != "" || result.OutOfBudget {
		s.cutShort[object.Address] = true
	}
	if reason := whyUnverified(object, budget, result); reason != "" {
		s.addUnverified(object.Address, reason)
	}
}

func isAction(object *eval.Object) bool {
	return object.Resource != nil && object.Resource.Mode == addrs.Action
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

// places returns an issue for each place that has a fault, gravest first, and gives each its cause.
func (s *summary) places(space *inputs.Space, tree *config.Tree) []issue.Issue {
	slices.SortFunc(s.issues, issue.Compare)
	for i, found := range s.issues {
		if found.Cause == "" && found.Reporter != issue.ByRule {
			s.issues[i].Cause = causeOf(found, space, tree)
		}
	}
	return issue.Unmerge(s.issues)
}

func (s *summary) result(root string, findings []finding.Finding) finding.Result {
	slices.SortStableFunc(s.unverified, func(a, b finding.Unverified) int { return cmp.Compare(a.Address, b.Address) })
	return finding.Result{
		// With something left out, an accept entry that matches nothing may still be needed.
		Scope: finding.Scope{Kinds: finding.CheckKinds(), Everything: len(s.unverified) == 0 && !s.onlyNew},
		Root:  root, Verified: s.validated, Findings: findings, Unverified: s.unverified,
		Closing: []string{
			phrase.Count(len(s.sets), "input set") + " judged",
			fmt.Sprintf("%d of %s validated", s.validated, phrase.Count(s.resources, "resource")),
		},
	}
}
