package edit

import (
	"bytes"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

// WithTerraformFmtSpacingEdits returns those of the given edits that apply to this file, sorted, plus further edits
// that adjust spaces as `terraform fmt` would afterwards. For example, adding an argument with a long name moves the
// equals signs on the neighbouring lines. Spaces are adjusted only in top-level blocks that were already formatted as
// `terraform fmt` requires.
func (f *File) WithTerraformFmtSpacingEdits(edits []Edit) []Edit {
	edits = slices.DeleteFunc(SortedWithoutDuplicates(edits), func(e Edit) bool { return e.File != f.Name })
	var all []Edit
	for len(edits) > 0 {
		region := f.rangeToReformatAfterEdit(edits[0])
		count := 1
		for count < len(edits) && region.ContainsOffset(edits[count].Start) {
			count++
		}
		all = append(all, f.withTerraformFmtSpacingInRange(region, edits[:count])...)
		edits = edits[count:]
	}
	return all
}

// rangeToReformatAfterEdit returns the source range in which `terraform fmt` might change the alignment as a result
// of an edit. That is the top-level block that contains the edit, or the whole file for a .tfvars file. The range is
// empty if the edit lies outside all blocks of a configuration file, or if the file is JSON.
func (f *File) rangeToReformatAfterEdit(e Edit) hcl.Range {
	if f.Body == nil {
		return hcl.Range{}
	}
	if len(f.Body.Blocks) == 0 {
		return hcl.Range{End: hcl.Pos{Byte: len(f.Text)}}
	}
	for _, block := range f.Body.Blocks {
		if block.Range().ContainsOffset(e.Start) {
			return block.Range()
		}
	}
	return hcl.Range{}
}

// withTerraformFmtSpacingInRange returns the given edits, plus further edits that adjust the spaces within a source
// range as `terraform fmt` would afterwards. The given edits must be sorted, and must lie inside the range. If the
// range was not already formatted, no edits are added.
func (f *File) withTerraformFmtSpacingInRange(region hcl.Range, edits []Edit) []Edit {
	start, end := region.Start.Byte, region.End.Byte
	if region.Empty() || !bytes.Equal(hclwrite.Format(f.Text[start:end]), f.Text[start:end]) {
		return edits
	}
	formatted := hclwrite.Format(Apply(f.Text[:end], edits)[start:])

	// Turn the differences between the edited text and its formatted version into small edits. hclwrite.Format changes
	// only spaces and tabs, so the two texts have the same other characters in the same order. The code below walks
	// through both texts side by side. Where the spacing differs in the file's original text, it adds an edit. Where
	// the spacing differs in text that an edit inserts, it corrects that edit.
	var realigned []Edit
	adoptBlanks := func(piece []byte, offset int) (changes []Edit) {
		for i := 0; i < len(piece); {
			old, wanted := countLeadingSpacesAndTabs(piece[i:]), countLeadingSpacesAndTabs(formatted)
			if !bytes.Equal(piece[i:i+old], formatted[:wanted]) {
				changes = append(changes, f.newEdit(offset+i, offset+i+old, string(formatted[:wanted])))
			}
			formatted = formatted[wanted:]
			if i += old; i < len(piece) {
				i++
				formatted = formatted[min(1, len(formatted)):]
			}
		}
		return changes
	}
	for _, e := range edits {
		realigned = append(realigned, adoptBlanks(f.Text[start:e.Start], start)...)
		e.Text = string(Apply([]byte(e.Text), adoptBlanks([]byte(e.Text), 0)))
		realigned = append(realigned, e)
		start = e.End
	}
	return append(realigned, adoptBlanks(f.Text[start:end], start)...)
}
