package history

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
	"github.com/tfwitness/tfwitness/internal/finding"
)

// planLifetime is how long the findings of a saved plan wait for its apply.
const planLifetime = 30 * 24 * time.Hour

// planFile is the stored form of a saved plan's findings.
type planFile struct {
	Format   int               `json:"format"`
	Findings []finding.Finding `json:"findings"`
}

// planPath goes by the plan's checksum, so that several plans of one state can wait at once. It is
// empty if nothing can be kept.
func (h *History) planPath(plan string) string {
	if sum := checksum(plan); h.path != "" && sum != "" {
		return filepath.Join(filepath.Dir(h.path), "plans", sum+".json")
	}
	return ""
}

// KeepFindings stores what a plan found, for the apply of the file that it was saved to. The
// findings must be free of secrets. The values that they show are left out.
func (h *History) KeepFindings(plan string, findings []finding.Finding) {
	path := h.planPath(plan)
	if path == "" || os.MkdirAll(filepath.Dir(path), 0o755) != nil {
		return
	}
	stored := planFile{Format: format, Findings: slices.Clone(findings)}
	for i := range stored.Findings {
		f := &stored.Findings[i]
		f.Wrote, f.Got, f.Trail = nil, nil, nil
		if f.Snippet != nil {
			f.Snippet = &finding.Snippet{Context: f.Snippet.Context}
		}
		if f.Kind != finding.APIWarning {
			// Advice follows in a paragraph of its own, and may quote a spelling.
			f.Detail, _, _ = strings.Cut(f.Detail, "\n\n")
		}
	}
	if encoded, err := json.Marshal(stored); err == nil {
		_ = atomic.WriteFile(path, bytes.NewReader(encoded))
	}
	others, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range others {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > planLifetime {
			_ = os.Remove(filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
}

// FindingsOf returns what the plan that was saved to a file found, if that is known.
func (h *History) FindingsOf(plan string) (findings []finding.Finding, known bool) {
	var stored planFile
	text, err := textfile.ReadRegular(h.planPath(plan), maxFileMiB)
	known = err == nil && json.Unmarshal(text, &stored) == nil && stored.Format == format
	return stored.Findings, known
}
