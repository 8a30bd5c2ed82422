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
	r.Stale = slices.DeleteFunc(r.Stale, func(stale report.AcceptanceThatMatchedNothing) bool {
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

// existingEntriesForFinding returns the entries that the baseline already has for a finding. These are the entries in
// matched, which the caller found by comparing the report with the baseline, plus the entry that the report names as
// having accepted the finding. That entry can be missing from matched, because the command that wrote the report could
// also use the source code to recognise it.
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

// shouldReplaceEntryOnUpdate reports whether updating the baseline replaces an old entry, instead of widening it to
// accept both the old and the new finding. An entry without a severity is replaced because it accepts too much. An
// entry for a finding of the check command is replaced because that command gives a complete result every time, so a
// lower severity is a real improvement. Any other entry is only widened, because the severity of its finding varies
// from one apply to the next.
func shouldReplaceEntryOnUpdate(old *baselineEntry) bool {
	return !old.hasSeverity() || isKindReportedByCheckCommand(old.Kind)
}

// buildReplacementBaselineEntry returns the updated entry with two things carried over from the old entry. The old
// entry's related resources are added. And if the old entry named no root module, the result names none either, because
// other root modules may rely on that entry.
func buildReplacementBaselineEntry(old *baselineEntry, updated baselineEntry) baselineEntry {
	updated.Related = union(old.Related, updated.Related)
	if old.Root == "" && old.Folder == "" {
		updated.Root = ""
		updated.Folder = ""
	}
	return updated
}
