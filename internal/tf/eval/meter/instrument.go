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

// InstrumentWithSizeLimits returns a copy of expr that measures its intermediate values as it is evaluated, and stops
// if they grow too large. The copy adds each size to the ValueSizeMeter that is stored in the HCL evaluation context.
// expr itself is not changed.
//
// The callback evaluatesBothOperands should return true to imitate older Terraform releases, in which && and || do not
// short-circuit. It is called only if an operand of && or || fails or is null, since the releases differ only then.
func InstrumentWithSizeLimits(expr hclsyntax.Expression, evaluatesBothOperands func() bool) hclsyntax.Expression {
	return (&sizeLimitInstrumenter{mentions: map[string]int{}, evaluatesBothOperands: evaluatesBothOperands}).instrument(expr)
}

// freeMentions is how many times an expression may use the same reference, such as var.list, without the size of the
// referenced value being measured. Each further use is measured, because many copies of a large value could exhaust
// memory. Measuring every use would slow down ordinary expressions.
const freeMentions = 8

// selectors are the Terraform functions whose result is a bool, a count, or a part of one argument. Such a result
// cannot be larger than the arguments, so its size is not measured.
var selectors = []string{"try", "can", "lookup", "length", "coalesce", "coalescelist", "element", "contains", "one", "compact", "keys", "values"}

type sizeLimitInstrumenter struct {
	mentions              map[string]int
	evaluatesBothOperands func() bool
}

func (c *sizeLimitInstrumenter) instrument(expr hclsyntax.Expression) hclsyntax.Expression {
	switch expr := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		if expr.Val.Type() == cty.Number && IsHugeNumber(expr.Val) {
			return withSizeMeasurement(expr, DeepValueSize)
		}
	case *hclsyntax.ScopeTraversalExpr:
		name := referenceName(expr.Traversal)
		c.mentions[name]++
		if c.mentions[name] > freeMentions {
			return withSizeMeasurement(expr, DeepValueSize)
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
		return c.copyAndInstrumentOperands(expr)
	}
	return expr
}

// copyAndInstrumentOperands returns a copy of an expression such as a conditional, a template or a [...] literal, with
// size checks added to its subexpressions. The size of the whole expression's value is not checked, except for a
// negation such as -x.
func (c *sizeLimitInstrumenter) copyAndInstrumentOperands(expr hclsyntax.Expression) hclsyntax.Expression {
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
			return withSizeMeasurement(&copied, DeepValueSize)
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
		// Do not add a size check to an object key that is a bare name, such as the a in { a = 1 }. HCL recognises such
		// a key by the type of its syntax node, and would treat a wrapped node as a reference to a variable.
		if _, isName := expr.Wrapped.(*hclsyntax.ScopeTraversalExpr); !isName {
			return &hclsyntax.ObjectConsKeyExpr{Wrapped: c.instrument(expr.Wrapped), ForceNonLiteral: expr.ForceNonLiteral}
		}
	}
	return expr
}

func (c *sizeLimitInstrumenter) instrumentAll(exprs []hclsyntax.Expression) []hclsyntax.Expression {
	copies := make([]hclsyntax.Expression, len(exprs))
	for i, expr := range exprs {
		copies[i] = c.instrument(expr)
	}
	return copies
}

func (c *sizeLimitInstrumenter) instrumentCall(call hclsyntax.FunctionCallExpr) hclsyntax.Expression {
	name := strings.TrimPrefix(call.Name, "core::")
	if name == "convert" && len(call.Args) == 2 {
		// Add size checks only to the first argument of convert(). The second argument is a type expression such as
		// list(string), which is never evaluated.
		call.Args = []hclsyntax.Expression{c.instrument(call.Args[0]), call.Args[1]}
	} else {
		call.Args = c.instrumentAll(call.Args)
	}
	if slices.Contains(selectors, name) {
		return &call
	}
	return withSizeMeasurement(&call, DeepValueSize)
}

func (c *sizeLimitInstrumenter) instrumentFor(loop hclsyntax.ForExpr) hclsyntax.Expression {
	loop.CollExpr = withSizeMeasurement(c.instrument(loop.CollExpr), iterationCount)
	loop.ValExpr = withSizeMeasurement(c.instrument(loop.ValExpr), DeepValueSize)
	if loop.KeyExpr != nil {
		loop.KeyExpr = withSizeMeasurement(c.instrument(loop.KeyExpr), DeepValueSize)
	}
	if loop.CondExpr != nil {
		loop.CondExpr = c.instrument(loop.CondExpr)
	}
	return &loop
}

func (c *sizeLimitInstrumenter) instrumentBinary(operation hclsyntax.BinaryOpExpr) hclsyntax.Expression {
	operation.LHS, operation.RHS = c.instrument(operation.LHS), c.instrument(operation.RHS)
	if operation.Op.ShortCircuit != nil {
		operation.Op = withOptionalShortCircuit(operation.Op, c.evaluatesBothOperands)
	}
	if operation.Op.Type != cty.Number {
		return &operation
	}
	operation.LHS = withSizeMeasurement(operation.LHS, sizeOverLimitIfHugeNumber)
	operation.RHS = withSizeMeasurement(operation.RHS, sizeOverLimitIfHugeNumber)
	return withSizeMeasurement(&operation, DeepValueSize)
}

// withOptionalShortCircuit returns a copy of the && or || operator that can imitate older Terraform releases. If
// evaluatesBothOperands returns true, the copy does not short-circuit, so an error in either operand is reported.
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
		return max(collection.LengthInt(), ShallowValueSize(collection))
	}
	return 0
}

// sizeOverLimitIfHugeNumber prevents arithmetic on numbers with too many digits. For such a number, or a string that
// holds one, it returns a size greater than MaxSize, which stops the evaluation of the expression. For any other
// operand it returns 0.
func sizeOverLimitIfHugeNumber(operand cty.Value) int {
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

// sizeMeasuringExpr wraps an expression so that the size of its value is added to the ValueSizeMeter. It embeds
// ParenthesesExpr because only HCL's own node types have the unexported methods of hclsyntax.Expression.
type sizeMeasuringExpr struct {
	*hclsyntax.ParenthesesExpr
	measure func(cty.Value) int
}

func withSizeMeasurement(expr hclsyntax.Expression, measure func(cty.Value) int) hclsyntax.Expression {
	return sizeMeasuringExpr{&hclsyntax.ParenthesesExpr{Expression: expr, SrcRange: expr.Range()}, measure}
}

func (c sizeMeasuringExpr) Value(context *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	m := meterFromEvalContext(context)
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
