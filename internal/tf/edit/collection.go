package edit

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// elementRanges returns the range of each element of a list or object that is written out, such as [1, 2] or { a = 1 }.
// An object's element includes its key.
func elementRanges(constructor hclsyntax.Expression) []hcl.Range {
	var ranges []hcl.Range
	switch constructor := constructor.(type) {
	case *hclsyntax.TupleConsExpr:
		for _, element := range constructor.Exprs {
			ranges = append(ranges, element.Range())
		}
	case *hclsyntax.ObjectConsExpr:
		for _, item := range constructor.Items {
			ranges = append(ranges, hcl.RangeBetween(item.KeyExpr.Range(), item.ValueExpr.Range()))
		}
	}
	return ranges
}

// endOfCommaAfter returns the offset after the comma that follows an element. It returns false if no comma follows.
func (f *File) endOfCommaAfter(element hcl.Range) (offset int, hasComma bool) {
	for _, token := range f.tokensFrom(element.End.Byte) {
		if token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline {
			return token.Range.End.Byte, token.Type == hclsyntax.TokenComma
		}
	}
	return 0, false
}

// AddElements returns the edits that add elements to the end of a list or object that is written out, such as [1, 2].
// Each element is HCL text, which for an object has the form `key = value`.
func (f *File) AddElements(constructor hclsyntax.Expression, elements ...string) []Edit {
	existing := elementRanges(constructor)
	_, isList := constructor.(*hclsyntax.TupleConsExpr)
	closing := constructor.Range().End.Byte - 1
	indentation := f.indentationOfLineAt(closing)
	if !f.isFirstOnItsLine(closing) {
		text := f.indentFollowingLines(strings.Join(elements, ", "), indentation)
		if len(existing) > 0 {
			last := existing[len(existing)-1].End.Byte
			return []Edit{f.newEdit(last, last, ", "+text)}
		}
		if !isList {
			text = " " + text + " "
		}
		opening := constructor.Range().Start.Byte + 1
		return []Edit{f.newEdit(opening, opening+countLeadingBlanks(f.Text[opening:]), text)}
	}

	// The closing bracket is on a line of its own, so each new element gets a line too.
	var edits []Edit
	indentation += "  "
	usesCommas := isList
	if len(existing) > 0 {
		last := existing[len(existing)-1]
		if f.isFirstOnItsLine(last.Start.Byte) {
			indentation = f.indentationOfLineAt(last.Start.Byte)
		}
		_, hasComma := f.endOfCommaAfter(last)
		if isList && !hasComma {
			edits = append(edits, f.newEdit(last.End.Byte, last.End.Byte, ","))
		}
		usesCommas = isList || hasComma
	}
	at := f.startOfLineAt(closing)
	for _, element := range elements {
		if usesCommas {
			element += ","
		}
		edits = append(edits, f.newEdit(at, at, f.asWholeLines(element, indentation)))
	}
	return edits
}

// RemoveElements returns the edits that take the elements at some indexes out of a list or object that is written out.
func (f *File) RemoveElements(constructor hclsyntax.Expression, indexes []int) []Edit {
	existing := elementRanges(constructor)
	lastKept := len(existing) - 1
	for slices.Contains(indexes, lastKept) {
		lastKept--
	}
	var edits []Edit
	for _, index := range indexes {
		element := existing[index]
		if index > lastKept && lastKept >= 0 && existing[index-1].End.Line == element.Start.Line {
			// At the end of a line, the comma that has to go is the one before the element.
			edits = append(edits, f.newEdit(existing[index-1].End.Byte, element.End.Byte, ""))
			continue
		}
		if end, hasComma := f.endOfCommaAfter(element); hasComma {
			element.End.Byte = end
		}
		edits = append(edits, f.Remove(element))
	}
	return edits
}

// InsertElementBefore returns the edit that puts a new element, given as HCL text, before an element of a list.
func (f *File) InsertElementBefore(following hclsyntax.Expression, element string) Edit {
	at := following.Range().Start.Byte
	separator := ", "
	if f.isFirstOnItsLine(at) {
		separator = "," + f.newline + f.indentationOfLineAt(at)
	}
	return f.newEdit(at, at, f.indentFollowingLines(element, f.indentationOfLineAt(at))+separator)
}
