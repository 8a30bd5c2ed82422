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

	"github.com/tfwitness/tfwitness/internal/base/textfile"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
	"github.com/tfwitness/tfwitness/internal/finding/report"
)

// Baseline lists the findings that an estate already has. A nil Baseline accepts nothing.
type Baseline struct {
	// file is the baseline's name in reports.
	file string
	// dir is the absolute path of the folder that holds the baseline, and top that of the repository.
	dir string
	top string
	// entries holds each entry by its key.
	entries map[string]*baselineEntry
}

// storedBaseline is a subset of the JSON report, so a report is a baseline too.
type storedBaseline struct {
	FormatVersion string        `json:"format_version"`
	Findings      []storedEntry `json:"findings"`
}

// storedEntry is an entry of a baseline, or a finding of a report. Only a finding has the further fields.
type storedEntry struct {
	baselineEntry
	Summary string        `json:"summary,omitempty"`
	Detail  string        `json:"detail,omitempty"`
	Also    []storedEntry `json:"also,omitempty"`
}

// NewBaseline returns an empty baseline that is kept at path.
func NewBaseline(root repo.Root, path string) *Baseline {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		dir = filepath.Dir(path)
	}
	return &Baseline{file: shown(root, path), dir: dir, top: root.Top, entries: map[string]*baselineEntry{}}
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
	for i, first := range stored.Findings {
		if isFinding := first.Summary != ""; isFinding && first.Also == nil {
			first.coverUnlistedPlaces(first.Detail)
		}
		for _, place := range append([]storedEntry{first}, first.Also...) {
			if place.Fingerprint == "" {
				return fmt.Errorf("finding %d has no fingerprint", i+1)
			}
			if place.hasSeverity() && place.Severity.Rank() == 0 {
				return fmt.Errorf("the severity of finding %d is not error, warning or note", i+1)
			}
			b.add(b.placed(place.baselineEntry))
		}
	}
	return nil
}

// add puts an entry into the baseline. If its key is taken, the entry that is there grows to accept both.
func (b *Baseline) add(entry baselineEntry) {
	if known := b.entries[entry.key()]; known != nil {
		known.widen(entry)
		return
	}
	b.entries[entry.key()] = &entry
}

// Write stores the baseline in a fixed order, so that its changes are easy to review.
func (b *Baseline) Write(w io.Writer) error {
	stored := storedBaseline{FormatVersion: report.FormatVersion, Findings: []storedEntry{}}
	for _, entry := range b.sorted() {
		stored.Findings = append(stored.Findings, storedEntry{baselineEntry: *entry})
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(stored)
}

func (b *Baseline) sorted() []*baselineEntry {
	return slices.SortedFunc(maps.Values(b.entries), func(x, y *baselineEntry) int {
		return cmp.Or(
			cmp.Compare(x.Root, y.Root),
			cmp.Compare(x.Folder, y.Folder),
			cmp.Compare(x.Address, y.Address),
			cmp.Compare(x.Path, y.Path),
			cmp.Compare(x.Fingerprint, y.Fingerprint),
		)
	})
}

func (b *Baseline) acceptance(entry *baselineEntry) report.Acceptance {
	return report.Acceptance{Source: "baseline", File: b.file, Reason: entry.Reason, Key: entry.key()}
}

// pointOut lists the entries that the run shows to be stale.
func (b *Baseline) pointOut(r *report.Report, used map[report.Acceptance]bool, seen *coverage) {
	if b == nil {
		return
	}
	roots := newRootMatcher(b)
	for _, entry := range b.sorted() {
		if used[b.acceptance(entry)] || !roots.covers(entry, seen.root.Name) {
			continue
		}
		if seen.rulesOut(entry.kinds(), entry.Address) {
			isShared := roots.coversAny(entry) && seen.isShared(b.dir)
			r.AddStale(b.acceptance(entry), entry.description(), isShared)
		}
	}
}
