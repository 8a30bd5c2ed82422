package config

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// minSeparator is the length of the shortest literal that is trusted to stand between two
// interpolations. A shorter one, such as "-", is as likely to be found inside a secret.
const minSeparator = 4

// SecretParts returns the parts of a tainted expression's value that the source does not spell
// out: of "https://hooks.example/${var.token}", the token. It is the whole value unless the
// expression is a template, or hands one on through local values and module calls.
func (s *Sensitivity) SecretParts(module *Module, expr hcl.Expression, value string) []string {
	for range MaxNesting {
		native, _ := Native(expr)
		if template, ok := native.(*hclsyntax.TemplateExpr); ok {
			return interpolatedParts(template, value)
		}
		if wrap, ok := native.(*hclsyntax.TemplateWrapExpr); ok {
			native = wrap.Wrapped
		}
		reference, ok := native.(*hclsyntax.ScopeTraversalExpr)
		if !ok || len(reference.Traversal) != 2 {
			break
		}
		names := namesIn(reference.Traversal)
		from, isChild := s.callers[module]
		switch variable := module.Variables[names[1]]; {
		case names[0] == "local":
			expr = expression(module.Locals[names[1]])
		// A sensitive variable is secret as a whole, whatever its caller makes it from.
		case names[0] == "var" && isChild && variable != nil && !variable.Secret():
			module, expr = from.module, expression(from.call.Arguments[names[1]])
		default:
			expr = nil
		}
		if expr == nil {
			break
		}
	}
	return []string{value}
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
