package trace

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/why/source"
)

func (t *Tracer) traceObjectConstructor(p currentAndEarlierExpression) []*ValueOrigin {
	now, then := castExpressionsTo[*hclsyntax.ObjectConsExpr](p)
	if len(p.now.keys) == 0 || !p.now.valueOfWholeExpression().IsKnown() {
		return t.traceAllObjectItems(p, now, then)
	}
	nowItem := objectItemSelectedByFirstKey(p.now, now)
	thenItem := objectItemSelectedByFirstKey(p.then, then)
	item := currentAndEarlierExpression{holder: p.holder}
	if key := p.now.keys[0]; key.Type().IsPrimitiveType() && compare.IsKnownNonNull(key) {
		item.holder = p.holder.withObjectKeyAppended(compare.PrimitiveAsString(key))
	}
	if nowItem != nil {
		item.now = p.now.withExpressionAndPathIntoValue(nowItem.ValueExpr, p.now.keys[1:]...)
	}
	if thenItem != nil {
		item.then = p.then.withExpressionAndPathIntoValue(thenItem.ValueExpr, p.then.keys[1:]...)
	}
	switch {
	case nowItem == nil && !p.then.exists():
		return []*ValueOrigin{t.originOfConstant(p)}
	case nowItem != nil && (thenItem != nil || !p.then.exists()):
		return markOriginsSecretIf(redact.NamesSuggestCredential(item.holder.Keys...), t.traceOriginsWithCache(item))
	}
	// The object has the requested key in only one version of the configuration, or in neither. First check whether
	// that is due to a key which is computed by an expression, as in { (var.name) = 1 }.
	if fromKeys := t.traceComputedKeys(p, now, then); len(fromKeys) > 0 {
		return fromKeys
	}
	switch {
	case nowItem != nil:
		return t.originOfAdditionOrRemoval(item, nowItem.KeyExpr.Range())
	case thenItem != nil:
		return t.originOfAdditionOrRemoval(item, now.Range())
	default:
		return nil
	}
}

// objectItemSelectedByFirstKey returns the item of an HCL object expression whose key equals s.keys[0], or nil if there
// is none.
func objectItemSelectedByFirstKey(s expressionInConfigVersion, object *hclsyntax.ObjectConsExpr) *hclsyntax.ObjectConsItem {
	if !s.exists() || len(s.keys) == 0 {
		return nil
	}
	for i, item := range slices.Backward(object.Items) {
		if source.AreEqualAfterTypeConversion(s.frame.CachedValueOf(item.KeyExpr), s.keys[0]) {
			return &object.Items[i]
		}
	}
	return nil
}

// traceAllObjectItems returns the places that the keys and values of an HCL { ... } expression come from.
func (t *Tracer) traceAllObjectItems(p currentAndEarlierExpression, currentObject, earlierObject *hclsyntax.ObjectConsExpr) []*ValueOrigin {
	if len(currentObject.Items) == 0 || len(currentObject.Items) != len(earlierObject.Items) {
		return []*ValueOrigin{t.originOfConstant(p)}
	}
	found := [][]*ValueOrigin{t.traceComputedKeys(p, currentObject, earlierObject)}
	for i, item := range currentObject.Items {
		holder := p.holder
		if key := p.now.frame.CachedValueOf(item.KeyExpr); key.Type() == cty.String && compare.IsKnownNonNull(key) {
			holder = holder.withObjectKeyAppended(key.AsString())
		}
		values := currentAndEarlierExpression{
			p.now.withExpressionAndPathIntoValue(item.ValueExpr),
			p.then.withExpressionAndPathIntoValue(earlierObject.Items[i].ValueExpr),
			holder,
		}
		found = append(found, markOriginsSecretIf(redact.NamesSuggestCredential(holder.Keys...), t.traceOriginsWithCache(values)))
	}
	return unionOfOrigins(found...)
}

