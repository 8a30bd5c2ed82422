package trace

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
	"github.com/tfwitness/tfwitness/internal/why/source"
)

// evaluatedForExpression holds the iterations of one HCL for expression, as evaluated in one scope.
type evaluatedForExpression struct {
	passes []*forIteration
	// byResult indexes the iterations of the for expression by the map key or list index that each produces. byElement
	// indexes the same iterations by the input element that each processes: by the element's key if the input is a map,
	// and by its value if the input is a list or a set.
	byResult  map[string][]*forIteration
	byElement map[string]*forIteration
}

// forIteration is the evaluation of a for expression's body for one element.
type forIteration struct {
	frame *eval.EvaluationFrame
	// key is the map key or list index of the input element that this iteration of the for expression processes.
	// identity is the string under which the iteration is stored in the map evaluatedForExpression.byElement.
	key      cty.Value
	identity string
}

type forExpressionCacheKey struct {
	frame *eval.EvaluationFrame
	expr  *hclsyntax.ForExpr
}

func (t *Tracer) evaluateForExpression(s expressionInConfigVersion, expr *hclsyntax.ForExpr) *evaluatedForExpression {
	key := forExpressionCacheKey{s.frame, expr}
	if t.loops[key] != nil {
		return t.loops[key]
	}
	l := &evaluatedForExpression{byResult: map[string][]*forIteration{}, byElement: map[string]*forIteration{}}
	t.loops[key] = l
	collection := s.withExpressionAndPathIntoValue(expr.CollExpr).valueOfWholeExpression()
	if !eval.IsKnownIterableCollection(collection) {
		return l
	}
	results := 0
	for key, element := range collection.Elements() {
		binding := eval.LoopVariableBinding{Value: element, Collection: expr.CollExpr, In: s.frame, Key: key, Part: eval.OnlyValue}
		frame := s.frame.WithLoopVariable(expr.ValVar, binding)
		binding.Value = key
		binding.Part = eval.OnlyKey
		own := &forIteration{frame: frame.WithLoopVariable(expr.KeyVar, binding), key: key, identity: compare.FingerprintOfValue(element)}
		if source.IsKnownMapOrObject(collection) {
			own.identity = key.AsString()
		}
		l.passes = append(l.passes, own)
		l.byElement[own.identity] = own
		if expr.CondExpr != nil && !source.AreEqualAfterTypeConversion(own.frame.CachedValueOf(expr.CondExpr), cty.True) {
			continue
		}
		result := cty.NumberIntVal(int64(results))
		results++
		if expr.KeyExpr != nil {
			result = own.frame.CachedValueOf(expr.KeyExpr)
		}
		l.byResult[keyAsText(result)] = append(l.byResult[keyAsText(result)], own)
	}
	return l
}

// keyAsText returns a key as text, or "" for a value that cannot be a key.
func keyAsText(key cty.Value) string {
	if compare.IsKnownNonNull(key) && key.Type().IsPrimitiveType() {
		return compare.PrimitiveAsString(key)
	}
	return ""
}

