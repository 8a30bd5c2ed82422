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
	now *source.EvaluatedConfigVersion
	// then is the earlier version of the Terraform configuration, which the current version is compared with to find
	// what changed a value. If this field is nil, nothing is compared, and the Tracer finds every input of a value.
	then *source.EvaluatedConfigVersion

	results map[traceCacheKey][]*ValueOrigin
	native  map[hcl.Expression]hclsyntax.Expression
	loops   map[forExpressionCacheKey]*evaluatedForExpression
	// alone maps a version of the configuration (the current or the earlier one) to a helper Tracer. The helper finds
	// every input of a value in that one version, without comparing versions. Each helper is created on first use.
	alone map[*source.EvaluatedConfigVersion]*Tracer
}

// New returns a tracer that finds what made values change between an earlier and the current version of a
// configuration. If earlierVersion is nil, the tracer finds everything that a value is built from.
func New(currentVersion, earlierVersion *source.EvaluatedConfigVersion) *Tracer {
	return &Tracer{
		now:     currentVersion,
		then:    earlierVersion,
		results: map[traceCacheKey][]*ValueOrigin{},
		native:  map[hcl.Expression]hclsyntax.Expression{},
		loops:   map[forExpressionCacheKey]*evaluatedForExpression{},
		alone:   map[*source.EvaluatedConfigVersion]*Tracer{},
	}
}

// expressionInConfigVersion is an HCL expression in one version of the configuration, together with the scope in which
// it is evaluated. Its keys field selects the part of the expression's value that is of interest. For example, for
// var.tags["env"] the expression is var.tags and the only key is "env".
type expressionInConfigVersion struct {
	frame *eval.EvaluationFrame
	expr  hclsyntax.Expression
	keys  []cty.Value
}

// currentAndEarlierExpression pairs an expression in the current configuration with the corresponding expression in an
// earlier version of the configuration. The field named now is the current one, and the field named then is the earlier
// one. The latter is the zero value if no earlier version is being compared.
type currentAndEarlierExpression struct {
	now, then expressionInConfigVersion
	holder    VariableOrArgumentName
}

// traceCacheKey is the map key under which a Tracer caches where the value of an expression comes from. It identifies
// the expression in both the current and the earlier version of the configuration.
type traceCacheKey struct {
	nowFrame, thenFrame *eval.EvaluationFrame
	nowExpr, thenExpr   hclsyntax.Expression
	keys                string
}

func (s expressionInConfigVersion) exists() bool { return s.frame != nil }

// valueOfWholeExpression evaluates the expression and returns its entire value, without selecting a nested element or
// attribute from it.
func (s expressionInConfigVersion) valueOfWholeExpression() cty.Value {
	if !s.exists() {
		return compare.Absent
	}
	return s.frame.CachedValueOf(s.expr)
}

// valueAtSelectedKeys evaluates the expression, and indexes the result with each key in s.keys in turn, as
// in value[keys[0]][keys[1]].
func (s expressionInConfigVersion) valueAtSelectedKeys() cty.Value {
	part, _ := source.NestedValueAtKeys(s.valueOfWholeExpression(), s.keys)
	return part
}

// withExpressionAndPathIntoValue returns a copy of s that has the same evaluation scope, but holds the given expression. keys
// are the map keys, attribute names or indexes that select a nested part of that expression's value.
func (s expressionInConfigVersion) withExpressionAndPathIntoValue(expr hclsyntax.Expression, keys ...cty.Value) expressionInConfigVersion {
	if !s.exists() {
		return expressionInConfigVersion{}
	}
	return expressionInConfigVersion{frame: s.frame, expr: expr, keys: keys}
}

// withExpressionAndLongerPathIntoValue returns a copy of s with a different expression, and with the given keys put in front
// of s.keys. For example, it turns the expression a.b with the key "c" into the expression a with the keys "b" and "c".
func (s expressionInConfigVersion) withExpressionAndLongerPathIntoValue(expr hclsyntax.Expression, keys ...cty.Value) expressionInConfigVersion {
	return s.withExpressionAndPathIntoValue(expr, slices.Concat(keys, s.keys)...)
}

// withoutParenthesesOrKeysIntoSets returns a simplified copy of s. It removes any parentheses or "${...}" around the
// expression. It also shortens s.keys, the path to a nested part of the expression's value, so that the path ends at
// the first set, since the elements of a set cannot be selected by key.
func (s expressionInConfigVersion) withoutParenthesesOrKeysIntoSets() expressionInConfigVersion {
	for s.exists() {
		switch e := s.expr.(type) {
		case *hclsyntax.ParenthesesExpr:
			s.expr = e.Expression
		case *hclsyntax.TemplateWrapExpr:
			s.expr = e.Wrapped
		default:
			_, followed := source.NestedValueAtKeys(s.valueOfWholeExpression(), s.keys)
			s.keys = s.keys[:followed]
			return s
		}
	}
	return s
}

