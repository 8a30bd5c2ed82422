// Package accept suppresses the findings that a team has decided to tolerate. A finding can be accepted in three ways:
// by a tfwitness:ignore comment in the Terraform source, by an accept block in the settings file, or by an entry in a
// baseline, which is a JSON file that lists known findings.
package accept

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// FindingSuppressor suppresses the findings in a report that the user has accepted. It holds the accept blocks of the
// settings file, and the baseline file of known findings.
type FindingSuppressor struct {
	root     repo.RootModuleLocation
	rules    []*acceptRule
	baseline *Baseline
}

// NewFindingSuppressor parses the accept blocks of the settings file, and returns a FindingSuppressor that applies both
// them and the baseline. The baseline may be nil.
func NewFindingSuppressor(root repo.RootModuleLocation, acceptBlocks hcl.Blocks, baseline *Baseline) (*FindingSuppressor, error) {
	set := &FindingSuppressor{root: root, baseline: baseline}
	var faults hcl.Diagnostics
	for _, block := range acceptBlocks {
		parsed, more := parseAcceptRule(block, root)
		set.rules = append(set.rules, parsed)
		faults = append(faults, more...)
	}
	if faults.HasErrors() {
		return nil, faults
	}
	return set, nil
}

// SetRootModule changes the root module whose findings are suppressed. This is needed when a wrapper script has run
// Terraform in a different folder from the one that was passed to NewFindingSuppressor.
func (s *FindingSuppressor) SetRootModule(root repo.RootModuleLocation) { s.root = root }

// ConfigLoader reads the root module's configuration. It is called only when the configuration is needed to decide
// whether an ignore comment, accept rule or baseline entry has become unnecessary.
type ConfigLoader func() (*config.ModuleTree, hcl.Diagnostics)

// ApplyToReportOfCurrentRun moves the findings that the user has accepted from r.Findings to r.Accepted. It also lists
// in the report the suppressions (ignore comments, accept rules and baseline entries) that are no longer needed. A
// suppression is no longer needed if the command looked for its finding, according to scope, and did not find it.
func (s *FindingSuppressor) ApplyToReportOfCurrentRun(r *report.Report, scope finding.ExaminedResourcesAndFindingKinds, load ConfigLoader) {
	seen := newResourcesExaminedByRun(s.root, scope, load)
	comments := readIgnoreComments(s.root, slices.Concat(sourceFilesOfFindings(r.Findings), seen.filesToScanForUnusedIgnoreComments()))
	used := s.moveMatchedFindingsToAcceptedList(r, comments)

	for _, c := range comments {
		if !used[c.acceptance] {
			c.reportIfNoLongerNeeded(r, seen)
		}
	}
	for _, rule := range s.rules {
		if !used[rule.acceptance] {
			rule.reportIfNoLongerNeeded(r, seen)
		}
	}
	s.baseline.reportStaleEntries(r, used, seen)
}

// ApplyToMergedReport moves the accepted findings from r.Findings to r.Accepted, in a report that was merged from
// report files. The source files may have changed since those reports were written, so it does not read ignore
// comments, and does not list any rule as unnecessary.
func (s *FindingSuppressor) ApplyToMergedReport(r *report.Report) {
	s.moveMatchedFindingsToAcceptedList(r, nil)
}

// FingerprintsOfAcceptedFindings returns the fingerprints of those findings that an ignore comment, an accept rule or a
// baseline entry accepts.
func (s *FindingSuppressor) FingerprintsOfAcceptedFindings(findings []finding.Finding) map[string]bool {
	r := report.New(finding.ProgramNameAndVersion{}, report.CommandRunSummary{}, s.root, finding.Result{Findings: findings})
	s.moveMatchedFindingsToAcceptedList(r, readIgnoreComments(s.root, sourceFilesOfFindings(r.Findings)))
	accepted := map[string]bool{}
	for _, place := range slices.Concat(splitMergedFindings(r.Accepted)...) {
		accepted[place.Fingerprint] = true
	}
	return accepted
}

