package graph

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// possibleValuesOf returns the values that an expression may have at an attribute path, the likeliest first. Each value
// comes with the source range where it is written, such as a variable's default. The parameter `at` is the source range
// to report if the value is written in expr itself.
func (t *ValueSourceTracer) possibleValuesOf(s *valueTracingScope, expr hcl.Expression, at hcl.Range, path []cty.Value) []possibleValueWithSourceRange {
	t.steps++
	if t.steps > maxTraceSteps {
		t.incomplete = true
		return nil
	}
	native, _ := config.ToNativeSyntax(expr)
	if len(path) == 1 && path[0].Type() == documentMemberType {
		if found, makesDocument := t.traceIntoDocument(s, native, at, path[0].EncapsulatedValue().(*DocumentMember)); makesDocument {
			return found
		}
	}
	switch e := native.(type) {
	case *hclsyntax.ParenthesesExpr:
		return t.possibleValuesOf(s, e.Expression, at, path)
	case *hclsyntax.TemplateWrapExpr:
		return t.possibleValuesOf(s, e.Wrapped, at, path)
	case *hclsyntax.ScopeTraversalExpr:
		return t.traceThroughReference(s, e.Traversal, at, path)
	case *hclsyntax.RelativeTraversalExpr:
		return t.possibleValuesOf(s, e.Source, at, append(addrs.TraversalStepKeys(e.Traversal), path...))
	case *hclsyntax.IndexExpr:
		return t.traceThroughIndexExpression(s, e.Collection, e.Key, at, path)
	case *hclsyntax.ConditionalExpr:
		return t.traceThroughConditional(s, e, at, path)
	case *hclsyntax.FunctionCallExpr:
		if found := t.traceThroughFunctionCall(s, e, at, path); len(found) > 0 {
			return found
		}
	}
	if len(path) == 0 {
		return []possibleValueWithSourceRange{t.evaluateIfReferencesLeadToLiterals(s, native, at)}
	}
	return t.traceIntoCollectionExpression(s, native, at, path)
}

func markValuesAsUncertain(possibleValues []possibleValueWithSourceRange) []possibleValueWithSourceRange {
	for i := range possibleValues {
		possibleValues[i].guessed = true
	}
	return possibleValues
}

// certainValueOrUnknown returns an expression's value if it can be worked out from the source for certain. Otherwise it
// returns an unknown value.
func (t *ValueSourceTracer) certainValueOrUnknown(s *valueTracingScope, expr hcl.Expression) cty.Value {
	return firstValueIfCertain(t.possibleValuesOf(s, expr, expr.Range(), nil)).value
}

func firstValueIfCertain(possibleValues []possibleValueWithSourceRange) possibleValueWithSourceRange {
	if len(possibleValues) == 0 || possibleValues[0].guessed {
		return possibleValueWithSourceRange{value: cty.DynamicVal}
	}
	return possibleValues[0]
}

func (t *ValueSourceTracer) traceThroughIndexExpression(
	s *valueTracingScope,
	collection, key hcl.Expression,
	at hcl.Range,
	path []cty.Value,
) []possibleValueWithSourceRange {
	return t.possibleValuesOf(s, collection, at, append([]cty.Value{t.certainValueOrUnknown(s, key)}, path...))
}

func (t *ValueSourceTracer) traceThroughConditional(
	s *valueTracingScope,
	e *hclsyntax.ConditionalExpr,
	at hcl.Range,
	path []cty.Value,
) []possibleValueWithSourceRange {
	switch condition := t.certainValueOrUnknown(s, e.Condition); {
	case condition.RawEquals(cty.True):
		return t.possibleValuesOf(s, e.TrueResult, at, path)
	case condition.RawEquals(cty.False):
		return t.possibleValuesOf(s, e.FalseResult, at, path)
	default:
		return markValuesAsUncertain(append(t.possibleValuesOf(s, e.TrueResult, at, path), t.possibleValuesOf(s, e.FalseResult, at, path)...))
	}
}

// traceThroughFunctionCall traces a value through functions such as try, lookup and merge, which return one of their
// arguments or a part of one. It returns nothing for other functions.
func (t *ValueSourceTracer) traceThroughFunctionCall(
	s *valueTracingScope,
	e *hclsyntax.FunctionCallExpr,
	at hcl.Range,
	path []cty.Value,
) (found []possibleValueWithSourceRange) {
	each := func(args []hclsyntax.Expression, path []cty.Value) {
		for _, arg := range args {
			found = append(found, t.possibleValuesOf(s, arg, at, path)...)
		}
	}
	switch e.Name {
	case "try", "coalesce", "coalescelist", "tostring", "tonumber", "tobool", "tolist", "tomap", "toset":
		each(e.Args, path)
	case "lookup", "element":
		if len(e.Args) >= 2 {
			found = t.traceThroughIndexExpression(s, e.Args[0], e.Args[1], at, path)
			each(e.Args[2:], path)
		}
	case "merge":
		if len(path) > 0 {
			lastFirst := slices.Clone(e.Args)
			slices.Reverse(lastFirst)
			each(lastFirst, path)
		}
	case "concat", "compact", "distinct", "sort", "reverse", "values":
		if len(path) > 0 {
			each(e.Args, append([]cty.Value{cty.DynamicVal}, path[1:]...))
		}
	}
	return found
}

