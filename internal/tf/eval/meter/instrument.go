package meter

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Instrument returns a copy of expr that measures its intermediate values as it is evaluated, and stops when they
// pass the limits. It reports to the Meter in the evaluation context. The original is not changed.
//
// If evaluatesBothOperands returns true, && and || fail on an error in either operand, as in older releases of
// Terraform. It is called only when that affects the result.
func Instrument(expr hclsyntax.Expression, evaluatesBothOperands func() bool) hclsyntax.Expression {
	return (&copier{mentions: map[string]int{}, evaluatesBothOperands: evaluatesBothOperands}).copy(expr)
}

// freeMentions is how often an expression may refer to the same value before the size of each further reference is
// measured. Measuring every reference would slow down ordinary expressions.
const freeMentions = 8

// selectors are the functions whose result is a bool, a count, or a part of one argument. It cannot outgrow the
// arguments, so it is not measured.
var selectors = []string{"try", "can", "lookup", "length", "coalesce", "coalescelist", "element", "contains", "one", "compact", "keys", "values"}

type copier struct {
	mentions              map[string]int
	evaluatesBothOperands func() bool
}

func (c *copier) copy(expr hclsyntax.Expression) hclsyntax.Expression {
	switch expr := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		if expr.Val.Type() == cty.Number && IsHugeNumber(expr.Val) {
			return count(expr, Size)
		}
	case *hclsyntax.ScopeTraversalExpr:
		name := spelling(expr.Traversal)
		c.mentions[name]++
		if c.mentions[name] > freeMentions {
			return count(expr, Size)
		}
	case *hclsyntax.FunctionCallExpr:
		return c.call(*expr)
	case *hclsyntax.ForExpr:
		return c.loop(*expr)
	case *hclsyntax.BinaryOpExpr:
		return c.binary(*expr)
	case *hclsyntax.SplatExpr:
		return &hclsyntax.SplatExpr{
			Source: c.copy(expr.Source), Each: c.copy(expr.Each), Item: expr.Item,
			SrcRange: expr.SrcRange, MarkerRange: expr.MarkerRange,
		}
	default:
		return c.copyOperands(expr)
	}
	return expr
}

// copyOperands copies an expression and instruments its operands. It handles the kinds of expression whose own
// result rarely needs measuring.
func (c *copier) copyOperands(expr hclsyntax.Expression) hclsyntax.Expression {
	switch expr := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return &hclsyntax.ParenthesesExpr{Expression: c.copy(expr.Expression), SrcRange: expr.SrcRange}
	case *hclsyntax.TemplateWrapExpr:
		return &hclsyntax.TemplateWrapExpr{Wrapped: c.copy(expr.Wrapped), SrcRange: expr.SrcRange}
	case *hclsyntax.TemplateJoinExpr:
		return &hclsyntax.TemplateJoinExpr{Tuple: c.copy(expr.Tuple)}
	case *hclsyntax.TemplateExpr:
		return &hclsyntax.TemplateExpr{Parts: c.copyAll(expr.Parts), SrcRange: expr.SrcRange}
	case *hclsyntax.TupleConsExpr:
		return &hclsyntax.TupleConsExpr{Exprs: c.copyAll(expr.Exprs), SrcRange: expr.SrcRange, OpenRange: expr.OpenRange}
	case *hclsyntax.RelativeTraversalExpr:
		return &hclsyntax.RelativeTraversalExpr{Source: c.copy(expr.Source), Traversal: expr.Traversal, SrcRange: expr.SrcRange}
	case *hclsyntax.IndexExpr:
		return &hclsyntax.IndexExpr{
			Collection: c.copy(expr.Collection), Key: c.copy(expr.Key),
			SrcRange: expr.SrcRange, OpenRange: expr.OpenRange, BracketRange: expr.BracketRange,
		}
	case *hclsyntax.UnaryOpExpr:
		copied := *expr
		copied.Val = c.copy(expr.Val)
		if expr.Op == hclsyntax.OpNegate {
			return count(&copied, Size)
		}
		return &copied
	case *hclsyntax.ConditionalExpr:
		return &hclsyntax.ConditionalExpr{
			Condition: c.copy(expr.Condition), TrueResult: c.copy(expr.TrueResult), FalseResult: c.copy(expr.FalseResult),
			SrcRange: expr.SrcRange,
		}
	case *hclsyntax.ObjectConsExpr:
		copied := *expr
		copied.Items = make([]hclsyntax.ObjectConsItem, len(expr.Items))
		for i, item := range expr.Items {
			copied.Items[i] = hclsyntax.ObjectConsItem{KeyExpr: c.copy(item.KeyExpr), ValueExpr: c.copy(item.ValueExpr)}
		}
		return &copied
	case *hclsyntax.ObjectConsKeyExpr:
		// A bare name as an object key is left alone, because HCL looks at its syntax to tell a literal name from
		// a reference.
		if _, isName := expr.Wrapped.(*hclsyntax.ScopeTraversalExpr); !isName {
			return &hclsyntax.ObjectConsKeyExpr{Wrapped: c.copy(expr.Wrapped), ForceNonLiteral: expr.ForceNonLiteral}
		}
	}
	return expr
}

