package accept

import (
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

// entriesOfResourcesOverwritingValue handles two resources, A and B, that keep overwriting each other's value.
// Successive applies report A and B in turn, so a baseline entry that accepts the finding for A must also accept the
// finding for B. Given the finding for B, the method returns the baseline entries of all the resources like A. It
// returns nil if any of those resources has no entry, because the user has not accepted that conflict.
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
	// When two resources overwrite each other, each run reports only one of them. hasMoved is true if the current
	// report lacks the finding that the baseline entry records, so the same conflict may now be reported for the
	// other resource.
	hasMoved := !m.seen[baselineEntryInRootModule{entry, reported.Root}]
	// Detect a baseline entry that the first release of tfwitness may have written for two resources that overwrite
	// each other. That release reported such a conflict with the kind "perpetual-diff", and did not record the address
	// of the other resource.
	mayLackRivals := !entry.hasSeverity() && entry.Related == nil && entry.Kind == finding.PerpetualDiff
	mayBeUnnamedRival := mayLackRivals && hasMoved
	if !slices.Contains(entry.Related, reported.Address) && !mayBeUnnamedRival {
		return false
	}
	// Treat the baseline entry and the finding as the same conflict if both are about the same top-level argument.
	// Also do so if either has an empty attribute path, which means that one resource deletes the other's whole
	// remote object.
	if entry.Path == "" || reported.Path == "" || firstNameInAttributePath(entry.Path) == firstNameInAttributePath(reported.Path) {
		return true
	}
	// The baseline entry and the finding are about different arguments. They can still describe the same conflict if
	// their resources have different types, because two types can use different names for one remote setting.
	return hasMoved && addrs.ResourceType(entry.Address) != addrs.ResourceType(reported.Address)
}

// resourcesOverwriteEachOtherInPlan reports whether a baseline entry and a finding from a plan describe the same
// conflict between two resources that overwrite each other. A finding from a plan says that a value was overwritten,
// but not by which resource. So this method also requires that the entry and the finding are about the same argument.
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
