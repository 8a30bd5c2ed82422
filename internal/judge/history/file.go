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
	// format is the version of the history file. Raise it only if existing files could no longer be read correctly.
	format = 1
	// maxFileMiB is the size limit of a history file in MiB. A larger file is assumed to be damaged, and is ignored.
	maxFileMiB = 64
)

// historyFileJSON is the JSON content of the file that records earlier applies. Many resources set the same arguments,
// so each distinct list of argument names is stored once, and each resource refers to its list by index.
type historyFileJSON struct {
	Format  int                       `json:"format"`
	Salt    string                    `json:"salt"`
	Lists   []ConfiguredArgumentNames `json:"shapes"`
	Applied map[string]int            `json:"applied"`
	// States holds short hashes of the Terraform state of each applied resource. PendingStates holds such hashes for
	// the resources that a saved plan, which has not been applied yet, leaves unchanged.
	States        map[string][]string             `json:"states,omitempty"`
	Failures      map[string][]storedFailedChange `json:"failures,omitempty"`
	Pending       map[string]int                  `json:"pending,omitempty"`
	PendingStates map[string][]string             `json:"pending_states,omitempty"`
	PendingPlan   string                          `json:"pending_plan,omitempty"`
	// Values holds the hashes of the argument values of each applied resource. PendingValues holds such hashes for the
	// resources that a saved plan, which has not been applied yet, leaves unchanged.
	Values        map[string]*ArgumentValueHashes `json:"values,omitempty"`
	PendingValues map[string]*ArgumentValueHashes `json:"pending_values,omitempty"`
	Inputs        map[string]string               `json:"inputs,omitempty"`
	// Failed lists the changes that did not take effect, in the format that older releases of tfwitness wrote. The
	// current release reads this field, but writes the Failures field instead.
	Failed map[string][]string `json:"failed,omitempty"`
}

// load reads the history file at path into h, and reports whether that file exists and is valid.
func (h *ApplyHistory) load(path string) bool {
	var stored historyFileJSON
	text, err := textfile.ReadRegularFile(path, maxFileMiB)
	if err != nil || json.Unmarshal(text, &stored) != nil || stored.Format != format {
		return false
	}
	h.salt = stored.Salt
	h.applied = stored.decodeRemoteObjectRecords(stored.Applied, stored.States, stored.Values)
	h.pending = stored.decodeRemoteObjectRecords(stored.Pending, stored.PendingStates, stored.PendingValues)
	h.inputs = stored.Inputs
	h.pendingPlan = stored.PendingPlan
	maps.Copy(h.failures, stored.Failures)
	for key, changes := range stored.Failed {
		for _, change := range changes {
			h.failures[key] = append(h.failures[key], storedFailedChange{Change: change})
		}
	}
	return true
}

// decodeRemoteObjectRecords rebuilds the record of each remote object from the history file. The file stores an object
// as an index into f.Lists, which gives its argument names, and as hashes of its state and of its values.
func (f *historyFileJSON) decodeRemoteObjectRecords(
	listIndexes map[string]int,
	stateHashes map[string][]string,
	valueHashes map[string]*ArgumentValueHashes,
) map[string]remoteObjectRecord {
	objects := make(map[string]remoteObjectRecord, len(listIndexes))
	for key, i := range listIndexes {
		if i >= 0 && i < len(f.Lists) {
			objects[key] = remoteObjectRecord{f.Lists[i], stateHashes[key], valueHashes[key]}
		}
	}
	return objects
}

// encodeRemoteObjectRecords converts the records of remote objects to the form in which the history file stores them.
// It appends each new list of argument names to f.Lists, and returns each object's index into f.Lists and the hashes of
// its state. indexOfList holds the indexes of the lists that were appended so far.
func (f *historyFileJSON) encodeRemoteObjectRecords(
	objects map[string]remoteObjectRecord,
	indexOfList map[string]int,
) (listIndexes map[string]int, stateHashes map[string][]string) {
	listIndexes = make(map[string]int, len(objects))
	stateHashes = make(map[string][]string, len(objects))
	for _, key := range slices.Sorted(maps.Keys(objects)) {
		written := objects[key].written
		text := written.asMapKey()
		if _, known := indexOfList[text]; !known {
			indexOfList[text] = len(f.Lists)
			f.Lists = append(f.Lists, written)
		}
		listIndexes[key] = indexOfList[text]
		stateHashes[key] = objects[key].stateMarks
	}
	return listIndexes, stateHashes
}

func argumentValueHashesOfEachRecord(objects map[string]remoteObjectRecord) map[string]*ArgumentValueHashes {
	hashes := map[string]*ArgumentValueHashes{}
	for key, object := range objects {
		if object.values != nil {
			hashes[key] = object.values
		}
	}
	return hashes
}

func (h *ApplyHistory) save() {
	if h.path == "" {
		return
	}
	stored := historyFileJSON{Format: format, Salt: h.salt, Failures: h.failures, PendingPlan: h.pendingPlan, Inputs: h.inputs}
	stored.Values = argumentValueHashesOfEachRecord(h.applied)
	stored.PendingValues = argumentValueHashesOfEachRecord(h.pending)
	listed := map[string]int{}
	stored.Applied, stored.States = stored.encodeRemoteObjectRecords(h.applied, listed)
	stored.Pending, stored.PendingStates = stored.encodeRemoteObjectRecords(h.pending, listed)
	if encoded, err := json.Marshal(stored); err == nil && os.MkdirAll(filepath.Dir(h.path), 0o755) == nil {
		_ = atomic.WriteFile(h.path, bytes.NewReader(encoded))
	}
}
