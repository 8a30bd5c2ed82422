package finding

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf16"

	"github.com/apparentlymart/go-textseg/v15/textseg"
	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/tf/edit"
)

// FixSafety says whether a fix keeps what the user asked for.
type FixSafety string

const (
	// SafeFix changes how something is written, but not what the configuration asks for.
	SafeFix FixSafety = "safe"
	// UnsafeFix takes a decision for the user, such as accepting a value that somebody set by hand.
	UnsafeFix FixSafety = "unsafe"
)

// SuggestedFix is a change of the source that should take a finding's change out of the plan. It has not been proven by a
// plan. Like the type of the same name in go/analysis, it consists of edits that must be made together.
type SuggestedFix struct {
	// Summary says what the fix does, without any value.
	Summary string    `json:"summary"`
	Safety  FixSafety `json:"safety"`
	// Edits is left out if its text holds a value that the report may not show.
	Edits []TextEdit `json:"edits,omitempty"`
}

// TextEdit replaces the text of a file from Start up to, but not including, End.
type TextEdit struct {
	// File is relative to the root module, and RepoFile is the same file relative to the repository.
	File     string       `json:"file"`
	RepoFile string       `json:"repo_file,omitempty"`
	Start    TextPosition `json:"start"`
	End      TextPosition `json:"end"`
	Text     string       `json:"text"`
}

// TextPosition is a place in a file. Lines and columns count from 1. As in HCL, a column is one character as a reader
// sees it.
type TextPosition struct {
	Line   int `json:"line"`
	Column int `json:"column"`
	// UTF16Column is the column in UTF-16 code units, which SARIF counts in. It is 0 if that is the same as Column.
	UTF16Column int `json:"utf16_column,omitempty"`
}

// TextEditsIn converts those of some edits that are in a file, and adds the spacing that keeps a formatted file formatted.
// Edits that touch are joined, so that the order in which an editor makes them does not matter.
func TextEditsIn(file *edit.File, edits []edit.Edit) []TextEdit {
	var converted []TextEdit
	previousEnd := -1
	for _, each := range file.WithRealignment(edits) {
		if each.Start != previousEnd {
			converted = append(converted, TextEdit{File: file.Name, Start: positionAt(file.Text, each.Start)})
		}
		last := &converted[len(converted)-1]
		last.End = positionAt(file.Text, each.End)
		last.Text += each.Text
		previousEnd = each.End
	}
	return converted
}

func positionAt(text []byte, offset int) TextPosition {
	line := text[bytes.LastIndexByte(text[:offset], '\n')+1 : offset]
	characters, _ := textseg.TokenCount(line, textseg.ScanGraphemeClusters) // It fails only on a reader's error.
	position := TextPosition{Line: 1 + bytes.Count(text[:offset], []byte("\n")), Column: 1 + characters}
	if units := len(utf16.Encode([]rune(string(line)))); units != characters {
		position.UTF16Column = 1 + units
	}
	return position
}

// SafetiesOfFixes returns the safety of each fix that the findings of a result carry.
func (r Result) SafetiesOfFixes() []FixSafety {
	var safeties []FixSafety
	for _, f := range r.Findings {
		for _, fix := range f.Fixes {
			safeties = append(safeties, fix.Safety)
		}
	}
	return safeties
}

// ClosingClauseOnFixes counts what the fix command could do, for the last line of the output. It returns no clause if
// there is no fix.
func ClosingClauseOnFixes(safeties []FixSafety) []string {
	safe := len(slices.DeleteFunc(slices.Clone(safeties), func(safety FixSafety) bool { return safety != SafeFix }))
	switch unsafe := len(safeties) - safe; {
	case safe > 0 && unsafe > 0:
		return []string{fmt.Sprintf("`tfwitness fix` can try %s, and %d more with --unsafe", phrase.CountWithNoun(safe, "edit"), unsafe)}
	case safe > 0:
		return []string{"`tfwitness fix` can try " + phrase.CountWithNoun(safe, "edit")}
	case unsafe > 0:
		return []string{"`tfwitness fix --unsafe` can try " + phrase.CountWithNoun(unsafe, "edit")}
	default:
		return nil
	}
}
