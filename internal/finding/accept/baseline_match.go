package accept

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding/report"
)

// placeIndex identifies one place of one finding in a report.
type placeIndex struct {
	finding int
	place   int
}

// baselineMatch says what a baseline has to do with one place of a finding.
type baselineMatch struct {
	// own holds the entries that were written for this very fault, whether or not they still accept it.
	own []*baselineEntry
	// accepting holds the entries that accept it.
	accepting []*baselineEntry
}

// baselineMatcher compares a baseline with all the findings of one report at once, because what an
// entry accepts can depend on whether its own finding is among them.
type baselineMatcher struct {
	roots         *rootMatcher
	byFingerprint map[string][]*baselineEntry
	byAddress     map[string][]*baselineEntry
	// byRival holds the entries by each address that they name as related.
	byRival map[string][]*baselineEntry
	// seen holds the entries whose own finding the report has, with the root module that has it.
	seen map[sighting]bool
}

type sighting struct {
	entry *baselineEntry
	root  string
}

// match compares the baseline with findings, each given as the list of its places.
func (b *Baseline) match(findings [][]report.Entry) map[placeIndex]baselineMatch {
	if b == nil {
		return nil
	}
	m := newBaselineMatcher(b)
	own := m.ownEntries(findings)
	matches := map[placeIndex]baselineMatch{}
	for i, places := range findings {
		// An entry of an earlier release was written for the first place of its finding, and stood for the later ones.
		var earlierInFold []*baselineEntry
		for j, place := range places {
			match := baselineMatch{own: own[placeIndex{i, j}]}
			for _, entry := range match.own {
				if entry.allowsSeverity(place.Severity) && entry.allowsCandidates(place) {
					match.accepting = append(match.accepting, entry)
				}
			}
			if len(match.own) == 0 {
				match.accepting = m.entriesOfRivals(place)
				match.accepting = append(match.accepting, allowingFolded(earlierInFold, place)...)
			}
			earlierInFold = append(earlierInFold, match.own...)
			matches[placeIndex{i, j}] = match
		}
	}
	return matches
}

func newBaselineMatcher(b *Baseline) *baselineMatcher {
	m := &baselineMatcher{
		roots:         newRootMatcher(b),
		byFingerprint: map[string][]*baselineEntry{},
		byAddress:     map[string][]*baselineEntry{},
		byRival:       map[string][]*baselineEntry{},
		seen:          map[sighting]bool{},
	}
	for _, entry := range b.sorted() {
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

func allowingFolded(entries []*baselineEntry, place report.Entry) []*baselineEntry {
	return slices.DeleteFunc(slices.Clone(entries), func(entry *baselineEntry) bool { return !entry.allowsFolded(place) })
}

// ownEntries returns the entries that were written for each place, and notes them as seen.
func (m *baselineMatcher) ownEntries(findings [][]report.Entry) map[placeIndex][]*baselineEntry {
	own := map[placeIndex][]*baselineEntry{}
	// The second way guesses, so it gets only the places and the entries that the first has left over.
	for _, find := range []func(report.Entry) []*baselineEntry{m.entriesByIdentity, m.entryByFormerLayout} {
		for i, places := range findings {
			for j, place := range places {
				if len(own[placeIndex{i, j}]) > 0 {
					continue
				}
				for _, entry := range find(place) {
					own[placeIndex{i, j}] = append(own[placeIndex{i, j}], entry)
					m.seen[sighting{entry, place.Root}] = true
				}
			}
		}
	}
	return own
}

// entriesByIdentity returns the entries with one of a finding's fingerprints, and those for its lost value.
func (m *baselineMatcher) entriesByIdentity(place report.Entry) []*baselineEntry {
	entries := slices.Concat(m.byFingerprint[place.Fingerprint], m.byFingerprint[place.FormerFingerprint])
	for _, entry := range m.byAddress[place.Address] {
		if entry.isSameLostValue(place) && !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	return slices.DeleteFunc(entries, func(entry *baselineEntry) bool { return !m.roots.covers(entry, place.Root) })
}

// entryByFormerLayout returns an entry that an earlier release wrote for a finding, before its source was formatted.
func (m *baselineMatcher) entryByFormerLayout(place report.Entry) []*baselineEntry {
	if place.FormerLayouts == nil {
		return nil
	}
	for _, entry := range m.byAddress[place.Address] {
		if entry.Kind != place.Kind || entry.Path != place.Path || m.seen[sighting{entry, place.Root}] {
			continue
		}
		if m.roots.covers(entry, place.Root) && place.FormerLayouts.Include(entry.Fingerprint) {
			return []*baselineEntry{entry}
		}
	}
	return nil
}
