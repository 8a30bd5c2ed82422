package inputs

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// tracer follows one argument's expression back to the root variables. On the way, it records hints about which
// values are worth trying for them, such as the literals that they are compared with.
type tracer struct {
	space *Space
	node  *eval.Node
	// at is the range of the subexpression that is being traced.
	at hcl.Range
	// loops holds the variables of the enclosing for expressions.
	loops *loopVariable
	// items holds the dataflow of the current element of each enclosing splat expression.
	items map[*hclsyntax.AnonSymbolExpr]*dataflow
	// hasFallback is set inside try and can, where a missing key is not an error.
	hasFallback bool
}

type loopVariable struct {
	name     string
	dataflow *dataflow
	outer    *loopVariable
}

func (s *Space) dataflow(node *eval.Node) *dataflow {
	if node == nil || node.Expr == nil {
		return noDataflow
	}
	if s.dataflows[node] == nil {
		s.dataflows[node] = tracer{space: s, node: node, items: map[*hclsyntax.AnonSymbolExpr]*dataflow{}}.trace(node.Expr)
	}
	return s.dataflows[node]
}

// subexpression is the source range of one part of an expression, with the inputs that it depends on.
type subexpression struct {
	at       hcl.Range
	dataflow *dataflow
}

func (t tracer) trace(expr hclsyntax.Expression) *dataflow {
	t.at = expr.Range()
	traced := t.traceNode(expr)
	t.space.subexpressions[t.node] = append(t.space.subexpressions[t.node], subexpression{expr.Range(), traced.withoutStructure()})
	return traced
}

func (t tracer) traceNode(expr hclsyntax.Expression) *dataflow {
	switch expr := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		return constantFlow(expr.Val)
	case *hclsyntax.ParenthesesExpr:
		return t.trace(expr.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return t.trace(expr.Wrapped)
	case *hclsyntax.TemplateJoinExpr:
		return computedFrom(t.trace(expr.Tuple))
	case *hclsyntax.TemplateExpr:
		if expr.IsStringLiteral() {
			return t.trace(expr.Parts[0])
		} else if len(expr.Parts) == 0 {
			return constantFlow(cty.StringVal(""))
		}
		return computedFrom(t.traceAll(expr.Parts)...)
	case *hclsyntax.ScopeTraversalExpr:
		return t.traceReference(expr.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		return t.traceTraversal(t.trace(expr.Source), expr.Traversal)
	case *hclsyntax.IndexExpr:
		return t.traceIndex(t.trace(expr.Collection), t.trace(expr.Key), t.hasFallback)
	case *hclsyntax.SplatExpr:
		return t.traceSplat(expr)
	case *hclsyntax.AnonSymbolExpr:
		return t.items[expr]
	case *hclsyntax.TupleConsExpr:
		if len(expr.Exprs) == 0 {
			return constantFlow(cty.EmptyTupleVal)
		}
		return &dataflow{element: anyOf(t.traceAll(expr.Exprs)...), isTuple: true}
	case *hclsyntax.ObjectConsExpr:
		return t.traceObject(expr)
	case *hclsyntax.ObjectConsKeyExpr:
		if name := hcl.ExprAsKeyword(expr.Wrapped); name != "" && !expr.ForceNonLiteral {
			return constantFlow(cty.StringVal(name))
		}
		return t.trace(expr.Wrapped)
	case *hclsyntax.ConditionalExpr:
		return anyOf(selectedBy(t.traceCondition(expr.Condition)), t.trace(expr.TrueResult), t.trace(expr.FalseResult))
	case *hclsyntax.ForExpr:
		return t.traceFor(expr)
	case *hclsyntax.UnaryOpExpr:
		return t.traceUnary(expr)
	case *hclsyntax.BinaryOpExpr:
		return t.traceBinary(expr)
	case *hclsyntax.FunctionCallExpr:
		return t.traceCall(expr)
	}
	return computedFrom()
}

func (t tracer) traceAll(exprs []hclsyntax.Expression) []*dataflow {
	dataflows := make([]*dataflow, len(exprs))
	for i, expr := range exprs {
		dataflows[i] = t.trace(expr)
	}
	return dataflows
}

func (t tracer) traceCondition(expr hclsyntax.Expression) *dataflow {
	condition := t.trace(expr)
	condition.is.recordImpliedType(cty.Bool)
	t.markReadByCondition(condition.from)
	return condition
}

func (t tracer) traceTraversal(value *dataflow, steps hcl.Traversal) *dataflow {
	for _, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			value = t.readKey(value, step.Name, t.hasFallback)
		case hcl.TraverseIndex:
			value = t.traceIndex(value, constantFlow(step.Key), t.hasFallback)
		}
	}
	return value
}

func (t tracer) traceIndex(collection, key *dataflow, hasFallback bool) *dataflow {
	if name, ok := key.constantString(); ok {
		return t.readKey(collection, name, hasFallback)
	}
	key.is.recordComparedLiterals(collection.keysFlow().literals)
	picked := collection.lengthFlow()
	picked.moduleMade = false
	choice := computedFrom(key)
	t.markSourcesReadByCondition(choice)
	// The key is not part of the element's content. It is still recorded, because a key that check made up may be
	// why the element is missing.
	picked.sizes = union(picked.sizes, choice.sizes, choice.from)
	picked.tests = union(picked.tests, choice.tests)
	return anyOf(collection.elementsFlow(), picked)
}

