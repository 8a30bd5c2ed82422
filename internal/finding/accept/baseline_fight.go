package accept

import (
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

// entriesOfRivals returns the entries that accept a finding as the other side of a fight. Two resources
// can overwrite each other, so that the finding moves from one to the other on each apply. Every
// resource that undoes this one needs such an entry, or else there is a new party to the fight.
func (m *baselineMatcher) entriesOfRivals(place report.Entry) []*baselineEntry {
	if !isValueKind(place.Kind) || place.Address == "" {
		return nil
	}
	if len(place.Related) == 0 {
		return slices.DeleteFunc(slices.Clone(m.byRival[place.Address]), func(entry *baselineEntry) bool { return !m.isOtherSideInPlan(entry, place) })
	}
	var entries []*baselineEntry
	for _, rival := range place.Related {
		at := slices.IndexFunc(m.byAddress[rival], func(entry *baselineEntry) bool { return m.isOtherSide(entry, place) })
		if at < 0 {
			return nil
		}
		entries = append(entries, m.byAddress[rival][at])
	}
	return entries
}

// isOtherSide reports whether a finding is the turn that follows the entry's finding in one fight.
func (m *baselineMatcher) isOtherSide(entry *baselineEntry, place report.Entry) bool {
	if !isValueKind(entry.Kind) || !entry.allowsSeverity(place.Severity) || !m.roots.covers(entry, place.Root) {
		return false
	}
	// Only one side loses at a time, so an entry whose own finding is still there has not moved.
	hasMoved := !m.seen[sighting{entry, place.Root}]
	// The first release did not name rivals, and found each fight as a perpetual-diff.
	mayLackRivals := !entry.hasSeverity() && entry.Related == nil && entry.Kind == finding.PerpetualDiff
	mayBeUnnamedRival := mayLackRivals && hasMoved
	if !slices.Contains(entry.Related, place.Address) && !mayBeUnnamedRival {
		return false
	}
	// A finding without a path is about a whole object that the other resource removes.
	if entry.Path == "" || place.Path == "" || argumentOf(entry.Path) == argumentOf(place.Path) {
		return true
	}
	// Resources of two types can have two names for the thing that they fight over.
	return hasMoved && addrs.ResourceType(entry.Address) != addrs.ResourceType(place.Address)
}

// isOtherSideInPlan is isOtherSide for a finding that names no rival. A plan knows from history that the
// last apply undid a resource, but cannot see who did. With less evidence, the two paths have to agree.
func (m *baselineMatcher) isOtherSideInPlan(entry *baselineEntry, place report.Entry) bool {
	if place.Kind != finding.PerpetualDiff || m.seen[sighting{entry, place.Root}] {
		return false
	}
	isSameThing := place.Path == "" || argumentOf(entry.Path) == argumentOf(place.Path)
	return isSameThing && m.isOtherSide(entry, place)
}

// argumentOf returns the top-level argument or block that a path starts with.
func argumentOf(path string) string {
	if end := strings.IndexAny(path, ".["); end >= 0 {
		return path[:end]
	}
	return path
}