// newExpressionInConfigVersion bundles an HCL expression with its evaluation scope (frame), and with the keys that
// select a nested part of its value. An expression in the JSON syntax is first converted to the native syntax. It
// returns the zero value if frame or expr is nil.
func (t *Tracer) newExpressionInConfigVersion(frame *eval.EvaluationFrame, expr hcl.Expression, keys []cty.Value) expressionInConfigVersion {
	if frame == nil || expr == nil {
		return expressionInConfigVersion{}
	}
	if t.native[expr] == nil {
		t.native[expr], _ = config.ToNativeSyntax(expr)
	}
	return expressionInConfigVersion{frame: frame, expr: t.native[expr], keys: keys}
}

// TraceExpression returns every place that an expression's value comes from. Call it only on a tracer that was created
// without an earlier configuration to compare with.
func (t *Tracer) TraceExpression(frame *eval.EvaluationFrame, expr hcl.Expression) []*ValueOrigin {
	return t.traceOriginsWithCache(currentAndEarlierExpression{now: t.newExpressionInConfigVersion(frame, expr, nil)})
}

func (t *Tracer) traceOriginsWithCache(p currentAndEarlierExpression) []*ValueOrigin {
	p.now = p.now.withoutParenthesesOrKeysIntoSets()
	p.then = p.then.withoutParenthesesOrKeysIntoSets()
	asked := traceCacheKey{p.now.frame, p.then.frame, p.now.expr, p.then.expr, keysAsText(p.now.keys) + "|" + keysAsText(p.then.keys)}
	if origins, isAnswered := t.results[asked]; isAnswered {
		return origins
	}
	// Cache an empty result first, so that an expression which refers to itself does not recurse forever.
	t.results[asked] = nil
	if p.now.exists() && p.valuesMayDiffer() {
		t.results[asked] = t.traceOriginsWithoutCache(p)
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

// valuesMayDiffer reports whether the current and the earlier expression may have different values. It is always true
// if there is no earlier expression.
func (p currentAndEarlierExpression) valuesMayDiffer() bool {
	return !p.then.exists() || !source.AreEqualAfterTypeConversion(p.now.valueAtSelectedKeys(), p.then.valueAtSelectedKeys())
}

// traceOriginsWithoutCache returns the places that an expression's value comes from, without using the cache. The
// caller has already checked that the value differs from the earlier configuration, if there is one.
func (t *Tracer) traceOriginsWithoutCache(p currentAndEarlierExpression) []*ValueOrigin {
	if keys := keysForElementwiseComparison(p); len(keys) > 0 {
		// The value is a map or a list in both the current and the earlier configuration. Look for the source of each
		// element separately, so that only the elements which changed contribute to the result.
		found := make([][]*ValueOrigin, len(keys))
		for i, key := range keys {
			part := p
			part.now.keys = append(slices.Clip(p.now.keys), key)
			part.then.keys = append(slices.Clip(p.then.keys), key)
			found[i] = t.traceOriginsWithCache(part)
		}
		return unionOfOrigins(found...)
	}
	if p.then.exists() && !t.haveSameTopLevelSyntax(p) {
		return t.originOfRewrittenExpression(p)
	}
	switch p.now.expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return t.traceReference(p)
	case *hclsyntax.RelativeTraversalExpr:
		now, then := castExpressionsTo[*hclsyntax.RelativeTraversalExpr](p)
		return t.traceOriginsWithCache(
			currentAndEarlierExpression{
				p.now.withExpressionAndLongerPathIntoValue(now.Source, addrs.TraversalStepKeys(now.Traversal)...),
				p.then.withExpressionAndLongerPathIntoValue(then.Source, addrs.TraversalStepKeys(then.Traversal)...),
				p.holder,
			},
		)
	case *hclsyntax.IndexExpr:
		now, then := castExpressionsTo[*hclsyntax.IndexExpr](p)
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

// keysForElementwiseComparison returns the keys or indexes by which the current and the earlier value can be compared
// element by element. It returns nil unless both are maps or objects, or both are lists of the same length.
func keysForElementwiseComparison(p currentAndEarlierExpression) []cty.Value {
	if !p.then.exists() {
		return nil
	}
	return mapKeysOrListIndexesToCompare(p.now.valueAtSelectedKeys(), p.then.valueAtSelectedKeys())
}

// mapKeysOrListIndexesToCompare returns the union of the keys of two maps or objects, or the indexes of two lists of
// equal length. For any other values it returns nil.
func mapKeysOrListIndexesToCompare(a, b cty.Value) []cty.Value {
	if source.IsKnownMapOrObject(a) && source.IsKnownMapOrObject(b) {
		return source.SortedUnionOfKeys(a, b)
	}
	var indexes []cty.Value
	if source.IsKnownListOrTuple(a) && source.IsKnownListOrTuple(b) && a.LengthInt() == b.LengthInt() {
		for index := range a.Elements() {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// castExpressionsTo returns the current and the earlier expression as the syntax type E, which both must have. If there is
// no earlier expression, it returns the current one twice.
func castExpressionsTo[E hclsyntax.Expression](p currentAndEarlierExpression) (current, earlier E) {
	current = p.now.expr.(E)
	if !p.then.exists() {
		return current, current
	}
	return current, p.then.expr.(E)
}

// traceIndexExpression returns the places that the value of an expression collection[key] comes from. If the key's
// value differs from the earlier configuration, it follows only the key, since that alone explains the new value.
func (t *Tracer) traceIndexExpression(
	p currentAndEarlierExpression,
	currentCollection, currentKey, earlierCollection, earlierKey hclsyntax.Expression,
) []*ValueOrigin {
	keys := currentAndEarlierExpression{p.now.withExpressionAndPathIntoValue(currentKey), p.then.withExpressionAndPathIntoValue(earlierKey), p.holder}
	fromKey := t.traceOriginsWithCache(keys)
	if p.then.exists() && keys.valuesMayDiffer() {
		return fromKey
	}
	element := currentAndEarlierExpression{
		p.now.withExpressionAndLongerPathIntoValue(currentCollection, keys.now.valueOfWholeExpression()),
		p.then.withExpressionAndLongerPathIntoValue(earlierCollection, keys.then.valueOfWholeExpression()),
		p.holder,
	}
	return unionOfOrigins(t.traceOriginsWithCache(element), fromKey)
}

func (t *Tracer) traceConditional(p currentAndEarlierExpression) []*ValueOrigin {
	now, then := castExpressionsTo[*hclsyntax.ConditionalExpr](p)
	conditions := currentAndEarlierExpression{p.now.withExpressionAndPathIntoValue(now.Condition), p.then.withExpressionAndPathIntoValue(then.Condition), p.holder}
	fromCondition := t.traceOriginsWithCache(conditions)
	ifTrue := currentAndEarlierExpression{
		p.now.withExpressionAndLongerPathIntoValue(now.TrueResult),
		p.then.withExpressionAndLongerPathIntoValue(then.TrueResult),
		p.holder,
	}
	ifFalse := currentAndEarlierExpression{
		p.now.withExpressionAndLongerPathIntoValue(now.FalseResult),
		p.then.withExpressionAndLongerPathIntoValue(then.FalseResult),
		p.holder,
	}
	condition := conditions.now.valueOfWholeExpression()
	switch {
	case !condition.IsKnown():
		return unionOfOrigins(fromCondition, t.traceOriginsWithCache(ifTrue), t.traceOriginsWithCache(ifFalse))
	case p.then.exists() && conditions.valuesMayDiffer() && len(fromCondition) > 0:
		return fromCondition
	case source.AreEqualAfterTypeConversion(condition, cty.True):
		return unionOfOrigins(t.traceOriginsWithCache(ifTrue), fromCondition)
	default:
		return unionOfOrigins(t.traceOriginsWithCache(ifFalse), fromCondition)
	}
}

// traceOperands returns the places that the value of a constant, a string template or an operation such as a + b comes
// from. It assumes that every changed operand affects the result.
func (t *Tracer) traceOperands(p currentAndEarlierExpression) []*ValueOrigin {
	operands := operandsOf(p.now.expr)
	if len(operands) == 0 {
		return []*ValueOrigin{t.originOfConstant(p)}
	}
	earlier := operands
	if p.then.exists() {
		earlier = operandsOf(p.then.expr)
	}
	found := make([][]*ValueOrigin, len(operands))
	for i, operand := range operands {
		found[i] = t.traceOriginsWithCache(
			currentAndEarlierExpression{p.now.withExpressionAndPathIntoValue(operand), p.then.withExpressionAndPathIntoValue(earlier[i]), p.holder},
		)
	}
	return unionOfOrigins(found...)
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

// originOfConstant returns a ValueOrigin that points at an expression which depends on nothing else, such as a literal.
// If an earlier configuration is being compared, the expression's value can differ only because the user edited it, so
// the ValueOrigin is marked as an edit.
func (t *Tracer) originOfConstant(p currentAndEarlierExpression) *ValueOrigin {
	if p.then.exists() {
		return t.originOfEdit(p)
	}
	origin := &ValueOrigin{Kind: Literal, Frame: p.now.frame, At: p.now.expr.Range(), Holder: p.holder, Now: p.now.valueAtSelectedKeys()}
	origin.IsSecret = redact.NamesSuggestCredential(p.holder.Keys...)
	return origin
}
