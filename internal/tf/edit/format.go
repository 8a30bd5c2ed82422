package edit

import (
	"bytes"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

// WithRealignment returns the edits of this file, sorted, together with the changes of spacing that `terraform fmt` would
// make after them. For example, a new argument with a long name moves the equals signs of its neighbours. A top-level
// block that was not formatted before the edits gets no such changes.
func (f *File) WithRealignment(edits []Edit) []Edit {
	edits = slices.DeleteFunc(Sorted(edits), func(e Edit) bool { return e.File != f.Name })
	var all []Edit
	for len(edits) > 0 {
		region := f.regionFormattedTogetherWith(edits[0])
		count := 1
		for count < len(edits) && region.ContainsOffset(edits[count].Start) {
			count++
		}
		all = append(all, f.realignRegion(region, edits[:count])...)
		edits = edits[count:]
	}
	return all
}

// regionFormattedTogetherWith returns the part of the file whose alignment an edit can affect: the top-level block around
// the edit, or the whole of a variable file. It is empty for an edit between blocks, and in a JSON file.
func (f *File) regionFormattedTogetherWith(e Edit) hcl.Range {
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

// realignRegion takes the sorted edits that lie inside a region.
func (f *File) realignRegion(region hcl.Range, edits []Edit) []Edit {
	start, end := region.Start.Byte, region.End.Byte
	if region.Empty() || !bytes.Equal(hclwrite.Format(f.Text[start:end]), f.Text[start:end]) {
		return edits
	}
	formatted := hclwrite.Format(Apply(f.Text[:end], edits)[start:])

	// The formatter changes nothing but runs of blanks. So its result can be matched, run by run, against the pieces that
	// it was made from: stretches of the old text, and the texts of the edits.
	var realigned []Edit
	adoptBlanks := func(piece []byte, offset int) (changes []Edit) {
		for i := 0; i < len(piece); {
			old, wanted := countLeadingBlanks(piece[i:]), countLeadingBlanks(formatted)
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
