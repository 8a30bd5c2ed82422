package config

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

// Files that are larger or more deeply nested than these limits are refused. HCL's parsers are recursive, and Go cannot
// recover from a stack overflow.
const (
	MaxFileSize = 32 << 20
	MaxNesting  = 200
)

// readSizeLimitedText reads at most MaxFileSize bytes, and drops a byte order mark.
func readSizeLimitedText(open func() (io.ReadCloser, error)) ([]byte, error) {
	file, err := open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return textfile.ReadAll(file, "it", MaxFileSize>>20)
}

// parseFile reads and parses a native or JSON file, chosen by its name. Even after an error it returns a file,
// with as much of the body as could be recovered.
func parseFile(name string, open func() (io.ReadCloser, error)) (*hcl.File, hcl.Diagnostics) {
	text, err := readSizeLimitedText(open)
	if err != nil {
		return &hcl.File{Body: hcl.EmptyBody()}, errorDiagnostics(nil, "Cannot read file", "%s cannot be read: %v.", name, err)
	}
	if diags := checkNestingDepth(name, text); diags != nil {
		return &hcl.File{Body: hcl.EmptyBody(), Bytes: text}, diags
	}
	if strings.HasSuffix(name, ".json") {
		return json.Parse(text, name)
	}
	return hclsyntax.ParseConfig(text, name, hcl.InitialPos)
}

// parseConstantExpression evaluates a text, such as the value of a -var option, as an expression without variables
// or functions.
func parseConstantExpression(name, text string) (cty.Value, hcl.Diagnostics) {
	if diags := checkNestingDepth(name, []byte(text)); diags != nil {
		return cty.DynamicVal, diags
	}
	expr, diags := hclsyntax.ParseExpression([]byte(text), name, hcl.InitialPos)
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	return expr.Value(nil)
}

// checkNestingDepth returns an error if source text is nested deeper than MaxNesting.
func checkNestingDepth(name string, text []byte) hcl.Diagnostics {
	// First estimate the nesting depth from the raw bytes, which is far cheaper than splitting the text into HCL
	// tokens. The estimate also counts brackets inside strings and comments. So if the estimate exceeds the limit, the
	// depth is measured again from the tokens.
	var rough nestingDepthCounter
	if !slices.ContainsFunc(text, rough.isTooDeepAfterReading) {
		return nil
	}
	var exact nestingDepthCounter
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
		if exact.isTooDeepAfterReading(last) {
			return errorDiagnostics(nil, "Nesting is too deep", "Line %d of %s is nested deeper than the limit of %d levels.",
				token.Range.Start.Line, name, MaxNesting)
		}
	}
	return nil
}

// nestingDepthCounter tracks how deeply the parser would have recursed at a point in the source.
type nestingDepthCounter struct{ brackets, unaryOperators int }

func (n *nestingDepthCounter) isTooDeepAfterReading(char byte) bool {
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

func errorDiagnostics(at *hcl.Range, summary, format string, args ...any) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(format, args...), Subject: at}}
}
