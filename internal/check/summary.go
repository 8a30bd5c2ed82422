package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/check/search"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// moduleCheckSummary collects the issues and the statistics from checking all of a module's resources, module calls,
// outputs and local values.
type moduleCheckSummary struct {
	issues     []issue.Issue
	unverified []finding.Unverified
	coverage   search.ArgumentCoverageByDeclaration
	// sets holds the hash of each combination of variable values that was evaluated. The last line of the report says
	// how many such combinations there were.
	sets                 map[eval.Hash]bool
	resources, validated int
	// isRefused is set if the module's validations or preconditions rejected every combination of variable values that
	// was tried, so that no resource could be checked.
	isRefused bool
	// cutShort is true for the address of each resource, module call, output or local value that was only partly
	// checked, because a value grew too large or the allowed number of evaluations was used up.
	cutShort map[string]bool
	// onlyNew is set when --since has removed the issues that the earlier revision also had.
	onlyNew bool
}

func (s *moduleCheckSummary) recordAddressAsUnverified(address, reason string) {
	s.unverified = append(s.unverified, finding.Unverified{Address: address, Reason: reason})
}

func (s *moduleCheckSummary) recordIssuesFromInitialVariableValues(start search.InitialVariableValuesAndIssues) {
	s.issues = append(s.issues, start.Issues...)
	s.isRefused = len(start.RefusedBy) > 0
	for _, condition := range start.RefusedBy {
		s.recordAddressAsUnverified(condition.Owner.Address, fmt.Sprintf(
			"nothing was checked, since the condition at %s:%d rejects every input that was tried; use -var or -var-file to give values that it accepts",
			condition.Range.Filename, condition.Range.Start.Line))
	}
}

func (s *moduleCheckSummary) addSearchResult(declaration *eval.Declaration, maxEvaluations int, result search.Result) {
	s.issues = append(s.issues, result.Issues...)
	for _, hash := range result.Accepted {
		s.sets[hash] = true
	}
	if result.IsOffByConstants {
		return
	}
	if isResourceOfNonBuiltInProvider(declaration) && !declaration.HasResourceMode(addrs.Action) {
		s.resources++
	}
	if result.Validated && !declaration.HasResourceMode(addrs.Action) {
		s.validated++
	}
	s.cutShort[declaration.Address] = result.Limit != "" || result.OutOfBudget
	if reason := reasonDeclarationWasNotFullyChecked(declaration, maxEvaluations, result); reason != "" {
		s.recordAddressAsUnverified(declaration.Address, reason)
	}
}

func isResourceOfNonBuiltInProvider(object *eval.Declaration) bool {
	return object.Resource != nil && object.Resource.Provider != config.BuiltInProvider
}

// reasonDeclarationWasNotFullyChecked returns the reason why a resource, module call, output or local value was not
// fully checked. It returns "" if the check was complete.
func reasonDeclarationWasNotFullyChecked(object *eval.Declaration, budget int, result search.Result) string {
	switch {
	case result.Limit != "":
		return "checked only in part: " + result.Limit
	case object.Resource != nil && !result.HasInstance && !result.OutOfBudget:
		return "no input that was tried gives it an instance"
	case isResourceOfNonBuiltInProvider(object) && object.Schema == nil:
		return fmt.Sprintf("provider %s has no such type", object.Resource.Provider)
	case object.Schema != nil && !result.Validated && !result.OutOfBudget:
		return "never validated, since an expression in it fails under every input that was tried"
	case result.OutOfBudget:
		return fmt.Sprintf("the budget of %s of inputs ran out before every pair of input values was tried (raise it with --budget)", phrase.CountWithNoun(budget, "combination"))
	}
	return ""
}

func (s *moduleCheckSummary) toReportResult(moduleDir string, findings []finding.Finding) finding.Result {
	slices.SortStableFunc(s.unverified, func(a, b finding.Unverified) int { return cmp.Compare(a.Address, b.Address) })
	return finding.Result{
		// Scope.Everything is true if the whole module was checked and --since hid no findings. Only then can a report
		// tell the user that a rule for suppressing a finding is obsolete, on the grounds that it matched nothing.
		Scope: finding.ExaminedResourcesAndFindingKinds{Kinds: finding.KindsReportedByCheckCommand(), Everything: len(s.unverified) == 0 && !s.onlyNew},
		Root:  moduleDir, Verified: s.validated, Findings: findings, Unverified: s.unverified,
		Closing: []string{
			"tried " + phrase.CountWithNoun(len(s.sets), "combination") + " of inputs",
			fmt.Sprintf("%d of %s validated", s.validated, phrase.CountWithNoun(s.resources, "resource")),
		},
	}
}
