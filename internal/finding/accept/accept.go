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

// Set holds the rules and the baseline.
type Set struct {
	root     repo.Root
	rules    []*rule
	baseline *Baseline
}

// Load reads the settings file's accept blocks. The baseline may be nil.
func Load(root repo.Root, blocks hcl.Blocks, baseline *Baseline) (*Set, error) {
	set := &Set{root: root, baseline: baseline}
	var faults hcl.Diagnostics
	for _, block := range blocks {
		parsed, more := parseRule(block, root)
		set.rules = append(set.rules, parsed)
		faults = append(faults, more...)
	}
	if faults.HasErrors() {
		return nil, faults
	}
	return set, nil
}

// MoveTo makes the set judge the findings of another root module than the one it was loaded for.
func (s *Set) MoveTo(root repo.Root) { s.root = root }

// Loader reads the configuration of the root module. It is called only when needed.
type Loader func() (*config.Tree, hcl.Diagnostics)

// ApplyToRun moves the accepted findings of one run out of its findings, and lists the entries
// that match nothing within scope.
func (s *Set) ApplyToRun(r *report.Report, scope finding.Scope, load Loader) {
	seen := newCoverage(s.root, scope, load)
	comments := readComments(s.root, slices.Concat(filesOf(r.Findings), seen.judgedFiles()))
	used := s.apply(r, comments)

	for _, c := range comments {
		if !used[c.acceptance] {
			c.pointOut(r, seen)
		}
	}
	for _, rule := range s.rules {
		if !used[rule.acceptance] {
			rule.pointOut(r, seen)
		}
	}
	s.baseline.pointOut(r, used, seen)
}

// ApplyToMerged is ApplyToRun for stored reports, whose source files may have changed since.
func (s *Set) ApplyToMerged(r *report.Report) {
	s.apply(r, nil)
}

// Accepted returns the fingerprints of those of a run's findings that ApplyToRun will accept.
func (s *Set) Accepted(findings []finding.Finding) map[string]bool {
	r := report.New(finding.Software{}, report.Run{}, s.root, finding.Result{Findings: findings})
	s.apply(r, readComments(s.root, filesOf(r.Findings)))
	accepted := map[string]bool{}
	for _, place := range slices.Concat(unfoldAll(r.Accepted)...) {
		accepted[place.Fingerprint] = true
	}
	return accepted
}

// apply judges each place of each finding on its own, and folds those that are left open again. It
// returns every entry that matches a finding, even where another one came first.
func (s *Set) apply(r *report.Report, comments []comment) map[report.Acceptance]bool {
	used := map[report.Acceptance]bool{}
	findings := unfoldAll(r.Findings)
	inBaseline := s.baseline.match(findings)
	r.Findings = nil
	for i, places := range findings {
		var open, accepted []report.Entry
		for j, place := range places {
			match := inBaseline[placeIndex{i, j}]
			acceptances := s.acceptancesOf(place, comments, match.accepting)
			for _, acceptance := range acceptances {
				used[acceptance] = true
			}
			// An entry whose finding has outgrown it accepts nothing, but is not stale either.
			for _, entry := range match.own {
				used[s.baseline.acceptance(entry)] = true
			}
			if len(acceptances) == 0 {
				open = append(open, explainOutgrown(place, match.own))
				continue
			}
			place.AcceptedBy = &acceptances[0]
			accepted = append(accepted, place)
			s.noteUnboundedEntry(r, place, match.accepting)
		}
		if len(open) > 0 {
			r.Findings = append(r.Findings, report.Fold(open))
		}
		if len(accepted) > 0 {
			r.Accepted = append(r.Accepted, report.Fold(accepted))
		}
	}
	return used
}

// filesOf returns the file of every place of the findings.
func filesOf(findings []report.Entry) []string {
	var files []string
	for _, place := range slices.Concat(unfoldAll(findings)...) {
		files = append(files, place.File)
	}
	return files
}

func unfoldAll(findings []report.Entry) [][]report.Entry {
	var unfolded [][]report.Entry
	for _, e := range findings {
		unfolded = append(unfolded, e.Unfold())
	}
	return unfolded
}

// acceptancesOf returns the comments, the rules and the baseline's entries that accept one place, in that order.
func (s *Set) acceptancesOf(place report.Entry, comments []comment, entries []*baselineEntry) []report.Acceptance {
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
		acceptances = append(acceptances, s.baseline.acceptance(entry))
	}
	return acceptances
}

// explainOutgrown says in a finding's detail why the baseline's entry for it does not accept it.
func explainOutgrown(place report.Entry, own []*baselineEntry) report.Entry {
	if len(own) == 0 {
		return place
	}
	sentence := "The baseline has this finding, but not for every resource that it may now be about."
	if !own[0].allowsSeverity(place.Severity) {
		sentence = "The baseline has this finding as a " + string(own[0].Severity) + ", and it has become graver."
	}
	// A stored report may have been judged by the same baseline before.
	if strings.Contains(place.Detail, sentence) {
		return place
	}
	return place.WithDetail(func(detail string) string { return strings.TrimLeft(detail+"\n\n"+sentence, "\n") })
}

// noteUnboundedEntry says once that a warning or an error passed only by entries that set no bound.
func (s *Set) noteUnboundedEntry(r *report.Report, place report.Entry, entries []*baselineEntry) {
	isByBaseline := place.AcceptedBy.Key != ""
	if !isByBaseline || place.Severity == finding.Note || slices.ContainsFunc(entries, (*baselineEntry).hasSeverity) {
		return
	}
	unverified := report.Unverified{Root: place.Root, Unverified: finding.Unverified{
		Address: s.baseline.file,
		Reason: "some entries have no severity, so tfwitness cannot tell whether their findings have become graver or have spread; " +
			"write the baseline again with report --write-baseline",
	}}
	if !slices.Contains(r.Unverified, unverified) {
		r.Unverified = append(r.Unverified, unverified)
	}
}

// shown is the name of one of our own files in a report.
func shown(root repo.Root, path string) string {
	if relative, ok := repo.Below(root.Top, path); ok {
		return relative
	}
	return path
}
