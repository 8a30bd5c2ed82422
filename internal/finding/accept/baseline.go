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
	// file is the path of the baseline file in the form that reports print: relative to the repository, if possible.
	file string
	// dir is the absolute path of the folder that holds the baseline. top is the absolute path of the repository.
	dir string
	top string
	// entries holds the baseline's entries, indexed by a key made of the root module's path and the fingerprint.
	entries map[string]*baselineEntry
}

// baselineJSON is the JSON form of a baseline. It is a subset of the JSON report, so a report can be used as a
// baseline too.
type baselineJSON struct {
	FormatVersion string              `json:"format_version"`
	Findings      []baselineEntryJSON `json:"findings"`
	// Accepted is present only in a report. It holds the findings that were accepted when the report was written.
	Accepted []baselineEntryJSON `json:"accepted,omitempty"`
}

// baselineEntryJSON is one item of the "findings" list in a baseline file, which lists accepted findings. A full JSON
// report can be used as a baseline file too. The fields Summary, Detail, Also and AcceptedBy are present only in that case.
type baselineEntryJSON struct {
	baselineEntry
	Summary    string              `json:"summary,omitempty"`
	Detail     string              `json:"detail,omitempty"`
	Also       []baselineEntryJSON `json:"also,omitempty"`
	AcceptedBy *report.Acceptance  `json:"accepted_by,omitempty"`
}

// NewBaseline returns an empty baseline for the file at path. It does not read or create the file.
func NewBaseline(root repo.RootModuleLocation, path string) *Baseline {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		dir = filepath.Dir(path)
	}
	return &Baseline{file: displayPath(root, path), dir: dir, top: root.Top, entries: map[string]*baselineEntry{}}
}

// ReadBaseline reads the baseline at path.
func ReadBaseline(root repo.RootModuleLocation, path string) (*Baseline, error) {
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
	// A report that was written with a baseline can take that baseline's place. What a comment or a rule accepted is left
	// out, so that it is reported again when the comment or the rule is removed.
	for _, first := range stored.Accepted {
		for _, place := range append([]baselineEntryJSON{first}, first.Also...) {
			if place.AcceptedBy != nil && place.AcceptedBy.Source == "baseline" {
				stored.Findings = append(stored.Findings, baselineEntryJSON{baselineEntry: place.baselineEntry})
			}
		}
	}
	for i, first := range stored.Findings {
		if isFinding := first.Summary != ""; isFinding && first.Also == nil {
			first.parseMergedAddressesFromDetailText(first.Detail)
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

// add puts an entry into the baseline. If the baseline already has an entry for the same root module and fingerprint,
// the two entries are merged into one that accepts the findings of both.
func (b *Baseline) add(entry baselineEntry) {
	if known := b.entries[entry.key()]; known != nil {
		known.merge(entry)
		return
	}
	b.entries[entry.key()] = &entry
}

// Write writes the baseline to w as JSON. The entries are sorted, so that diffs of the file are easy to review.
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

func (b *Baseline) suppressionRecordForEntry(entry *baselineEntry) report.Acceptance {
	return report.Acceptance{Source: "baseline", File: b.file, Reason: entry.Reason, Key: entry.key()}
}

// reportStaleEntries adds to the report the baseline entries that are no longer needed. An entry is no longer needed if
// it matched no finding, even though the command would have detected that finding if it still existed.
func (b *Baseline) reportStaleEntries(r *report.Report, used map[report.Acceptance]bool, examined *resourcesExaminedByRun) {
	if b == nil {
		return
	}
	roots := newBaselineRootModuleMatcher(b)
	for _, entry := range b.sortedEntries() {
		if used[b.suppressionRecordForEntry(entry)] || !roots.entryAppliesToRootModule(entry, examined.root.Name) {
			continue
		}
		if isFixed := examined.scope.ProbedWithoutFault; isFixed != nil && isFixed(entry.Kind, entry.Address, entry.Path) {
			r.Stale = append(r.Stale, report.UnusedSuppression{Acceptance: b.suppressionRecordForEntry(entry), Entry: entry.description(), IsFixed: true})
		} else if examined.provesAddressHasNoFinding([]finding.Kind{entry.Kind}, entry.Address) {
			isShared := roots.entryAppliesToAllRootModules(entry) && examined.isSharedWithOtherRootModules(b.dir)
			r.AddUnusedSuppression(b.suppressionRecordForEntry(entry), entry.description(), isShared)
		}
	}
}
