package fix

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/tfwitness/tfwitness/internal/tf/edit"
)

// lineHashDigits is the number of hexadecimal digits in the hash that the undo journal stores for each source line. The
// hash is deliberately short, so that many different texts share it and it reveals little about a secret on that line.
const lineHashDigits = 4

func (j *FileEditUndoJournal) saltedHash(text []byte) string {
	sum := sha256.Sum256(append([]byte(j.stored.Salt), text...))
	return hex.EncodeToString(sum[:])
}

// hashEachLine returns a short hash of each line of a text. The hashes ignore whitespace, so that a line can still be
// recognised after the user has run `terraform fmt`.
func (j *FileEditUndoJournal) hashEachLine(text []byte) []string {
	var hashes []string
	for _, line := range bytes.Split(text, []byte("\n")) {
		hashes = append(hashes, j.saltedHash(bytes.Join(bytes.Fields(line), nil))[:lineHashDigits])
	}
	return hashes
}

func (j *FileEditUndoJournal) newUndoRecord(change EditsToFile) fileUndoRecord {
	edited := edit.Apply(change.Text, change.Edits)
	record := fileUndoRecord{Name: change.Name, Before: j.saltedHash(change.Text), Lines: j.hashEachLine(edited)}
	for _, inverse := range edit.InverseEditsForUndo(change.Text, change.Edits) {
		above := edited[:inverse.Start]
		record.Undo = append(record.Undo, recordedTextReplacement{
			Line: bytes.Count(above, []byte("\n")), Offset: len(above) - bytes.LastIndexByte(above, '\n') - 1,
			New: string(edited[inverse.Start:inverse.End]), Old: inverse.Text,
		})
	}
	return record
}

// undoEdits reverts the recorded edits in one file. If the user has modified the file in the meantime, the method
// reverts only the edits that it can still find, and preserves the user's modifications. isFullyRestored is true if the
// file ends up with exactly its original text.
func (j *FileEditUndoJournal) undoEdits(record fileUndoRecord) (isFullyRestored bool, err error) {
	text, err := j.readFile(record.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil || j.saltedHash(text) == record.Before {
		return err == nil, err
	}
	lines := bytes.SplitAfter(text, []byte("\n"))
	lineStarts := []int{0}
	for _, line := range lines {
		lineStarts = append(lineStarts, lineStarts[len(lineStarts)-1]+len(line))
	}
	presentLines := mapOldLineIndexesToCurrent(record.Lines, j.hashEachLine(text))
	var undoing []edit.Edit
	for _, region := range record.Undo {
		line := min(presentLines[region.Line], len(lines)-1)
		start := findOffsetOfReplacementText(text, lineStarts[line], lineStarts[line+1], region)
		if start >= 0 && (len(undoing) == 0 || start >= undoing[len(undoing)-1].End) {
			undoing = append(undoing, edit.Edit{Start: start, End: start + len(region.New), Text: region.Old})
		}
	}
	if len(undoing) == 0 {
		return false, nil
	}
	restored := edit.Apply(text, undoing)
	return j.saltedHash(restored) == record.Before, j.replaceFileText(record.Name, restored)
}

// findOffsetOfReplacementText returns the byte offset in text of the replacement text (region.New) that an earlier edit
// wrote, or -1 if it cannot be found. The replacement must start on the line that runs from lineStart to lineEnd. The
// whole line is searched, because the user may have edited that line since and so shifted the replacement.
func findOffsetOfReplacementText(text []byte, lineStart, lineEnd int, region recordedTextReplacement) int {
	if at := lineStart + region.Offset; at <= lineEnd && bytes.HasPrefix(text[at:], []byte(region.New)) {
		return at
	}
	reach := text[lineStart:min(lineEnd+max(len(region.New)-1, 0), len(text))]
	if strings.TrimSpace(region.New) == "" || bytes.Count(reach, []byte(region.New)) != 1 {
		return -1
	}
	return lineStart + bytes.Index(reach, []byte(region.New))
}

// mapOldLineIndexesToCurrent compares two versions of a file, each given as a list of line hashes. For each line of the
// old version, it returns that line's index in the current version. For a line that was changed or deleted, it returns
// the index of the line that is now at that position.
func mapOldLineIndexesToCurrent(oldLineHashes, currentLineHashes []string) []int {
	const width = lineHashDigits + len("\n")
	edits := udiff.Lines(strings.Join(oldLineHashes, "\n")+"\n", strings.Join(currentLineHashes, "\n")+"\n")
	indexes := make([]int, len(oldLineHashes))
	shift := 0
	for index := range oldLineHashes {
		for len(edits) > 0 && edits[0].End <= index*width {
			shift += (len(edits[0].New) - edits[0].End + edits[0].Start) / width
			edits = slices.Delete(edits, 0, 1)
		}
		indexes[index] = index + shift
	}
	return indexes
}
