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

// Tracer finds where the values in a configuration come from. If it is given an earlier version of the configuration,
// it finds only what made a value change. It caches its results, so thousands of instances that share a local value
// cost little more than one. It is not safe for concurrent use.
type Tracer struct {
	now *source.Version
	// then is the earlier version of the configuration to compare with. If it is nil, the tracer finds everything that
	// a value is built from.
	then *source.Version

	results map[traceCacheKey][]*Origin
	native  map[hcl.Expression]hclsyntax.Expression
	loops   map[loopKey]*evaluatedForExpression
	// alone holds, for the current and for the earlier configuration, a tracer that examines that version without
	// comparing it with another. Each is created on first use.
	alone map[*source.Version]*Tracer
}

// New returns a tracer that finds what made values change between an earlier and the current version of a
// configuration. If earlierVersion is nil, the tracer finds everything that a value is built from.
func New(currentVersion, earlierVersion *source.Version) *Tracer {
	return &Tracer{
		now: currentVersion, then: earlierVersion,
		results: map[traceCacheKey][]*Origin{}, native: map[hcl.Expression]hclsyntax.Expression{}, loops: map[loopKey]*evaluatedForExpression{},
		alone: map[*source.Version]*Tracer{},
	}
}

// expressionInVersion is an expression in either the current or the earlier configuration, with the scope in which it
// is evaluated. keys selects the nested part of its value that is being traced.
type expressionInVersion struct {
	frame *eval.Frame
	expr  hclsyntax.Expression
	keys  []cty.Value
}

// expressionPair holds an expression in the current configuration (now), and the corresponding expression in the
// earlier configuration (then). If no earlier configuration is being compared, then is the zero value.
type expressionPair struct {
	now, then expressionInVersion
	holder    Holder
}

// traceCacheKey is the key under which the result of tracing a current and an earlier expression is cached.
type traceCacheKey struct {
	nowFrame, thenFrame *eval.Frame
	nowExpr, thenExpr   hclsyntax.Expression
	keys                string
}

func (s expressionInVersion) exists() bool { return s.frame != nil }

// whole returns the value of the entire expression, ignoring s.keys.
func (s expressionInVersion) whole() cty.Value {
	if !s.exists() {
		return compare.Absent
	}
	return s.frame.Value(s.expr)
}

// value evaluates the expression, and returns the nested value that s.keys selects.
func (s expressionInVersion) value() cty.Value {
	part, _ := source.PartAt(s.whole(), s.keys)
	return part
}

// at returns a copy of s with a different expression and different keys, to be evaluated in the same scope.
func (s expressionInVersion) at(expr hclsyntax.Expression, keys ...cty.Value) expressionInVersion {
	if !s.exists() {
		return expressionInVersion{}
	}
	return expressionInVersion{frame: s.frame, expr: expr, keys: keys}
}

// below returns a copy of s with a different expression, and with the given keys put in front of s.keys. For example,
// it turns the expression a.b with the key "c" into the expression a with the keys "b" and "c".
func (s expressionInVersion) below(expr hclsyntax.Expression, keys ...cty.Value) expressionInVersion {
	return s.at(expr, slices.Concat(keys, s.keys)...)
}

// normalized unwraps parentheses and "${...}" around the expression. It also drops the keys that would index into a
// set, since the elements of a set have no keys.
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

// sideOf prepares an expression for tracing, and converts it from the JSON syntax to the native syntax if necessary. It
// returns the zero value if frame or expr is nil.
func (t *Tracer) sideOf(frame *eval.Frame, expr hcl.Expression, keys []cty.Value) expressionInVersion {
	if frame == nil || expr == nil {
		return expressionInVersion{}
	}
	if t.native[expr] == nil {
		t.native[expr], _ = config.ToNativeSyntax(expr)
	}
	return expressionInVersion{frame: frame, expr: t.native[expr], keys: keys}
}

// TraceExpression returns every place that an expression's value comes from. Call it only on a tracer that was created
// without an earlier configuration to compare with.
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
	// Cache an empty result first, so that an expression which refers to itself does not recurse forever.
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

// differs reports whether the current and the earlier expression may have different values. It is always true if there
// is no earlier expression.
func (p expressionPair) differs() bool {
	return !p.then.exists() || !source.Same(p.now.value(), p.then.value())
}

// originsOf returns the places that an expression's value comes from, without using the cache. The caller has already
// checked that the value differs from the earlier configuration, if there is one.
func (t *Tracer) originsOf(p expressionPair) []*Origin {
	if keys := partsOf(p); len(keys) > 0 {
		// Trace each element of the collection separately, so that the unchanged elements are left out of the result.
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

// partsOf returns the keys or indexes by which the current and the earlier value can be compared element by element. It
// returns nil unless both are maps or objects, or both are lists of the same length.
func partsOf(p expressionPair) []cty.Value {
	if !p.then.exists() {
		return nil
	}
	return commonKeys(p.now.value(), p.then.value())
}

// commonKeys returns the union of the keys of two maps or objects, or the indexes of two lists of equal length. For any
// other values it returns nil.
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

// expressionsOf returns the current and the earlier expression as the syntax type E, which both must have. If there is
// no earlier expression, it returns the current one twice.
func expressionsOf[E hclsyntax.Expression](p expressionPair) (current, earlier E) {
	current = p.now.expr.(E)
	if !p.then.exists() {
		return current, current
	}
	return current, p.then.expr.(E)
}

// traceIndexExpression traces collection[key]. If the key differs from the earlier configuration, it traces only the
// key, since that alone explains the new value.
func (t *Tracer) traceIndexExpression(p expressionPair, currentCollection, currentKey, earlierCollection, earlierKey hclsyntax.Expression) []*Origin {
	keys := expressionPair{p.now.at(currentKey), p.then.at(earlierKey), p.holder}
	fromKey := t.trace(keys)
	if p.then.exists() && keys.differs() {
		return fromKey
	}
	element := expressionPair{p.now.below(currentCollection, keys.now.whole()), p.then.below(earlierCollection, keys.then.whole()), p.holder}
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

// traceOperands traces a constant, a string template or an operator expression. It assumes that every changed operand
// affects the result.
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

// originOfConstant returns the origin for an expression that has no inputs to trace further, such as a literal. If an
// earlier configuration is being compared, the origin is an edit.
func (t *Tracer) originOfConstant(p expressionPair) *Origin {
	if p.then.exists() {
		return t.originOfEdit(p)
	}
	origin := &Origin{Kind: Literal, At: p.now.expr.Range(), Holder: p.holder, Now: p.now.value()}
	origin.IsSecret = redact.NamesSuggestCredential(p.holder.Keys...)
	return origin
}
