package accept

import (
	"cmp"
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding/report"
)

// Update adds a report's findings to the baseline, which accepts them, and removes the entries that the report
// lists as stale. Every other entry stays, because a run seldom examines every resource.
func (b *Baseline) Update(r *report.Report) {
	r.Stale = slices.DeleteFunc(r.Stale, func(stale report.Stale) bool {
		delete(b.entries, stale.Key)
		return stale.Key != ""
	})

	findings := splitMergedFindings(slices.Concat(r.Findings, r.Accepted))
	matches := b.match(findings)
	var added []baselineEntry
	var replaced []*baselineEntry
	for i, places := range findings {
		for j, place := range places {
			if !belongsInBaseline(place) {
				continue
			}
			entry := b.withPortableRoot(entryFor(place))
			for _, old := range b.existingEntries(place, matches[findingIndex{i, j}].own) {
				entry.Reason = cmp.Or(entry.Reason, old.Reason)
				if shouldBeReplaced(old) {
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
	(&Set{baseline: b}).ApplyToMerged(r)
}

// belongsInBaseline reports whether a finding should get a baseline entry. It should not if it has no fingerprint,
// or if an ignore comment or an accept rule already accepts it.
func belongsInBaseline(place report.Entry) bool {
	if place.Fingerprint == "" {
		return false
	}
	return place.AcceptedBy == nil || place.AcceptedBy.Key != ""
}

// existingEntries returns the baseline's entries for a finding: those in own, and the entry that accepted it
// during its run. The run had the source code, so it may have recognised an entry that cannot be matched from the
// stored report.
func (b *Baseline) existingEntries(place report.Entry, own []*baselineEntry) []*baselineEntry {
	if place.AcceptedBy == nil {
		return own
	}
	accepting := b.entries[place.AcceptedBy.Key]
	if accepting == nil || accepting.Address != place.Address || accepting.Path != place.Path {
		return own
	}
	return append(slices.Clone(own), accepting)
}

// shouldBeReplaced reports whether an update replaces an old entry, and does not merely extend it. An entry
// without a severity is replaced because it accepts too much. An entry for the check command is replaced because
// check sees the whole fault in every run, so the entry can follow a fault that has become milder. An entry for a
// lost value is only extended, because its severity varies between runs.
func shouldBeReplaced(old *baselineEntry) bool { return !old.hasSeverity() || isCheckKind(old.Kind) }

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
