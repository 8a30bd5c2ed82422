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

	results map[question][]*Origin
	native  map[hcl.Expression]hclsyntax.Expression
	loops   map[loopKey]*loop
	// alone holds a tracer for each of the two versions by itself. Each is made when it is first needed.
	alone map[*source.Version]*Tracer
}

// New returns a tracer that finds what differs between two versions. With a nil then, it finds every origin.
func New(now, then *source.Version) *Tracer {
	return &Tracer{
		now: now, then: then,
		results: map[question][]*Origin{}, native: map[hcl.Expression]hclsyntax.Expression{}, loops: map[loopKey]*loop{},
		alone: map[*source.Version]*Tracer{},
	}
}

// side is one version's half of a comparison: an expression in its frame, and the part of its value that is asked about.
type side struct {
	frame *eval.Frame
	expr  hclsyntax.Expression
	keys  []cty.Value
}

// pair is the same thing in today's version and in the earlier one. In a tracer with no earlier version, then is zero.
type pair struct {
	now, then side
	holder    Holder
}

// question identifies a pair whose origins have been worked out.
type question struct {
	nowFrame, thenFrame *eval.Frame
	nowExpr, thenExpr   hclsyntax.Expression
	keys                string
}

func (s side) exists() bool { return s.frame != nil }

// whole returns the value of the side's expression, whatever part of it is asked about.
func (s side) whole() cty.Value {
	if !s.exists() {
		return compare.Absent
	}
	return s.frame.Value(s.expr)
}

// value returns the part of the side's value that is asked about.
func (s side) value() cty.Value {
	part, _ := source.PartAt(s.whole(), s.keys)
	return part
}

// at returns the side for another expression in the same frame, of which the part behind keys is asked about.
func (s side) at(expr hclsyntax.Expression, keys ...cty.Value) side {
	if !s.exists() {
		return side{}
	}
	return side{frame: s.frame, expr: expr, keys: keys}
}

// below returns the side for an expression whose part behind keys is this side's value.
func (s side) below(expr hclsyntax.Expression, keys ...cty.Value) side {
	return s.at(expr, slices.Concat(keys, s.keys)...)
}

// normalized drops parentheses, and the keys that lead into a set.
func (s side) normalized() side {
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
func (t *Tracer) sideOf(frame *eval.Frame, expr hcl.Expression, keys []cty.Value) side {
	if frame == nil || expr == nil {
		return side{}
	}
	if t.native[expr] == nil {
		t.native[expr], _ = config.ToNativeSyntax(expr)
	}
	return side{frame: frame, expr: t.native[expr], keys: keys}
}

// Expression returns all that an expression is made from. The tracer must have no earlier version.
func (t *Tracer) Expression(frame *eval.Frame, expr hcl.Expression) []*Origin {
	return t.trace(pair{now: t.sideOf(frame, expr, nil)})
}

func (t *Tracer) trace(p pair) []*Origin {
	p.now = p.now.normalized()
	p.then = p.then.normalized()
	asked := question{p.now.frame, p.then.frame, p.now.expr, p.then.expr, keysAsText(p.now.keys) + "|" + keysAsText(p.then.keys)}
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
func (p pair) differs() bool {
	return !p.then.exists() || !source.Same(p.now.value(), p.then.value())
}

// originsOf takes a pair whose values differ.
func (t *Tracer) originsOf(p pair) []*Origin {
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
		return t.rewritten(p)
	}
	switch p.now.expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return t.reference(p)
	case *hclsyntax.RelativeTraversalExpr:
		now, then := expressionsOf[*hclsyntax.RelativeTraversalExpr](p)
		return t.trace(pair{p.now.below(now.Source, addrs.TraversalStepKeys(now.Traversal)...), p.then.below(then.Source, addrs.TraversalStepKeys(then.Traversal)...), p.holder})
	case *hclsyntax.IndexExpr:
		now, then := expressionsOf[*hclsyntax.IndexExpr](p)
		return t.indexed(p, now.Collection, now.Key, then.Collection, then.Key)
	case *hclsyntax.ConditionalExpr:
		return t.conditional(p)
	case *hclsyntax.ObjectConsExpr:
		return t.objectConstructor(p)
	case *hclsyntax.TupleConsExpr:
		return t.tupleConstructor(p)
	case *hclsyntax.ForExpr:
		return t.forExpression(p)
	case *hclsyntax.SplatExpr:
		return t.splat(p)
	case *hclsyntax.FunctionCallExpr:
		return t.call(p)
	default:
		return t.operation(p)
	}
}

// partsOf returns the keys of a pair's values if both are collections of the same shape.
func partsOf(p pair) []cty.Value {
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
func expressionsOf[E hclsyntax.Expression](p pair) (now, then E) {
	now = p.now.expr.(E)
	if !p.then.exists() {
		return now, now
	}
	return now, p.then.expr.(E)
}

// indexed traces collection[key]. If the key has changed, that is the whole reason.
func (t *Tracer) indexed(p pair, nowCollection, nowKey, thenCollection, thenKey hclsyntax.Expression) []*Origin {
	keys := pair{p.now.at(nowKey), p.then.at(thenKey), p.holder}
	fromKey := t.trace(keys)
	if p.then.exists() && keys.differs() {
		return fromKey
	}
	element := pair{p.now.below(nowCollection, keys.now.whole()), p.then.below(thenCollection, keys.then.whole()), p.holder}
	return union(t.trace(element), fromKey)
}

func (t *Tracer) conditional(p pair) []*Origin {
	now, then := expressionsOf[*hclsyntax.ConditionalExpr](p)
	conditions := pair{p.now.at(now.Condition), p.then.at(then.Condition), p.holder}
	fromCondition := t.trace(conditions)
	ifTrue := pair{p.now.below(now.TrueResult), p.then.below(then.TrueResult), p.holder}
	ifFalse := pair{p.now.below(now.FalseResult), p.then.below(then.FalseResult), p.holder}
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

// operation traces a constant, a template or an operator. Each operand that differs has a part in the result.
func (t *Tracer) operation(p pair) []*Origin {
	operands := operandsOf(p.now.expr)
	if len(operands) == 0 {
		return []*Origin{t.constant(p)}
	}
	earlier := operands
	if p.then.exists() {
		earlier = operandsOf(p.then.expr)
	}
	found := make([][]*Origin, len(operands))
	for i, operand := range operands {
		found[i] = t.trace(pair{p.now.at(operand), p.then.at(earlier[i]), p.holder})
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

// constant returns the origin for an expression that the trace cannot go behind.
func (t *Tracer) constant(p pair) *Origin {
	if p.then.exists() {
		return t.edit(p)
	}
	origin := &Origin{Kind: Literal, At: p.now.expr.Range(), Holder: p.holder, Now: p.now.value()}
	origin.IsSecret = redact.NamesSuggestCredential(p.holder.Keys...)
	return origin
}
