// Package history remembers, from one Terraform run to the next, which arguments each apply set and which changes did
// not take effect. There is one history file for each Terraform state. The file stores only names and hashes, and never
// values. If the file is lost, tfwitness still works but reports fewer problems.
package history

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"maps"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

// ApplyHistory records, for one Terraform state, which arguments earlier applies set and which of their changes did not
// take effect. It is safe for concurrent reads.
type ApplyHistory struct {
	// path is the history's file. It is empty if the history is kept only in memory.
	path string
	// salt is mixed into every hash, so that resource ids cannot be recovered with a precomputed table of hashes.
	salt    string
	applied map[string]remoteObjectRecord
	// failures holds the changes that did not take effect. The map key is a hash of the remote object's type and id.
	failures map[string][]storedFailedChange
	// pending holds the records of the resources that a saved plan leaves unchanged, and pendingPlan is the checksum of
	// that plan file. The records are collected at plan time, because Terraform makes no provider calls for unchanged
	// resources when it applies a saved plan.
	pending     map[string]remoteObjectRecord
	pendingPlan string
	// inputs holds a short hash of each variable, local value and module version at the last apply. The map key is a
	// hash of the address, such as var.region.
	inputs map[string]string
}

// Open reads a history from its file. It returns an empty history if the file is missing or damaged.
func Open(place FileLocation) *ApplyHistory {
	h := &ApplyHistory{path: place.File, salt: rand.Text(), applied: map[string]remoteObjectRecord{}, failures: map[string][]storedFailedChange{}}
	if !h.load(place.File) {
		h.load(place.Earlier)
	}
	return h
}

func (h *ApplyHistory) saltedHash(key string) string {
	sum := sha256.Sum256([]byte(h.salt + key))
	return hex.EncodeToString(sum[:8])
}

// ArgumentsSetByLastApply returns the names of the arguments that a resource's configuration set at the previous apply,
// if they were recorded. objectKey identifies the remote object by resource type and id (see record.RemoteObjectKey).
func (h *ApplyHistory) ArgumentsSetByLastApply(objectKey string) (names ConfiguredArgumentNames, known bool) {
	applied, known := h.applied[h.saltedHash(objectKey)]
	return applied.written, known
}

// RecordResourcesUnchangedBySavedPlan stores the objects that a saved plan leaves unchanged. They are added to the
// history when that plan is applied.
func (h *ApplyHistory) RecordResourcesUnchangedBySavedPlan(planFile string, unchanged *RemoteObjectRecords) {
	h.pending = map[string]remoteObjectRecord{}
	h.pendingPlan = fileChecksum(planFile)
	h.mergeRecordsUnderHashedKeys(h.pending, unchanged)
	h.save()
}

// IsLastRecordedPlanFile reports whether a file is the saved plan that was most recently recorded in the history.
func (h *ApplyHistory) IsLastRecordedPlanFile(planFile string) bool {
	return h.pendingPlan != "" && h.pendingPlan == fileChecksum(planFile)
}

// ApplyOutcome holds the results of one apply that are added to the history.
type ApplyOutcome struct {
	// Completed is true if the apply succeeded. The resources that the apply left unchanged are added to the history
	// only in that case.
	Completed bool
	// PlanFile is the saved plan that was applied, or "" if there was none.
	PlanFile string
	// Ended lists the remote objects that the apply updated or destroyed. Each is identified by its resource type and
	// its id from before the apply (see record.RemoteObjectKey).
	Ended              []string
	Applied, Untouched *RemoteObjectRecords
	// ReadBack has an entry for every remote object that was read again after the apply. The map key identifies the
	// object by type and id, and the value lists the object's changes that did not take effect.
	ReadBack map[string][]FailedChange
}

// RecordApply saves to the history file which arguments an apply set, and which of its changes did not take effect.
func (h *ApplyHistory) RecordApply(apply ApplyOutcome) {
	for _, key := range apply.Ended {
		delete(h.applied, h.saltedHash(key))
	}
	written := map[string]remoteObjectRecord{}
	if apply.Completed {
		if h.IsLastRecordedPlanFile(apply.PlanFile) {
			written = h.pending
		}
		h.pending, h.pendingPlan = nil, ""
		h.mergeRecordsUnderHashedKeys(written, apply.Untouched)
	}
	h.mergeRecordsUnderHashedKeys(written, apply.Applied)
	maps.Copy(h.applied, written)
	h.recordFailedChanges(apply)
	h.save()
}

func (h *ApplyHistory) mergeRecordsUnderHashedKeys(destination map[string]remoteObjectRecord, objects *RemoteObjectRecords) {
	for key, added := range objects.byKey {
		if other, shared := destination[h.saltedHash(key)]; shared {
			added = mergeRemoteObjectRecords(other, added)
		}
		destination[h.saltedHash(key)] = added
	}
}

// fileChecksum returns the SHA-256 of a file. It returns "" for a file that cannot be read a second time, such as
// a pipe.
func fileChecksum(path string) string {
	file, err := textfile.OpenRegularFile(path)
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
