package inputs

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// dataflowTracer follows one argument's expression back to the root variables. On the way, it records hints about which
// values are worth trying for those variables, such as the literals that a variable is compared with.
type dataflowTracer struct {
	space *SearchSpace
	node  *eval.ExprOrBlockNode
	// at is the range of the subexpression that is being traced.
	at hcl.Range
	// loops holds the variables of the enclosing for expressions.
	loops *forExpressionVariable
	// items has an entry for each splat expression, such as var.rules[*].port, that encloses the subexpression being
	// analysed. The entry describes which variables one element of the splat's list depends on.
	items map[*hclsyntax.AnonSymbolExpr]*exprDataflow
	// hasFallback is set inside try and can, where a missing key is not an error.
	hasFallback bool
}

type forExpressionVariable struct {
	name     string
	dataflow *exprDataflow
	outer    *forExpressionVariable
}

func (s *SearchSpace) dataflowOfNode(node *eval.ExprOrBlockNode) *exprDataflow {
	if node == nil || node.Expr == nil {
		return noDataflow
	}
	if s.dataflows[node] == nil {
		s.dataflows[node] = dataflowTracer{space: s, node: node, items: map[*hclsyntax.AnonSymbolExpr]*exprDataflow{}}.traceAndRecordExpression(node.Expr)
	}
	return s.dataflows[node]
}

// subexpressionDataflow is the source range of one part of an expression, with the inputs that it depends on.
type subexpressionDataflow struct {
	at       hcl.Range
	dataflow *exprDataflow
}

func (t dataflowTracer) traceAndRecordExpression(expr hclsyntax.Expression) *exprDataflow {
	t.at = expr.Range()
	traced := t.traceExpressionBySyntaxType(expr)
	t.space.subexpressions[t.node] = append(t.space.subexpressions[t.node], subexpressionDataflow{expr.Range(), traced.withNestedDataflowsFlattened()})
	return traced
}

func (t dataflowTracer) traceExpressionBySyntaxType(expr hclsyntax.Expression) *exprDataflow {
	switch expr := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		return dataflowOfConstant(expr.Val)
	case *hclsyntax.ParenthesesExpr:
		return t.traceAndRecordExpression(expr.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return t.traceAndRecordExpression(expr.Wrapped)
	case *hclsyntax.TemplateJoinExpr:
		return dataflowComputedFrom(t.traceAndRecordExpression(expr.Tuple))
	case *hclsyntax.TemplateExpr:
		if expr.IsStringLiteral() {
			return t.traceAndRecordExpression(expr.Parts[0])
		} else if len(expr.Parts) == 0 {
			return dataflowOfConstant(cty.StringVal(""))
		}
		return dataflowOfTextMadeFrom(t.traceEachExpression(expr.Parts)...)
	case *hclsyntax.ScopeTraversalExpr:
		return t.traceReference(expr.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		return t.traceTraversal(t.traceAndRecordExpression(expr.Source), expr.Traversal)
	case *hclsyntax.IndexExpr:
		return t.traceIndex(t.traceAndRecordExpression(expr.Collection), t.traceAndRecordExpression(expr.Key), t.hasFallback)
	case *hclsyntax.SplatExpr:
		return t.traceSplat(expr)
	case *hclsyntax.AnonSymbolExpr:
		return t.items[expr]
	case *hclsyntax.TupleConsExpr:
		if len(expr.Exprs) == 0 {
			return dataflowOfConstant(cty.EmptyTupleVal)
		}
		return &exprDataflow{element: dataflowOfAlternatives(t.traceEachExpression(expr.Exprs)...), isTuple: true}
	case *hclsyntax.ObjectConsExpr:
		return t.traceObjectConstructor(expr)
	case *hclsyntax.ObjectConsKeyExpr:
		if name := hcl.ExprAsKeyword(expr.Wrapped); name != "" && !expr.ForceNonLiteral {
			return dataflowOfConstant(cty.StringVal(name))
		}
		return t.traceAndRecordExpression(expr.Wrapped)
	case *hclsyntax.ConditionalExpr:
		return dataflowOfAlternatives(
			dataflowOfValueChosenByConditions(t.traceCondition(expr.Condition)),
			t.traceAndRecordExpression(expr.TrueResult),
			t.traceAndRecordExpression(expr.FalseResult),
		)
	case *hclsyntax.ForExpr:
		return t.traceForExpression(expr)
	case *hclsyntax.UnaryOpExpr:
		return t.traceUnaryOperation(expr)
	case *hclsyntax.BinaryOpExpr:
		return t.traceBinaryOperation(expr)
	case *hclsyntax.FunctionCallExpr:
		return t.traceFunctionCall(expr)
	}
	return dataflowComputedFrom()
}

func (t dataflowTracer) traceEachExpression(exprs []hclsyntax.Expression) []*exprDataflow {
	dataflows := make([]*exprDataflow, len(exprs))
	for i, expr := range exprs {
		dataflows[i] = t.traceAndRecordExpression(expr)
	}
	return dataflows
}

func (t dataflowTracer) traceCondition(expr hclsyntax.Expression) *exprDataflow {
	condition := t.traceAndRecordExpression(expr)
	condition.is.recordTypeImpliedByUsage(cty.Bool)
	t.markInputsAsReadByCondition(condition.from)
	return condition
}

func (t dataflowTracer) traceTraversal(value *exprDataflow, steps hcl.Traversal) *exprDataflow {
	for _, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			value = t.traceKeyLookup(value, step.Name, t.hasFallback)
		case hcl.TraverseIndex:
			value = t.traceIndex(value, dataflowOfConstant(step.Key), t.hasFallback)
		}
	}
	return value
}

