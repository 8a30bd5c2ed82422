package graph

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// minSeparator is the length of the shortest literal that is trusted to stand between two
// interpolations. A shorter one, such as "-", is as likely to be found inside a secret.
const minSeparator = 4

// SecretParts returns the parts of a tainted expression's value that the source does not spell
// out: of "https://hooks.example/${var.token}", the token. It is the whole value unless the
// expression is a template, or hands one on through local values and module calls.
func (s Scope) SecretParts(expr hcl.Expression, value string) []string {
	node := Node{s, expr}
	for range config.MaxNesting {
		native, _ := config.Native(node.Expr)
		if template, isTemplate := native.(*hclsyntax.TemplateExpr); isTemplate {
			return interpolatedParts(template, value)
		}
		if wrap, isWrap := native.(*hclsyntax.TemplateWrapExpr); isWrap {
			native = wrap.Wrapped
		}
		reference, isReference := native.(*hclsyntax.ScopeTraversalExpr)
		if !isReference {
			break
		}
		edge := node.Follow(reference.Traversal)
		if !handsOnWhole(edge) {
			break
		}
		node = edge.Sources[0]
	}
	return []string{value}
}

// handsOnWhole reports whether a reference gives the very value of one other expression. A sensitive
// variable does not count, because it is secret as a whole, whatever its caller makes it from.
func handsOnWhole(edge Edge) bool {
	if len(edge.Rest) > 0 || len(edge.Sources) != 1 {
		return false
	}
	isPlainVariable := edge.Variable != nil && !edge.Variable.Secret()
	return edge.Kind == addrs.Local || isPlainVariable
}

func interpolatedParts(template *hclsyntax.TemplateExpr, value string) []string {
	// literals[i] stands before the i-th interpolation, and the last one after them all.
	literals := []string{""}
	for _, part := range template.Parts {
		if literal, ok := part.(*hclsyntax.LiteralValueExpr); ok && literal.Val.Type() == cty.String {
			literals[len(literals)-1] += literal.Val.AsString()
		} else {
			literals = append(literals, "")
		}
	}
	rest, starts := strings.CutPrefix(value, literals[0])
	rest, ends := strings.CutSuffix(rest, literals[len(literals)-1])
	if !starts || !ends || len(literals) == 1 {
		return []string{value}
	}
	var parts []string
	for _, separator := range literals[1 : len(literals)-1] {
		if before, after, found := strings.Cut(rest, separator); found && len(separator) >= minSeparator {
			parts, rest = append(parts, before), after
		} else if found && separator != "" {
			// The stretch across a short separator stays secret, and so does each side alone.
			parts = append(parts, strings.Split(rest, separator)...)
		}
	}
	return append(parts, rest)
}
