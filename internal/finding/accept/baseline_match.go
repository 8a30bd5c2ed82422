package accept

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding/report"
)

// findingIndex is the position of one finding in a report, where findings with the same cause are grouped. group is the
// index of the group, and member is the finding's index within that group.
type findingIndex struct {
	group  int
	member int
}

// entriesMatchingFinding holds the baseline entries that concern one finding.
type entriesMatchingFinding struct {
	// own holds the baseline entries that were written for this finding. They do not accept the finding if it has since
	// become more severe, or may now affect more resources.
	own []*baselineEntry
	// accepting holds the entries that accept the finding.
	accepting []*baselineEntry
}

// baselineMatcher compares a baseline with all the findings of one report at once. It needs all of them, because an
// entry may accept a related finding only if the finding that the entry was written for is absent.
type baselineMatcher struct {
	roots         *rootModuleMatcher
	byFingerprint map[string][]*baselineEntry
	byAddress     map[string][]*baselineEntry
	// byRival maps a resource address to the baseline entries that name that resource as overwriting their value.
	byRival map[string][]*baselineEntry
	// seen holds a baseline entry and a root module if the report contains, in that root module, the finding that the
	// entry was written for.
	seen map[entryAndRootModule]bool
}

type entryAndRootModule struct {
	entry *baselineEntry
	root  string
}

// matchEntriesToFindings returns the matching baseline entries for each finding. The findings are passed in groups, and
// the findings in one group have the same cause.
func (b *Baseline) matchEntriesToFindings(findings [][]report.Entry) map[findingIndex]entriesMatchingFinding {
	if b == nil {
		return nil
	}
	m := newBaselineMatcher(b)
	own := m.entriesWrittenForEachFinding(findings)
	matches := map[findingIndex]entriesMatchingFinding{}
	for i, places := range findings {
		// For a group of findings with the same cause, old releases of tfwitness wrote a baseline entry only for the
		// first finding. That entry has to accept the later findings of the group too.
		var earlierInFold []*baselineEntry
		for j, reported := range places {
			match := entriesMatchingFinding{own: own[findingIndex{i, j}]}
			for _, entry := range match.own {
				if entry.allowsSeverity(reported.Severity) && entry.listsAllCandidateAddresses(reported) {
					match.accepting = append(match.accepting, entry)
				}
			}
			if len(match.own) == 0 {
				match.accepting = slices.Concat(m.entriesOfOverwritingResources(reported), entriesAcceptingMergedFinding(earlierInFold, reported))
			}
			earlierInFold = append(earlierInFold, match.own...)
			matches[findingIndex{i, j}] = match
		}
	}
	return matches
}

func newBaselineMatcher(b *Baseline) *baselineMatcher {
	m := &baselineMatcher{
		roots:         newRootModuleMatcher(b),
		byFingerprint: map[string][]*baselineEntry{},
		byAddress:     map[string][]*baselineEntry{},
		byRival:       map[string][]*baselineEntry{},
		seen:          map[entryAndRootModule]bool{},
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

func entriesAcceptingMergedFinding(entries []*baselineEntry, reported report.Entry) []*baselineEntry {
	return slices.DeleteFunc(slices.Clone(entries), func(entry *baselineEntry) bool { return !entry.acceptsMergedFinding(reported) })
}

// entriesWrittenForEachFinding returns, for each finding, the baseline entries that were written for it. It records
// those entries in m.seen.
func (m *baselineMatcher) entriesWrittenForEachFinding(findings [][]report.Entry) map[findingIndex][]*baselineEntry {
	own := map[findingIndex][]*baselineEntry{}
	// Match by exact fingerprint or argument first. The second method only guesses which fingerprint a finding had
	// before its source file was reformatted, so it is tried only on what is still unmatched.
	for _, find := range []func(report.Entry) []*baselineEntry{m.entriesByFingerprintOrLostValue, m.entryByLegacyFingerprint} {
		for i, places := range findings {
			for j, reported := range places {
				if len(own[findingIndex{i, j}]) > 0 {
					continue
				}
				for _, entry := range find(reported) {
					own[findingIndex{i, j}] = append(own[findingIndex{i, j}], entry)
					m.seen[entryAndRootModule{entry, reported.Root}] = true
				}
			}
		}
	}
	return own
}

// entriesByFingerprintOrLostValue returns the baseline entries that have the finding's fingerprint, or the fingerprint
// that an older release of tfwitness gave it. It also returns the entries that, like the finding, say that the same
// argument of the same resource did not take effect.
func (m *baselineMatcher) entriesByFingerprintOrLostValue(reported report.Entry) []*baselineEntry {
	entries := slices.Concat(m.byFingerprint[reported.Fingerprint], m.byFingerprint[reported.FormerFingerprint])
	for _, entry := range m.byAddress[reported.Address] {
		if entry.isAboutSameLostValue(reported) && !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	return slices.DeleteFunc(entries, func(entry *baselineEntry) bool { return !m.roots.entryAppliesToRootModule(entry, reported.Root) })
}

// entryByLegacyFingerprint returns the baseline entry that an old release of tfwitness wrote for this finding before
// the source file was reformatted, or nil. In that release, reformatting a file changed the fingerprints.
func (m *baselineMatcher) entryByLegacyFingerprint(reported report.Entry) []*baselineEntry {
	if reported.FormerLayouts == nil {
		return nil
	}
	for _, entry := range m.byAddress[reported.Address] {
		if entry.Kind != reported.Kind || entry.Path != reported.Path || m.seen[entryAndRootModule{entry, reported.Root}] {
			continue
		}
		if m.roots.entryAppliesToRootModule(entry, reported.Root) && reported.FormerLayouts.Include(entry.Fingerprint) {
			return []*baselineEntry{entry}
		}
	}
	return nil
}
