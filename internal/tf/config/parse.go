package config

import (
	"fmt"
	"io"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/json"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

// Input beyond these limits is refused. HCL's parsers recurse, and a stack overflow cannot be caught.
const (
	MaxFileSize = 32 << 20
	MaxNesting  = 200
)

// readText reads at most MaxFileSize bytes, and drops a byte order mark.
func readText(open func() (io.ReadCloser, error)) ([]byte, error) {
	file, err := open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return textfile.ReadAll(file, "it", MaxFileSize>>20)
}

// parseFile always returns a file, with as much of a body as could be recovered.
func parseFile(name string, open func() (io.ReadCloser, error)) (*hcl.File, hcl.Diagnostics) {
	text, err := readText(open)
	if err != nil {
		return &hcl.File{Body: hcl.EmptyBody()}, failure(nil, "Cannot read file", "%s cannot be read: %v.", name, err)
	}
	if diags := checkNesting(name, text); diags != nil {
		return &hcl.File{Body: hcl.EmptyBody(), Bytes: text}, diags
	}
	if strings.HasSuffix(name, ".json") {
		return json.Parse(text, name)
	}
	return hclsyntax.ParseConfig(text, name, hcl.InitialPos)
}

func checkNesting(name string, text []byte) hcl.Diagnostics {
	// Counting bytes is far cheaper than lexing, but also counts those in strings and comments.
	var rough nesting
	suspect := false
	for i := 0; i < len(text) && !suspect; i++ {
		suspect = rough.tooDeepAfter(text[i])
	}
	if !suspect {
		return nil
	}
	var exact nesting
	tokens, _ := hclsyntax.LexConfig(text, name, hcl.InitialPos)
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenQuotedLit, hclsyntax.TokenStringLit, hclsyntax.TokenComment, hclsyntax.TokenEOF:
			continue
		}
		last := token.Bytes[len(token.Bytes)-1]
		if token.Type == hclsyntax.TokenTemplateInterp || token.Type == hclsyntax.TokenTemplateControl {
			last = '{'
		}
		if exact.tooDeepAfter(last) {
			return failure(nil, "Nesting is too deep", "Line %d of %s is nested deeper than the limit of %d levels.",
				token.Range.Start.Line, name, MaxNesting)
		}
	}
	return nil
}

type nesting struct{ brackets, unaryOperators int }

func (n *nesting) tooDeepAfter(char byte) bool {
	switch char {
	case '(', '[', '{':
		n.brackets++
	case ')', ']', '}':
		n.brackets = max(n.brackets-1, 0)
	case '!', '-':
		n.unaryOperators++
	case ' ', '\t', '\r', '\n':
	default:
		n.unaryOperators = 0
	}
	return n.brackets+n.unaryOperators > MaxNesting
}

func failure(at *hcl.Range, summary, format string, args ...any) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(format, args...), Subject: at}}
}
