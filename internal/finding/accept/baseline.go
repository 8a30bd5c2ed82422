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
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
	"github.com/tfwitness/tfwitness/internal/finding/report"
)

// Baseline lists the existing findings that a team accepts, so that only new ones fail a run. A nil Baseline
// accepts nothing.
type Baseline struct {
	// file is the baseline's path as reports show it.
	file string
	// dir is the absolute path of the folder that holds the baseline. top is the absolute path of the repository.
	dir string
	top string
	// entries holds each entry by its key.
	entries map[string]*baselineEntry
}

// baselineJSON is the JSON form of a baseline. It is a subset of the JSON report, so a report can be used as a
// baseline too.
type baselineJSON struct {
	FormatVersion string              `json:"format_version"`
	Findings      []baselineEntryJSON `json:"findings"`
}

// baselineEntryJSON is one item of the findings list in a baseline file. Summary, Detail and Also are present only when
// the file is a JSON report that is used as a baseline.
type baselineEntryJSON struct {
	baselineEntry
	Summary string              `json:"summary,omitempty"`
	Detail  string              `json:"detail,omitempty"`
	Also    []baselineEntryJSON `json:"also,omitempty"`
}

// NewBaseline returns an empty baseline that is kept at path.
func NewBaseline(root repo.Root, path string) *Baseline {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		dir = filepath.Dir(path)
	}
	return &Baseline{file: displayPath(root, path), dir: dir, top: root.Top, entries: map[string]*baselineEntry{}}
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
	var stored baselineJSON
	if err := report.DecodeCheckingFormatVersion(text, &stored); err != nil {
		return err
	}
	if stored.Findings == nil {
		return errors.New(`it lacks the list "findings"`)
	}
	for i, first := range stored.Findings {
		if isFinding := first.Summary != ""; isFinding && first.Also == nil {
			first.setSameCauseAddressesFromDetail(first.Detail)
		}
		for _, place := range append([]baselineEntryJSON{first}, first.Also...) {
			if place.Fingerprint == "" {
				return fmt.Errorf("finding %d has no fingerprint", i+1)
			}
			if place.hasSeverity() && place.Severity.Rank() == 0 {
				return fmt.Errorf("the severity of finding %d is not error, warning or note", i+1)
			}
			b.add(b.withRelativeRootModulePath(place.baselineEntry))
		}
	}
	return nil
}

// add puts an entry into the baseline. If there is already an entry with the same key, that entry is extended to
// accept both findings.
func (b *Baseline) add(entry baselineEntry) {
	if known := b.entries[entry.key()]; known != nil {
		known.merge(entry)
		return
	}
	b.entries[entry.key()] = &entry
}

// Write stores the baseline in a fixed order, so that its changes are easy to review.
func (b *Baseline) Write(w io.Writer) error {
	stored := baselineJSON{FormatVersion: report.FormatVersion, Findings: []baselineEntryJSON{}}
	for _, entry := range b.sortedEntries() {
		stored.Findings = append(stored.Findings, baselineEntryJSON{baselineEntry: *entry})
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(stored)
}

func (b *Baseline) sortedEntries() []*baselineEntry {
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

func (b *Baseline) acceptanceByEntry(entry *baselineEntry) report.Acceptance {
	return report.Acceptance{Source: "baseline", File: b.file, Reason: entry.Reason, Key: entry.key()}
}

// reportStaleEntries adds to the report each entry that accepted nothing, although the run would have seen the
// entry's finding.
func (b *Baseline) reportStaleEntries(r *report.Report, used map[report.Acceptance]bool, seen *runCoverage) {
	if b == nil {
		return
	}
	roots := newRootModuleMatcher(b)
	for _, entry := range b.sortedEntries() {
		if used[b.acceptanceByEntry(entry)] || !roots.entryAppliesToRootModule(entry, seen.root.Name) {
			continue
		}
		if seen.provesAddressHasNoFinding([]finding.Kind{entry.Kind}, entry.Address) {
			isShared := roots.entryAppliesToAllRootModules(entry) && seen.isSharedWithOtherRootModules(b.dir)
			r.AddStaleAcceptance(b.acceptanceByEntry(entry), entry.description(), isShared)
		}
	}
}
