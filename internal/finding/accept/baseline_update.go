package accept

import (
	"cmp"
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding/report"
)

// UpdateFromReport adds a report's findings to the baseline, so that they are accepted from now on. It removes the
// entries that the report lists as no longer needed. All other entries are kept even if their findings are not in the
// report, because one command seldom examines every resource.
func (b *Baseline) UpdateFromReport(r *report.Report) {
	r.Stale = slices.DeleteFunc(r.Stale, func(stale report.UnusedSuppression) bool {
		delete(b.entries, stale.Key)
		return stale.Key != ""
	})

	findings := splitMergedFindings(slices.Concat(r.Findings, r.Accepted))
	matches := b.matchEntriesToFindings(findings)
	var added []baselineEntry
	var replaced []*baselineEntry
	for i, places := range findings {
		for j, reported := range places {
			if !belongsInBaseline(reported) {
				continue
			}
			entry := b.withRelativeRootModulePath(baselineEntryFor(reported))
			for _, old := range b.existingEntriesForFinding(reported, matches[findingPositionInReport{i, j}].own) {
				entry.Reason = cmp.Or(entry.Reason, old.Reason)
				if shouldReplaceEntryOnUpdate(old) {
					replaced = append(replaced, old)
					added = append(added, buildReplacementBaselineEntry(old, entry))
				}
			}
			added = append(added, entry)
		}
	}
	for _, old := range replaced {
		delete(b.entries, old.key())
	}
	for _, entry := range added {
		b.add(entry)
	}
	(&FindingSuppressor{baseline: b}).ApplyToMergedReport(r)
}

// belongsInBaseline reports whether a finding should get a baseline entry. It should not if it has no fingerprint,
// or if an ignore comment or an accept rule already accepts it.
func belongsInBaseline(reported report.ReportedFinding) bool {
	if reported.Fingerprint == "" {
		return false
	}
	return reported.AcceptedBy == nil || reported.AcceptedBy.Key != ""
}

// existingEntriesForFinding returns the entries that the baseline already has for a finding. matched holds the entries
// that the caller has found so far. The method adds the entry that the report names in reported.AcceptedBy. The caller
// can miss that entry, because matching it may need the source code, which a report file does not contain.
func (b *Baseline) existingEntriesForFinding(reported report.ReportedFinding, matched []*baselineEntry) []*baselineEntry {
	if reported.AcceptedBy == nil {
		return matched
	}
	accepting := b.entries[reported.AcceptedBy.Key]
	if accepting == nil || accepting.Address != reported.Address || accepting.Path != reported.Path {
		return matched
	}
	return append(slices.Clone(matched), accepting)
}

// shouldReplaceEntryOnUpdate reports whether a baseline update overwrites an old entry with the current finding. The
// alternative is to merge the two, which keeps the higher severity.
//
// Two kinds of entry are overwritten. One is an entry without a severity, which would accept any severity. The other is
// an entry from `tfwitness check`, whose results are complete in every run, so that a lower severity is a real
// improvement. All other entries are merged, because their severity varies from one apply to the next.
func shouldReplaceEntryOnUpdate(old *baselineEntry) bool {
	return !old.hasSeverity() || isKindReportedByCheckCommand(old.Kind)
}

// buildReplacementBaselineEntry returns the baseline entry to store in place of old. The result is updated, plus the
// addresses of related resources that old lists. If old applied to every root module, the result does too, because
// other root modules may rely on that entry.
func buildReplacementBaselineEntry(old *baselineEntry, updated baselineEntry) baselineEntry {
	updated.Related = union(old.Related, updated.Related)
	if old.Root == "" && old.Folder == "" {
		updated.Root = ""
		updated.Folder = ""
	}
	return updated
}
