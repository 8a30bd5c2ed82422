package accept

import (
	"cmp"
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding/report"
)

// Update adds a report's findings to the baseline, which accepts them, and removes the entries that the report
// lists as stale. Every other entry stays, because a run seldom examines every resource.
func (b *Baseline) Update(r *report.Report) {
	r.Stale = slices.DeleteFunc(r.Stale, func(stale report.StaleAcceptance) bool {
		delete(b.entries, stale.Key)
		return stale.Key != ""
	})

	findings := splitMergedFindings(slices.Concat(r.Findings, r.Accepted))
	matches := b.matchEntriesToFindings(findings)
	var added []baselineEntry
	var replaced []*baselineEntry
	for i, places := range findings {
		for j, place := range places {
			if !belongsInBaseline(place) {
				continue
			}
			entry := b.withRelativeRootModulePath(baselineEntryFor(place))
			for _, old := range b.existingEntriesForFinding(place, matches[findingIndex{i, j}].own) {
				entry.Reason = cmp.Or(entry.Reason, old.Reason)
				if shouldReplaceEntryOnUpdate(old) {
					replaced = append(replaced, old)
					added = append(added, replacementFor(old, entry))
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
	(&RulesAndBaseline{baseline: b}).ApplyToMergedReport(r)
}

// belongsInBaseline reports whether a finding should get a baseline entry. It should not if it has no fingerprint,
// or if an ignore comment or an accept rule already accepts it.
func belongsInBaseline(place report.Entry) bool {
	if place.Fingerprint == "" {
		return false
	}
	return place.AcceptedBy == nil || place.AcceptedBy.Key != ""
}

// existingEntriesForFinding returns the entries that the baseline already has for a finding. matched holds those
// that were written for it, as far as its record in the report shows. To these it adds the entry that accepted the
// finding during its run: the run had the source code, so it may have recognised an entry that the report alone
// does not lead to.
func (b *Baseline) existingEntriesForFinding(place report.Entry, matched []*baselineEntry) []*baselineEntry {
	if place.AcceptedBy == nil {
		return matched
	}
	accepting := b.entries[place.AcceptedBy.Key]
	if accepting == nil || accepting.Address != place.Address || accepting.Path != place.Path {
		return matched
	}
	return append(slices.Clone(matched), accepting)
}

// shouldReplaceEntryOnUpdate reports whether an update replaces an old entry, and does not merely extend it. An entry
// without a severity is replaced because it accepts too much. An entry for the check command is replaced because
// check sees the whole fault in every run, so the entry can follow a fault that has become milder. An entry for a
// lost value is only extended, because its severity varies between runs.
func shouldReplaceEntryOnUpdate(old *baselineEntry) bool {
	return !old.hasSeverity() || isCheckCommandKind(old.Kind)
}

// replacementFor returns the new entry with what it inherits from the old one: the related resources, and the lack
// of a root module. An entry without a root module may serve other root modules than the one in the report.
func replacementFor(old *baselineEntry, entry baselineEntry) baselineEntry {
	entry.Related = union(old.Related, entry.Related)
	if old.Root == "" && old.Folder == "" {
		entry.Root = ""
		entry.Folder = ""
	}
	return entry
}
