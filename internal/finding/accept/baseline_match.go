package accept

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding/report"
)

// findingPositionInReport is the position of one finding in a report, where findings with the same cause are grouped.
// group is the index of the group, and member is the finding's index within that group.
type findingPositionInReport struct {
	group  int
	member int
}

// baselineEntriesMatchingFinding holds the baseline entries that concern one finding.
type baselineEntriesMatchingFinding struct {
	// own holds the baseline entries that record this very finding. That includes entries that no longer suppress the
	// finding, because the finding has become more severe or may now affect more resources.
	own []*baselineEntry
	// accepting holds the baseline entries that suppress the finding, so that it is reported as accepted.
	accepting []*baselineEntry
}

// baselineMatcher matches the entries of a baseline file to all the findings of one report at once. It needs the whole
// report because of resources that overwrite each other: the entry for one such resource may accept the finding for the
// other, but only while the first resource has no finding itself.
type baselineMatcher struct {
	roots         *baselineRootModuleMatcher
	byFingerprint map[string][]*baselineEntry
	byAddress     map[string][]*baselineEntry
	// byRival indexes the baseline entries that describe one resource overwriting another's value. The map key is the
	// address of the resource that does the overwriting.
	byRival map[string][]*baselineEntry
	// seen records which baseline entries have been matched to their finding in the current report. The key includes
	// the root module, because one entry can apply to several root modules.
	seen map[baselineEntryInRootModule]bool
}

type baselineEntryInRootModule struct {
	entry *baselineEntry
	root  string
}

// matchEntriesToFindings returns the matching baseline entries for each finding. The findings are passed in groups, and
// the findings in one group have the same cause.
func (b *Baseline) matchEntriesToFindings(findings [][]report.ReportedFinding) map[findingPositionInReport]baselineEntriesMatchingFinding {
	if b == nil {
		return nil
	}
	m := newBaselineMatcher(b)
	own := m.findBaselineEntriesForEachFinding(findings)
	matches := map[findingPositionInReport]baselineEntriesMatchingFinding{}
	for i, places := range findings {
		// earlierInFold collects the baseline entries of the earlier findings in this group, which all have the same
		// cause. Old releases of tfwitness wrote an entry only for the first finding of a group, so that entry has to
		// accept the later findings too.
		var earlierInFold []*baselineEntry
		for j, reported := range places {
			match := baselineEntriesMatchingFinding{own: own[findingPositionInReport{i, j}]}
			for _, entry := range match.own {
				if entry.allowsSeverity(reported.Severity) && entry.listsAllPossibleAddressesOfFinding(reported) {
					match.accepting = append(match.accepting, entry)
				}
			}
			if len(match.own) == 0 {
				match.accepting = slices.Concat(m.entriesOfResourcesOverwritingValue(reported), entriesAcceptingSameCauseFinding(earlierInFold, reported))
			}
			earlierInFold = append(earlierInFold, match.own...)
			matches[findingPositionInReport{i, j}] = match
		}
	}
	return matches
}

func newBaselineMatcher(b *Baseline) *baselineMatcher {
	m := &baselineMatcher{
		roots:         newBaselineRootModuleMatcher(b),
		byFingerprint: map[string][]*baselineEntry{},
		byAddress:     map[string][]*baselineEntry{},
		byRival:       map[string][]*baselineEntry{},
		seen:          map[baselineEntryInRootModule]bool{},
	}
	for _, entry := range b.sortedEntries() {
		m.byFingerprint[entry.Fingerprint] = append(m.byFingerprint[entry.Fingerprint], entry)
		for _, rival := range entry.Related {
			m.byRival[rival] = append(m.byRival[rival], entry)
		}
		if entry.Address != "" {
			m.byAddress[entry.Address] = append(m.byAddress[entry.Address], entry)
		}
	}
	return m
}

func entriesAcceptingSameCauseFinding(entries []*baselineEntry, reported report.ReportedFinding) []*baselineEntry {
	return slices.DeleteFunc(slices.Clone(entries), func(entry *baselineEntry) bool { return !entry.acceptsFindingWithSameCause(reported) })
}

// findBaselineEntriesForEachFinding returns, for each finding, the baseline entries that were written for it. It records
// those entries in m.seen.
func (m *baselineMatcher) findBaselineEntriesForEachFinding(findings [][]report.ReportedFinding) map[findingPositionInReport][]*baselineEntry {
	own := map[findingPositionInReport][]*baselineEntry{}
	// Match the findings to baseline entries in two passes. The first pass compares fingerprints and argument paths
	// exactly. The second pass guesses which fingerprint a finding had before its source file was reformatted, and is
	// used only for the findings that the first pass did not match.
	for _, find := range []func(report.ReportedFinding) []*baselineEntry{m.entriesWithSameFingerprintOrArgument, m.entryByLegacyFingerprint} {
		for i, places := range findings {
			for j, reported := range places {
				if len(own[findingPositionInReport{i, j}]) > 0 {
					continue
				}
				for _, entry := range find(reported) {
					own[findingPositionInReport{i, j}] = append(own[findingPositionInReport{i, j}], entry)
					m.seen[baselineEntryInRootModule{entry, reported.Root}] = true
				}
			}
		}
	}
	return own
}

// entriesWithSameFingerprintOrArgument returns the baseline entries that have the finding's fingerprint, or the fingerprint
// that an older release of tfwitness gave it. It also returns the entries that, like the finding, say that the same
// argument of the same resource did not take effect.
func (m *baselineMatcher) entriesWithSameFingerprintOrArgument(reported report.ReportedFinding) []*baselineEntry {
	entries := slices.Concat(m.byFingerprint[reported.Fingerprint], m.byFingerprint[reported.FormerFingerprint])
	for _, entry := range m.byAddress[reported.Address] {
		if entry.reportsSameArgumentNotTakingEffect(reported) && !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	return slices.DeleteFunc(entries, func(entry *baselineEntry) bool { return !m.roots.entryAppliesToRootModule(entry, reported.Root) })
}

// entryByLegacyFingerprint returns the baseline entry that an old release of tfwitness wrote for this finding before
// the source file was reformatted, or nil. In that release, reformatting a file changed the fingerprints.
func (m *baselineMatcher) entryByLegacyFingerprint(reported report.ReportedFinding) []*baselineEntry {
	if reported.FormerLayouts == nil {
		return nil
	}
	for _, entry := range m.byAddress[reported.Address] {
		if entry.Kind != reported.Kind || entry.Path != reported.Path || m.seen[baselineEntryInRootModule{entry, reported.Root}] {
			continue
		}
		if m.roots.entryAppliesToRootModule(entry, reported.Root) && reported.FormerLayouts.Include(entry.Fingerprint) {
			return []*baselineEntry{entry}
		}
	}
	return nil
}
