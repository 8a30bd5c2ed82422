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

// File is a parsed configuration file or variable file, for which edits can be built.
type File struct {
	// Name is relative to the root module. Text is the file's content without any byte order mark.
	Name string
	Text []byte
	// Body is nil for a file in the JSON syntax. In such a file, only values can be replaced.
	Body *hclsyntax.Body

	tokens hclsyntax.Tokens
	// newline is "\n" or "\r\n", whichever the file uses.
	newline string
}

// Parse returns an error if the text is not valid.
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

// generatedNotice matches the notice with which a program marks its output: in the comments at the top of a file, or in
// the metadata that CDK for Terraform writes.
var generatedNotice = regexp.MustCompile(
	`(?i)\A(\s*(#|//|/\*|\*).*\n)*?\s*(#|//|/\*|\*)` +
		`(\W*(code |(this )?file (is |was |has been )?)?(auto(matically)?[- ]?)?generated\b[^_]|.*do not (edit|modify))|\A\s*\{\s*"//": \{\s*"metadata"`)

// IsGenerated reports whether the file says that a program has written it, so that an edit would not last.
func (f *File) IsGenerated() bool { return generatedNotice.Match(f.Text) }

// SourceText returns the text at a range of the file.
func (f *File) SourceText(at hcl.Range) string { return string(f.Text[at.Start.Byte:at.End.Byte]) }

// ReplaceText returns the edit that puts other text at a range. Each line after the first gets the file's line ending,
// and the indentation of the line on which the range starts.
func (f *File) ReplaceText(at hcl.Range, text string) Edit {
	return f.newEdit(at.Start.Byte, at.End.Byte, f.indentFollowingLines(text, f.indentationOfLineAt(at.Start.Byte)))
}

func (f *File) newEdit(start, end int, text string) Edit {
	return Edit{File: f.Name, Start: start, End: end, Text: text}
}

// NodesAround returns the blocks, arguments and expressions that contain a byte offset, the outermost first.
func (f *File) NodesAround(offset int) []hclsyntax.Node {
	var nodes []hclsyntax.Node
	for _, item := range f.topLevelItems() {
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

// InnermostBlockAround returns the block that most closely contains a byte offset, or nil if no block does.
func (f *File) InnermostBlockAround(offset int) *hclsyntax.Block {
	for _, node := range slices.Backward(f.NodesAround(offset)) {
		if block, isBlock := node.(*hclsyntax.Block); isBlock {
			return block
		}
	}
	return nil
}

func (f *File) topLevelItems() []hclsyntax.Node {
	if f.Body == nil {
		return nil
	}
	return itemsOfBody(f.Body)
}

// itemsOfBody returns the arguments and the nested blocks of a body, in no particular order.
func itemsOfBody(body *hclsyntax.Body) []hclsyntax.Node {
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
	return string(f.Text[start : start+countLeadingBlanks(f.Text[start:])])
}

// isFirstOnItsLine reports whether only spaces and tabs stand between the start of the line and an offset.
func (f *File) isFirstOnItsLine(offset int) bool {
	return f.startOfLineAt(offset)+len(f.indentationOfLineAt(offset)) == offset
}

func countLeadingBlanks(text []byte) int { return len(text) - len(bytes.TrimLeft(text, " \t")) }

// tokensFrom returns the tokens that start at or after an offset.
func (f *File) tokensFrom(offset int) hclsyntax.Tokens {
	first, _ := slices.BinarySearchFunc(f.tokens, offset, func(token hclsyntax.Token, offset int) int { return token.Range.Start.Byte - offset })
	return f.tokens[first:]
}

// startOfNextLine returns the offset of the line after the one that contains offset. It returns false if more code
// follows on the same line. A comment is not code. On the file's last line, the result is the length of the file.
func (f *File) startOfNextLine(offset int) (next int, onlyCommentsFollow bool) {
	for _, token := range f.tokensFrom(offset) {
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

// indentFollowingLines gives each line of a text after the first an indentation and the file's line ending.
func (f *File) indentFollowingLines(text, indentation string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines[1:] {
		if line != "" {
			lines[i+1] = indentation + line
		}
	}
	return strings.Join(lines, f.newline)
}

// asWholeLines returns a text as complete lines of this file, each with the indentation.
func (f *File) asWholeLines(text, indentation string) string {
	return indentation + f.indentFollowingLines(text, indentation) + f.newline
}
