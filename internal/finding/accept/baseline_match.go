package accept

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding/report"
)

// findingIndex identifies one finding in a report. group is the index of the report's entry, and member is the
// index among the findings that were merged into that entry.
type findingIndex struct {
	group  int
	member int
}

// entriesMatchingFinding holds the baseline entries that concern one finding.
type entriesMatchingFinding struct {
	// own holds the entries that were written for this finding. They may no longer accept it, if it has become
	// more severe or has spread.
	own []*baselineEntry
	// accepting holds the entries that accept the finding.
	accepting []*baselineEntry
}

// baselineMatcher compares a baseline with all the findings of one report at once, because what an
// entry accepts can depend on whether its own finding is among them.
type baselineMatcher struct {
	roots         *rootModuleMatcher
	byFingerprint map[string][]*baselineEntry
	byAddress     map[string][]*baselineEntry
	// byRival finds the entries whose resource is overwritten by the resource with a given address.
	byRival map[string][]*baselineEntry
	// seen records which entries have their own finding in the report, and in which root module.
	seen map[entryAndRootModule]bool
}

type entryAndRootModule struct {
	entry *baselineEntry
	root  string
}

// matchEntriesToFindings returns the baseline entries that concern each finding. Each inner slice holds findings that
// have one cause.
func (b *Baseline) matchEntriesToFindings(findings [][]report.Entry) map[findingIndex]entriesMatchingFinding {
	if b == nil {
		return nil
	}
	m := newBaselineMatcher(b)
	own := m.entriesWrittenForEachFinding(findings)
	matches := map[findingIndex]entriesMatchingFinding{}
	for i, places := range findings {
		// An earlier release wrote one entry for the first of the findings with one cause, and that entry accepts
		// the later ones too.
		var earlierInFold []*baselineEntry
		for j, place := range places {
			match := entriesMatchingFinding{own: own[findingIndex{i, j}]}
			for _, entry := range match.own {
				if entry.allowsSeverity(place.Severity) && entry.listsAllCandidateAddresses(place) {
					match.accepting = append(match.accepting, entry)
				}
			}
			if len(match.own) == 0 {
				match.accepting = slices.Concat(m.entriesOfOverwritingResources(place), entriesAcceptingMergedFinding(earlierInFold, place))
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

func entriesAcceptingMergedFinding(entries []*baselineEntry, place report.Entry) []*baselineEntry {
	return slices.DeleteFunc(slices.Clone(entries), func(entry *baselineEntry) bool { return !entry.acceptsMergedFinding(place) })
}

// entriesWrittenForEachFinding returns, for each finding, the baseline entries that were written for it. It records
// those entries in m.seen.
func (m *baselineMatcher) entriesWrittenForEachFinding(findings [][]report.Entry) map[findingIndex][]*baselineEntry {
	own := map[findingIndex][]*baselineEntry{}
	// Matching by a former source layout is a guess. So it runs second, and only on the findings and entries that
	// are still unmatched.
	for _, find := range []func(report.Entry) []*baselineEntry{m.entriesByFingerprintOrLostValue, m.entryByLegacyFingerprint} {
		for i, places := range findings {
			for j, place := range places {
				if len(own[findingIndex{i, j}]) > 0 {
					continue
				}
				for _, entry := range find(place) {
					own[findingIndex{i, j}] = append(own[findingIndex{i, j}], entry)
					m.seen[entryAndRootModule{entry, place.Root}] = true
				}
			}
		}
	}
	return own
}

// entriesByFingerprintOrLostValue returns the baseline entries that have a finding's current or former fingerprint, and
// those about the same lost value under another kind.
func (m *baselineMatcher) entriesByFingerprintOrLostValue(place report.Entry) []*baselineEntry {
	entries := slices.Concat(m.byFingerprint[place.Fingerprint], m.byFingerprint[place.FormerFingerprint])
	for _, entry := range m.byAddress[place.Address] {
		if entry.isAboutSameLostValue(place) && !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	return slices.DeleteFunc(entries, func(entry *baselineEntry) bool { return !m.roots.entryAppliesToRootModule(entry, place.Root) })
}

// entryByLegacyFingerprint returns the entry that an earlier release wrote for a finding before its source was
// reformatted, or nil. That release's fingerprints depended on the formatting.
func (m *baselineMatcher) entryByLegacyFingerprint(place report.Entry) []*baselineEntry {
	if place.FormerLayouts == nil {
		return nil
	}
	for _, entry := range m.byAddress[place.Address] {
		if entry.Kind != place.Kind || entry.Path != place.Path || m.seen[entryAndRootModule{entry, place.Root}] {
			continue
		}
		if m.roots.entryAppliesToRootModule(entry, place.Root) && place.FormerLayouts.Include(entry.Fingerprint) {
			return []*baselineEntry{entry}
		}
	}
	return nil
}
