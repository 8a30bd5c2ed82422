package edit

import (
	"bytes"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// AddArgument returns the edits that add the line `name = expression` to a block, after the block's existing arguments.
// The parameter expression is HCL source text.
func (f *File) AddArgument(block *hclsyntax.Block, name, expression string) []Edit {
	text := name + " = " + expression
	if f.isOnOneLine(block) {
		return f.appendToSingleLineBlock(block, text)
	}
	after := block.OpenBraceRange.End.Byte
	for _, attribute := range block.Body.Attributes {
		// Skip depends_on when looking for the block's last argument. By convention depends_on comes last in a block,
		// so the new argument should go above it.
		if attribute.Name != "depends_on" {
			after = max(after, attribute.SrcRange.End.Byte)
		}
	}
	at, _ := f.startOfNextLine(after)
	return []Edit{f.newEdit(at, at, f.indentAndEndWithNewline(text, f.indentationInsideBlock(block)))}
}

// AddNestedBlock returns the edits that add a nested block at the end of the parent block. nestedBlockText is the HCL
// source of the whole new block, including its header and braces.
func (f *File) AddNestedBlock(parent *hclsyntax.Block, nestedBlockText string) []Edit {
	if f.isOnOneLine(parent) {
		return f.appendToSingleLineBlock(parent, nestedBlockText)
	}
	after := parent.OpenBraceRange.End.Byte
	blankLine := ""
	for _, item := range argumentsAndBlocksOfBody(parent.Body) {
		after = max(after, item.Range().End.Byte)
		blankLine = f.newline
	}
	at, _ := f.startOfNextLine(after)
	return []Edit{f.newEdit(at, at, blankLine+f.indentAndEndWithNewline(nestedBlockText, f.indentationInsideBlock(parent)))}
}

// AddBlockAfter returns the edit that puts a new top-level block after an existing one, with a blank line between them.
func (f *File) AddBlockAfter(existing *hclsyntax.Block, newBlockText string) Edit {
	at, _ := f.startOfNextLine(existing.Range().End.Byte)
	separator := f.newline
	if f.Text[at-1] != '\n' {
		separator += f.newline
	}
	return f.newEdit(at, at, separator+f.indentAndEndWithNewline(newBlockText, ""))
}

// isOnOneLine reports whether a block is written in HCL's single-line form, such as `metadata { name = "a" }`
// or `metadata {}`.
func (f *File) isOnOneLine(block *hclsyntax.Block) bool {
	_, onlyCommentsFollowBrace := f.startOfNextLine(block.OpenBraceRange.End.Byte)
	return !onlyCommentsFollowBrace
}

// appendToSingleLineBlock returns the edits that spread a block such as `metadata { name = "a" }` over several lines, and
// append text, a new argument or nested block, to its body. Two calls for the same block return identical edits for the
// line breaks. The results of both calls can therefore be applied together, once duplicate edits are removed.
func (f *File) appendToSingleLineBlock(block *hclsyntax.Block, text string) []Edit {
	outer := f.indentationOfLineAt(block.TypeRange.Start.Byte)
	inner := f.indentationInsideBlock(block)
	open, closing := block.OpenBraceRange.End.Byte, block.CloseBraceRange.Start.Byte
	contentStart := open + countLeadingSpacesAndTabs(f.Text[open:closing])
	contentEnd := open + len(bytes.TrimRight(f.Text[open:closing], " \t"))
	edits := []Edit{f.newEdit(open-1, closing, "{"+f.newline)}
	if contentStart < closing {
		// The single-line block has an argument between its braces. Put that argument on a line of its own, by
		// replacing the spaces before and after it with line breaks. The first edit also rewrites the opening brace, so
		// that it sorts before any other edit that starts at the argument.
		edits = []Edit{f.newEdit(open-1, contentStart, "{"+f.newline+inner), f.newEdit(contentEnd, closing, f.newline)}
	}
	return append(edits, f.newEdit(closing, closing, f.indentAndEndWithNewline(text, inner)), f.newEdit(closing, closing+1, outer+"}"))
}

// indentationInsideBlock returns the indentation for a line in a block's body. That is the indentation of the block's
// first argument or nested block. For an empty or single-line block, it is one level deeper than the block's header.
func (f *File) indentationInsideBlock(block *hclsyntax.Block) string {
	first := len(f.Text)
	for _, item := range argumentsAndBlocksOfBody(block.Body) {
		first = min(first, item.Range().Start.Byte)
	}
	if first < len(f.Text) && f.isFirstOnItsLine(first) {
		return f.indentationOfLineAt(first)
	}
	outer := f.indentationOfLineAt(block.TypeRange.Start.Byte)
	if strings.HasPrefix(outer, "\t") {
		return outer + "\t"
	}
	return outer + "  "
}

// DeleteSourceRange returns the edit that deletes the argument, block or collection element at a source range. If that
// would leave its line empty, the line is deleted too. A comment after the deleted code is kept.
func (f *File) DeleteSourceRange(at hcl.Range) Edit {
	start := at.Start.Byte
	end := at.End.Byte + countLeadingSpacesAndTabs(f.Text[at.End.Byte:])
	if f.Text[end-1] == '\r' {
		// In a file with CRLF line endings, HCL's source range for a heredoc includes the "\r" after the closing
		// marker. Exclude that byte from the deletion, so that the line ending stays whole.
		end--
	}
	if !f.isFirstOnItsLine(start) || !bytes.HasPrefix(f.Text[end:], []byte(f.newline)) {
		return f.newEdit(start, end, "")
	}
	start = f.startOfLineAt(start)
	end += len(f.newline)
	// If the line above the deleted lines is blank, and the line below them is blank or starts with a closing brace,
	// delete the blank line above as well. The file then has no double blank line, and no blank line at the end of
	// a block.
	rest := bytes.TrimLeft(f.Text[end:], " \t")
	endsParagraph := bytes.HasPrefix(rest, []byte(f.newline)) || bytes.HasPrefix(rest, []byte("}"))
	if endsParagraph && bytes.HasSuffix(f.Text[:start], []byte(f.newline+f.newline)) {
		start -= len(f.newline)
	}
	return f.newEdit(start, end, "")
}
