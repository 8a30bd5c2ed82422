// Package accept sets aside the findings that a team has decided to live with: by a comment in the
// source, a rule in the settings file, or a baseline.
//
// It may import base, tf and the other packages of finding.
package accept

import (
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
		set.rules, faults = append(set.rules, parsed), append(faults, more...)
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
	comments := readComments(s.root, r.Findings, seen)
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

// apply returns every entry that matches a finding, even where another one came first.
func (s *Set) apply(r *report.Report, comments []comment) map[report.Acceptance]bool {
	used := map[report.Acceptance]bool{}
	var open []report.Entry
	for _, e := range r.Findings {
		var matches []report.Acceptance
		for _, c := range comments {
			if c.matches(e) {
				matches = append(matches, c.acceptance)
			}
		}
		for _, rule := range s.rules {
			if rule.matches(e) {
				matches = append(matches, rule.acceptance)
			}
		}
		matches = append(matches, s.baseline.matching(e)...)
		for _, match := range matches {
			used[match] = true
		}
		if len(matches) == 0 {
			open = append(open, e)
			continue
		}
		e.AcceptedBy = &matches[0]
		r.Accepted = append(r.Accepted, e)
	}
	r.Findings = open
	return used
}

// shown is the name of one of our own files in a report.
func shown(root repo.Root, path string) string {
	if relative, ok := repo.Below(root.Top, path); ok {
		return relative
	}
	return path
}
