package accept

import (
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

// entriesOfOverwritingResources returns the baseline entries of the resources that overwrite a finding's resource. When two
// resources overwrite each other, the finding moves from one to the other on each apply, and one entry accepts
// both. It returns nil if any overwriting resource has no entry, because that conflict is new.
func (m *baselineMatcher) entriesOfOverwritingResources(place report.Entry) []*baselineEntry {
	if !isLostValueKind(place.Kind) || place.Address == "" {
		return nil
	}
	if len(place.Related) == 0 {
		return slices.DeleteFunc(slices.Clone(m.byRival[place.Address]), func(entry *baselineEntry) bool { return !m.isSameOverwriteConflictInPlan(entry, place) })
	}
	var entries []*baselineEntry
	for _, rival := range place.Related {
		at := slices.IndexFunc(m.byAddress[rival], func(entry *baselineEntry) bool { return m.isSameOverwriteConflict(entry, place) })
		if at < 0 {
			return nil
		}
		entries = append(entries, m.byAddress[rival][at])
	}
	return entries
}

// isSameOverwriteConflict reports whether an entry and a finding are about two resources that overwrite each other: the
// entry about the one, and the finding about the other.
func (m *baselineMatcher) isSameOverwriteConflict(entry *baselineEntry, place report.Entry) bool {
	if !isLostValueKind(entry.Kind) || !entry.allowsSeverity(place.Severity) || !m.roots.entryAppliesToRootModule(entry, place.Root) {
		return false
	}
	// Only one of the two resources loses its value at a time. If the report still has the entry's own finding,
	// then that finding has not moved to the other resource.
	hasMoved := !m.seen[entryAndRootModule{entry, place.Root}]
	// The first release did not record which resource overwrote a value, and reported every such conflict as a
	// perpetual-diff.
	mayLackRivals := !entry.hasSeverity() && entry.Related == nil && entry.Kind == finding.PerpetualDiff
	mayBeUnnamedRival := mayLackRivals && hasMoved
	if !slices.Contains(entry.Related, place.Address) && !mayBeUnnamedRival {
		return false
	}
	// A finding without a path is about a whole object that the other resource removes.
	if entry.Path == "" || place.Path == "" || topLevelArgument(entry.Path) == topLevelArgument(place.Path) {
		return true
	}
	// Resources of different types can have different argument names for the setting that both write.
	return hasMoved && addrs.ResourceType(entry.Address) != addrs.ResourceType(place.Address)
}

// isSameOverwriteConflictInPlan is like isSameOverwriteConflict, for a finding that does not say which resource
// overwrote it. A plan knows from the history that the last apply undid a value, but not which resource did. With less
// evidence, both must also be about the same argument.
func (m *baselineMatcher) isSameOverwriteConflictInPlan(entry *baselineEntry, place report.Entry) bool {
	if place.Kind != finding.PerpetualDiff || m.seen[entryAndRootModule{entry, place.Root}] {
		return false
	}
	isSameThing := place.Path == "" || topLevelArgument(entry.Path) == topLevelArgument(place.Path)
	return isSameThing && m.isSameOverwriteConflict(entry, place)
}

// topLevelArgument returns the top-level argument or block that a path starts with.
func topLevelArgument(path string) string {
	if end := strings.IndexAny(path, ".["); end >= 0 {
		return path[:end]
	}
	return path
}
