package edit

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// File is a parsed Terraform configuration file or .tfvars file. Its editing methods, such as AddArgument, return Edit
// values that describe a change, and do not modify the File.
type File struct {
	// Name is the file's path, relative to the root module's folder. Text is the file's content without any byte
	// order mark.
	Name string
	Text []byte
	// Body is the file's HCL syntax tree. It is nil for a .tf.json or .tfvars.json file. The only edit that this
	// package supports in a JSON file is to replace an existing value.
	Body *hclsyntax.Body

	tokens hclsyntax.Tokens
	// newline is the line ending that the file uses: "\n" or "\r\n".
	newline string
}

// Parse parses the text of a Terraform configuration file or .tfvars file, so that the file can be edited. It returns
// an error if the text is not valid HCL, or not valid JSON for a JSON file.
func Parse(name string, text []byte) (*File, error) {
	parsed, diags := config.ParseFileContent(name, text)
	if diags.HasErrors() {
		return nil, diags
	}
	file := &File{Name: name, Text: text, newline: "\n"}
	if bytes.Contains(text, []byte("\r\n")) {
		file.newline = "\r\n"
	}
	if body, isNative := parsed.Body.(*hclsyntax.Body); isNative {
		file.Body = body
		file.tokens, _ = hclsyntax.LexConfig(text, name, hcl.InitialPos)
	}
	return file, nil
}

// generatedNotice matches the signs that a program generated a file: a comment at the top such as "Code generated" or
// "do not edit", or the "metadata" entry with which CDK for Terraform starts its JSON files.
var generatedNotice = regexp.MustCompile(
	`(?i)\A(\s*(#|//|/\*|\*).*\n)*?\s*(#|//|/\*|\*)` +
		`(\W*(code |(this )?file (is |was |has been )?)?(auto(matically)?[- ]?)?generated\b[^_]|.*do not (edit|modify))|\A\s*\{\s*"//": \{\s*"metadata"`)

// HasGeneratedCodeNotice reports whether the file starts with a notice that a program generated it, such as "do not
// edit". An edit to such a file would be lost the next time that the program runs.
func (f *File) HasGeneratedCodeNotice() bool { return generatedNotice.Match(f.Text) }

// SourceText returns the text at a range of the file.
func (f *File) SourceText(at hcl.Range) string { return string(f.Text[at.Start.Byte:at.End.Byte]) }

// ReplaceText returns the edit that replaces the source at a range with the given text. If the text has several lines,
// they are joined with the file's line ending, and each line after the first is indented like the line on which the
// range starts.
func (f *File) ReplaceText(at hcl.Range, text string) Edit {
	return f.newEdit(at.Start.Byte, at.End.Byte, f.indentLinesAfterFirst(text, f.indentationOfLineAt(at.Start.Byte)))
}

func (f *File) newEdit(start, end int, text string) Edit {
	return Edit{File: f.Name, Start: start, End: end, Text: text}
}

// SyntaxNodesContainingOffset returns the blocks, arguments and expressions that contain a byte offset, the outermost
// first.
func (f *File) SyntaxNodesContainingOffset(offset int) []hclsyntax.Node {
	var nodes []hclsyntax.Node
	for _, item := range f.topLevelArgumentsAndBlocks() {
		if !item.Range().ContainsOffset(offset) {
			continue
		}
		_ = hclsyntax.VisitAll(item, func(node hclsyntax.Node) hcl.Diagnostics {
			switch node.(type) {
			case *hclsyntax.Block, *hclsyntax.Attribute, hclsyntax.Expression:
				if node.Range().ContainsOffset(offset) {
					nodes = append(nodes, node)
				}
			}
			return nil
		})
	}
	return nodes
}

// InnermostBlockContainingOffset returns the most deeply nested block that contains a byte offset, or nil if the offset is
// outside all blocks.
func (f *File) InnermostBlockContainingOffset(offset int) *hclsyntax.Block {
	for _, node := range slices.Backward(f.SyntaxNodesContainingOffset(offset)) {
		if block, isBlock := node.(*hclsyntax.Block); isBlock {
			return block
		}
	}
	return nil
}

func (f *File) topLevelArgumentsAndBlocks() []hclsyntax.Node {
	if f.Body == nil {
		return nil
	}
	return argumentsAndBlocksOfBody(f.Body)
}

// argumentsAndBlocksOfBody returns the arguments and the nested blocks of a body, in no particular order.
func argumentsAndBlocksOfBody(body *hclsyntax.Body) []hclsyntax.Node {
	items := make([]hclsyntax.Node, 0, len(body.Attributes)+len(body.Blocks))
	for _, attribute := range body.Attributes {
		items = append(items, attribute)
	}
	for _, block := range body.Blocks {
		items = append(items, block)
	}
	return items
}

func (f *File) startOfLineAt(offset int) int { return bytes.LastIndexByte(f.Text[:offset], '\n') + 1 }

func (f *File) indentationOfLineAt(offset int) string {
	start := f.startOfLineAt(offset)
	return string(f.Text[start : start+countLeadingSpacesAndTabs(f.Text[start:])])
}

// isFirstOnItsLine reports whether only spaces and tabs stand between the start of the line and an offset.
func (f *File) isFirstOnItsLine(offset int) bool {
	return f.startOfLineAt(offset)+len(f.indentationOfLineAt(offset)) == offset
}

func countLeadingSpacesAndTabs(text []byte) int { return len(text) - len(bytes.TrimLeft(text, " \t")) }

// tokensFromOffset returns the file's HCL tokens that start at or after a byte offset.
func (f *File) tokensFromOffset(offset int) hclsyntax.Tokens {
	first, _ := slices.BinarySearchFunc(f.tokens, offset, func(token hclsyntax.Token, offset int) int { return token.Range.Start.Byte - offset })
	return f.tokens[first:]
}

// startOfNextLine returns the byte offset at which the line after the given offset starts, or the file's length if
// there is no further line. The rest of the current line may hold only white space and comments. If it holds any code,
// the results are 0 and false.
func (f *File) startOfNextLine(offset int) (next int, onlyCommentsFollow bool) {
	for _, token := range f.tokensFromOffset(offset) {
		switch {
		case token.Type == hclsyntax.TokenEOF || token.Type == hclsyntax.TokenNewline:
			return token.Range.End.Byte, true
		case token.Type != hclsyntax.TokenComment:
			return 0, false
		case bytes.HasSuffix(token.Bytes, []byte("\n")):
			return token.Range.End.Byte, true
		}
	}
	return len(f.Text), true
}

// indentLinesAfterFirst returns text with the given indentation added to every non-empty line except the first. It also
// converts the line breaks in text to the file's line ending.
func (f *File) indentLinesAfterFirst(text, indentation string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines[1:] {
		if line != "" {
			lines[i+1] = indentation + line
		}
	}
	return strings.Join(lines, f.newline)
}

// indentAndEndWithNewline prepares text for insertion between two lines of the file. It indents the lines of text, and
// ends each one with the file's line ending.
func (f *File) indentAndEndWithNewline(text, indentation string) string {
	return indentation + f.indentLinesAfterFirst(text, indentation) + f.newline
}