func (t dataflowTracer) traceIndex(collection, key *exprDataflow, missingKeyIsAllowed bool) *exprDataflow {
	if name, ok := key.constantString(); ok {
		return t.traceKeyLookup(collection, name, missingKeyIsAllowed)
	}
	key.is.recordLiteralsInputsAreComparedWith(collection.dataflowOfKeys().literals)
	picked := collection.dataflowOfLength()
	picked.moduleMade = false
	choice := dataflowComputedFrom(key)
	t.markInputsOfValueAsReadByCondition(choice)
	// Record that the result of collection[key] also depends on the variables that the key is computed from, although
	// the key is not part of the result. If the lookup fails, a made-up sample value in one of those variables may be
	// the reason.
	picked.sizes = union(picked.sizes, choice.sizes, choice.from)
	picked.tests = union(picked.tests, choice.tests)
	return dataflowOfAlternatives(collection.dataflowOfElements(), picked)
}

func (o *exprDataflow) constantString() (string, bool) {
	if len(o.literals) != 1 || len(o.inputsRead()) > 0 || o.literals[0].Type() != cty.String || o.literals[0].IsNull() {
		return "", false
	}
	return o.literals[0].AsString(), true
}

func (t dataflowTracer) traceSplat(expr *hclsyntax.SplatExpr) *exprDataflow {
	source := t.traceAndRecordExpression(expr.Source)
	result, item := source.dataflowInheritedByNestedValues(), source.dataflowInheritedByNestedValues()
	for _, in := range source.is {
		// What a splat ([*]) iterates over depends on the variable's type. For a tuple, a list or a set, it iterates
		// over the elements. Any other value is treated as a list with that one element, or as an empty list if the
		// value is null.
		if in.Type.IsTupleType() {
			item.from = union(item.from, inputList{in})
		} else if isListSetOrTuple(in.Type) || in.Type == cty.DynamicPseudoType {
			item.is = append(item.is, in.findOrCreateNestedInput(anyElement))
			result.sizes = union(result.sizes, inputList{in})
		} else {
			item.is = append(item.is, in)
			result.tests = union(result.tests, inputList{in})
			in.nullExpected = true
		}
	}
	item.fields = source.fields
	t.items[expr.Item] = dataflowOfAlternatives(item, source.element)
	result.element = t.traceAndRecordExpression(expr.Each)
	return result
}

func (t dataflowTracer) traceObjectConstructor(expr *hclsyntax.ObjectConsExpr) *exprDataflow {
	if len(expr.Items) == 0 {
		return dataflowOfConstant(cty.EmptyObjectVal)
	}
	named := &exprDataflow{fields: map[string]*exprDataflow{}}
	computed := noDataflow
	for _, item := range expr.Items {
		key := t.traceAndRecordExpression(item.KeyExpr)
		value := t.traceAndRecordExpression(item.ValueExpr)
		if name, ok := key.constantString(); ok {
			named.fields[name] = value
		} else {
			computed = dataflowOfAlternatives(
				computed,
				&exprDataflow{sizes: key.inputsRead(), file: key.withNestedDataflowsFlattened().file, holdsKeys: true, element: value},
			)
		}
	}
	return dataflowOfAlternatives(named, computed)
}

