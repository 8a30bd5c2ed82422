package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/finding"
)

// Merge combines several reports into one. A finding that one root module reported twice, say in plan and in
// apply, is kept once.
func Merge(tool finding.ProgramNameAndVersion, reports []*Report) *Report {
	all := &Report{FormatVersion: FormatVersion, Tool: &tool, merged: true}
	for i, r := range reports {
		if i == 0 {
			all.Unused = slices.Clone(r.Unused)
		}
		all.Unused = slices.DeleteFunc(all.Unused, func(s UnusedSuppression) bool { return !slices.Contains(r.Unused, s) })
		all.Runs = append(all.Runs, r.Runs...)
		if len(r.Runs) == 0 {
			all.Runs = append(all.Runs, CommandRunSummary{Verified: r.Verified})
		}
		all.Findings = append(all.Findings, r.Findings...)
		if r.Causes != nil {
			all.Causes = append(append([]ReportedPlanChangeCause{}, all.Causes...), r.Causes...)
		}
		all.Unverified = append(all.Unverified, r.Unverified...)
		all.Accepted = append(all.Accepted, r.Accepted...)
		all.Stale = append(all.Stale, r.Stale...)
	}
	all.sortBySeverity()

	all.Runs = withoutDuplicates(all.Runs, func(run CommandRunSummary) (CommandRunSummary, bool) {
		run.Engine = nil
		return run, run.Root != ""
	})
	all.Findings = withoutDuplicates(all.Findings, ReportedFinding.deduplicationKey)
	all.Causes = withoutDuplicates(all.Causes, func(c ReportedPlanChangeCause) ([3]string, bool) {
		return [3]string{c.Root, c.Summary, strings.Join(c.Changes, " ")}, c.Root != ""
	})
	slices.SortStableFunc(all.Causes, func(a, b ReportedPlanChangeCause) int {
		return cmp.Compare(a.rankByMostDestructiveAction(), b.rankByMostDestructiveAction())
	})
	all.Accepted = withoutDuplicates(all.Accepted, ReportedFinding.deduplicationKey)
	all.Unverified = withoutDuplicates(all.Unverified, func(u UnverifiedItem) (UnverifiedItem, bool) { return u, u.Root != "" })
	all.Stale = withoutDuplicates(all.Stale, func(s UnusedSuppression) (UnusedSuppression, bool) { return s, true })
	all.removeUsedSuppressionsFromStaleList()
	for _, run := range all.Runs {
		all.Verified += run.Verified
	}
	for i, e := range all.Findings {
		all.Findings[i].Help = cmp.Or(e.Help, e.Kind.DocumentationURL())
	}
	return all
}

// removeUsedSuppressionsFromStaleList corrects r.Stale, the list of ignore comments, accept rules and baseline entries that
// matched no finding. It removes those that did match a finding in another of the merged reports, such as the report
// for another workspace.
func (r *Report) removeUsedSuppressionsFromStaleList() {
	used := map[Acceptance]bool{}
	for _, e := range r.Accepted {
		for _, place := range e.SplitMergedFindings() {
			used[*place.AcceptedBy] = true
		}
	}
	r.Stale = slices.DeleteFunc(r.Stale, func(s UnusedSuppression) bool { return used[s.Acceptance] })
}

func (e ReportedFinding) deduplicationKey() ([5]string, bool) {
	return [5]string{e.Root, e.Fingerprint, e.Address, e.Summary, e.Detail}, e.Root != ""
}

// withoutDuplicates keeps only the first item with each key. An item for which key returns false is always kept.
func withoutDuplicates[T any, K comparable](items []T, key func(T) (K, bool)) []T {
	seen := map[K]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		k, known := key(item)
		repeated := known && seen[k]
		seen[k] = true
		return repeated
	})
}
