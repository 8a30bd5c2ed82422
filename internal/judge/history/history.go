// Package history remembers, between runs on one state, which arguments each apply set and which changes did not
// take effect. It stores only names and hashes, never values. It is only a cache: without it, tfwitness just
// reports less.
package history

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

// History holds what earlier runs on one Terraform state wrote, and which of their changes failed. It is safe for
// concurrent reads.
type History struct {
	// path is the history's file. It is empty if the history is kept only in memory.
	path string
	// salt is mixed into every hash, so that resource ids cannot be recovered with a precomputed table of hashes.
	salt    string
	applied map[string]object
	// failures holds the changes that did not take effect, by the hash of the object's key.
	failures map[string][]storedFailure
	// pending holds the objects that a saved plan leaves unchanged, and pendingPlan is that plan file's checksum.
	// They are kept for the plan's apply, which makes no provider calls for unchanged resources.
	pending     map[string]object
	pendingPlan string
	// inputs holds a short hash of each variable, local value and module version at the last apply. The map key is a
	// hash of the address, such as var.region.
	inputs map[string]string
}

// Open reads a history from its file. It returns an empty history if the file is missing or damaged.
func Open(place Location) *History {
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

// ArgumentsSetBefore returns the names of the arguments that the previous apply set on an object, if they are known.
// objectKey is the object's record.RemoteObjectKey.
func (h *History) ArgumentsSetBefore(objectKey string) (names Written, known bool) {
	applied, known := h.applied[h.hash(objectKey)]
	return applied.written, known
}

// RecordPlan stores the objects that a saved plan leaves unchanged. They are added to the history when that plan
// is applied.
func (h *History) RecordPlan(planFile string, unchanged *Objects) {
	h.pending = map[string]object{}
	h.pendingPlan = checksum(planFile)
	h.copyInto(h.pending, unchanged)
	h.save()
}

// IsPendingPlan reports whether a file is the saved plan that was most recently recorded in the history.
func (h *History) IsPendingPlan(planFile string) bool {
	return h.pendingPlan != "" && h.pendingPlan == checksum(planFile)
}

// Apply holds the results of one apply that are added to the history.
type Apply struct {
	// Completed is set if the apply succeeded. Only then are the unchanged objects recorded too.
	Completed bool
	// PlanFile is the saved plan that was applied, or "" if there was none.
	PlanFile string
	// Ended identifies the objects that the apply updated or destroyed, by the record.RemoteObjectKey that each had
	// before the apply.
	Ended              []string
	Applied, Untouched *Objects
	// ReadBack holds every object that was read back after the apply, by key, with its changes that did
	// not take effect.
	ReadBack map[string][]Failure
}

// RecordApply saves to the history file which arguments an apply set, and which of its changes did not take effect.
func (h *History) RecordApply(apply Apply) {
	for _, key := range apply.Ended {
		delete(h.applied, h.hash(key))
	}
	written := map[string]object{}
	if apply.Completed {
		if h.IsPendingPlan(apply.PlanFile) {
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

func (h *History) copyInto(destination map[string]object, objects *Objects) {
	for key, added := range objects.byKey {
		if other, shared := destination[h.hash(key)]; shared {
			added = merge(other, added)
		}
		destination[h.hash(key)] = added
	}
}

// checksum returns the SHA-256 of a file. It returns "" for a file that cannot be read a second time, such as a pipe.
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
