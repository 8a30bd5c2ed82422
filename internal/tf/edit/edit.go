// Package edit makes small changes to the text of Terraform files. An edit replaces only the bytes that have to change,
// so comments, layout and line endings stay as the user wrote them. The package does no I/O.
package edit

import (
	"cmp"
	"slices"
)

// Edit replaces the bytes of a file from Start up to End with Text. Start equals End for an insertion.
type Edit struct {
	// File is the file's name, relative to the root module.
	File       string
	Start, End int
	Text       string
}

// Sorted returns the edits in the order of their files and positions, with each distinct edit only once. Insertions at
// the same position keep their order.
func Sorted(edits []Edit) []Edit {
	seen := map[Edit]bool{}
	distinct := slices.DeleteFunc(slices.Clone(edits), func(e Edit) bool {
		isRepeat := seen[e]
		seen[e] = true
		return isRepeat
	})
	slices.SortStableFunc(distinct, func(a, b Edit) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Start-b.Start, a.End-b.End) })
	return distinct
}

// FilesOf returns the names of the files that some edits change, in order.
func FilesOf(edits []Edit) []string {
	names := make([]string, len(edits))
	for i, e := range edits {
		names[i] = e.File
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Conflicts reports whether two edits change the same bytes in different ways, so that only one of them can be made.
func (e Edit) Conflicts(other Edit) bool {
	return e != other && e.File == other.File && e.Start < other.End && other.Start < e.End
}

// Apply returns a file's text with the edits made. The edits must be sorted, and must not conflict.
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

// Inverse returns the edits that turn the result of Apply(text, edits) back into text.
func Inverse(text []byte, edits []Edit) []Edit {
	inverse := make([]Edit, len(edits))
	growth := 0
	for i, e := range edits {
		inverse[i] = Edit{File: e.File, Start: e.Start + growth, End: e.Start + growth + len(e.Text), Text: string(text[e.Start:e.End])}
		growth += len(e.Text) - (e.End - e.Start)
	}
	return inverse
}
