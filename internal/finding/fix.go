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

// FixSafety says whether an automatic edit of the Terraform source preserves the meaning of the configuration ("safe")
// or may change it ("unsafe").
type FixSafety string

const (
	// SafeFix marks an edit that preserves the meaning of the configuration, such as rewriting "tcp" as "TCP".
	SafeFix FixSafety = "safe"
	// UnsafeFix marks an edit that the user may not want, such as copying into the configuration a value that somebody
	// set outside Terraform.
	UnsafeFix FixSafety = "unsafe"
)

// SuggestedFix is a proposed edit of the Terraform source that should remove an unwanted change from the plan. The edit
// has not yet been tested by running `terraform plan`. Like SuggestedFix in go/analysis, it consists of text edits that
// must be made together.
type SuggestedFix struct {
	// Summary describes the fix to the user. It never quotes an attribute value, because the value could be secret.
	Summary string    `json:"summary"`
	Safety  FixSafety `json:"safety"`
	// Edits holds the text replacements that make up the fix. It is empty if the new text contains a value that must be
	// kept out of reports. It is also empty if the list is long and an earlier finding already includes it.
	Edits []TextEdit `json:"edits,omitempty"`
}

// TextEdit replaces the text of a file from Start up to, but not including, End.
type TextEdit struct {
	// File is the path of the file to edit, relative to the root module. RepoFile is the path of the same file relative
	// to the repository.
	File     string       `json:"file"`
	RepoFile string       `json:"repo_file,omitempty"`
	Start    TextPosition `json:"start"`
	End      TextPosition `json:"end"`
	Text     string       `json:"text"`
}

// TextPosition is a line and column in a file, both counted from 1. As in HCL, columns count grapheme clusters (visible
// characters) and not bytes.
type TextPosition struct {
	Line   int `json:"line"`
	Column int `json:"column"`
	// UTF16Column is the column counted in UTF-16 code units, as the SARIF report format requires. It is left at 0 if
	// it would equal the Column field.
	UTF16Column int `json:"utf16_column,omitempty"`
}

// ConvertToLineAndColumnEdits converts edits that use byte offsets into edits that use lines and columns, for a report.
// It skips edits to other files than the given one, and adds the whitespace changes that `terraform fmt` would make.
// Adjacent edits are merged, so that an editor can apply the results in any order.
func ConvertToLineAndColumnEdits(file *edit.File, edits []edit.Edit) []TextEdit {
	var converted []TextEdit
	previousEnd := -1
	for _, each := range file.WithTerraformFmtSpacingEdits(edits) {
		if each.Start != previousEnd {
			converted = append(converted, TextEdit{File: file.Name, Start: lineAndColumnAtOffset(file.Text, each.Start)})
		}
		last := &converted[len(converted)-1]
		last.End = lineAndColumnAtOffset(file.Text, each.End)
		last.Text += each.Text
		previousEnd = each.End
	}
	return converted
}

func lineAndColumnAtOffset(text []byte, offset int) TextPosition {
	line := text[bytes.LastIndexByte(text[:offset], '\n')+1 : offset]
	// Ignore the error, because counting the grapheme clusters of a byte slice in memory cannot fail.
	characters, _ := textseg.TokenCount(line, textseg.ScanGraphemeClusters)
	position := TextPosition{Line: 1 + bytes.Count(text[:offset], []byte("\n")), Column: 1 + characters}
	if units := len(utf16.Encode([]rune(string(line)))); units != characters {
		position.UTF16Column = 1 + units
	}
	return position
}

// SafetyLevelOfEachSuggestedFix returns one item for each suggested fix in the result's findings, which says whether
// that fix is safe or unsafe.
func (r Result) SafetyLevelOfEachSuggestedFix() []FixSafety {
	var safeties []FixSafety
	for _, f := range r.Findings {
		for _, fix := range f.Fixes {
			safeties = append(safeties, fix.Safety)
		}
	}
	return safeties
}

// SummarizeAvailableFixes returns a phrase for the summary line at the end of the output, such as "`tfwitness fix` can try
// 2 edits". safeties says for each suggested fix whether it is safe or unsafe. The result is a slice with one phrase,
// or nil if there are no fixes.
func SummarizeAvailableFixes(safeties []FixSafety) []string {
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
