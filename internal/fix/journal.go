package fix

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/tfwitness/tfwitness/internal/base/filelock"
	"github.com/tfwitness/tfwitness/internal/tf/edit"
)

const (
	journalFormat = 1
	byteOrderMark = "\ufeff"
)

// FileChange is the edits of one file.
type FileChange struct {
	// Name is relative to the root module. Text is the content that the edits refer to, without any byte order mark.
	Name  string
	Text  []byte
	Edits []edit.Edit
}

// FileChangedError is the error for a file that somebody else has changed since its edits were worked out.
type FileChangedError struct{ Name string }

func (e *FileChangedError) Error() string { return e.Name + " changed while fix was running" }

// Journal writes edits to the files of one root module, and first records on disk how to undo them. If the process is
// killed, the next run can thus take out the edits that were never proven. The record holds no copy of any file.
type Journal struct {
	rootModuleDir, file string
	unlock              func()
	stored              storedJournal
}

// storedJournal is the content of a journal's file.
type storedJournal struct {
	Format int    `json:"format"`
	Salt   string `json:"salt"`
	// Writes holds an entry for each call of Write that has been neither undone nor kept, the oldest first.
	Writes [][]editedFileRecord `json:"writes"`
}

// editedFileRecord says how to undo the edits of one file.
type editedFileRecord struct {
	Name string `json:"name"`
	// Before is the checksum of the whole file before the edits.
	Before string `json:"before"`
	// Lines holds a short hash of each line of the edited file, by which the lines are found again after other edits.
	Lines []string       `json:"lines"`
	Undo  []editedRegion `json:"undo"`
}

// editedRegion is one edit, in terms of the edited file.
type editedRegion struct {
	// Line counts from 0, and Offset is in bytes from the start of that line.
	Line   int    `json:"line"`
	Offset int    `json:"offset"`
	New    string `json:"new"`
	Old    string `json:"old"`
}

func journalFileOf(journalsDir, rootModuleDir string) string {
	sum := sha256.Sum256([]byte(rootModuleDir))
	return filepath.Join(journalsDir, hex.EncodeToString(sum[:16])+".json")
}

// HasUnprovenEdits reports whether a run of fix in a root module is under way, or was killed before it could undo its
// edits.
func HasUnprovenEdits(journalsDir, rootModuleDir string) bool {
	_, err := os.Stat(journalFileOf(journalsDir, rootModuleDir))
	return err == nil
}

// OpenJournal locks the journal of a root module, and reads what an earlier run has left in it. Call Close when done.
func OpenJournal(journalsDir, rootModuleDir string) (*Journal, error) {
	j := &Journal{rootModuleDir: rootModuleDir, file: journalFileOf(journalsDir, rootModuleDir)}
	if err := os.MkdirAll(journalsDir, 0o700); err != nil {
		return nil, err
	}
	var err error
	if j.unlock, err = filelock.Acquire(strings.TrimSuffix(j.file, ".json") + ".lock"); errors.Is(err, filelock.ErrHeld) {
		return nil, errors.New("another tfwitness fix is running in this root module")
	} else if err != nil {
		return nil, err
	}
	j.stored = storedJournal{Format: journalFormat, Salt: rand.Text()}
	content, err := os.ReadFile(j.file)
	if errors.Is(err, fs.ErrNotExist) {
		return j, nil
	}
	if err != nil || json.Unmarshal(content, &j.stored) != nil || j.stored.Format != journalFormat {
		j.Close()
		return nil, fmt.Errorf("an earlier fix was cut short, and its journal cannot be read; check your files for edits that you do not want, and delete %s", j.file)
	}
	return j, nil
}

// Close releases the lock.
func (j *Journal) Close() { j.unlock() }

// Write makes the edits. If a file no longer has the expected text, it changes nothing and returns a *FileChangedError.
func (j *Journal) Write(changes []FileChange) error {
	var records []editedFileRecord
	for _, change := range changes {
		if text, err := j.readFile(change.Name); err != nil || !bytes.Equal(text, change.Text) {
			return &FileChangedError{change.Name}
		}
		records = append(records, j.recordOf(change))
	}
	j.stored.Writes = append(j.stored.Writes, records)
	if err := j.save(); err != nil {
		return err
	}
	for _, change := range changes {
		if err := j.replaceFileText(change.Name, edit.Apply(change.Text, change.Edits)); err != nil {
			return err
		}
	}
	return nil
}

// KeepAll makes the edits that have been written final.
func (j *Journal) KeepAll() error {
	j.stored.Writes = nil
	return j.save()
}

// UndoLast takes back the edits of the last Write. What somebody else has changed in the meantime stays, and the error
// is then a *FileChangedError.
func (j *Journal) UndoLast() error {
	last := len(j.stored.Writes) - 1
	var changedByOthers error
	for _, record := range j.stored.Writes[last] {
		isAsBefore, err := j.undoEdits(record)
		if err != nil {
			return fmt.Errorf("cannot undo the edits of %s; the next fix will try again: %w", record.Name, err)
		}
		if !isAsBefore {
			changedByOthers = &FileChangedError{record.Name}
		}
	}
	j.stored.Writes = j.stored.Writes[:last]
	if err := j.save(); err != nil {
		return err
	}
	return changedByOthers
}

// UndoAll takes back every edit that has not been kept, and returns the names of the files that had such edits.
func (j *Journal) UndoAll() (names []string, err error) {
	for len(j.stored.Writes) > 0 {
		for _, record := range j.stored.Writes[len(j.stored.Writes)-1] {
			names = append(names, record.Name)
		}
		if err := j.UndoLast(); err != nil && !errors.As(err, new(*FileChangedError)) {
			return nil, err
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), nil
}

func (j *Journal) save() error {
	if len(j.stored.Writes) > 0 {
		content, _ := json.Marshal(j.stored) // It holds only strings and numbers.
		return atomic.WriteFile(j.file, bytes.NewReader(content))
	}
	if err := os.Remove(j.file); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (j *Journal) pathOf(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(j.rootModuleDir, filepath.FromSlash(name))
}

// readFile returns the text of a file without any byte order mark.
func (j *Journal) readFile(name string) ([]byte, error) {
	content, err := os.ReadFile(j.pathOf(name))
	return bytes.TrimPrefix(content, []byte(byteOrderMark)), err
}

// byteOrderMarkOf returns the mark that a file starts with, or "".
func (j *Journal) byteOrderMarkOf(name string) string {
	if content, _ := os.ReadFile(j.pathOf(name)); bytes.HasPrefix(content, []byte(byteOrderMark)) {
		return byteOrderMark
	}
	return ""
}

// replaceFileText replaces a file atomically. The file keeps its permissions and its byte order mark, and a symbolic link
// stays a link.
func (j *Journal) replaceFileText(name string, text []byte) error {
	path, err := filepath.EvalSymlinks(j.pathOf(name))
	if err != nil {
		return err
	}
	return atomic.WriteFile(path, strings.NewReader(j.byteOrderMarkOf(name)+string(text)))
}
