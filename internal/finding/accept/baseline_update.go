package accept

import (
	"cmp"
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding/report"
)

// Update adds a report's findings, which thereby become accepted, and removes the entries that it
// calls stale. Every other entry stays, because a run seldom examines every resource.
func (b *Baseline) Update(r *report.Report) {
	r.Stale = slices.DeleteFunc(r.Stale, func(stale report.Stale) bool {
		delete(b.entries, stale.Key)
		return stale.Key != ""
	})

	findings := unfoldAll(slices.Concat(r.Findings, r.Accepted))
	matches := b.match(findings)
	var added []baselineEntry
	var replaced []*baselineEntry
	for i, places := range findings {
		for j, place := range places {
			if !belongsInBaseline(place) {
				continue
			}
			entry := b.placed(entryFor(place))
			for _, old := range b.predecessors(place, matches[placeIndex{i, j}].own) {
				entry.Reason = cmp.Or(entry.Reason, old.Reason)
				if isReplaced(old) {
					replaced = append(replaced, old)
					added = append(added, successor(old, entry))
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

// belongsInBaseline is false for a finding that a comment or a rule accepts.
func belongsInBaseline(place report.Entry) bool {
	if place.Fingerprint == "" {
		return false
	}
	return place.AcceptedBy == nil || place.AcceptedBy.Key != ""
}

// predecessors returns the entries that were written for a place. The run that found it may have
// recognised one that its stored report no longer can, since only a run has the source.
func (b *Baseline) predecessors(place report.Entry, own []*baselineEntry) []*baselineEntry {
	if place.AcceptedBy == nil {
		return own
	}
	accepting := b.entries[place.AcceptedBy.Key]
	if accepting == nil || accepting.Address != place.Address || accepting.Path != place.Path {
		return own
	}
	return append(slices.Clone(own), accepting)
}

// isReplaced reports whether an old entry gives way to the new one for its finding. An entry without
// a severity does, as it accepts too much. So does any entry of check, which sees the whole fault in
// every run: if the fault has become milder, the entry follows it. A lost value can be graver in one
// run than in the next, so its entry only grows.
func isReplaced(old *baselineEntry) bool { return !old.hasSeverity() || isCheckKind(old.Kind) }

// successor returns the entry that takes an old one's place. It keeps the rivals that the old one
// named. An entry for any root module stays one, since it may serve others than the one reported.
func successor(old *baselineEntry, entry baselineEntry) baselineEntry {
	entry.Related = union(old.Related, entry.Related)
	if old.Root == "" && old.Folder == "" {
		entry.Root = ""
		entry.Folder = ""
	}
	return entry
}