func (t *Tracer) traceForExpression(p currentAndEarlierExpression) []*ValueOrigin {
	now, then := castExpressionsTo[*hclsyntax.ForExpr](p)
	nowLoop := t.evaluateForExpression(p.now, now)
	thenLoop := t.evaluateForExpression(p.then, then)
	if len(p.now.keys) == 0 || !p.now.valueOfWholeExpression().IsKnown() || now.Group {
		return t.traceAllIterations(p, nowLoop, thenLoop)
	}
	nowPasses := nowLoop.byResult[keyAsText(p.now.keys[0])]
	var thenPasses []*forIteration
	if len(p.then.keys) > 0 {
		thenPasses = thenLoop.byResult[keyAsText(p.then.keys[0])]
	}
	switch {
	case len(nowPasses) > 0 && !p.then.exists():
		return t.traceOriginsWithCache(
			currentAndEarlierExpression{now: expressionInConfigVersion{nowPasses[0].frame, now.ValExpr, p.now.keys[1:]}, holder: p.holder},
		)
	case len(nowPasses) > 0 && len(thenPasses) > 0:
		values := currentAndEarlierExpression{
			expressionInConfigVersion{nowPasses[0].frame, now.ValExpr, p.now.keys[1:]},
			expressionInConfigVersion{thenPasses[0].frame, then.ValExpr, p.then.keys[1:]},
			p.holder,
		}
		if now.KeyExpr == nil && len(nowLoop.byResult) != len(thenLoop.byResult) {
			// The for expression produces a list whose length differs from the earlier configuration, so the same index
			// may now refer to a different element. Compare all the iterations, and not just the one at that index.
			return t.traceAllIterations(p, nowLoop, thenLoop)
		}
		return t.traceOriginsWithCache(values)
	case len(nowPasses) > 0:
		return t.traceAddedOrRemovedElement(p, nowPasses[0], thenLoop.byElement[nowPasses[0].identity])
	case len(thenPasses) > 0:
		return t.traceAddedOrRemovedElement(p, nowLoop.byElement[thenPasses[0].identity], thenPasses[0])
	default:
		return t.traceAllIterations(p, nowLoop, thenLoop)
	}
}

// traceAddedOrRemovedElement finds why a for expression produces a certain key in only one of the current and the
// earlier configuration. An iteration is nil if the input collection lacks the element in that configuration.
func (t *Tracer) traceAddedOrRemovedElement(p currentAndEarlierExpression, currentIteration, earlierIteration *forIteration) []*ValueOrigin {
	now, then := castExpressionsTo[*hclsyntax.ForExpr](p)
	if currentIteration != nil && earlierIteration != nil {
		return t.traceConditionAndKeyOfForIteration(p, currentIteration, earlierIteration)
	}
	collections := currentAndEarlierExpression{p.now.withExpressionAndPathIntoValue(now.CollExpr), p.then.withExpressionAndPathIntoValue(then.CollExpr), p.holder}
	if source.IsKnownMapOrObject(collections.now.valueOfWholeExpression()) {
		collections.now.keys = []cty.Value{cmp.Or(currentIteration, earlierIteration).key}
		collections.then.keys = collections.now.keys
	}
	return t.traceOriginsWithCache(collections)
}

// traceConditionAndKeyOfForIteration returns the places that the if condition and the result key of a for expression
// come from, in one iteration. earlierIteration is the same iteration in an earlier version of the configuration, or
// nil if no earlier version is being compared.
func (t *Tracer) traceConditionAndKeyOfForIteration(p currentAndEarlierExpression, currentIteration, earlierIteration *forIteration) []*ValueOrigin {
	now, then := castExpressionsTo[*hclsyntax.ForExpr](p)
	return unionOfOrigins(
		t.traceExpressionInForIteration(p, currentIteration, now.CondExpr, earlierIteration, then.CondExpr),
		t.traceExpressionInForIteration(p, currentIteration, now.KeyExpr, earlierIteration, then.KeyExpr),
	)
}

func (t *Tracer) traceExpressionInForIteration(
	p currentAndEarlierExpression,
	currentIteration *forIteration,
	currentExpr hclsyntax.Expression,
	earlierIteration *forIteration,
	earlierExpr hclsyntax.Expression,
) []*ValueOrigin {
	if currentExpr == nil {
		return nil
	}
	inner := currentAndEarlierExpression{now: expressionInConfigVersion{frame: currentIteration.frame, expr: currentExpr}, holder: p.holder}
	if earlierIteration != nil {
		inner.then = expressionInConfigVersion{frame: earlierIteration.frame, expr: earlierExpr}
	}
	return t.traceOriginsWithCache(inner)
}

