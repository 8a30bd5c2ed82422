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

// EditsToFile holds the text edits to make in one file, together with that file's text before the edits.
type EditsToFile struct {
	// Name is the file's path relative to the root module. Text is the file's content before the edits, without any
	// byte order mark.
	Name  string
	Text  []byte
	Edits []edit.Edit
}

// FileModifiedExternallyError means that the user or another program modified a file while the fix command was running.
type FileModifiedExternallyError struct{ Name string }

func (e *FileModifiedExternallyError) Error() string {
	return e.Name + " changed while fix was running"
}

// FileEditUndoJournal edits the files of one root module in a way that can be undone. Before each edit, it saves the
// old and the new text of the edited part in a journal file. If the process is killed while it is testing edits, the
// next run of the fix command uses that journal to undo them. The journal never holds a copy of a whole file.
type FileEditUndoJournal struct {
	rootModuleDir, file string
	unlock              func()
	stored              undoJournalJSON
}

// undoJournalJSON is the JSON content of the journal file, which records how to undo the fix command's edits.
type undoJournalJSON struct {
	Format int    `json:"format"`
	Salt   string `json:"salt"`
	// Writes holds the data for undoing each batch of file edits, the oldest batch first. A batch is removed from this
	// list once it has been undone or made permanent.
	Writes [][]fileUndoRecord `json:"writes"`
}

// fileUndoRecord says how to undo the edits of one file.
type fileUndoRecord struct {
	Name string `json:"name"`
	// Before is a checksum of the file's original text. It is used to check that undoing the edits restored the file.
	Before string `json:"before"`
	// Lines holds a short hash of each line of the file after the edits. If the user later adds or removes lines, these
	// hashes show where the edited lines have moved to.
	Lines []string                  `json:"lines"`
	Undo  []recordedTextReplacement `json:"undo"`
}

// recordedTextReplacement records one text replacement in a file, so that the replacement can be undone. It holds the
// old text, the new text, and the position of the new text in the edited file.
type recordedTextReplacement struct {
	// Line and Offset give the position at which the new text starts in the edited file. Line counts from 0, and Offset
	// is the number of bytes from the start of that line.
	Line   int    `json:"line"`
	Offset int    `json:"offset"`
	New    string `json:"new"`
	Old    string `json:"old"`
}

func undoJournalFilePath(journalsDir, rootModuleDir string) string {
	sum := sha256.Sum256([]byte(rootModuleDir))
	return filepath.Join(journalsDir, hex.EncodeToString(sum[:16])+".json")
}

// HasEditsFromUnfinishedFixRun reports whether the files of a root module may contain temporary edits by `tfwitness
// fix`. That is the case while the command is testing edits, and also if the command was killed before it could undo
// them.
func HasEditsFromUnfinishedFixRun(journalsDir, rootModuleDir string) bool {
	_, err := os.Stat(undoJournalFilePath(journalsDir, rootModuleDir))
	return err == nil
}

