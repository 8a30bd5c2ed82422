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
	return (&instrumenter{mentions: map[string]int{}, evaluatesBothOperands: evaluatesBothOperands}).instrument(expr)
}

// freeMentions is how often an expression may refer to the same value before the size of each further reference is
// measured. Measuring every reference would slow down ordinary expressions.
const freeMentions = 8

// selectors are the functions whose result is a bool, a count, or a part of one argument. It cannot outgrow the
// arguments, so it is not measured.
var selectors = []string{"try", "can", "lookup", "length", "coalesce", "coalescelist", "element", "contains", "one", "compact", "keys", "values"}

type instrumenter struct {
	mentions              map[string]int
	evaluatesBothOperands func() bool
}

func (c *instrumenter) instrument(expr hclsyntax.Expression) hclsyntax.Expression {
	switch expr := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		if expr.Val.Type() == cty.Number && IsHugeNumber(expr.Val) {
			return withMeasurement(expr, Size)
		}
	case *hclsyntax.ScopeTraversalExpr:
		name := referenceName(expr.Traversal)
		c.mentions[name]++
		if c.mentions[name] > freeMentions {
			return withMeasurement(expr, Size)
		}
	case *hclsyntax.FunctionCallExpr:
		return c.instrumentCall(*expr)
	case *hclsyntax.ForExpr:
		return c.instrumentFor(*expr)
	case *hclsyntax.BinaryOpExpr:
		return c.instrumentBinary(*expr)
	case *hclsyntax.SplatExpr:
		return &hclsyntax.SplatExpr{
			Source: c.instrument(expr.Source), Each: c.instrument(expr.Each), Item: expr.Item,
			SrcRange: expr.SrcRange, MarkerRange: expr.MarkerRange,
		}
	default:
		return c.copyOperands(expr)
	}
	return expr
}

// copyOperands copies an expression and instruments its operands. It handles the kinds of expression whose own
// result rarely needs measuring.
func (c *instrumenter) copyOperands(expr hclsyntax.Expression) hclsyntax.Expression {
	switch expr := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return &hclsyntax.ParenthesesExpr{Expression: c.instrument(expr.Expression), SrcRange: expr.SrcRange}
	case *hclsyntax.TemplateWrapExpr:
		return &hclsyntax.TemplateWrapExpr{Wrapped: c.instrument(expr.Wrapped), SrcRange: expr.SrcRange}
	case *hclsyntax.TemplateJoinExpr:
		return &hclsyntax.TemplateJoinExpr{Tuple: c.instrument(expr.Tuple)}
	case *hclsyntax.TemplateExpr:
		return &hclsyntax.TemplateExpr{Parts: c.instrumentAll(expr.Parts), SrcRange: expr.SrcRange}
	case *hclsyntax.TupleConsExpr:
		return &hclsyntax.TupleConsExpr{Exprs: c.instrumentAll(expr.Exprs), SrcRange: expr.SrcRange, OpenRange: expr.OpenRange}
	case *hclsyntax.RelativeTraversalExpr:
		return &hclsyntax.RelativeTraversalExpr{Source: c.instrument(expr.Source), Traversal: expr.Traversal, SrcRange: expr.SrcRange}
	case *hclsyntax.IndexExpr:
		return &hclsyntax.IndexExpr{
			Collection: c.instrument(expr.Collection), Key: c.instrument(expr.Key),
			SrcRange: expr.SrcRange, OpenRange: expr.OpenRange, BracketRange: expr.BracketRange,
		}
	case *hclsyntax.UnaryOpExpr:
		copied := *expr
		copied.Val = c.instrument(expr.Val)
		if expr.Op == hclsyntax.OpNegate {
			return withMeasurement(&copied, Size)
		}
		return &copied
	case *hclsyntax.ConditionalExpr:
		return &hclsyntax.ConditionalExpr{
			Condition: c.instrument(expr.Condition), TrueResult: c.instrument(expr.TrueResult), FalseResult: c.instrument(expr.FalseResult),
			SrcRange: expr.SrcRange,
		}
	case *hclsyntax.ObjectConsExpr:
		copied := *expr
		copied.Items = make([]hclsyntax.ObjectConsItem, len(expr.Items))
		for i, item := range expr.Items {
			copied.Items[i] = hclsyntax.ObjectConsItem{KeyExpr: c.instrument(item.KeyExpr), ValueExpr: c.instrument(item.ValueExpr)}
		}
		return &copied
	case *hclsyntax.ObjectConsKeyExpr:
		// A bare name as an object key is left alone, because HCL looks at its syntax to tell a literal name from
		// a reference.
		if _, isName := expr.Wrapped.(*hclsyntax.ScopeTraversalExpr); !isName {
			return &hclsyntax.ObjectConsKeyExpr{Wrapped: c.instrument(expr.Wrapped), ForceNonLiteral: expr.ForceNonLiteral}
		}
	}
	return expr
}

