package edit

import (
	"bytes"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// AddArgument returns the edits that add an argument to a block, after the last argument that it has. expression is
// HCL text.
func (f *File) AddArgument(block *hclsyntax.Block, name, expression string) []Edit {
	text := name + " = " + expression
	if isOnOneLine(block) {
		return f.addToBlockOnOneLine(block, text)
	}
	after := block.OpenBraceRange.End.Byte
	for _, attribute := range block.Body.Attributes {
		// By convention, depends_on stays at the end of its block.
		if attribute.Name != "depends_on" {
			after = max(after, attribute.SrcRange.End.Byte)
		}
	}
	at, _ := f.startOfNextLine(after)
	return []Edit{f.newEdit(at, at, f.asWholeLines(text, f.indentationInsideBlock(block)))}
}

// AddNestedBlock returns the edits that add a block at the end of another block. text is the whole new block.
func (f *File) AddNestedBlock(block *hclsyntax.Block, text string) []Edit {
	if isOnOneLine(block) {
		return f.addToBlockOnOneLine(block, text)
	}
	after := block.OpenBraceRange.End.Byte
	blankLine := ""
	for _, item := range itemsOfBody(block.Body) {
		after = max(after, item.Range().End.Byte)
		blankLine = f.newline
	}
	at, _ := f.startOfNextLine(after)
	return []Edit{f.newEdit(at, at, blankLine+f.asWholeLines(text, f.indentationInsideBlock(block)))}
}

// AddBlockAfter returns the edit that puts a new top-level block after an existing one, with a blank line between them.
func (f *File) AddBlockAfter(block *hclsyntax.Block, text string) Edit {
	at, _ := f.startOfNextLine(block.Range().End.Byte)
	separator := f.newline
	if f.Text[at-1] != '\n' {
		separator += f.newline
	}
	return f.newEdit(at, at, separator+f.asWholeLines(text, ""))
}

// isOnOneLine reports whether a block has the short form, in which its only argument follows the opening brace on the
// same line.
func isOnOneLine(block *hclsyntax.Block) bool {
	line := block.OpenBraceRange.Start.Line
	for _, attribute := range block.Body.Attributes {
		if attribute.SrcRange.Start.Line == line {
			return true
		}
	}
	return block.CloseBraceRange.Start.Line == line
}

// addToBlockOnOneLine spreads a block such as `metadata { name = "a" }` over several lines, and adds text to it.
// The edits that spread the block are the same for any text, so several additions to one block can be combined.
func (f *File) addToBlockOnOneLine(block *hclsyntax.Block, text string) []Edit {
	outer := f.indentationOfLineAt(block.TypeRange.Start.Byte)
	inner := f.indentationInsideBlock(block)
	open, closing := block.OpenBraceRange.End.Byte, block.CloseBraceRange.Start.Byte
	contentStart := open + countLeadingBlanks(f.Text[open:closing])
	contentEnd := open + len(bytes.TrimRight(f.Text[open:closing], " \t"))
	edits := []Edit{f.newEdit(open-1, closing, "{"+f.newline)}
	if contentStart < closing {
		// Each of these two edits takes in a neighbouring byte where there are no blanks, which keeps them in order.
		edits = []Edit{f.newEdit(open-1, contentStart, "{"+f.newline+inner), f.newEdit(contentEnd, closing, f.newline)}
	}
	return append(edits, f.newEdit(closing, closing, f.asWholeLines(text, inner)), f.newEdit(closing, closing+1, outer+"}"))
}

// indentationInsideBlock returns the indentation that the lines inside a block have, or should have if there are none yet.
func (f *File) indentationInsideBlock(block *hclsyntax.Block) string {
	first := len(f.Text)
	for _, item := range itemsOfBody(block.Body) {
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

// Remove returns the edit that takes out the argument, block or element at a range. If nothing else is on its lines,
// the lines go too. A comment that follows it stays.
func (f *File) Remove(at hcl.Range) Edit {
	start := at.Start.Byte
	end := at.End.Byte + countLeadingBlanks(f.Text[at.End.Byte:])
	if f.Text[end-1] == '\r' {
		// The range of a heredoc takes in half of the line ending that follows it.
		end--
	}
	if !f.isFirstOnItsLine(start) || !bytes.HasPrefix(f.Text[end:], []byte(f.newline)) {
		return f.newEdit(start, end, "")
	}
	start = f.startOfLineAt(start)
	end += len(f.newline)
	// Leave neither two blank lines in a row, nor a blank line before a closing brace.
	rest := bytes.TrimLeft(f.Text[end:], " \t")
	endsParagraph := bytes.HasPrefix(rest, []byte(f.newline)) || bytes.HasPrefix(rest, []byte("}"))
	if endsParagraph && bytes.HasSuffix(f.Text[:start], []byte(f.newline+f.newline)) {
		start -= len(f.newline)
	}
	return f.newEdit(start, end, "")
}
