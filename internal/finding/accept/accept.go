// Package accept sets aside the findings that a team has decided to live with: by a comment in the
// source, a rule in the settings file, or a baseline.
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

// RulesAndBaseline holds a run's accept rules and its baseline, and applies them to reports.
type RulesAndBaseline struct {
	root     repo.Root
	rules    []*acceptRule
	baseline *Baseline
}

// Load returns a RulesAndBaseline with the accept blocks of the settings file and a baseline, which may be nil.
func Load(root repo.Root, blocks hcl.Blocks, baseline *Baseline) (*RulesAndBaseline, error) {
	set := &RulesAndBaseline{root: root, baseline: baseline}
	var faults hcl.Diagnostics
	for _, block := range blocks {
		parsed, more := parseAcceptRule(block, root)
		set.rules = append(set.rules, parsed)
		faults = append(faults, more...)
	}
	if faults.HasErrors() {
		return nil, faults
	}
	return set, nil
}

// SetRootModule changes the root module whose findings are judged. A wrapper script may have run the engine in another
// folder than the one that the rules were loaded for.
func (s *RulesAndBaseline) SetRootModule(root repo.Root) { s.root = root }

// ConfigLoader reads the root module's configuration. It is called only when that is needed to tell whether an accept
// entry is stale.
type ConfigLoader func() (*config.Tree, hcl.Diagnostics)

// ApplyToRunReport moves a run's accepted findings from r.Findings to r.Accepted. It also lists as stale each ignore
// comment, accept rule and baseline entry that matched nothing, although scope says that the run looked for it.
func (s *RulesAndBaseline) ApplyToRunReport(r *report.Report, scope finding.ExaminedScope, load ConfigLoader) {
	seen := newRunCoverage(s.root, scope, load)
	comments := readIgnoreComments(s.root, slices.Concat(filesOf(r.Findings), seen.examinedFiles()))
	used := s.moveFindingsToAccepted(r, comments)

	for _, c := range comments {
		if !used[c.acceptance] {
			c.reportIfStale(r, seen)
		}
	}
	for _, rule := range s.rules {
		if !used[rule.acceptance] {
			rule.reportIfStale(r, seen)
		}
	}
	s.baseline.reportStaleEntries(r, used, seen)
}

// ApplyToMergedReport is like ApplyToRunReport for reports that were read from files. It reads no ignore comments and calls
// nothing stale, because the source files may have changed since.
func (s *RulesAndBaseline) ApplyToMergedReport(r *report.Report) {
	s.moveFindingsToAccepted(r, nil)
}

// AcceptedFingerprints returns the fingerprints of the findings that ApplyToRunReport would accept.
func (s *RulesAndBaseline) AcceptedFingerprints(findings []finding.Finding) map[string]bool {
	r := report.New(finding.Software{}, report.Run{}, s.root, finding.Result{Findings: findings})
	s.moveFindingsToAccepted(r, readIgnoreComments(s.root, filesOf(r.Findings)))
	accepted := map[string]bool{}
	for _, place := range slices.Concat(splitMergedFindings(r.Accepted)...) {
		accepted[place.Fingerprint] = true
	}
	return accepted
}

// moveFindingsToAccepted moves the accepted findings from r.Findings to r.Accepted. Findings that were merged because they
// have one cause are judged one by one, and then merged again. It returns every comment, rule and baseline entry
// that matches a finding, even if another matched first.
func (s *RulesAndBaseline) moveFindingsToAccepted(r *report.Report, comments []ignoreComment) map[report.Acceptance]bool {
	used := map[report.Acceptance]bool{}
	findings := splitMergedFindings(r.Findings)
	inBaseline := s.baseline.matchEntriesToFindings(findings)
	r.Findings = nil
	for i, places := range findings {
		var open, accepted []report.Entry
		for j, place := range places {
			match := inBaseline[findingIndex{i, j}]
			acceptances := s.acceptancesOf(place, comments, match.accepting)
			for _, acceptance := range acceptances {
				used[acceptance] = true
			}
			// A baseline entry no longer accepts a finding that has become more severe or has spread. The entry
			// still counts as used, so that it is not called stale.
			for _, entry := range match.own {
				used[s.baseline.acceptanceByEntry(entry)] = true
			}
			if len(acceptances) == 0 {
				open = append(open, explainWhyNotAccepted(place, match.own))
				continue
			}
			place.AcceptedBy = &acceptances[0]
			accepted = append(accepted, place)
			s.warnOfEntriesWithoutSeverity(r, place, match.accepting)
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

// filesOf returns the source file of each finding, including the findings that were merged into another.
func filesOf(findings []report.Entry) []string {
	var files []string
	for _, place := range slices.Concat(splitMergedFindings(findings)...) {
		files = append(files, place.File)
	}
	return files
}

func splitMergedFindings(findings []report.Entry) [][]report.Entry {
	var unfolded [][]report.Entry
	for _, e := range findings {
		unfolded = append(unfolded, e.SplitMergedFindings())
	}
	return unfolded
}

// acceptancesOf returns the ignore comments, accept rules and baseline entries that accept a finding, in that
// order.
func (s *RulesAndBaseline) acceptancesOf(place report.Entry, comments []ignoreComment, entries []*baselineEntry) []report.Acceptance {
	var acceptances []report.Acceptance
	for _, c := range comments {
		if c.matches(place) {
			acceptances = append(acceptances, c.acceptance)
		}
	}
	for _, rule := range s.rules {
		if rule.matches(place) {
			acceptances = append(acceptances, rule.acceptance)
		}
	}
	for _, entry := range entries {
		acceptances = append(acceptances, s.baseline.acceptanceByEntry(entry))
	}
	return acceptances
}

// explainWhyNotAccepted adds a sentence to a finding that is in the baseline but is not accepted, because it has
// become more severe or has spread. own holds the baseline's entries for that finding.
func explainWhyNotAccepted(place report.Entry, own []*baselineEntry) report.Entry {
	if len(own) == 0 {
		return place
	}
	sentence := "This finding is in the baseline, but is no longer accepted: it may now be about resources that the baseline does not list."
	if !own[0].allowsSeverity(place.Severity) {
		sentence = "This finding is in the baseline as a " + string(own[0].Severity) + ", but is no longer accepted: it has become more severe."
	}
	// A stored report already has the sentence if this baseline was applied to it before.
	if strings.Contains(place.Detail, sentence) {
		return place
	}
	return place.WithEditedDetail(func(detail string) string { return strings.TrimLeft(detail+"\n\n"+sentence, "\n") })
}

// warnOfEntriesWithoutSeverity tells the user, once for each report, to write the baseline again. It does so when
// a warning or an error was accepted only by old entries without a severity, which would also accept a worse
// finding.
func (s *RulesAndBaseline) warnOfEntriesWithoutSeverity(r *report.Report, place report.Entry, entries []*baselineEntry) {
	isByBaseline := place.AcceptedBy.Key != ""
	if !isByBaseline || place.Severity == finding.Note || slices.ContainsFunc(entries, (*baselineEntry).hasSeverity) {
		return
	}
	unverified := report.UnverifiedItem{Root: place.Root, Unverified: finding.Unverified{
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
func displayPath(root repo.Root, path string) string {
	if relative, ok := repo.RelativePathWithin(root.Top, path); ok {
		return relative
	}
	return path
}