// traceComputedKeys returns the places that the computed keys of an HCL { ... } expression come from, such as the key
// in { (var.name) = 1 }. Keys that are plain names are skipped.
func (t *Tracer) traceComputedKeys(p currentAndEarlierExpression, currentObject, earlierObject *hclsyntax.ObjectConsExpr) []*ValueOrigin {
	var found [][]*ValueOrigin
	for i, item := range currentObject.Items[:min(len(currentObject.Items), len(earlierObject.Items))] {
		nowKey, isNowWrapped := item.KeyExpr.(*hclsyntax.ObjectConsKeyExpr)
		thenKey, isThenWrapped := earlierObject.Items[i].KeyExpr.(*hclsyntax.ObjectConsKeyExpr)
		if isNowWrapped && isThenWrapped && len(nowKey.Variables()) > 0 && len(thenKey.Variables()) > 0 {
			found = append(
				found,
				t.traceOriginsWithCache(
					currentAndEarlierExpression{p.now.withExpressionAndPathIntoValue(nowKey.Wrapped), p.then.withExpressionAndPathIntoValue(thenKey.Wrapped), p.holder},
				),
			)
		}
	}
	return unionOfOrigins(found...)
}

func (t *Tracer) traceTupleConstructor(p currentAndEarlierExpression) []*ValueOrigin {
	now, then := castExpressionsTo[*hclsyntax.TupleConsExpr](p)
	if len(now.Exprs) != len(then.Exprs) {
		return t.originOfListLengthEdit(p, now, then)
	}
	if element := tupleElementSelectedByFirstKey(p.now, now); element.exists() {
		if earlier := tupleElementSelectedByFirstKey(p.then, then); earlier.exists() || !p.then.exists() {
			holder := p.holder
			if _, isObject := element.expr.(*hclsyntax.ObjectConsExpr); isObject {
				holder = holder.withObjectKeyAppended("[" + keyAsText(p.now.keys[0]) + "]")
			}
			return t.traceOriginsWithCache(currentAndEarlierExpression{element, earlier, holder})
		}
	}
	if len(now.Exprs) == 0 {
		return []*ValueOrigin{t.originOfConstant(p)}
	}
	found := make([][]*ValueOrigin, len(now.Exprs))
	for i, element := range now.Exprs {
		found[i] = t.traceOriginsWithCache(
			currentAndEarlierExpression{p.now.withExpressionAndPathIntoValue(element), p.then.withExpressionAndPathIntoValue(then.Exprs[i]), p.holder},
		)
	}
	return unionOfOrigins(found...)
}

// tupleElementSelectedByFirstKey applies the first index in s.keys to an HCL [ ... ] expression. It returns the
// selected element's expression, together with the rest of s.keys. It returns the zero value if the index is out
// of range.
func tupleElementSelectedByFirstKey(s expressionInConfigVersion, tuple *hclsyntax.TupleConsExpr) expressionInConfigVersion {
	if !s.exists() || len(s.keys) == 0 || s.keys[0].Type() != cty.Number || !compare.IsKnownNonNull(s.keys[0]) {
		return expressionInConfigVersion{}
	}
	index, _ := s.keys[0].AsBigFloat().Int64()
	if index < 0 || index >= int64(len(tuple.Exprs)) {
		return expressionInConfigVersion{}
	}
	return s.withExpressionAndPathIntoValue(tuple.Exprs[index], s.keys[1:]...)
}

// originOfListLengthEdit describes the edit of a list expression that has gained or lost elements. The edit is located at
// the first element that differs.
func (t *Tracer) originOfListLengthEdit(p currentAndEarlierExpression, currentList, earlierList *hclsyntax.TupleConsExpr) []*ValueOrigin {
	whole := currentAndEarlierExpression{p.now.withExpressionAndPathIntoValue(currentList), p.then.withExpressionAndPathIntoValue(earlierList), p.holder}
	origins := t.originOfRewrittenExpression(whole)
	for i, element := range currentList.Exprs {
		if i >= len(earlierList.Exprs) ||
			!source.AreEqualAfterTypeConversion(p.now.frame.CachedValueOf(element), p.then.frame.CachedValueOf(earlierList.Exprs[i])) {
			origins[0].At = element.Range()
			break
		}
	}
	return origins
}
