package planrule

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/natefinch/atomic"
)

const (
	historyFormat = 1
	// maxHistory is the size beyond which a file is taken to be damaged.
	maxHistory = 64 << 20
)

// History remembers which paths the previous apply configured. It is only a cache: if it is
// missing or damaged, the rule that needs it is silent.
type History struct {
	path string
	// salt keeps the hashes of ids from being looked up in a table.
	salt    string
	applied map[string]shape
	// pending waits for the apply of the saved plan whose checksum is pendingPlan. That apply will
	// not mention the resources that it leaves alone.
	pending     map[string]shape
	pendingPlan string
}

// historyFile lists each shape once, as most objects share theirs with others.
type historyFile struct {
	Format      int            `json:"format"`
	Salt        string         `json:"salt"`
	Shapes      []shape        `json:"shapes"`
	Applied     map[string]int `json:"applied"`
	Pending     map[string]int `json:"pending,omitempty"`
	PendingPlan string         `json:"pending_plan,omitempty"`
}

// OpenHistory reads the file at path. With an empty path, nothing is remembered.
func OpenHistory(path string) *History {
	h := &History{path: path, salt: rand.Text(), applied: map[string]shape{}}
	source, err := os.Open(path)
	if err != nil {
		return h
	}
	defer func() { _ = source.Close() }()
	var file historyFile
	if json.NewDecoder(io.LimitReader(source, maxHistory)).Decode(&file) != nil || file.Format != historyFormat {
		return h
	}
	expand := func(indexes map[string]int) map[string]shape {
		shapes := make(map[string]shape, len(indexes))
		for key, i := range indexes {
			if i >= 0 && i < len(file.Shapes) {
				shapes[key] = file.Shapes[i]
			}
		}
		return shapes
	}
	h.salt, h.applied, h.pending, h.pendingPlan = file.Salt, expand(file.Applied), expand(file.Pending), file.PendingPlan
	return h
}

func (h *History) hash(key string) string {
	sum := sha256.Sum256([]byte(h.salt + key))
	return hex.EncodeToString(sum[:8])
}

func (h *History) save() {
	if h.path == "" {
		return
	}
	file := historyFile{Format: historyFormat, Salt: h.salt, PendingPlan: h.pendingPlan}
	indexes := map[string]int{}
	compact := func(shapes map[string]shape) map[string]int {
		compacted := make(map[string]int, len(shapes))
		for _, key := range slices.Sorted(maps.Keys(shapes)) {
			name := shapes[key].name()
			if _, known := indexes[name]; !known {
				indexes[name], file.Shapes = len(file.Shapes), append(file.Shapes, shapes[key])
			}
			compacted[key] = indexes[name]
		}
		return compacted
	}
	file.Applied, file.Pending = compact(h.applied), compact(h.pending)
	if encoded, err := json.Marshal(file); err == nil && os.MkdirAll(filepath.Dir(h.path), 0o755) == nil {
		_ = atomic.WriteFile(h.path, bytes.NewReader(encoded))
	}
}

// checksum is empty for a file that cannot be read.
func checksum(path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		return ""
	}
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}
