package history

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
	"github.com/tfwitness/tfwitness/internal/finding"
)

// planLifetime is how long the findings of a saved plan wait for its apply.
const planLifetime = 30 * 24 * time.Hour

// plansFolder is beside the history files.
const plansFolder = "plans"

// planFile is the stored form of a saved plan's findings.
type planFile struct {
	Format   int               `json:"format"`
	Findings []finding.Finding `json:"findings"`
}

// planPath goes by the plan's checksum, so that several plans of one state can wait at once. It is
// empty if nothing can be kept.
func (h *History) planPath(plan string) string {
	if sum := checksum(plan); h.path != "" && sum != "" {
		return filepath.Join(filepath.Dir(h.path), plansFolder, sum+".json")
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
	removeOldPlans(filepath.Dir(path))
}

// removeOldPlans removes the findings of the plans that were never applied. The folder may hold the
// user's own files too, so a file is removed only if it has both our kind of name and our content.
func removeOldPlans(dir string) {
	isOurName := regexp.MustCompile(`^[0-9a-f]{64}\.json$`).MatchString
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !isOurName(entry.Name()) || time.Since(info.ModTime()) <= planLifetime {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if _, isOurs := readPlanFile(path); isOurs {
			_ = os.Remove(path)
		}
	}
}

// readPlanFile returns false for a file that KeepFindings did not write.
func readPlanFile(path string) (findings []finding.Finding, ok bool) {
	var stored planFile
	text, err := textfile.ReadRegular(path, maxFileMiB)
	if err != nil || json.Unmarshal(text, &stored) != nil {
		return nil, false
	}
	return stored.Findings, stored.Format == format && bytes.Contains(text, []byte(`"findings":`))
}

// FindingsOf returns what the plan that was saved to a file found, if that is known.
func (h *History) FindingsOf(plan string) (findings []finding.Finding, known bool) {
	return readPlanFile(h.planPath(plan))
}
