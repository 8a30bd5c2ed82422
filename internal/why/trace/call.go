package trace

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/why/source"
)

// maxTrials limits how many changed values in a function's arguments are tested one by one for their effect on the
// result. If more values changed, every changed argument is assumed to affect the result.
const maxTrials = 32

// traceFunctionCall returns the places that the result of an HCL function call comes from.
func (t *Tracer) traceFunctionCall(p currentAndEarlierExpression) []*ValueOrigin {
	now, then := castExpressionsTo[*hclsyntax.FunctionCallExpr](p)
	name := strings.TrimPrefix(now.Name, "core::")
	if source.FunctionGivesNewResultOnEveryRun(name) {
		return []*ValueOrigin{{Kind: AlwaysNew, At: now.Range(), Holder: p.holder, Name: name}}
	}
	if len(now.Args) > 0 && !now.ExpandFinal {
		if origins, isTraced := t.traceFunctionThatReturnsAnArgument(p, name); isTraced {
			return origins
		}
	}
	origins := unionOfOrigins(t.traceFunctionArguments(p, now, then), t.originsInFilesOrHostEnvironment(p, name, now))
	if len(origins) == 0 && !p.now.valueAtSelectedKeys().IsWhollyKnown() {
		return []*ValueOrigin{{Kind: Outside, At: now.Range(), Holder: p.holder}}
	}
	return origins
}

// traceFunctionThatReturnsAnArgument finds where the result of a call to try, coalesce, merge, lookup or a similar
// function comes from. These functions return one of their arguments or a part of one, so only that argument is
// followed. isTraced is false for any other function.
func (t *Tracer) traceFunctionThatReturnsAnArgument(p currentAndEarlierExpression, name string) (origins []*ValueOrigin, isTraced bool) {
	now, then := castExpressionsTo[*hclsyntax.FunctionCallExpr](p)
	argument := func(index int) []*ValueOrigin {
		return t.traceOriginsWithCache(
			currentAndEarlierExpression{
				p.now.withExpressionAndLongerPathIntoValue(now.Args[index]),
				p.then.withExpressionAndLongerPathIntoValue(then.Args[index]),
				p.holder,
			},
		)
	}
	// first is for a function, such as coalesce, that returns one of its arguments. It checks the arguments in the
	// given order, and finds the first for which isChosen is true in the current or the earlier configuration. It
	// returns the places that this argument's value comes from. If the two configurations choose different arguments,
	// this is the argument that explains why.
	first := func(order []int, isChosen func(expressionInConfigVersion) bool) ([]*ValueOrigin, bool) {
		at := slices.IndexFunc(order, func(index int) bool {
			return isChosen(p.now.withExpressionAndLongerPathIntoValue(now.Args[index])) ||
				p.then.exists() && isChosen(p.then.withExpressionAndLongerPathIntoValue(then.Args[index]))
		})
		if at < 0 {
			return nil, false
		}
		return argument(order[at]), true
	}
	order := make([]int, len(now.Args))
	for i := range order {
		order[i] = i
	}
	switch name {
	case "tomap", "tolist", "toset", "tostring", "tonumber", "tobool":
		return argument(0), true
	case "sensitive", "nonsensitive", "ephemeralasnull":
		return markOriginsSecretIf(true, argument(0)), true
	case "can":
		return t.traceOriginsWithCache(currentAndEarlierExpression{p.now.withExpressionAndPathIntoValue(now.Args[0]), p.then.withExpressionAndPathIntoValue(then.Args[0]), p.holder}), true
	case "try":
		return first(order, func(s expressionInConfigVersion) bool { return s.frame.EvaluatesWithoutError(s.expr) })
	case "coalesce", "coalescelist":
		return first(order, func(s expressionInConfigVersion) bool { return !compare.IsNullOrZeroLength(s.valueOfWholeExpression()) })
	case "merge":
		slices.Reverse(order)
		return first(order, func(s expressionInConfigVersion) bool {
			return len(s.keys) > 0 && mapMayHaveKey(s.valueOfWholeExpression(), s.keys[0])
		})
	case "lookup":
		if len(now.Args) < 2 {
			return nil, false
		}
		found := t.traceIndexExpression(p, now.Args[0], now.Args[1], then.Args[0], then.Args[1])
		if len(now.Args) == 3 &&
			!mapMayHaveKey(p.now.withExpressionAndPathIntoValue(now.Args[0]).valueOfWholeExpression(), p.now.withExpressionAndPathIntoValue(now.Args[1]).valueOfWholeExpression()) {
			found = unionOfOrigins(argument(2), found)
		}
		return found, true
	case "element":
		return t.traceElementFunction(p)
	default:
		return nil, false
	}
}