func (c *copier) copyAll(exprs []hclsyntax.Expression) []hclsyntax.Expression {
	copies := make([]hclsyntax.Expression, len(exprs))
	for i, expr := range exprs {
		copies[i] = c.copy(expr)
	}
	return copies
}

func (c *copier) call(call hclsyntax.FunctionCallExpr) hclsyntax.Expression {
	name := strings.TrimPrefix(call.Name, "core::")
	if name == "convert" && len(call.Args) == 2 {
		// The second argument of convert is a type expression, which is never evaluated, so it is left alone.
		call.Args = []hclsyntax.Expression{c.copy(call.Args[0]), call.Args[1]}
	} else {
		call.Args = c.copyAll(call.Args)
	}
	if slices.Contains(selectors, name) {
		return &call
	}
	return count(&call, Size)
}

func (c *copier) loop(loop hclsyntax.ForExpr) hclsyntax.Expression {
	loop.CollExpr = count(c.copy(loop.CollExpr), iterations)
	loop.ValExpr = count(c.copy(loop.ValExpr), Size)
	if loop.KeyExpr != nil {
		loop.KeyExpr = count(c.copy(loop.KeyExpr), Size)
	}
	if loop.CondExpr != nil {
		loop.CondExpr = c.copy(loop.CondExpr)
	}
	return &loop
}

func (c *copier) binary(operation hclsyntax.BinaryOpExpr) hclsyntax.Expression {
	operation.LHS, operation.RHS = c.copy(operation.LHS), c.copy(operation.RHS)
	if operation.Op.ShortCircuit != nil {
		operation.Op = withOptionalShortCircuit(operation.Op, c.evaluatesBothOperands)
	}
	if operation.Op.Type != cty.Number {
		return &operation
	}
	operation.LHS = count(operation.LHS, digits)
	operation.RHS = count(operation.RHS, digits)
	return count(&operation, Size)
}

// withOptionalShortCircuit returns a copy of the && or || operator that does not hide an error in either operand
// if evaluatesBothOperands returns true.
func withOptionalShortCircuit(operator *hclsyntax.Operation, evaluatesBothOperands func() bool) *hclsyntax.Operation {
	copied := *operator
	copied.ShortCircuit = func(left, right cty.Value, leftDiags, rightDiags hcl.Diagnostics) (cty.Value, hcl.Diagnostics) {
		wouldFail := leftDiags.HasErrors() || rightDiags.HasErrors() || left.IsNull() || right.IsNull()
		if wouldFail && evaluatesBothOperands() {
			return cty.NilVal, nil
		}
		return operator.ShortCircuit(left, right, leftDiags, rightDiags)
	}
	return &copied
}

func iterations(collection cty.Value) int {
	collection, _ = collection.Unmark()
	if collection.IsKnown() && !collection.IsNull() && collection.CanIterateElements() {
		return max(collection.LengthInt(), OwnSize(collection))
	}
	return 0
}

// operandSize returns the size to charge for an operand of arithmetic: past the limit for a huge number or a
// string that converts to one, and otherwise zero.
func digits(operand cty.Value) int {
	if IsHugeNumber(operand) {
		return MaxSize + 1
	}
	return 0
}

func spelling(traversal hcl.Traversal) string {
	name := traversal.RootName()
	for _, step := range traversal[1:] {
		if attribute, ok := step.(hcl.TraverseAttr); ok {
			name += "." + attribute.Name
		}
	}
	return name
}

// measuredExpr wraps an expression so that the size of its value is added to the Meter. It embeds ParenthesesExpr
// because only HCL's own node types have the unexported methods of hclsyntax.Expression.
type counted struct {
	*hclsyntax.ParenthesesExpr
	measure func(cty.Value) int
}

func count(expr hclsyntax.Expression, measure func(cty.Value) int) hclsyntax.Expression {
	return counted{&hclsyntax.ParenthesesExpr{Expression: expr, SrcRange: expr.Range()}, measure}
}

func (c counted) Value(context *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	m := meterIn(context)
	if m.Err != nil {
		return cty.DynamicVal, nil
	}
	value, diags := c.Expression.Value(context)
	for _, diag := range diags {
		if call, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](diag); ok && errors.Is(call.FunctionCallError(), ErrTooLarge) {
			m.Err = cmp.Or(m.Err, ErrTooLarge)
		}
	}
	m.add(c.measure(value))
	if m.Err != nil {
		return cty.DynamicVal, nil
	}
	return value, diags
}
