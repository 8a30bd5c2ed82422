// Package edit makes small changes to the text of Terraform files. An edit replaces only the bytes that have to change,
// so comments, layout and line endings stay as the user wrote them. The package does no I/O.
package edit

import (
	"cmp"
	"slices"
)

// Edit is one change to a file: it replaces the bytes from the offset Start up to, but not including, the offset End
// with Text. For an insertion, Start equals End.
type Edit struct {
	// File is the path of the file to change, relative to the root module's folder.
	File       string
	Start, End int
	Text       string
}

// SortedWithoutDuplicates returns a copy of the edits, sorted by file name and then by byte offset, with duplicates
// removed. Insertions at the same offset keep their original order.
func SortedWithoutDuplicates(edits []Edit) []Edit {
	seen := map[Edit]bool{}
	distinct := slices.DeleteFunc(slices.Clone(edits), func(e Edit) bool {
		isRepeat := seen[e]
		seen[e] = true
		return isRepeat
	})
	slices.SortStableFunc(distinct, func(a, b Edit) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Start-b.Start, a.End-b.End) })
	return distinct
}

// NamesOfEditedFiles returns the names of the files that the edits change, sorted and without duplicates.
func NamesOfEditedFiles(edits []Edit) []string {
	names := make([]string, len(edits))
	for i, e := range edits {
		names[i] = e.File
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// ConflictsWith reports whether two edits change the same bytes in different ways, so that only one of them can be made.
func (e Edit) ConflictsWith(other Edit) bool {
	return e != other && e.File == other.File && e.Start < other.End && other.Start < e.End
}

// Apply returns the text of a file after the edits have been applied to it. The edits must be sorted by byte offset,
// and must not overlap.
func Apply(text []byte, edits []Edit) []byte {
	var result []byte
	copied := 0
	for _, e := range edits {
		result = append(result, text[copied:e.Start]...)
		result = append(result, e.Text...)
		copied = e.End
	}
	return append(result, text[copied:]...)
}

// InverseEditsForUndo returns the edits that undo the given edits. Applying them to the edited file restores
// originalText, the file's content before the given edits.
func InverseEditsForUndo(originalText []byte, edits []Edit) []Edit {
	inverse := make([]Edit, len(edits))
	growth := 0
	for i, e := range edits {
		inverse[i] = Edit{File: e.File, Start: e.Start + growth, End: e.Start + growth + len(e.Text), Text: string(originalText[e.Start:e.End])}
		growth += len(e.Text) - (e.End - e.Start)
	}
	return inverse
}