// OpenUndoJournal opens the journal that records how to undo the fix command's edits in a root module. It takes a lock so
// that only one fix command runs there at a time, and loads any records that an interrupted run left behind. The caller
// must call Close to release the lock.
func OpenUndoJournal(journalsDir, rootModuleDir string) (*FileEditUndoJournal, error) {
	j := &FileEditUndoJournal{rootModuleDir: rootModuleDir, file: undoJournalFilePath(journalsDir, rootModuleDir)}
	if err := os.MkdirAll(journalsDir, 0o700); err != nil {
		return nil, err
	}
	var err error
	if j.unlock, err = filelock.Acquire(strings.TrimSuffix(j.file, ".json") + ".lock"); errors.Is(err, filelock.ErrHeld) {
		return nil, errors.New("another tfwitness fix is running in this root module")
	} else if err != nil {
		return nil, err
	}
	j.stored = undoJournalJSON{Format: journalFormat, Salt: rand.Text()}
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

// Close releases the journal's file lock, so that another fix command can run in the same root module.
func (j *FileEditUndoJournal) Close() { j.unlock() }

// WriteUndoableEdits records in the journal how to undo the given edits, and then writes the edits to the files. If
// any file no longer has the text that its edits were computed for, Write changes nothing and returns
// a *FileModifiedExternallyError.
func (j *FileEditUndoJournal) WriteUndoableEdits(changes []EditsToFile) error {
	var records []fileUndoRecord
	for _, change := range changes {
		if text, err := j.readFile(change.Name); err != nil || !bytes.Equal(text, change.Text) {
			return &FileModifiedExternallyError{change.Name}
		}
		records = append(records, j.newUndoRecord(change))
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

// MakeEditsPermanent makes all the edits written so far permanent, by deleting the journal's records of how to undo them.
func (j *FileEditUndoJournal) MakeEditsPermanent() error {
	j.stored.Writes = nil
	return j.save()
}

// UndoLastBatchOfEdits undoes the most recently written batch of file edits. If somebody else has modified one of those
// files in the meantime, their modifications are preserved, and the method returns a *FileModifiedExternallyError.
func (j *FileEditUndoJournal) UndoLastBatchOfEdits() error {
	last := len(j.stored.Writes) - 1
	var changedByOthers error
	for _, record := range j.stored.Writes[last] {
		isAsBefore, err := j.undoEdits(record)
		if err != nil {
			return fmt.Errorf("cannot undo the edits of %s; the next fix will try again: %w", record.Name, err)
		}
		if !isAsBefore {
			changedByOthers = &FileModifiedExternallyError{record.Name}
		}
	}
	j.stored.Writes = j.stored.Writes[:last]
	if err := j.save(); err != nil {
		return err
	}
	return changedByOthers
}

// UndoAllTemporaryEdits undoes every file edit that has not been made permanent, and returns the names of the affected
// files.
func (j *FileEditUndoJournal) UndoAllTemporaryEdits() (fileNames []string, err error) {
	for len(j.stored.Writes) > 0 {
		for _, record := range j.stored.Writes[len(j.stored.Writes)-1] {
			fileNames = append(fileNames, record.Name)
		}
		if err := j.UndoLastBatchOfEdits(); err != nil && !errors.As(err, new(*FileModifiedExternallyError)) {
			return nil, err
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(fileNames))), nil
}

func (j *FileEditUndoJournal) save() error {
	if len(j.stored.Writes) > 0 {
		// json.Marshal cannot fail here, because the journal contains only strings and numbers.
		content, _ := json.Marshal(j.stored)
		return atomic.WriteFile(j.file, bytes.NewReader(content))
	}
	if err := os.Remove(j.file); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (j *FileEditUndoJournal) resolvePathInRootModule(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(j.rootModuleDir, filepath.FromSlash(name))
}

// readFile returns the text of a file without any byte order mark.
func (j *FileEditUndoJournal) readFile(name string) ([]byte, error) {
	content, err := os.ReadFile(j.resolvePathInRootModule(name))
	return bytes.TrimPrefix(content, []byte(byteOrderMark)), err
}

// byteOrderMarkOf returns the UTF-8 byte order mark if the named file starts with one, and otherwise "".
func (j *FileEditUndoJournal) byteOrderMarkOf(name string) string {
	if content, _ := os.ReadFile(j.resolvePathInRootModule(name)); bytes.HasPrefix(content, []byte(byteOrderMark)) {
		return byteOrderMark
	}
	return ""
}

// replaceFileText atomically replaces the content of a file, and keeps the file's permissions and byte order mark. If
// the file is a symbolic link, the link's target is written.
func (j *FileEditUndoJournal) replaceFileText(name string, text []byte) error {
	path, err := filepath.EvalSymlinks(j.resolvePathInRootModule(name))
	if err != nil {
		return err
	}
	return atomic.WriteFile(path, strings.NewReader(j.byteOrderMarkOf(name)+string(text)))
}
