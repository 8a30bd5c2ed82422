package trace

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
	"github.com/tfwitness/tfwitness/internal/why/source"
)

// Tracer compares today's configuration with one earlier version, or with none. It remembers each result, so thousands
// of instances that share a local value cost little more than one. It is not safe for concurrent use.
type Tracer struct {
	now *source.Version
	// then is nil for a tracer that finds all that a value is made from.
	then *source.Version

	results map[traceCacheKey][]*Origin
	native  map[hcl.Expression]hclsyntax.Expression
	loops   map[loopKey]*evaluatedForExpression
	// alone holds a tracer for each of the two versions by itself. Each is made when it is first needed.
	alone map[*source.Version]*Tracer
}

// New returns a tracer that finds what differs between two versions. With a nil then, it finds every origin.
func New(now, then *source.Version) *Tracer {
	return &Tracer{
		now: now, then: then,
		results: map[traceCacheKey][]*Origin{}, native: map[hcl.Expression]hclsyntax.Expression{}, loops: map[loopKey]*evaluatedForExpression{},
		alone: map[*source.Version]*Tracer{},
	}
}

// expressionInVersion is one version's half of a comparison: an expression in its frame, and the part of its value that
// is asked about.
type expressionInVersion struct {
	frame *eval.Frame
	expr  hclsyntax.Expression
	keys  []cty.Value
}

// expressionPair is the same thing in today's version and in the earlier one. In a tracer with no earlier version, then
// is zero.
type expressionPair struct {
	now, then expressionInVersion
	holder    Holder
}

// traceCacheKey identifies a pair whose origins have been worked out.
type traceCacheKey struct {
	nowFrame, thenFrame *eval.Frame
	nowExpr, thenExpr   hclsyntax.Expression
	keys                string
}

func (s expressionInVersion) exists() bool { return s.frame != nil }

// whole returns the value of the side's expression, whatever part of it is asked about.
func (s expressionInVersion) whole() cty.Value {
	if !s.exists() {
		return compare.Absent
	}
	return s.frame.Value(s.expr)
}

// value returns the part of the side's value that is asked about.
func (s expressionInVersion) value() cty.Value {
	part, _ := source.PartAt(s.whole(), s.keys)
	return part
}

// at returns the side for another expression in the same frame, of which the part behind keys is asked about.
func (s expressionInVersion) at(expr hclsyntax.Expression, keys ...cty.Value) expressionInVersion {
	if !s.exists() {
		return expressionInVersion{}
	}
	return expressionInVersion{frame: s.frame, expr: expr, keys: keys}
}

// below returns the side for an expression whose part behind keys is this side's value.
func (s expressionInVersion) below(expr hclsyntax.Expression, keys ...cty.Value) expressionInVersion {
	return s.at(expr, slices.Concat(keys, s.keys)...)
}

// normalized drops parentheses, and the keys that lead into a set.
func (s expressionInVersion) normalized() expressionInVersion {
	for s.exists() {
		switch e := s.expr.(type) {
		case *hclsyntax.ParenthesesExpr:
			s.expr = e.Expression
		case *hclsyntax.TemplateWrapExpr:
			s.expr = e.Wrapped
		default:
			_, followed := source.PartAt(s.whole(), s.keys)
			s.keys = s.keys[:followed]
			return s
		}
	}
	return s
}

// sideOf takes an expression in either syntax. frame may be nil.
func (t *Tracer) sideOf(frame *eval.Frame, expr hcl.Expression, keys []cty.Value) expressionInVersion {
	if frame == nil || expr == nil {
		return expressionInVersion{}
	}
	if t.native[expr] == nil {
		t.native[expr], _ = config.ToNativeSyntax(expr)
	}
	return expressionInVersion{frame: frame, expr: t.native[expr], keys: keys}
}

// TraceExpression returns all that an expression is made from. The tracer must have no earlier version.
func (t *Tracer) TraceExpression(frame *eval.Frame, expr hcl.Expression) []*Origin {
	return t.trace(expressionPair{now: t.sideOf(frame, expr, nil)})
}

func (t *Tracer) trace(p expressionPair) []*Origin {
	p.now = p.now.normalized()
	p.then = p.then.normalized()
	asked := traceCacheKey{p.now.frame, p.then.frame, p.now.expr, p.then.expr, keysAsText(p.now.keys) + "|" + keysAsText(p.then.keys)}
	if origins, isAnswered := t.results[asked]; isAnswered {
		return origins
	}
	// An expression that refers to itself finds this answer.
	t.results[asked] = nil
	if p.now.exists() && p.differs() {
		t.results[asked] = t.originsOf(p)
	}
	return t.results[asked]
}

func keysAsText(keys []cty.Value) string {
	var text strings.Builder
	for _, key := range keys {
		text.WriteString(key.GoString())
	}
	return text.String()
}

// differs reports whether the two sides may have different values. Without an earlier side, everything differs.
func (p expressionPair) differs() bool {
	return !p.then.exists() || !source.Same(p.now.value(), p.then.value())
}

