package accept

import (
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

// entriesOfResourcesOverwritingValue returns the baseline entries of the resources that overwrite the value which the
// finding's resource sets. When resources A and B overwrite each other, successive applies report A and B in turn, so a
// baseline entry for A must also accept the finding for B. The result is nil if any overwriting resource has no entry,
// because that conflict is new.
func (m *baselineMatcher) entriesOfResourcesOverwritingValue(reported report.ReportedFinding) []*baselineEntry {
	if !kindMeansValueDidNotTakeEffect(reported.Kind) || reported.Address == "" {
		return nil
	}
	if len(reported.Related) == 0 {
		return slices.DeleteFunc(
			slices.Clone(m.byRival[reported.Address]),
			func(entry *baselineEntry) bool { return !m.resourcesOverwriteEachOtherInPlan(entry, reported) },
		)
	}
	var entries []*baselineEntry
	for _, rival := range reported.Related {
		at := slices.IndexFunc(m.byAddress[rival], func(entry *baselineEntry) bool { return m.resourcesOverwriteEachOther(entry, reported) })
		if at < 0 {
			return nil
		}
		entries = append(entries, m.byAddress[rival][at])
	}
	return entries
}

// resourcesOverwriteEachOther reports whether the baseline entry's resource and the finding's resource overwrite each
// other's values. If so, the entry and the finding describe the same conflict.
func (m *baselineMatcher) resourcesOverwriteEachOther(entry *baselineEntry, reported report.ReportedFinding) bool {
	if !kindMeansValueDidNotTakeEffect(entry.Kind) || !entry.allowsSeverity(reported.Severity) || !m.roots.entryAppliesToRootModule(entry, reported.Root) {
		return false
	}
	// Of two resources that overwrite each other, only one has a finding at any time. So the finding can have moved to
	// the other resource only if the finding that this entry was written for is absent from the report.
	hasMoved := !m.seen[baselineEntryInRootModule{entry, reported.Root}]
	// The first release of tfwitness did not record which resource overwrote a value. It reported every such conflict
	// as a finding of the kind "perpetual-diff".
	mayLackRivals := !entry.hasSeverity() && entry.Related == nil && entry.Kind == finding.PerpetualDiff
	mayBeUnnamedRival := mayLackRivals && hasMoved
	if !slices.Contains(entry.Related, reported.Address) && !mayBeUnnamedRival {
		return false
	}
	// An empty attribute path means that one resource deletes the other's whole object, so there are no argument
	// names to compare.
	if entry.Path == "" || reported.Path == "" || firstNameInAttributePath(entry.Path) == firstNameInAttributePath(reported.Path) {
		return true
	}
	// Resources of different types can have different argument names for the setting that both write.
	return hasMoved && addrs.ResourceType(entry.Address) != addrs.ResourceType(reported.Address)
}

// resourcesOverwriteEachOtherInPlan reports whether the baseline entry's resource and the finding's resource overwrite each
// other, for a finding that does not name the overwriting resource. During a plan, tfwitness knows that the last apply
// undid a value, but not which resource did so. Because that evidence is weaker, the entry and the finding must also be
// about the same argument.
func (m *baselineMatcher) resourcesOverwriteEachOtherInPlan(entry *baselineEntry, reported report.ReportedFinding) bool {
	if reported.Kind != finding.PerpetualDiff || m.seen[baselineEntryInRootModule{entry, reported.Root}] {
		return false
	}
	isSameThing := reported.Path == "" || firstNameInAttributePath(entry.Path) == firstNameInAttributePath(reported.Path)
	return isSameThing && m.resourcesOverwriteEachOther(entry, reported)
}

// firstNameInAttributePath returns the top-level argument or block that a path starts with.
func firstNameInAttributePath(path string) string {
	if end := strings.IndexAny(path, ".["); end >= 0 {
		return path[:end]
	}
	return path
}