// moveMatchedFindingsToAcceptedList moves the findings that the user has accepted from r.Findings to r.Accepted. If
// several findings were merged into one because they share a cause, each of them is matched separately. The result is
// the set of all ignore comments, accept rules and baseline entries that matched any finding.
func (s *FindingSuppressor) moveMatchedFindingsToAcceptedList(r *report.Report, comments []ignoreComment) map[report.Acceptance]bool {
	used := map[report.Acceptance]bool{}
	findings := splitMergedFindings(r.Findings)
	inBaseline := s.baseline.matchEntriesToFindings(findings)
	r.Findings = nil
	for i, places := range findings {
		var open, accepted []report.ReportedFinding
		for j, place := range places {
			match := inBaseline[findingPositionInReport{i, j}]
			acceptances := s.findSuppressionsMatchingFinding(place, comments, match.accepting)
			for _, acceptance := range acceptances {
				used[acceptance] = true
			}
			// Mark every baseline entry that was written for this finding as used, so that the user is not told to
			// remove the entry. Do so even if the entry no longer suppresses the finding, as happens when the finding
			// has become more severe or may affect more resources.
			for _, entry := range match.own {
				used[s.baseline.suppressionRecordForEntry(entry)] = true
			}
			if len(acceptances) == 0 {
				open = append(open, addNoteWhyBaselineNoLongerSuppresses(place, match.own))
				continue
			}
			place.AcceptedBy = &acceptances[0]
			accepted = append(accepted, place)
			s.warnIfBaselineEntriesLackSeverity(r, place, match.accepting)
		}
		if len(open) > 0 {
			r.Findings = append(r.Findings, report.MergeSameCauseFindings(open))
		}
		if len(accepted) > 0 {
			r.Accepted = append(r.Accepted, report.MergeSameCauseFindings(accepted))
		}
	}
	return used
}

// sourceFilesOfFindings returns the source file of each finding, including the findings that were merged into another.
func sourceFilesOfFindings(findings []report.ReportedFinding) []string {
	var files []string
	for _, place := range slices.Concat(splitMergedFindings(findings)...) {
		files = append(files, place.File)
	}
	return files
}

func splitMergedFindings(findings []report.ReportedFinding) [][]report.ReportedFinding {
	var unfolded [][]report.ReportedFinding
	for _, e := range findings {
		unfolded = append(unfolded, e.SplitMergedFindings())
	}
	return unfolded
}

// findSuppressionsMatchingFinding returns the ignore comments, accept rules and baseline entries that accept a finding, in
// that order.
func (s *FindingSuppressor) findSuppressionsMatchingFinding(reported report.ReportedFinding, comments []ignoreComment, entries []*baselineEntry) []report.Acceptance {
	var acceptances []report.Acceptance
	for _, c := range comments {
		if c.coversFinding(reported) {
			acceptances = append(acceptances, c.acceptance)
		}
	}
	for _, rule := range s.rules {
		if rule.matches(reported) {
			acceptances = append(acceptances, rule.acceptance)
		}
	}
	for _, entry := range entries {
		acceptances = append(acceptances, s.baseline.suppressionRecordForEntry(entry))
	}
	return acceptances
}

// addNoteWhyBaselineNoLongerSuppresses adds a sentence to a finding that the baseline lists but no longer accepts. The
// sentence gives the reason: the finding has become more severe, or may now affect resources that the baseline does not
// list.
func addNoteWhyBaselineNoLongerSuppresses(reported report.ReportedFinding, entriesForFinding []*baselineEntry) report.ReportedFinding {
	if len(entriesForFinding) == 0 {
		return reported
	}
	sentence := "This finding is in the baseline, but is no longer accepted: it may now be about resources that the baseline does not list."
	if !entriesForFinding[0].allowsSeverity(reported.Severity) {
		sentence = "This finding is in the baseline as a " + string(entriesForFinding[0].Severity) + ", but is no longer accepted: it has become more severe."
	}
	// Do not add the note about the baseline to the finding's detail text twice. A finding that was read from a report
	// file already has the note if the same baseline was in use when that file was written.
	if strings.Contains(reported.Detail, sentence) {
		return reported
	}
	return reported.WithEditedDetailText(func(detail string) string { return strings.TrimLeft(detail+"\n\n"+sentence, "\n") })
}

// warnIfBaselineEntriesLackSeverity adds a notice to the report, at most once for each root module, that tells the user to
// regenerate the baseline. It does so when a warning or an error was accepted only by old baseline entries that record
// no severity. Such entries would go on accepting the finding even if it became more severe.
func (s *FindingSuppressor) warnIfBaselineEntriesLackSeverity(r *report.Report, reported report.ReportedFinding, entries []*baselineEntry) {
	isByBaseline := reported.AcceptedBy.Key != ""
	if !isByBaseline || reported.Severity == finding.Note || slices.ContainsFunc(entries, (*baselineEntry).hasSeverity) {
		return
	}
	unverified := report.UnverifiedItem{Root: reported.Root, Unverified: finding.Unverified{
		Address: s.baseline.file,
		Reason: "some entries have no severity, so tfwitness cannot tell whether their findings have become more severe or have spread; " +
			"write the baseline again with report --write-baseline",
	}}
	if !slices.Contains(r.Unverified, unverified) {
		r.Unverified = append(r.Unverified, unverified)
	}
}

// displayPath returns the path of the settings file or the baseline as reports show it: relative to the
// repository, if the file is inside it.
func displayPath(root repo.RootModuleLocation, path string) string {
	if relative, ok := repo.RelativePathWithin(root.Top, path); ok {
		return relative
	}
	return path
}