// mapMayHaveKey reports whether a map has a non-null value at the given key. It also returns true if the map is
// unknown, since the map may then turn out to have the key.
func mapMayHaveKey(collection, key cty.Value) bool {
	return !source.ElementOrAttributeAtKey(collection, key).IsNull()
}

// traceElementFunction finds where the result of a call to Terraform's element(list, index) function comes from. As in
// Terraform, an index past the end of the list wraps around.
func (t *Tracer) traceElementFunction(p currentAndEarlierExpression) (origins []*ValueOrigin, isTraced bool) {
	now, then := castExpressionsTo[*hclsyntax.FunctionCallExpr](p)
	if len(now.Args) != 2 {
		return nil, false
	}
	lists := currentAndEarlierExpression{p.now.withExpressionAndPathIntoValue(now.Args[0]), p.then.withExpressionAndPathIntoValue(then.Args[0]), p.holder}
	indexes := currentAndEarlierExpression{p.now.withExpressionAndPathIntoValue(now.Args[1]), p.then.withExpressionAndPathIntoValue(then.Args[1]), p.holder}
	list, earlier, index := lists.now.valueOfWholeExpression(), lists.then.valueOfWholeExpression(), indexes.now.valueOfWholeExpression()
	if !source.IsKnownListOrTuple(list) || list.LengthInt() == 0 || index.Type() != cty.Number || !compare.IsKnownNonNull(index) {
		return nil, false
	}
	isSameLength := source.IsKnownListOrTuple(earlier) && earlier.LengthInt() == list.LengthInt()
	if p.then.exists() && (!isSameLength || indexes.valuesMayDiffer()) {
		return nil, false
	}
	length := int64(list.LengthInt())
	position, _ := index.AsBigFloat().Int64()
	key := cty.NumberIntVal((position%length + length) % length)
	return unionOfOrigins(t.traceOriginsWithCache(currentAndEarlierExpression{p.now.withExpressionAndLongerPathIntoValue(now.Args[0], key), p.then.withExpressionAndLongerPathIntoValue(then.Args[0], key), p.holder}), t.traceOriginsWithCache(indexes)), true
}

// pathIntoFunctionArgument identifies a value nested in an argument of a function call, by the argument's index and the
// keys that lead to the value.
type pathIntoFunctionArgument struct {
	index int
	keys  []cty.Value
}

// traceFunctionArguments finds which changes in the arguments of a function call affect its result, and returns the
// places that those changed values come from. It works for any function, by experiment: it calls the function with the
// arguments from the earlier configuration, replaces one value at a time by its current value, and checks whether the
// result changes.
func (t *Tracer) traceFunctionArguments(p currentAndEarlierExpression, currentCall, earlierCall *hclsyntax.FunctionCallExpr) []*ValueOrigin {
	var whole, parts []pathIntoFunctionArgument
	nowValues := make([]cty.Value, len(currentCall.Args))
	thenValues := make([]cty.Value, len(currentCall.Args))
	for i := range currentCall.Args {
		nowValues[i] = p.now.withExpressionAndPathIntoValue(currentCall.Args[i]).valueOfWholeExpression()
		thenValues[i] = p.then.withExpressionAndPathIntoValue(earlierCall.Args[i]).valueOfWholeExpression()
		whole = append(whole, pathIntoFunctionArgument{index: i})
		if p.then.exists() {
			parts = appendPathsWhereValuesDiffer(parts, pathIntoFunctionArgument{index: i}, nowValues[i], thenValues[i])
		}
	}
	if !p.then.exists() || len(parts) > maxTrials {
		parts = whole
	} else if len(parts) > 1 {
		effective := slices.DeleteFunc(slices.Clone(parts), func(part pathIntoFunctionArgument) bool {
			values := slices.Clone(thenValues)
			replacement, _ := source.NestedValueAtKeys(nowValues[part.index], part.keys)
			values[part.index] = withNestedValueReplaced(values[part.index], part.keys, replacement)
			result, _ := source.NestedValueAtKeys(evaluateCallWithArgumentValues(p.then, earlierCall, values), p.then.keys)
			return source.AreEqualAfterTypeConversion(result, p.then.valueAtSelectedKeys())
		})
		// effective holds the changed values in the function's arguments that each alter its result on their own. If
		// there are any, follow only those. Otherwise the result changes only through a combination of values, so
		// follow all the changed values.
		if len(effective) > 0 {
			parts = effective
		}
	}
	found := make([][]*ValueOrigin, len(parts))
	for i, part := range parts {
		found[i] = t.traceOriginsWithCache(
			currentAndEarlierExpression{
				p.now.withExpressionAndPathIntoValue(currentCall.Args[part.index], part.keys...),
				p.then.withExpressionAndPathIntoValue(earlierCall.Args[part.index], part.keys...),
				p.holder,
			},
		)
	}
	return unionOfOrigins(found...)
}