// originsOf takes a pair whose values differ.
func (t *Tracer) originsOf(p expressionPair) []*Origin {
	if keys := partsOf(p); len(keys) > 0 {
		// Asking about each part by itself keeps the question as narrow as it can be.
		found := make([][]*Origin, len(keys))
		for i, key := range keys {
			part := p
			part.now.keys = append(slices.Clip(p.now.keys), key)
			part.then.keys = append(slices.Clip(p.then.keys), key)
			found[i] = t.trace(part)
		}
		return union(found...)
	}
	if p.then.exists() && !t.haveSameForm(p) {
		return t.originOfRewrittenExpression(p)
	}
	switch p.now.expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return t.traceReference(p)
	case *hclsyntax.RelativeTraversalExpr:
		now, then := expressionsOf[*hclsyntax.RelativeTraversalExpr](p)
		return t.trace(expressionPair{p.now.below(now.Source, addrs.TraversalStepKeys(now.Traversal)...), p.then.below(then.Source, addrs.TraversalStepKeys(then.Traversal)...), p.holder})
	case *hclsyntax.IndexExpr:
		now, then := expressionsOf[*hclsyntax.IndexExpr](p)
		return t.traceIndexExpression(p, now.Collection, now.Key, then.Collection, then.Key)
	case *hclsyntax.ConditionalExpr:
		return t.traceConditional(p)
	case *hclsyntax.ObjectConsExpr:
		return t.traceObjectConstructor(p)
	case *hclsyntax.TupleConsExpr:
		return t.traceTupleConstructor(p)
	case *hclsyntax.ForExpr:
		return t.traceForExpression(p)
	case *hclsyntax.SplatExpr:
		return t.traceSplat(p)
	case *hclsyntax.FunctionCallExpr:
		return t.traceFunctionCall(p)
	default:
		return t.traceOperands(p)
	}
}

// partsOf returns the keys of a pair's values if both are collections of the same shape.
func partsOf(p expressionPair) []cty.Value {
	if !p.then.exists() {
		return nil
	}
	return commonKeys(p.now.value(), p.then.value())
}

// commonKeys returns the keys of two maps, or the indexes of two lists of one length. For other values it returns none.
func commonKeys(a, b cty.Value) []cty.Value {
	if source.IsKeyed(a) && source.IsKeyed(b) {
		return source.KeysOfEither(a, b)
	}
	var indexes []cty.Value
	if source.IsOrdered(a) && source.IsOrdered(b) && a.LengthInt() == b.LengthInt() {
		for index := range a.Elements() {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// expressionsOf returns the expressions of a pair that have the same form. Without an earlier side, both are today's.
func expressionsOf[E hclsyntax.Expression](p expressionPair) (now, then E) {
	now = p.now.expr.(E)
	if !p.then.exists() {
		return now, now
	}
	return now, p.then.expr.(E)
}

// traceIndexExpression traces collection[key]. If the key has changed, that is the whole reason.
func (t *Tracer) traceIndexExpression(p expressionPair, nowCollection, nowKey, thenCollection, thenKey hclsyntax.Expression) []*Origin {
	keys := expressionPair{p.now.at(nowKey), p.then.at(thenKey), p.holder}
	fromKey := t.trace(keys)
	if p.then.exists() && keys.differs() {
		return fromKey
	}
	element := expressionPair{p.now.below(nowCollection, keys.now.whole()), p.then.below(thenCollection, keys.then.whole()), p.holder}
	return union(t.trace(element), fromKey)
}

func (t *Tracer) traceConditional(p expressionPair) []*Origin {
	now, then := expressionsOf[*hclsyntax.ConditionalExpr](p)
	conditions := expressionPair{p.now.at(now.Condition), p.then.at(then.Condition), p.holder}
	fromCondition := t.trace(conditions)
	ifTrue := expressionPair{p.now.below(now.TrueResult), p.then.below(then.TrueResult), p.holder}
	ifFalse := expressionPair{p.now.below(now.FalseResult), p.then.below(then.FalseResult), p.holder}
	condition := conditions.now.whole()
	switch {
	case !condition.IsKnown():
		return union(fromCondition, t.trace(ifTrue), t.trace(ifFalse))
	case p.then.exists() && conditions.differs() && len(fromCondition) > 0:
		return fromCondition
	case source.Same(condition, cty.True):
		return union(t.trace(ifTrue), fromCondition)
	default:
		return union(t.trace(ifFalse), fromCondition)
	}
}

// traceOperands traces a constant, a template or an operator. Each operand that differs has a part in the result.
func (t *Tracer) traceOperands(p expressionPair) []*Origin {
	operands := operandsOf(p.now.expr)
	if len(operands) == 0 {
		return []*Origin{t.originOfConstant(p)}
	}
	earlier := operands
	if p.then.exists() {
		earlier = operandsOf(p.then.expr)
	}
	found := make([][]*Origin, len(operands))
	for i, operand := range operands {
		found[i] = t.trace(expressionPair{p.now.at(operand), p.then.at(earlier[i]), p.holder})
	}
	return union(found...)
}

// operandsOf returns the parts of a template or the operands of an operator. A string with no interpolation has none.
func operandsOf(expr hclsyntax.Expression) []hclsyntax.Expression {
	switch e := expr.(type) {
	case *hclsyntax.TemplateExpr:
		if slices.ContainsFunc(e.Parts, isInterpolation) {
			return e.Parts
		}
	case *hclsyntax.TemplateJoinExpr:
		return []hclsyntax.Expression{e.Tuple}
	case *hclsyntax.BinaryOpExpr:
		return []hclsyntax.Expression{e.LHS, e.RHS}
	case *hclsyntax.UnaryOpExpr:
		if isInterpolation(e.Val) {
			return []hclsyntax.Expression{e.Val}
		}
	}
	return nil
}

func isInterpolation(expr hclsyntax.Expression) bool {
	_, isLiteral := expr.(*hclsyntax.LiteralValueExpr)
	return !isLiteral
}

// originOfConstant returns the origin for an expression that the trace cannot go behind.
func (t *Tracer) originOfConstant(p expressionPair) *Origin {
	if p.then.exists() {
		return t.originOfEdit(p)
	}
	origin := &Origin{Kind: Literal, At: p.now.expr.Range(), Holder: p.holder, Now: p.now.value()}
	origin.IsSecret = redact.NamesSuggestCredential(p.holder.Keys...)
	return origin
}
