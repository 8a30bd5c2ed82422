package graph

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// minSeparator is used when a string that came from a template, such as "${a} and ${b}", is split back into its
// interpolated values. The literal text between two interpolations is trusted as a separator only if it has at least
// this many bytes. A shorter text, such as "-", could also occur inside one of the values, which may be a secret.
const minSeparator = 4

// InterpolatedPartsOfSecret returns the parts of a sensitive string that came from interpolations. For the expression
// "https://hooks.example/${var.token}", that is the token. The expression must be a string template, or refer to one
// through local values and module arguments. Otherwise the whole string is returned.
func (s ReferenceScope) InterpolatedPartsOfSecret(expr hcl.Expression, value string) []string {
	node := ScopedExpression{s, expr}
	for range config.MaxNesting {
		native, _ := config.ToNativeSyntax(node.Expr)
		if template, isTemplate := native.(*hclsyntax.TemplateExpr); isTemplate {
			return extractInterpolatedSubstrings(template, value)
		}
		if wrap, isWrap := native.(*hclsyntax.TemplateWrapExpr); isWrap {
			native = wrap.Wrapped
		}
		reference, isReference := native.(*hclsyntax.ScopeTraversalExpr)
		if !isReference {
			break
		}
		edge := node.ResolveReference(reference.Traversal)
		if !refersToEntireLocalOrNonSecretVariable(edge) {
			break
		}
		node = edge.Sources[0]
	}
	return []string{value}
}

// refersToEntireLocalOrNonSecretVariable reports whether a reference is to an entire local value or variable, such as
// local.url, whose value is defined by exactly one expression. It returns false for a sensitive or ephemeral variable,
// because all of that variable's value is secret, however the calling module builds the value.
func refersToEntireLocalOrNonSecretVariable(reference ResolvedReference) bool {
	if len(reference.Rest) > 0 || len(reference.Sources) != 1 {
		return false
	}
	isPlainVariable := reference.Variable != nil && !reference.Variable.IsSensitiveOrEphemeral()
	return reference.Kind == addrs.Local || isPlainVariable
}

func extractInterpolatedSubstrings(template *hclsyntax.TemplateExpr, rendered string) []string {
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
	rest, starts := strings.CutPrefix(rendered, literals[0])
	rest, ends := strings.CutSuffix(rest, literals[len(literals)-1])
	if !starts || !ends || len(literals) == 1 {
		return []string{rendered}
	}
	var parts []string
	for _, separator := range literals[1 : len(literals)-1] {
		if before, after, found := strings.Cut(rest, separator); found && len(separator) >= minSeparator {
			parts, rest = append(parts, before), after
		} else if found && separator != "" {
			// The text between these two interpolations is short, like the "-" in "${a}-${b}". It may also occur inside
			// an interpolated secret, so the right place to split the string is unclear. Treat every piece between such
			// separators as a secret. The unsplit string is kept too.
			parts = append(parts, strings.Split(rest, separator)...)
		}
	}
	return append(parts, rest)
}
