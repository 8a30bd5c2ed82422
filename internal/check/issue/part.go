package issue

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// wholeExpression is the place of a fault that concerns a whole argument, block or object.
const wholeExpression = "0"

// partOfExpression describes the part of a node's expression that lies at a range. The description
// holds the names that the part uses, and nothing of its layout or its literal values.
func partOfExpression(node *eval.Node, at hcl.Range) string {
	if node == nil || node.Expr == nil {
		return wholeExpression
	}
	at = withoutWrapping(node.Expr, at)
	parts := meaningfulParts(node.Expr)
	// Parts are listed outermost first, so the last one that holds the range is the smallest.
	failing := -1
	for i, part := range parts {
		if holds(part.Range(), at) {
			failing = i
		}
	}
	if failing < 0 || holds(at, parts[0].Range()) {
		return wholeExpression
	}
	names := namesIn(parts[failing])
	earlierAlike := 0
	for _, part := range parts[:failing] {
		if namesIn(part) == names {
			earlierAlike++
		}
	}
	return fmt.Sprintf("%s #%d step %d", names, earlierAlike, stepsBefore(parts[failing], at))
}

// withoutWrapping returns the range of x, if the given range is that of (x) or "${x}".
func withoutWrapping(expr hclsyntax.Expression, at hcl.Range) hcl.Range {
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

func holds(outer, inner hcl.Range) bool {
	return outer.Start.Byte <= inner.Start.Byte && inner.End.Byte <= outer.End.Byte
}

// meaningfulParts returns an expression and its subexpressions, outermost first. It leaves out the
// syntax that can be added or taken away without changing what the expression means.
func meaningfulParts(expr hclsyntax.Node) []hclsyntax.Node {
	var parts []hclsyntax.Node
	quotedKeys := map[hcl.Range]bool{}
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
			// A template's text is split into more or fewer literals, by how its lines are broken.
			if part.Val.Type() == cty.String {
				return nil
			}
		}
		parts = append(parts, part)
		return nil
	})
	return parts
}

// namesIn returns the references, attributes and functions that an expression names, in order.
func namesIn(expr hclsyntax.Node) string {
	var names []string
	for _, part := range meaningfulParts(expr) {
		if call, ok := part.(*hclsyntax.FunctionCallExpr); ok {
			names = append(names, call.Name+"()")
		}
		for _, step := range traversalOf(part) {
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

// stepsBefore tells apart the failures at .b and at .c in var.a.b.c.
func stepsBefore(part hclsyntax.Node, at hcl.Range) int {
	steps := 0
	for _, step := range traversalOf(part) {
		if step.SourceRange().End.Byte <= at.Start.Byte {
			steps++
		}
	}
	return steps
}

func traversalOf(part hclsyntax.Node) hcl.Traversal {
	switch part := part.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return part.Traversal
	case *hclsyntax.RelativeTraversalExpr:
		return part.Traversal
	default:
		return nil
	}
}
