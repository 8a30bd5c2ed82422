package history

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/natefinch/atomic"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

const (
	// format changes only when a stored history could no longer be read as before.
	format = 1
	// maxFileMiB is the size beyond which a file is taken to be damaged.
	maxFileMiB = 64
)

// file is the stored form. It lists each distinct Written once, and objects refer to it by index.
type file struct {
	Format      int                 `json:"format"`
	Salt        string              `json:"salt"`
	Lists       []Written           `json:"shapes"`
	Applied     map[string]int      `json:"applied"`
	Failed      map[string][]string `json:"failed,omitempty"`
	Pending     map[string]int      `json:"pending,omitempty"`
	PendingPlan string              `json:"pending_plan,omitempty"`
}

// load reports whether there is a history at path.
func (h *History) load(path string) bool {
	var stored file
	text, err := textfile.ReadRegular(path, maxFileMiB)
	if err != nil || json.Unmarshal(text, &stored) != nil || stored.Format != format {
		return false
	}
	expand := func(indexes map[string]int) map[string]Written {
		objects := make(map[string]Written, len(indexes))
		for key, i := range indexes {
			if i >= 0 && i < len(stored.Lists) {
				objects[key] = stored.Lists[i]
			}
		}
		return objects
	}
	h.salt, h.applied, h.pending, h.pendingPlan = stored.Salt, expand(stored.Applied), expand(stored.Pending), stored.PendingPlan
	maps.Copy(h.failed, stored.Failed)
	return true
}

func (h *History) save() {
	if h.path == "" {
		return
	}
	stored := file{Format: format, Salt: h.salt, Failed: h.failed, PendingPlan: h.pendingPlan}
	indexes := map[string]int{}
	compact := func(objects map[string]Written) map[string]int {
		compacted := make(map[string]int, len(objects))
		for _, key := range slices.Sorted(maps.Keys(objects)) {
			text := objects[key].text()
			if _, known := indexes[text]; !known {
				indexes[text], stored.Lists = len(stored.Lists), append(stored.Lists, objects[key])
			}
			compacted[key] = indexes[text]
		}
		return compacted
	}
	stored.Applied, stored.Pending = compact(h.applied), compact(h.pending)
	if encoded, err := json.Marshal(stored); err == nil && os.MkdirAll(filepath.Dir(h.path), 0o755) == nil {
		_ = atomic.WriteFile(h.path, bytes.NewReader(encoded))
	}
}