// appendPathsWhereValuesDiffer appends to paths the location of each innermost value that differs between the current
// and the earlier value of a function argument. It stops once there are more than maxTrials.
func appendPathsWhereValuesDiffer(paths []pathIntoFunctionArgument, prefix pathIntoFunctionArgument, current, earlier cty.Value) []pathIntoFunctionArgument {
	if len(paths) > maxTrials || source.AreEqualAfterTypeConversion(current, earlier) {
		return paths
	}
	keys := mapKeysOrListIndexesToCompare(current, earlier)
	if len(keys) == 0 {
		return append(paths, prefix)
	}
	for _, key := range keys {
		paths = appendPathsWhereValuesDiffer(
			paths,
			pathIntoFunctionArgument{prefix.index, append(slices.Clip(prefix.keys), key)},
			source.ElementOrAttributeAtKey(current, key),
			source.ElementOrAttributeAtKey(earlier, key),
		)
	}
	return paths
}

// withNestedValueReplaced returns a copy of value in which the nested value at keys is replaced. If the replacement is
// compare.Absent, the key is removed from its map.
func withNestedValueReplaced(value cty.Value, keys []cty.Value, replacement cty.Value) cty.Value {
	if len(keys) == 0 {
		return replacement
	}
	inner := withNestedValueReplaced(source.ElementOrAttributeAtKey(value, keys[0]), keys[1:], replacement)
	if source.IsKnownListOrTuple(value) {
		elements := value.AsValueSlice()
		index, _ := keys[0].AsBigFloat().Int64()
		elements[index] = inner
		return cty.TupleVal(elements)
	}
	members := map[string]cty.Value{}
	maps.Copy(members, value.AsValueMap())
	members[keys[0].AsString()] = inner
	if inner.RawEquals(compare.Absent) {
		delete(members, keys[0].AsString())
	}
	return cty.ObjectVal(members)
}

func evaluateCallWithArgumentValues(s expressionInConfigVersion, call *hclsyntax.FunctionCallExpr, values []cty.Value) cty.Value {
	trial := *call
	trial.Args = make([]hclsyntax.Expression, len(values))
	for i, value := range values {
		trial.Args[i] = &hclsyntax.LiteralValueExpr{Val: value}
	}
	result, _ := s.frame.EvaluateUncached(&trial)
	return result
}

// originsInFilesOrHostEnvironment returns what a function's result depends on besides its arguments: a file that it
// reads, as with templatefile, or the machine that it runs on, as with abspath.
func (t *Tracer) originsInFilesOrHostEnvironment(p currentAndEarlierExpression, name string, call *hclsyntax.FunctionCallExpr) []*ValueOrigin {
	_, isKnown := p.now.frame.World.Functions[name]
	dependsOnMachine := slices.Contains([]string{"abspath", "pathexpand", "fileset", "fileexists"}, name)
	if !p.then.exists() && (dependsOnMachine || !isKnown) {
		return []*ValueOrigin{{Kind: Outside, At: call.Range(), Holder: p.holder}}
	}
	readsFile := name == "templatefile" || strings.HasPrefix(name, "file") && !dependsOnMachine
	if !readsFile || len(call.Args) == 0 {
		return nil
	}
	path := keyAsText(p.now.withExpressionAndPathIntoValue(call.Args[0]).valueOfWholeExpression())
	absolute := path
	if !filepath.IsAbs(path) {
		absolute = filepath.Join(t.now.Root, path)
	}
	origin := &ValueOrigin{Kind: File, At: call.Range(), Holder: p.holder, Name: filepath.ToSlash(filepath.Clean(path))}
	if !p.then.exists() {
		return []*ValueOrigin{origin}
	}
	content, exists := t.now.ReadFile(absolute)
	earlier, existed := t.then.ReadFile(absolute)
	if !exists || !existed || slices.Equal(content, earlier) {
		return nil
	}
	origin.Kind = Edited
	origin.Now = cty.DynamicVal
	origin.Then = cty.DynamicVal
	origin.At = hcl.Range{Filename: origin.Name, Start: hcl.Pos{Line: 1 + countCommonLeadingLines(content, earlier)}}
	return []*ValueOrigin{origin}
}
