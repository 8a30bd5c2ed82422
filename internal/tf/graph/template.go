package graph

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// minSeparator is the shortest literal text between two interpolations at which a string is trusted to split
// correctly. A shorter one, such as "-", could as well occur inside a secret.
const minSeparator = 4

// InterpolatedPartsOfSecret returns the parts of a sensitive string that came from interpolations: for
// "https://hooks.example/${var.token}", the token. It returns the whole value unless the expression is a template,
// or refers to one through local values and module arguments.
func (s Scope) InterpolatedPartsOfSecret(expr hcl.Expression, value string) []string {
	node := ScopedExpression{s, expr}
	for range config.MaxNesting {
		native, _ := config.ToNativeSyntax(node.Expr)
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
		edge := node.ResolveReference(reference.Traversal)
		if !isAliasOfOneExpression(edge) {
			break
		}
		node = edge.Sources[0]
	}
	return []string{value}
}

// isAliasOfOneExpression reports whether a reference has exactly the value of one other expression, as a local value or a
// module's variable has. A sensitive variable does not count, because all of it is secret, however the caller
// builds it.
func isAliasOfOneExpression(edge ResolvedReference) bool {
	if len(edge.Rest) > 0 || len(edge.Sources) != 1 {
		return false
	}
	isPlainVariable := edge.Variable != nil && !edge.Variable.Secret()
	return edge.Kind == addrs.Local || isPlainVariable
}

func interpolatedParts(template *hclsyntax.TemplateExpr, value string) []string {
	// Collect the template's literal text: literals[i] precedes the i-th interpolation, and the last entry follows
	// the last interpolation.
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
			// A short separator may be a part of the secret. Treat each piece as secret, and keep the unsplit text
			// too.
			parts = append(parts, strings.Split(rest, separator)...)
		}
	}
	return append(parts, rest)
}
