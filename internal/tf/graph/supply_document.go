package graph

import (
	"reflect"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/document"
)

// DocumentMember is one member of a JSON or YAML document that an argument holds as a string.
type DocumentMember struct {
	// Text is the whole document, as the provider received it.
	Text string
	// Path is the member's path in the document, and Value is its value.
	Path  cty.Path
	Value cty.Value
}

// documentMemberType lets a DocumentMember be the last key of the path that the tracer follows. The tracer carries that key
// along like any other, until it reaches the expression that makes the document.
var documentMemberType = cty.Capsule("document member", reflect.TypeFor[DocumentMember]())

// FindSourceOfDocumentMember is like FindSourceOfArgumentValue, for one member of a JSON or YAML document. It finds the
// member's line inside a heredoc, or inside the argument of jsonencode or yamlencode.
func (t *ValueSourceTracer) FindSourceOfDocumentMember(
	module *config.Module,
	resource *config.Resource,
	instanceAddress string,
	location config.ArgumentLocation,
	remainingPath cty.Path,
	member DocumentMember,
) ValueSource {
	if location.Expr == nil {
		return ValueSource{}
	}
	path := compare.AppendPathStep(remainingPath, cty.IndexStep{Key: cty.CapsuleVal(documentMemberType, &member)})
	if source, found := t.FindSourceOfArgumentValue(module, resource, instanceAddress, location, path, member.Value); found {
		return source
	}
	// The member's value cannot be worked out from the source. Its line is still known if there is only one candidate.
	t.steps = 0
	candidates := t.possibleValuesOf(t.scopeAtArgumentLocation(module, resource, instanceAddress, location), location.Expr, location.Range, keysOfPath(path))
	if len(candidates) == 1 {
		return ValueSource{At: candidates[0].at}
	}
	return ValueSource{}
}

func keysOfPath(path cty.Path) []cty.Value {
	keys := make([]cty.Value, len(path))
	for i, step := range path {
		keys[i] = compare.StepKey(step)
	}
	return keys
}

// traceIntoDocument returns the values that a member may have, given the expression that makes its document. It returns
// false if the expression only passes on a document that is made elsewhere.
func (t *ValueSourceTracer) traceIntoDocument(
	s *valueTracingScope,
	expr hclsyntax.Expression,
	at hcl.Range,
	member *DocumentMember,
) (found []possibleValueWithSourceRange, makesDocument bool) {
	switch e := expr.(type) {
	case *hclsyntax.FunctionCallExpr:
		if (e.Name == "jsonencode" || e.Name == "yamlencode") && len(e.Args) == 1 {
			return t.possibleValuesOf(s, e.Args[0], at, keysOfPath(member.Path)), true
		}
	case *hclsyntax.TemplateExpr:
		return findMemberInTemplate(e, member), true
	}
	return nil, false
}

// findMemberInTemplate returns the place in a heredoc or a quoted string where a member of its document is written. It
// finds the member's line in the finished text, and then the literal part of the template that produced that line.
func findMemberInTemplate(template *hclsyntax.TemplateExpr, member *DocumentMember) []possibleValueWithSourceRange {
	line := document.LineOfMember(member.Text, member.Path)
	if line == 0 {
		return nil
	}
	lines := strings.SplitAfter(member.Text, "\n")
	lineStart := len(strings.Join(lines[:line-1], ""))
	lineEnd := lineStart + len(lines[line-1])
	firstCharacter := lineEnd - len(strings.TrimLeft(lines[line-1], " \t"))
	searched := 0
	for _, part := range template.Parts {
		literal, isLiteral := part.(*hclsyntax.LiteralValueExpr)
		if !isLiteral || literal.Val.Type() != cty.String {
			continue
		}
		text := literal.Val.AsString()
		skipped := strings.Index(member.Text[searched:], text)
		if skipped < 0 {
			return nil
		}
		start := searched + skipped
		searched = start + len(text)
		if firstCharacter < start || firstCharacter >= searched {
			continue
		}
		found := possibleValueWithSourceRange{value: cty.DynamicVal, at: literal.SrcRange}
		// A quoted string is on one line of the source, however many lines its text has.
		if literal.SrcRange.End.Line > literal.SrcRange.Start.Line {
			found.at.Start.Line += strings.Count(member.Text[start:firstCharacter], "\n")
		}
		if lineEnd <= searched && member.Value.Type().IsPrimitiveType() && strings.Contains(lines[line-1], compare.PrimitiveAsString(member.Value)) {
			found.value = member.Value
		}
		return []possibleValueWithSourceRange{found}
	}
	return nil
}
