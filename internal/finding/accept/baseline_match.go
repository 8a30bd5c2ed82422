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
	// own holds the baseline entries that were written for this finding. They do not accept the finding if it has since
	// become more severe, or may now affect more resources.
	own []*baselineEntry
	// accepting holds the entries that accept the finding.
	accepting []*baselineEntry
}

// baselineMatcher compares a baseline with all the findings of one report at once. It needs all of them, because an
// entry may accept a related finding only if the finding that the entry was written for is absent.
type baselineMatcher struct {
	roots         *baselineRootModuleMatcher
	byFingerprint map[string][]*baselineEntry
	byAddress     map[string][]*baselineEntry
	// byRival maps a resource address to the baseline entries that name that resource as overwriting their value.
	byRival map[string][]*baselineEntry
	// seen holds a baseline entry and a root module if the report contains, in that root module, the finding that the
	// entry was written for.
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
		// For a group of findings with the same cause, old releases of tfwitness wrote a baseline entry only for the
		// first finding. That entry has to accept the later findings of the group too.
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
	// Match by exact fingerprint or argument first. The second method only guesses which fingerprint a finding had
	// before its source file was reformatted, so it is tried only on what is still unmatched.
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
		if entry.isAboutSameUnappliedArgument(reported) && !slices.Contains(entries, entry) {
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
