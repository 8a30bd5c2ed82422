package issue

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// An issue's fingerprint (its stable ID) includes a text that identifies the subexpression that failed. wholeExpression
// is that text for an issue that concerns a whole argument, block or resource.
const wholeExpression = "0"

// subexpressionIDForFingerprint returns a text that identifies the subexpression at a source range, for use in an
// issue's fingerprint. The text is built from the variables, attributes and functions that the subexpression names, so
// it stays the same when the subexpression is reformatted or its literal values are changed.
func subexpressionIDForFingerprint(node *eval.ExprOrBlockNode, at hcl.Range) string {
	if node == nil || node.Expr == nil {
		return wholeExpression
	}
	at = rangeWithoutParenthesesOrInterpolation(node.Expr, at)
	parts := subexpressionsIgnoringParentheses(node.Expr)
	// Find the smallest subexpression that contains the failure's source range. The slice parts lists subexpressions
	// outermost first, so the last match is the smallest.
	failing := -1
	for i, part := range parts {
		if rangeContains(part.Range(), at) {
			failing = i
		}
	}
	if failing < 0 || rangeContains(at, parts[0].Range()) {
		return wholeExpression
	}
	names := referencedNamesIn(parts[failing])
	earlierAlike := 0
	for _, part := range parts[:failing] {
		if referencedNamesIn(part) == names {
			earlierAlike++
		}
	}
	return fmt.Sprintf("%s #%d step %d", names, earlierAlike, countTraversalStepsBefore(parts[failing], at))
}

// rangeWithoutParenthesesOrInterpolation returns the range of x, if the given range is that of (x) or "${x}".
func rangeWithoutParenthesesOrInterpolation(expr hclsyntax.Expression, at hcl.Range) hcl.Range {
	_ = hclsyntax.VisitAll(expr, func(part hclsyntax.Node) hcl.Diagnostics {
		if part.Range() != at {
			return nil
		}
		switch part := part.(type) {
		case *hclsyntax.ParenthesesExpr:
			at = part.Expression.Range()
		case *hclsyntax.TemplateWrapExpr:
			at = part.Wrapped.Range()
		}
		return nil
	})
	return at
}

func rangeContains(outer, inner hcl.Range) bool {
	return outer.Start.Byte <= inner.Start.Byte && inner.End.Byte <= outer.End.Byte
}

// subexpressionsIgnoringParentheses returns an expression and its subexpressions, outermost first. It leaves out syntax
// that does not change the meaning, such as parentheses and the quotes around a key.
func subexpressionsIgnoringParentheses(expr hclsyntax.Node) []hclsyntax.Node {
	var parts []hclsyntax.Node
	quotedKeys := map[hcl.Range]bool{}
	// joined holds the subexpressions to leave out of the result because they are only the start of a longer reference.
	// For example, var.a is left out when it is part of (var.a).b.
	joined := map[hclsyntax.Node]bool{}
	_ = hclsyntax.VisitAll(expr, func(part hclsyntax.Node) hcl.Diagnostics {
		switch part := part.(type) {
		case *hclsyntax.ParenthesesExpr, *hclsyntax.TemplateWrapExpr, hclsyntax.ChildScope:
			return nil
		case *hclsyntax.ObjectConsKeyExpr:
			quotedKeys[part.Range()] = true
			return nil
		case *hclsyntax.TemplateExpr:
			if part.IsStringLiteral() && quotedKeys[part.Range()] {
				return nil
			}
		case *hclsyntax.LiteralValueExpr:
			// String literals are skipped, because the parser splits a template into more or fewer string literals
			// depending on where the template's lines are broken.
			if part.Val.Type() == cty.String {
				return nil
			}
		}
		if joined[part] {
			return nil
		}
		_, pieces := traversalAtEndOfExpression(part)
		for _, piece := range pieces {
			joined[piece] = true
		}
		parts = append(parts, part)
		return nil
	})
	return parts
}

// referencedNamesIn returns the references, attributes and functions that an expression names, in order.
func referencedNamesIn(expr hclsyntax.Node) string {
	var names []string
	for _, part := range subexpressionsIgnoringParentheses(expr) {
		if call, ok := part.(*hclsyntax.FunctionCallExpr); ok {
			names = append(names, call.Name+"()")
		}
		traversal, _ := traversalAtEndOfExpression(part)
		for _, step := range traversal {
			switch step := step.(type) {
			case hcl.TraverseRoot:
				names = append(names, step.Name)
			case hcl.TraverseAttr:
				names = append(names, "."+step.Name)
			default:
				names = append(names, "[]")
			}
		}
	}
	return strings.Join(names, " ")
}

// countTraversalStepsBefore counts the steps of a traversal that come before a source range. This distinguishes a
// failure at .b from one at .c in var.a.b.c.
func countTraversalStepsBefore(expr hclsyntax.Node, position hcl.Range) int {
	steps := 0
	traversal, _ := traversalAtEndOfExpression(expr)
	for _, step := range traversal {
		if step.SourceRange().End.Byte <= position.Start.Byte {
			steps++
		}
	}
	return steps
}

// traversalAtEndOfExpression returns the attribute accesses and literal indexes at the end of an expression, joined
// into one traversal. The parser splits a traversal with parentheses, such as (var.a).b or var.a[(0)], into several
// syntax nodes. innerNodes lists the nested syntax nodes that were joined into the returned traversal.
func traversalAtEndOfExpression(expr hclsyntax.Node) (traversal hcl.Traversal, innerNodes []hclsyntax.Node) {
	var source hclsyntax.Expression
	switch expr := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return expr.Traversal, nil
	case *hclsyntax.RelativeTraversalExpr:
		source = expr.Source
		traversal = expr.Traversal
	case *hclsyntax.IndexExpr:
		key := config.WithoutParentheses(expr.Key)
		if !isLiteral(key) {
			return nil, nil
		}
		source = expr.Collection
		traversal = hcl.Traversal{hcl.TraverseIndex{SrcRange: expr.BracketRange}}
		innerNodes = []hclsyntax.Node{key}
	default:
		return nil, nil
	}
	source = config.WithoutParentheses(source)
	start, piecesOfStart := traversalAtEndOfExpression(source)
	if len(start) > 0 {
		innerNodes = append(innerNodes, source)
	}
	return slices.Concat(start, traversal), slices.Concat(innerNodes, piecesOfStart)
}

func isLiteral(expr hclsyntax.Expression) bool {
	if template, isTemplate := expr.(*hclsyntax.TemplateExpr); isTemplate {
		return template.IsStringLiteral()
	}
	_, isValue := expr.(*hclsyntax.LiteralValueExpr)
	return isValue
}