func (o *dataflow) constantString() (string, bool) {
	if len(o.literals) != 1 || len(o.inputsRead()) > 0 || o.literals[0].Type() != cty.String || o.literals[0].IsNull() {
		return "", false
	}
	return o.literals[0].AsString(), true
}

func (t tracer) traceSplat(expr *hclsyntax.SplatExpr) *dataflow {
	source := t.trace(expr.Source)
	result, item := source.inheritedByParts(), source.inheritedByParts()
	for _, in := range source.is {
		// A splat wraps a value that is not a list: null gives an empty list, and anything else gives a list of
		// one.
		if in.Type.IsTupleType() {
			item.from = union(item.from, inputList{in})
		} else if isSequence(in.Type) || in.Type == cty.DynamicPseudoType {
			item.is = append(item.is, in.child(anyElement))
			result.sizes = union(result.sizes, inputList{in})
		} else {
			item.is = append(item.is, in)
			result.tests = union(result.tests, inputList{in})
			in.nullExpected = true
		}
	}
	item.fields = source.fields
	t.items[expr.Item] = anyOf(item, source.element)
	result.element = t.trace(expr.Each)
	return result
}

func (t tracer) traceObject(expr *hclsyntax.ObjectConsExpr) *dataflow {
	if len(expr.Items) == 0 {
		return constantFlow(cty.EmptyObjectVal)
	}
	named := &dataflow{fields: map[string]*dataflow{}}
	computed := noDataflow
	for _, item := range expr.Items {
		key := t.trace(item.KeyExpr)
		value := t.trace(item.ValueExpr)
		if name, ok := key.constantString(); ok {
			named.fields[name] = value
		} else {
			computed = anyOf(computed, &dataflow{sizes: key.inputsRead(), file: key.withoutStructure().file, holdsKeys: true, element: value})
		}
	}
	return anyOf(named, computed)
}

func (t tracer) traceFor(expr *hclsyntax.ForExpr) *dataflow {
	collection := t.trace(expr.CollExpr)
	key, value := collection.keyAndValue()
	t.loops = &loopVariable{expr.ValVar, value, &loopVariable{expr.KeyVar, key, t.loops}}
	result := collection.lengthFlow()
	result.moduleMade, result.element = false, t.trace(expr.ValExpr)
	if expr.Group {
		result.element = &dataflow{element: result.element}
	}
	if expr.KeyExpr != nil {
		keys := computedFrom(t.trace(expr.KeyExpr))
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

// keyAndValue returns the dataflows of the key and the value in one iteration over a collection. It leaves out the
// inputs that only decide which elements exist, since those affect the loop as a whole.
func (o *dataflow) keyAndValue() (key, value *dataflow) {
	content := *o
	content.tests = nil
	content.sizes = nil
	content.flattened = nil
	key = o.keysFlow()
	key.tests = nil
	return key, content.elementsFlow()
}

func (t tracer) traceUnary(expr *hclsyntax.UnaryOpExpr) *dataflow {
	if expr.Op == hclsyntax.OpLogicalNot {
		return boolComputedFrom(t.traceCondition(expr.Val))
	}
	operand := t.trace(expr.Val)
	if number, ok := operand.constantNumber(); ok {
		return constantFlow(number.Negate())
	}
	return computedFrom(operand)
}

func (o *dataflow) constantNumber() (cty.Value, bool) {
	if len(o.literals) != 1 || len(o.inputsRead()) > 0 || o.literals[0].Type() != cty.Number || o.literals[0].IsNull() {
		return cty.NilVal, false
	}
	return o.literals[0], true
}

// boolComputedFrom returns the dataflow of a bool that is computed from the operands, as by a comparison.
func boolComputedFrom(operands ...*dataflow) *dataflow {
	result := selectedBy(operands...)
	result.moduleMade = true
	return result
}

func (t tracer) traceBinary(expr *hclsyntax.BinaryOpExpr) *dataflow {
	if expr.Op == hclsyntax.OpLogicalAnd || expr.Op == hclsyntax.OpLogicalOr {
		return boolComputedFrom(t.traceCondition(expr.LHS), t.traceCondition(expr.RHS))
	}
	left, right := t.trace(expr.LHS), t.trace(expr.RHS)
	if expr.Op.Type == cty.Bool {
		t.recordComparison(left, right)
		t.recordComparison(right, left)
	}
	switch expr.Op {
	case hclsyntax.OpEqual, hclsyntax.OpNotEqual:
		t.recordEqualityTest(left, right.literals)
		t.recordEqualityTest(right, left.literals)
	case hclsyntax.OpLessThan, hclsyntax.OpGreaterThan, hclsyntax.OpLessThanOrEqual, hclsyntax.OpGreaterThanOrEqual:
		t.recordBound(left, right)
		t.recordBound(right, left)
	default:
		union(left.is, right.is).recordImpliedType(cty.Number)
		return computedFrom(left, right)
	}
	return boolComputedFrom(left, right)
}