func (c *instrumenter) instrumentAll(exprs []hclsyntax.Expression) []hclsyntax.Expression {
	copies := make([]hclsyntax.Expression, len(exprs))
	for i, expr := range exprs {
		copies[i] = c.instrument(expr)
	}
	return copies
}

func (c *instrumenter) instrumentCall(instrumentCall hclsyntax.FunctionCallExpr) hclsyntax.Expression {
	name := strings.TrimPrefix(instrumentCall.Name, "core::")
	if name == "convert" && len(instrumentCall.Args) == 2 {
		// The second argument of convert is a type expression, which is never evaluated, so it is left alone.
		instrumentCall.Args = []hclsyntax.Expression{c.instrument(instrumentCall.Args[0]), instrumentCall.Args[1]}
	} else {
		instrumentCall.Args = c.instrumentAll(instrumentCall.Args)
	}
	if slices.Contains(selectors, name) {
		return &instrumentCall
	}
	return withMeasurement(&instrumentCall, Size)
}

func (c *instrumenter) instrumentFor(instrumentFor hclsyntax.ForExpr) hclsyntax.Expression {
	instrumentFor.CollExpr = withMeasurement(c.instrument(instrumentFor.CollExpr), iterationCount)
	instrumentFor.ValExpr = withMeasurement(c.instrument(instrumentFor.ValExpr), Size)
	if instrumentFor.KeyExpr != nil {
		instrumentFor.KeyExpr = withMeasurement(c.instrument(instrumentFor.KeyExpr), Size)
	}
	if instrumentFor.CondExpr != nil {
		instrumentFor.CondExpr = c.instrument(instrumentFor.CondExpr)
	}
	return &instrumentFor
}

func (c *instrumenter) instrumentBinary(operation hclsyntax.BinaryOpExpr) hclsyntax.Expression {
	operation.LHS, operation.RHS = c.instrument(operation.LHS), c.instrument(operation.RHS)
	if operation.Op.ShortCircuit != nil {
		operation.Op = withOptionalShortCircuit(operation.Op, c.evaluatesBothOperands)
	}
	if operation.Op.Type != cty.Number {
		return &operation
	}
	operation.LHS = withMeasurement(operation.LHS, operandSize)
	operation.RHS = withMeasurement(operation.RHS, operandSize)
	return withMeasurement(&operation, Size)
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

func iterationCount(collection cty.Value) int {
	collection, _ = collection.Unmark()
	if collection.IsKnown() && !collection.IsNull() && collection.CanIterateElements() {
		return max(collection.LengthInt(), OwnSize(collection))
	}
	return 0
}

// operandSize returns the size to charge for an operand of arithmetic: past the limit for a huge number or a
// string that converts to one, and otherwise zero.
func operandSize(operand cty.Value) int {
	if IsHugeNumber(operand) {
		return MaxSize + 1
	}
	return 0
}

func referenceName(traversal hcl.Traversal) string {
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
type measuredExpr struct {
	*hclsyntax.ParenthesesExpr
	measure func(cty.Value) int
}

func withMeasurement(expr hclsyntax.Expression, measure func(cty.Value) int) hclsyntax.Expression {
	return measuredExpr{&hclsyntax.ParenthesesExpr{Expression: expr, SrcRange: expr.Range()}, measure}
}

func (c measuredExpr) Value(context *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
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