// traceIntoCollectionExpression returns the values that a {...} or [...] literal, or a for expression, may have at a
// non-empty attribute path.
func (t *ValueSourceTracer) traceIntoCollectionExpression(
	s *valueTracingScope,
	expr hclsyntax.Expression,
	at hcl.Range,
	path []cty.Value,
) (found []possibleValueWithSourceRange) {
	key, rest := path[0], path[1:]
	isName := compare.IsKnownNonNull(key) && key.Type().IsPrimitiveType()
	switch e := expr.(type) {
	case *hclsyntax.ObjectConsExpr:
		for _, item := range slices.Backward(e.Items) {
			switch name := t.certainValueOrUnknown(s, item.KeyExpr); {
			case !isName || !compare.IsKnownNonNull(name) || !name.Type().IsPrimitiveType():
				found = append(found, markValuesAsUncertain(t.possibleValuesOf(s, item.ValueExpr, item.KeyExpr.Range(), rest))...)
			case compare.PrimitiveAsString(name) == compare.PrimitiveAsString(key):
				return t.possibleValuesOf(s, item.ValueExpr, item.KeyExpr.Range(), rest)
			}
		}
	case *hclsyntax.TupleConsExpr:
		for i, item := range e.Exprs {
			// If the attribute path has a known numeric index at this step, follow only that item of the [...] literal.
			// Otherwise, as when the path selects an element of a set, any item may be the one, so collect the values
			// of all the items.
			if !isName || key.Type() != cty.Number {
				found = append(found, markValuesAsUncertain(t.possibleValuesOf(s, item, item.Range(), rest))...)
			} else if compare.Equal(key, cty.NumberIntVal(int64(i))) {
				return t.possibleValuesOf(s, item, item.Range(), rest)
			}
		}
	case *hclsyntax.ForExpr:
		source := loopElementBinding{scope: s, collection: e.CollExpr, key: cty.DynamicVal}
		if e.KeyExpr != nil && e.KeyVar != "" && hcl.ExprAsKeyword(e.KeyExpr) == e.KeyVar {
			source.key = key
		}
		inner := s.withLoopVariable(e.ValVar, source)
		source.isKey = true
		return t.possibleValuesOf(inner.withLoopVariable(e.KeyVar, source), e.ValExpr, at, rest)
	case *hclsyntax.LiteralValueExpr:
	default:
		t.incomplete = true
	}
	return found
}

// pureFunctions are the Terraform functions that ValueSourceTracer evaluates. Each only rearranges or reformats its
// arguments. So if the arguments are literals, anyone who can read the source can work out the result, and the result
// need not be treated as a secret.
var pureFunctions = map[string]function.Function{
	"concat": stdlib.ConcatFunc, "format": stdlib.FormatFunc, "join": stdlib.JoinFunc, "jsonencode": stdlib.JSONEncodeFunc,
	"lower": stdlib.LowerFunc, "merge": stdlib.MergeFunc, "trimspace": stdlib.TrimSpaceFunc, "upper": stdlib.UpperFunc,
}

// evaluateIfReferencesLeadToLiterals evaluates an expression such as "${var.env}-app", provided that every reference in
// it can be traced back to a literal. The result also says where the value is written. If all those literals are in one
// place, such as the default of var.env, that place is reported. Otherwise the source range of the expression
// is reported.
func (t *ValueSourceTracer) evaluateIfReferencesLeadToLiterals(s *valueTracingScope, expr hclsyntax.Expression, at hcl.Range) possibleValueWithSourceRange {
	result := possibleValueWithSourceRange{at: at}
	places := map[hcl.Range]bool{}
	allKnown := true
	result.value = eval.EvaluateExpression(expr, pureFunctions, func(reference hcl.Traversal) ([]string, cty.Value) {
		subject := s.referenceWithoutAttributePath(reference)
		used := firstValueIfCertain(t.traceThroughReference(s, subject, at, nil))
		allKnown = allKnown && used.value.IsWhollyKnown()
		places[used.at] = true
		result.fromFile = result.fromFile || used.fromFile
		return addrs.NamesBeforeFirstIndex(subject), used.value
	})
	if !allKnown {
		return possibleValueWithSourceRange{value: cty.DynamicVal, at: at, fromFile: result.fromFile}
	}
	delete(places, at)
	if len(places) == 1 {
		result.at = slices.Collect(maps.Keys(places))[0]
	}
	return result
}

// referenceWithoutAttributePath cuts a reference down to the leading names that identify a variable or other named
// value. For example, var.size.min becomes var.size, and each.value.port becomes each.value.
func (s *valueTracingScope) referenceWithoutAttributePath(reference hcl.Traversal) hcl.Traversal {
	if _, isLoopVariable := s.names[reference.RootName()]; isLoopVariable {
		return reference[:1]
	}
	return reference[:min(len(addrs.NamesBeforeFirstIndex(reference)), 2)]
}
