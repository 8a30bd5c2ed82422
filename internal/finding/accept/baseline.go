package accept

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
	"github.com/tfwitness/tfwitness/internal/finding/report"
)

// Baseline lists findings by fingerprint. A nil Baseline accepts nothing.
type Baseline struct {
	// file is the baseline's name in reports.
	file    string
	dir     string
	entries map[string]baselineEntry
	// lostValues holds the keys of the entries for lost values, by their address.
	lostValues map[string][]string
}

// storedBaseline is a subset of the JSON report, so a report is a baseline too.
type storedBaseline struct {
	FormatVersion string          `json:"format_version"`
	Findings      []baselineEntry `json:"findings"`
}

// baselineEntry is matched by root and fingerprint. A lost value, which changes its kind from one
// run to the next, is also matched by what the entry says of it.
type baselineEntry struct {
	// Root is empty for any root module.
	Root        string       `json:"root,omitempty"`
	Address     string       `json:"address,omitempty"`
	Path        string       `json:"path,omitempty"`
	Kind        finding.Kind `json:"kind"`
	Fingerprint string       `json:"fingerprint"`
	Related     []string     `json:"related,omitempty"`
	Reason      string       `json:"reason,omitempty"`
}

func baselineKey(root, fingerprint string) string {
	return root + "#" + fingerprint
}

// NewBaseline returns an empty baseline that is kept at path.
func NewBaseline(root repo.Root, path string) *Baseline {
	return &Baseline{file: shown(root, path), dir: filepath.Dir(path), entries: map[string]baselineEntry{}, lostValues: map[string][]string{}}
}

// ReadBaseline reads the baseline at path.
func ReadBaseline(root repo.Root, path string) (*Baseline, error) {
	b := NewBaseline(root, path)
	text, err := textfile.Read(path, report.MaxFileMiB)
	if err != nil {
		return nil, fmt.Errorf("cannot read the baseline: %w", err)
	}
	if err := b.parse(text); err != nil {
		return nil, fmt.Errorf("%s is not a baseline: %w", path, err)
	}
	return b, nil
}

func (b *Baseline) parse(text []byte) error {
	var stored storedBaseline
	if err := report.DecodeVersioned(text, &stored); err != nil {
		return err
	}
	if stored.Findings == nil {
		return errors.New("it lacks the list findings")
	}
	for i, entry := range stored.Findings {
		if entry.Fingerprint == "" {
			return fmt.Errorf("finding %d has no fingerprint", i+1)
		}
		b.add(entry)
	}
	return nil
}

// add keeps an entry that is there already, since someone may have given it a reason.
func (b *Baseline) add(entry baselineEntry) {
	if !repo.IsPortable(entry.Root) {
		entry.Root = ""
	}
	if key := baselineKey(entry.Root, entry.Fingerprint); b.entries[key].Fingerprint == "" {
		b.entries[key] = entry
		if isValueKind(entry.Kind) && entry.Address != "" {
			b.lostValues[entry.Address] = append(b.lostValues[entry.Address], key)
		}
	}
}

// Update adds a report's findings, which thereby become accepted, and removes the entries that it
// calls stale. Every other entry stays, because a run seldom examines every resource.
func (b *Baseline) Update(r *report.Report) {
	r.Stale = slices.DeleteFunc(r.Stale, func(stale report.Stale) bool {
		delete(b.entries, stale.Key)
		return stale.Key != ""
	})
	for _, e := range slices.Concat(r.Findings, r.Accepted) {
		if e.Fingerprint != "" && (e.AcceptedBy == nil || e.AcceptedBy.Key != "") {
			b.add(baselineEntry{Root: e.Root, Address: e.Address, Path: e.Path, Kind: e.Kind, Fingerprint: e.Fingerprint, Related: e.Related})
		}
	}
	(&Set{baseline: b}).ApplyToMerged(r)
}

// Write stores the baseline in a fixed order, so that its changes are easy to review.
func (b *Baseline) Write(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(storedBaseline{report.FormatVersion, b.sorted()})
}

func (b *Baseline) sorted() []baselineEntry {
	entries := slices.AppendSeq([]baselineEntry{}, maps.Values(b.entries))
	slices.SortFunc(entries, func(x, y baselineEntry) int {
		return cmp.Or(cmp.Compare(x.Root, y.Root), cmp.Compare(x.Address, y.Address),
			cmp.Compare(x.Path, y.Path), cmp.Compare(x.Fingerprint, y.Fingerprint))
	})
	return entries
}

func (b *Baseline) acceptance(entry baselineEntry) report.Acceptance {
	return report.Acceptance{Source: "baseline", File: b.file, Reason: entry.Reason, Key: baselineKey(entry.Root, entry.Fingerprint)}
}

func (b *Baseline) matching(e report.Entry) []report.Acceptance {
	if b == nil {
		return nil
	}
	var matches []report.Acceptance
	for _, root := range []string{e.Root, ""} {
		if entry, ok := b.entries[baselineKey(root, e.Fingerprint)]; ok {
			matches = append(matches, b.acceptance(entry))
		}
	}
	if !isValueKind(e.Kind) {
		return matches
	}
	for _, resource := range append([]string{e.Address}, e.Related...) {
		for _, key := range b.lostValues[resource] {
			if entry, kept := b.entries[key]; kept && (entry.Root == "" || entry.Root == e.Root) && entry.isSameFault(e) {
				matches = append(matches, b.acceptance(entry))
			}
		}
	}
	return matches
}

// isSameFault reports whether a finding is the entry's lost value under another kind, or the other
// side of two resources that undo each other in turn.
func (entry baselineEntry) isSameFault(e report.Entry) bool {
	if entry.Address == e.Address {
		// The entry may stop short of a key that could not be shown then.
		return entry.Path == e.Path || entry.Path != "" && strings.HasPrefix(e.Path, entry.Path+`["`)
	}
	// A baseline from before findings named related resources has only the kind to go by.
	return slices.Contains(entry.Related, e.Address) || entry.Related == nil && entry.Kind == finding.PerpetualDiff
}

func (b *Baseline) pointOut(r *report.Report, used map[report.Acceptance]bool, seen *coverage) {
	if b == nil {
		return
	}
	for _, entry := range b.sorted() {
		here := entry.Root == seen.root.Name || entry.Root == ""
		if here && !used[b.acceptance(entry)] && seen.rulesOut([]finding.Kind{entry.Kind}, entry.Address) {
			what := strings.Fields(string(entry.Kind) + " " + entry.Address + " " + entry.Path)
			r.AddStale(b.acceptance(entry), strings.Join(what, " "), entry.Root == "" && seen.isShared(b.dir))
		}
	}
}