// traceAllIterations returns the places that the result of a for expression comes from, by examining each of its
// iterations. It also follows the input collection, but only if elements were added or removed, or if the iterations
// led to no place at all.
func (t *Tracer) traceAllIterations(p currentAndEarlierExpression, currentLoop, earlierLoop *evaluatedForExpression) []*ValueOrigin {
	now, then := castExpressionsTo[*hclsyntax.ForExpr](p)
	var found [][]*ValueOrigin
	isSameLength := len(currentLoop.passes) == len(earlierLoop.passes)
	for i, own := range currentLoop.passes {
		earlier := earlierLoop.byElement[own.identity]
		if earlier == nil && isSameLength && own.key.Type() == cty.Number {
			earlier = earlierLoop.passes[i]
		}
		if earlier == nil && p.then.exists() {
			found = append(found, t.traceAddedOrRemovedElement(p, own, nil))
			continue
		}
		found = append(found, t.traceConditionAndKeyOfForIteration(p, own, earlier))
		if now.CondExpr == nil || !source.AreEqualAfterTypeConversion(own.frame.CachedValueOf(now.CondExpr), cty.False) {
			found = append(found, t.traceExpressionInForIteration(p, own, now.ValExpr, earlier, then.ValExpr))
		}
	}
	for _, earlier := range earlierLoop.passes {
		if currentLoop.byElement[earlier.identity] == nil && (!isSameLength || earlier.key.Type() != cty.Number) {
			found = append(found, t.traceAddedOrRemovedElement(p, nil, earlier))
		}
	}
	if origins := unionOfOrigins(found...); len(origins) > 0 {
		return origins
	}
	return t.traceOriginsWithCache(
		currentAndEarlierExpression{p.now.withExpressionAndPathIntoValue(now.CollExpr), p.then.withExpressionAndPathIntoValue(then.CollExpr), p.holder},
	)
}

// traceSplat returns the places that the value of a splat expression, such as aws_subnet.private[*].id, comes from.
func (t *Tracer) traceSplat(p currentAndEarlierExpression) []*ValueOrigin {
	now, then := castExpressionsTo[*hclsyntax.SplatExpr](p)
	sources := currentAndEarlierExpression{p.now.withExpressionAndPathIntoValue(now.Source), p.then.withExpressionAndPathIntoValue(then.Source), p.holder}
	after, isPlain := keysAfterSplat(now)
	element := func(keys ...cty.Value) []*ValueOrigin {
		return t.traceOriginsWithCache(
			currentAndEarlierExpression{p.now.withExpressionAndPathIntoValue(now.Source, keys...), p.then.withExpressionAndPathIntoValue(then.Source, keys...), p.holder},
		)
	}
	switch {
	case isPlain && source.IsKnownMapOrObject(sources.now.valueOfWholeExpression()):
		// A splat treats a single object as a list with one element, so take the attributes straight from the object.
		return element(after...)
	case !isPlain || !source.IsKnownListOrTuple(sources.now.valueOfWholeExpression()):
		return t.traceOriginsWithCache(sources)
	case len(p.now.keys) > 0:
		return element(slices.Concat(p.now.keys[:1], after, p.now.keys[1:])...)
	}
	length := sources.now.valueOfWholeExpression().LengthInt()
	if earlier := sources.then.valueOfWholeExpression(); source.IsKnownListOrTuple(earlier) {
		length = max(length, earlier.LengthInt())
	}
	found := make([][]*ValueOrigin, length)
	for i := range found {
		found[i] = element(append([]cty.Value{cty.NumberIntVal(int64(i))}, after...)...)
	}
	return unionOfOrigins(found...)
}

// keysAfterSplat returns the attribute names and indexes that follow the [*] of a splat, such as "id" for
// aws_subnet.a[*].id. It returns false if anything more complex follows, such as a computed index.
func keysAfterSplat(splat *hclsyntax.SplatExpr) (keys []cty.Value, hasOnlyConstantKeys bool) {
	for each := splat.Each; each != hclsyntax.Expression(splat.Item); {
		relative, isTraversal := each.(*hclsyntax.RelativeTraversalExpr)
		if !isTraversal {
			return nil, false
		}
		keys = append(addrs.TraversalStepKeys(relative.Traversal), keys...)
		each = relative.Source
	}
	return keys, true
}
