package edit

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// elementRanges returns the source range of each element of a list or object literal, such as [1, 2] or { a = 1 }. For
// an object, each range covers both the key and the value.
func elementRanges(listOrObject hclsyntax.Expression) []hcl.Range {
	var ranges []hcl.Range
	switch listOrObject := listOrObject.(type) {
	case *hclsyntax.TupleConsExpr:
		for _, element := range listOrObject.Exprs {
			ranges = append(ranges, element.Range())
		}
	case *hclsyntax.ObjectConsExpr:
		for _, item := range listOrObject.Items {
			ranges = append(ranges, hcl.RangeBetween(item.KeyExpr.Range(), item.ValueExpr.Range()))
		}
	}
	return ranges
}

// offsetAfterTrailingComma returns the byte offset just after the comma that follows an element of a list or object
// literal. hasComma is false if no comma follows the element.
func (f *File) offsetAfterTrailingComma(element hcl.Range) (offset int, hasComma bool) {
	for _, token := range f.tokensFromOffset(element.End.Byte) {
		if token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline {
			return token.Range.End.Byte, token.Type == hclsyntax.TokenComma
		}
	}
	return 0, false
}

// AddElements returns the edits that append elements to a list or object literal, such as [1, 2] or { a = 1 }. Each
// element is given as HCL source text. An element of an object has the form `key = value`.
func (f *File) AddElements(listOrObject hclsyntax.Expression, elements ...string) []Edit {
	existing := elementRanges(listOrObject)
	_, isList := listOrObject.(*hclsyntax.TupleConsExpr)
	closing := listOrObject.Range().End.Byte - 1
	indentation := f.indentationOfLineAt(closing)
	if !f.isFirstOnItsLine(closing) {
		text := f.indentLinesAfterFirst(strings.Join(elements, ", "), indentation)
		if len(existing) > 0 {
			last := existing[len(existing)-1].End.Byte
			return []Edit{f.newEdit(last, last, ", "+text)}
		}
		if !isList {
			text = " " + text + " "
		}
		opening := listOrObject.Range().Start.Byte + 1
		return []Edit{f.newEdit(opening, opening+countLeadingSpacesAndTabs(f.Text[opening:]), text)}
	}

	// At this point the list or object literal is known to have its closing bracket on a separate line. Follow that
	// style, and put each new element on a line of its own.
	var edits []Edit
	indentation += "  "
	usesCommas := isList
	if len(existing) > 0 {
		last := existing[len(existing)-1]
		if f.isFirstOnItsLine(last.Start.Byte) {
			indentation = f.indentationOfLineAt(last.Start.Byte)
		}
		_, hasComma := f.offsetAfterTrailingComma(last)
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
		edits = append(edits, f.newEdit(at, at, f.indentAndEndWithNewline(element, indentation)))
	}
	return edits
}

// RemoveElements returns the edits that delete the elements with the given indexes from a list or object literal, such
// as [1, 2] or { a = 1 }.
func (f *File) RemoveElements(listOrObject hclsyntax.Expression, indexes []int) []Edit {
	existing := elementRanges(listOrObject)
	lastKept := len(existing) - 1
	for slices.Contains(indexes, lastKept) {
		lastKept--
	}
	var edits []Edit
	for _, index := range indexes {
		element := existing[index]
		if index > lastKept && lastKept >= 0 && existing[index-1].End.Line == element.Start.Line {
			// No element after this one is kept, and the previous element is on the same line. So delete this element
			// together with the comma before it. For example, deleting b from [a, b] gives [a].
			edits = append(edits, f.newEdit(existing[index-1].End.Byte, element.End.Byte, ""))
			continue
		}
		if end, hasComma := f.offsetAfterTrailingComma(element); hasComma {
			element.End.Byte = end
		}
		edits = append(edits, f.DeleteSourceRange(element))
	}
	return edits
}

// InsertElementBefore returns the edit that inserts newElement, which is HCL source text, into a list literal just
// before existingElement.
func (f *File) InsertElementBefore(existingElement hclsyntax.Expression, newElement string) Edit {
	at := existingElement.Range().Start.Byte
	separator := ", "
	if f.isFirstOnItsLine(at) {
		separator = "," + f.newline + f.indentationOfLineAt(at)
	}
	return f.newEdit(at, at, f.indentLinesAfterFirst(newElement, f.indentationOfLineAt(at))+separator)
}
