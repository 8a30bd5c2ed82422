package report

import (
	"cmp"
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding"
)

// Merge puts reports together. What one root module reported twice, say in plan and in apply,
// is kept once.
func Merge(tool finding.Software, reports []*Report) *Report {
	all := &Report{FormatVersion: FormatVersion, Tool: &tool, merged: true}
	for i, r := range reports {
		if i == 0 {
			all.Unused = slices.Clone(r.Unused)
		}
		all.Unused = slices.DeleteFunc(all.Unused, func(s Stale) bool { return !slices.Contains(r.Unused, s) })
		all.Runs = append(all.Runs, r.Runs...)
		if len(r.Runs) == 0 {
			all.Runs = append(all.Runs, Run{Verified: r.Verified})
		}
		all.Findings = append(all.Findings, r.Findings...)
		all.Unverified = append(all.Unverified, r.Unverified...)
		all.Accepted = append(all.Accepted, r.Accepted...)
		all.Stale = append(all.Stale, r.Stale...)
	}
	all.sort()

	all.Runs = distinct(all.Runs, func(run Run) (Run, bool) {
		run.Engine = nil
		return run, run.Root != ""
	})
	all.Findings = distinct(all.Findings, Entry.identity)
	all.Accepted = distinct(all.Accepted, Entry.identity)
	all.Unverified = distinct(all.Unverified, func(u Unverified) (Unverified, bool) { return u, u.Root != "" })
	all.Stale = distinct(all.Stale, func(s Stale) (Stale, bool) { return s, true })
	all.dropUsedStale()
	for _, run := range all.Runs {
		all.Verified += run.Verified
	}
	for i, e := range all.Findings {
		all.Findings[i].Help = cmp.Or(e.Help, e.Kind.Page())
	}
	return all
}

// dropUsedStale withdraws the stale entries that accept a finding in another run, such as another workspace.
func (r *Report) dropUsedStale() {
	used := map[Acceptance]bool{}
	for _, e := range r.Accepted {
		for _, place := range e.Unfold() {
			used[*place.AcceptedBy] = true
		}
	}
	r.Stale = slices.DeleteFunc(r.Stale, func(s Stale) bool { return used[s.Acceptance] })
}

func (e Entry) identity() ([5]string, bool) {
	return [5]string{e.Root, e.Fingerprint, e.Address, e.Summary, e.Detail}, e.Root != ""
}

// distinct keeps the first item with each key, and every item whose key is not known.
func distinct[T any, K comparable](items []T, key func(T) (K, bool)) []T {
	seen := map[K]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		k, known := key(item)
		repeated := known && seen[k]
		seen[k] = true
		return repeated
	})
}
