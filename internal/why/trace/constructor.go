package trace

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/why/source"
)

func (t *Tracer) traceObjectConstructor(p expressionPair) []*Origin {
	now, then := expressionsOf[*hclsyntax.ObjectConsExpr](p)
	if len(p.now.keys) == 0 || !p.now.whole().IsKnown() {
		return t.traceAllObjectItems(p, now, then)
	}
	nowItem := itemWithKey(p.now, now)
	thenItem := itemWithKey(p.then, then)
	item := expressionPair{holder: p.holder}
	if key := p.now.keys[0]; key.Type().IsPrimitiveType() && compare.IsKnownNonNull(key) {
		item.holder = p.holder.withKey(compare.Text(key))
	}
	if nowItem != nil {
		item.now = p.now.at(nowItem.ValueExpr, p.now.keys[1:]...)
	}
	if thenItem != nil {
		item.then = p.then.at(thenItem.ValueExpr, p.then.keys[1:]...)
	}
	switch {
	case nowItem == nil && !p.then.exists():
		return []*Origin{t.originOfConstant(p)}
	case nowItem != nil && (thenItem != nil || !p.then.exists()):
		return markedSecretIf(redact.NamesSuggestCredential(item.holder.Keys...), t.trace(item))
	}
	// The key itself may be computed, as in { (var.name) = 1 }.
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

// itemWithKey returns the item of an HCL object expression whose key equals s.keys[0], or nil if there is none.
func itemWithKey(s expressionInVersion, object *hclsyntax.ObjectConsExpr) *hclsyntax.ObjectConsItem {
	if !s.exists() || len(s.keys) == 0 {
		return nil
	}
	for i, item := range slices.Backward(object.Items) {
		if source.Same(s.frame.Value(item.KeyExpr), s.keys[0]) {
			return &object.Items[i]
		}
	}
	return nil
}

// traceAllObjectItems traces every key and value of an object constructor.
func (t *Tracer) traceAllObjectItems(p expressionPair, currentObject, earlierObject *hclsyntax.ObjectConsExpr) []*Origin {
	if len(currentObject.Items) == 0 || len(currentObject.Items) != len(earlierObject.Items) {
		return []*Origin{t.originOfConstant(p)}
	}
	found := [][]*Origin{t.traceComputedKeys(p, currentObject, earlierObject)}
	for i, item := range currentObject.Items {
		holder := p.holder
		if key := p.now.frame.Value(item.KeyExpr); key.Type() == cty.String && compare.IsKnownNonNull(key) {
			holder = holder.withKey(key.AsString())
		}
		values := expressionPair{p.now.at(item.ValueExpr), p.then.at(earlierObject.Items[i].ValueExpr), holder}
		found = append(found, markedSecretIf(redact.NamesSuggestCredential(holder.Keys...), t.trace(values)))
	}
	return union(found...)
}

// traceComputedKeys traces the keys of an object constructor that are expressions, and not plain names.
func (t *Tracer) traceComputedKeys(p expressionPair, currentObject, earlierObject *hclsyntax.ObjectConsExpr) []*Origin {
	var found [][]*Origin
	for i, item := range currentObject.Items[:min(len(currentObject.Items), len(earlierObject.Items))] {
		nowKey, isNowWrapped := item.KeyExpr.(*hclsyntax.ObjectConsKeyExpr)
		thenKey, isThenWrapped := earlierObject.Items[i].KeyExpr.(*hclsyntax.ObjectConsKeyExpr)
		if isNowWrapped && isThenWrapped && len(nowKey.Variables()) > 0 && len(thenKey.Variables()) > 0 {
			found = append(found, t.trace(expressionPair{p.now.at(nowKey.Wrapped), p.then.at(thenKey.Wrapped), p.holder}))
		}
	}
	return union(found...)
}

func (t *Tracer) traceTupleConstructor(p expressionPair) []*Origin {
	now, then := expressionsOf[*hclsyntax.TupleConsExpr](p)
	if len(now.Exprs) != len(then.Exprs) {
		return t.originOfResizedList(p, now, then)
	}
	if element := elementWithKey(p.now, now); element.exists() {
		if earlier := elementWithKey(p.then, then); earlier.exists() || !p.then.exists() {
			return t.trace(expressionPair{element, earlier, p.holder})
		}
	}
	if len(now.Exprs) == 0 {
		return []*Origin{t.originOfConstant(p)}
	}
	found := make([][]*Origin, len(now.Exprs))
	for i, element := range now.Exprs {
		found[i] = t.trace(expressionPair{p.now.at(element), p.then.at(then.Exprs[i]), p.holder})
	}
	return union(found...)
}

// elementWithKey returns the element of an HCL tuple expression at index s.keys[0], with the remaining keys still to be
// applied to it. It returns the zero value if there is no such element.
func elementWithKey(s expressionInVersion, tuple *hclsyntax.TupleConsExpr) expressionInVersion {
	if !s.exists() || len(s.keys) == 0 || s.keys[0].Type() != cty.Number || !compare.IsKnownNonNull(s.keys[0]) {
		return expressionInVersion{}
	}
	index, _ := s.keys[0].AsBigFloat().Int64()
	if index < 0 || index >= int64(len(tuple.Exprs)) {
		return expressionInVersion{}
	}
	return s.at(tuple.Exprs[index], s.keys[1:]...)
}

// originOfResizedList describes the edit of a list expression that has gained or lost elements. The edit is located at
// the first element that differs.
func (t *Tracer) originOfResizedList(p expressionPair, currentList, earlierList *hclsyntax.TupleConsExpr) []*Origin {
	whole := expressionPair{p.now.at(currentList), p.then.at(earlierList), p.holder}
	origins := t.originOfRewrittenExpression(whole)
	for i, element := range currentList.Exprs {
		if i >= len(earlierList.Exprs) || !source.Same(p.now.frame.Value(element), p.then.frame.Value(earlierList.Exprs[i])) {
			origins[0].At = element.Range()
			break
		}
	}
	return origins
}
