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

// planLifetime is how long the findings of a saved plan are kept for the apply of that plan.
const planLifetime = 30 * 24 * time.Hour

// plansFolder is the folder, next to the history files, that holds the findings of saved plans.
const plansFolder = "plans"

// savedPlanFindingsJSON is the stored form of a saved plan's findings.
type savedPlanFindingsJSON struct {
	Format   int               `json:"format"`
	Findings []finding.Finding `json:"findings"`
}

// findingsFileForSavedPlan returns the path of the file that stores the findings for a saved plan, or "" if they cannot
// be stored. The file is named after the plan file's checksum, so several saved plans of one state do not overwrite
// each other's findings.
func (h *ApplyHistory) findingsFileForSavedPlan(planPath string) string {
	if sum := fileChecksum(planPath); h.path != "" && sum != "" {
		return filepath.Join(filepath.Dir(h.path), plansFolder, sum+".json")
	}
	return ""
}

// StoreFindingsOfSavedPlan writes the findings for a saved plan to disk, so that they can be reported again when that
// plan is applied. The caller must already have masked any secrets. Attribute values in the findings are not written.
func (h *ApplyHistory) StoreFindingsOfSavedPlan(planPath string, findings []finding.Finding) {
	path := h.findingsFileForSavedPlan(planPath)
	if path == "" || os.MkdirAll(filepath.Dir(path), 0o755) != nil {
		return
	}
	stored := savedPlanFindingsJSON{Format: format, Findings: slices.Clone(findings)}
	for i := range stored.Findings {
		f := &stored.Findings[i]
		f.Wrote, f.Got, f.Trail = nil, nil, nil
		f.Fixes = nil
		if f.Snippet != nil {
			f.Snippet = &finding.Snippet{Context: f.Snippet.Context}
		}
		if f.Kind != finding.APIWarning {
			// Keep only the first paragraph of the finding's explanation. The later paragraphs give advice that may
			// quote an attribute value, and values must not be written to disk.
			f.Detail, _, _ = strings.Cut(f.Detail, "\n\n")
		}
	}
	if encoded, err := json.Marshal(stored); err == nil {
		_ = atomic.WriteFile(path, bytes.NewReader(encoded))
	}
	removeExpiredFindingsFiles(filepath.Dir(path))
}

// removeExpiredFindingsFiles deletes the stored findings of plans older than planLifetime. The folder may hold the
// user's own files too, so it checks both the name and the content of a file first.
func removeExpiredFindingsFiles(dir string) {
	isOurName := regexp.MustCompile(`^[0-9a-f]{64}\.json$`).MatchString
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !isOurName(entry.Name()) || time.Since(info.ModTime()) <= planLifetime {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if _, isOurs := readFindingsFile(path); isOurs {
			_ = os.Remove(path)
		}
	}
}

// readFindingsFile reads the stored findings of a saved plan. It returns false for a file that
// StoreFindingsOfSavedPlan did not write.
func readFindingsFile(path string) (findings []finding.Finding, ok bool) {
	var stored savedPlanFindingsJSON
	text, err := textfile.ReadRegularFile(path, maxFileMiB)
	if err != nil || json.Unmarshal(text, &stored) != nil {
		return nil, false
	}
	return stored.Findings, stored.Format == format && bytes.Contains(text, []byte(`"findings":`))
}

// LoadFindingsOfSavedPlan returns the findings that were stored when the given plan file was saved, if there are any.
func (h *ApplyHistory) LoadFindingsOfSavedPlan(planPath string) (findings []finding.Finding, found bool) {
	return readFindingsFile(h.findingsFileForSavedPlan(planPath))
}
