// Package history remembers, between runs on one state, what its applies wrote and which
// changes did not hold. It holds no value, and is only a cache: without it, the rules that need it have less to say.
package history

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

// History is the memory of one state. Reading it is safe for concurrent use.
type History struct {
	// path is empty when nothing is to be stored.
	path string
	// salt keeps the hashes of ids from being looked up in a table.
	salt    string
	applied map[string]object
	// failures holds, by object, the changes that did not hold.
	failures map[string][]storedFailure
	// pending waits for the apply of the saved plan whose checksum is pendingPlan. That apply will
	// not mention the resources that it leaves alone.
	pending     map[string]object
	pendingPlan string
}

// Open reads the history at a place. One that is missing or damaged is empty.
func Open(place Place) *History {
	h := &History{path: place.File, salt: rand.Text(), applied: map[string]object{}, failures: map[string][]storedFailure{}}
	if !h.load(place.File) {
		h.load(place.Earlier)
	}
	return h
}

func (h *History) hash(key string) string {
	sum := sha256.Sum256([]byte(h.salt + key))
	return hex.EncodeToString(sum[:8])
}

// Of returns what the previous apply wrote of the object with a record.Key, if that is known.
func (h *History) Of(key string) (written Written, known bool) {
	applied, known := h.applied[h.hash(key)]
	return applied.written, known
}

// RecordPlan keeps the objects that a saved plan leaves alone, for the day that it is applied.
func (h *History) RecordPlan(planFile string, untouched *Objects) {
	h.pending = map[string]object{}
	h.pendingPlan = checksum(planFile)
	h.copyInto(h.pending, untouched)
	h.save()
}

// Awaits reports whether a file is the saved plan that RecordPlan was last given.
func (h *History) Awaits(planFile string) bool {
	return h.pendingPlan != "" && h.pendingPlan == checksum(planFile)
}

// Apply is what an apply has to tell.
type Apply struct {
	// Completed is set if it succeeded. Only then does it speak for the objects that it left alone.
	Completed bool
	// PlanFile is empty unless a saved plan was applied.
	PlanFile string
	// Ended holds the keys that objects had before they were updated or destroyed.
	Ended              []string
	Applied, Untouched *Objects
	// ReadBack holds, by key, every object that was read back, with the changes that did not hold.
	ReadBack map[string][]Failure
}

// RecordApply stores what an apply wrote.
func (h *History) RecordApply(apply Apply) {
	for _, key := range apply.Ended {
		delete(h.applied, h.hash(key))
	}
	written := map[string]object{}
	if apply.Completed {
		if h.Awaits(apply.PlanFile) {
			written = h.pending
		}
		h.pending, h.pendingPlan = nil, ""
		h.copyInto(written, apply.Untouched)
	}
	h.copyInto(written, apply.Applied)
	maps.Copy(h.applied, written)
	h.recordFailures(apply)
	h.save()
}

func (h *History) copyInto(hashed map[string]object, objects *Objects) {
	for key, added := range objects.byKey {
		if other, shared := hashed[h.hash(key)]; shared {
			added = merge(other, added)
		}
		hashed[h.hash(key)] = added
	}
}

// checksum is empty for a file that cannot be read again, such as a pipe.
func checksum(path string) string {
	file, err := textfile.OpenRegular(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))
}