func (t dataflowTracer) traceForExpression(expr *hclsyntax.ForExpr) *exprDataflow {
	collection := t.traceAndRecordExpression(expr.CollExpr)
	key, value := collection.dataflowsOfLoopKeyAndValue()
	t.loops = &forExpressionVariable{expr.ValVar, value, &forExpressionVariable{expr.KeyVar, key, t.loops}}
	result := collection.dataflowOfLength()
	result.moduleMade, result.element = false, t.traceAndRecordExpression(expr.ValExpr)
	if expr.Group {
		result.element = &exprDataflow{element: result.element}
	}
	if expr.KeyExpr != nil {
		keys := dataflowComputedFrom(t.traceAndRecordExpression(expr.KeyExpr))
		result.sizes = union(result.sizes, keys.sizes, keys.from)
		result.tests = union(result.tests, keys.tests)
		result.file = result.file || keys.file
		result.holdsKeys = true
	}
	if expr.CondExpr != nil {
		result.tests = union(result.tests, t.traceCondition(expr.CondExpr).inputsRead())
	}
	return result
}

// dataflowsOfLoopKeyAndValue describes which variables k and v depend on in `for k, v in collection`, where the
// receiver describes the collection. The same applies to each.key and each.value in a for_each. Variables that only
// decide which elements exist are left out, because they affect the whole loop and not a single iteration.
func (o *exprDataflow) dataflowsOfLoopKeyAndValue() (key, value *exprDataflow) {
	content := *o
	content.tests = nil
	content.sizes = nil
	content.flattened = nil
	key = o.dataflowOfKeys()
	key.tests = nil
	return key, content.dataflowOfElements()
}

func (t dataflowTracer) traceUnaryOperation(expr *hclsyntax.UnaryOpExpr) *exprDataflow {
	if expr.Op == hclsyntax.OpLogicalNot {
		return dataflowOfBoolComputedFrom(t.traceCondition(expr.Val))
	}
	operand := t.traceAndRecordExpression(expr.Val)
	if number, ok := operand.constantNumber(); ok {
		return dataflowOfConstant(number.Negate())
	}
	return dataflowComputedFrom(operand)
}

func (o *exprDataflow) constantNumber() (cty.Value, bool) {
	if len(o.literals) != 1 || len(o.inputsRead()) > 0 || o.literals[0].Type() != cty.Number || o.literals[0].IsNull() {
		return cty.NilVal, false
	}
	return o.literals[0], true
}

// dataflowOfBoolComputedFrom describes which variables a bool depends on, when the bool is computed from the operands,
// for example by comparing them.
func dataflowOfBoolComputedFrom(operands ...*exprDataflow) *exprDataflow {
	result := dataflowOfValueChosenByConditions(operands...)
	result.moduleMade = true
	return result
}

func (t dataflowTracer) traceBinaryOperation(expr *hclsyntax.BinaryOpExpr) *exprDataflow {
	if expr.Op == hclsyntax.OpLogicalAnd || expr.Op == hclsyntax.OpLogicalOr {
		return dataflowOfBoolComputedFrom(t.traceCondition(expr.LHS), t.traceCondition(expr.RHS))
	}
	left, right := t.traceAndRecordExpression(expr.LHS), t.traceAndRecordExpression(expr.RHS)
	if expr.Op.Type == cty.Bool {
		t.markInputsIfSamplesMayMissComparison(left, right)
		t.markInputsIfSamplesMayMissComparison(right, left)
	}
	switch expr.Op {
	case hclsyntax.OpEqual, hclsyntax.OpNotEqual:
		t.recordEqualityComparisonWithLiterals(left, right.literals)
		t.recordEqualityComparisonWithLiterals(right, left.literals)
	case hclsyntax.OpLessThan, hclsyntax.OpGreaterThan, hclsyntax.OpLessThanOrEqual, hclsyntax.OpGreaterThanOrEqual:
		t.recordComparisonWithNumericLimit(left, right)
		t.recordComparisonWithNumericLimit(right, left)
	default:
		union(left.is, right.is).recordTypeImpliedByUsage(cty.Number)
		return dataflowComputedFrom(left, right)
	}
	return dataflowOfBoolComputedFrom(left, right)
}
