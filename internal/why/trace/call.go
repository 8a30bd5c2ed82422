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
func (t *Tracer) traceFunctionCall(p expressionPair) []*Origin {
	now, then := expressionsOf[*hclsyntax.FunctionCallExpr](p)
	name := strings.TrimPrefix(now.Name, "core::")
	if source.IsAlwaysNew(name) {
		return []*Origin{{Kind: AlwaysNew, At: now.Range(), Holder: p.holder, Name: name}}
	}
	if len(now.Args) > 0 && !now.ExpandFinal {
		if origins, isTraced := t.traceSelectingFunction(p, name); isTraced {
			return origins
		}
	}
	origins := union(t.traceFunctionArguments(p, now, then), t.fileOrMachineOrigins(p, name, now))
	if len(origins) == 0 && !p.now.value().IsWhollyKnown() {
		return []*Origin{{Kind: Outside, At: now.Range(), Holder: p.holder}}
	}
	return origins
}

// traceSelectingFunction traces a call of a function that returns one of its arguments or a part of one, such as try,
// coalesce, merge or lookup. It returns false for any other function.
func (t *Tracer) traceSelectingFunction(p expressionPair, name string) (origins []*Origin, isTraced bool) {
	now, then := expressionsOf[*hclsyntax.FunctionCallExpr](p)
	argument := func(index int) []*Origin {
		return t.trace(expressionPair{p.now.below(now.Args[index]), p.then.below(then.Args[index]), p.holder})
	}
	// first traces the first argument, in the given order, that the function selects in either the current or the
	// earlier configuration. If the two select different arguments, that first one explains the difference.
	first := func(order []int, isChosen func(expressionInVersion) bool) ([]*Origin, bool) {
		at := slices.IndexFunc(order, func(index int) bool {
			return isChosen(p.now.below(now.Args[index])) || p.then.exists() && isChosen(p.then.below(then.Args[index]))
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
		return markedSecretIf(true, argument(0)), true
	case "can":
		return t.trace(expressionPair{p.now.at(now.Args[0]), p.then.at(then.Args[0]), p.holder}), true
	case "try":
		return first(order, func(s expressionInVersion) bool { return s.frame.Succeeds(s.expr) })
	case "coalesce", "coalescelist":
		return first(order, func(s expressionInVersion) bool { return !compare.IsBlank(s.whole()) })
	case "merge":
		slices.Reverse(order)
		return first(order, func(s expressionInVersion) bool { return len(s.keys) > 0 && hasKey(s.whole(), s.keys[0]) })
	case "lookup":
		if len(now.Args) < 2 {
			return nil, false
		}
		found := t.traceIndexExpression(p, now.Args[0], now.Args[1], then.Args[0], then.Args[1])
		if len(now.Args) == 3 && !hasKey(p.now.at(now.Args[0]).whole(), p.now.at(now.Args[1]).whole()) {
			found = union(argument(2), found)
		}
		return found, true
	case "element":
		return t.traceElementFunction(p)
	default:
		return nil, false
	}
}

// hasKey reports whether a map has a key, or may turn out to have it.
func hasKey(collection, key cty.Value) bool { return !source.Part(collection, key).IsNull() }

// traceElementFunction traces element(list, index), whose index wraps around.
func (t *Tracer) traceElementFunction(p expressionPair) (origins []*Origin, isTraced bool) {
	now, then := expressionsOf[*hclsyntax.FunctionCallExpr](p)
	if len(now.Args) != 2 {
		return nil, false
	}
	lists := expressionPair{p.now.at(now.Args[0]), p.then.at(then.Args[0]), p.holder}
	indexes := expressionPair{p.now.at(now.Args[1]), p.then.at(then.Args[1]), p.holder}
	list, earlier, index := lists.now.whole(), lists.then.whole(), indexes.now.whole()
	if !source.IsOrdered(list) || list.LengthInt() == 0 || index.Type() != cty.Number || !compare.IsKnownNonNull(index) {
		return nil, false
	}
	isSameLength := source.IsOrdered(earlier) && earlier.LengthInt() == list.LengthInt()
	if p.then.exists() && (!isSameLength || indexes.differs()) {
		return nil, false
	}
	length := int64(list.LengthInt())
	position, _ := index.AsBigFloat().Int64()
	key := cty.NumberIntVal((position%length + length) % length)
	return union(t.trace(expressionPair{p.now.below(now.Args[0], key), p.then.below(then.Args[0], key), p.holder}), t.trace(indexes)), true
}

// argumentPart identifies a value nested in an argument of a function call, by the argument's index and the keys that
// lead to the value.
type argumentPart struct {
	index int
	keys  []cty.Value
}

// traceFunctionArguments traces those changed values in a call's arguments that affect the result. It works for any
// function, by experiment: it calls the function with the earlier arguments, replaces one value at a time by its
// current value, and checks whether the result changes.
func (t *Tracer) traceFunctionArguments(p expressionPair, currentCall, earlierCall *hclsyntax.FunctionCallExpr) []*Origin {
	var whole, parts []argumentPart
	nowValues := make([]cty.Value, len(currentCall.Args))
	thenValues := make([]cty.Value, len(currentCall.Args))
	for i := range currentCall.Args {
		nowValues[i] = p.now.at(currentCall.Args[i]).whole()
		thenValues[i] = p.then.at(earlierCall.Args[i]).whole()
		whole = append(whole, argumentPart{index: i})
		if p.then.exists() {
			parts = appendDiffering(parts, argumentPart{index: i}, nowValues[i], thenValues[i])
		}
	}
	if !p.then.exists() || len(parts) > maxTrials {
		parts = whole
	} else if len(parts) > 1 {
		effective := slices.DeleteFunc(slices.Clone(parts), func(part argumentPart) bool {
			values := slices.Clone(thenValues)
			replacement, _ := source.PartAt(nowValues[part.index], part.keys)
			values[part.index] = withPart(values[part.index], part.keys, replacement)
			result, _ := source.PartAt(callWith(p.then, earlierCall, values), p.then.keys)
			return source.Same(result, p.then.value())
		})
		// If no single value changes the result, then only their combination does, so keep them all.
		if len(effective) > 0 {
			parts = effective
		}
	}
	found := make([][]*Origin, len(parts))
	for i, part := range parts {
		found[i] = t.trace(expressionPair{p.now.at(currentCall.Args[part.index], part.keys...), p.then.at(earlierCall.Args[part.index], part.keys...), p.holder})
	}
	return union(found...)
}

// appendDiffering appends to paths the location of each innermost value that differs between the current and the
// earlier value of a function argument. It stops once there are more than maxTrials.
func appendDiffering(paths []argumentPart, prefix argumentPart, current, earlier cty.Value) []argumentPart {
	if len(paths) > maxTrials || source.Same(current, earlier) {
		return paths
	}
	keys := commonKeys(current, earlier)
	if len(keys) == 0 {
		return append(paths, prefix)
	}
	for _, key := range keys {
		paths = appendDiffering(paths, argumentPart{prefix.index, append(slices.Clip(prefix.keys), key)}, source.Part(current, key), source.Part(earlier, key))
	}
	return paths
}

// withPart returns a copy of value in which the nested value at keys is replaced. If the replacement is compare.Absent,
// the key is removed from its map.
func withPart(value cty.Value, keys []cty.Value, replacement cty.Value) cty.Value {
	if len(keys) == 0 {
		return replacement
	}
	inner := withPart(source.Part(value, keys[0]), keys[1:], replacement)
	if source.IsOrdered(value) {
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

func callWith(s expressionInVersion, call *hclsyntax.FunctionCallExpr, values []cty.Value) cty.Value {
	trial := *call
	trial.Args = make([]hclsyntax.Expression, len(values))
	for i, value := range values {
		trial.Args[i] = &hclsyntax.LiteralValueExpr{Val: value}
	}
	result, _ := s.frame.Evaluate(&trial)
	return result
}

// fileOrMachineOrigins returns what a function's result depends on besides its arguments: a file that it reads, as with
// templatefile, or the machine that it runs on, as with abspath.
func (t *Tracer) fileOrMachineOrigins(p expressionPair, name string, call *hclsyntax.FunctionCallExpr) []*Origin {
	_, isKnown := p.now.frame.World.Functions[name]
	dependsOnMachine := slices.Contains([]string{"abspath", "pathexpand", "fileset", "fileexists"}, name)
	if !p.then.exists() && (dependsOnMachine || !isKnown) {
		return []*Origin{{Kind: Outside, At: call.Range(), Holder: p.holder}}
	}
	readsFile := name == "templatefile" || strings.HasPrefix(name, "file") && !dependsOnMachine
	if !readsFile || len(call.Args) == 0 {
		return nil
	}
	path := textOf(p.now.at(call.Args[0]).whole())
	absolute := path
	if !filepath.IsAbs(path) {
		absolute = filepath.Join(t.now.Root, path)
	}
	origin := &Origin{Kind: File, At: call.Range(), Holder: p.holder, Name: filepath.ToSlash(filepath.Clean(path))}
	if !p.then.exists() {
		return []*Origin{origin}
	}
	content, exists := t.now.ReadFile(absolute)
	earlier, existed := t.then.ReadFile(absolute)
	if !exists || !existed || slices.Equal(content, earlier) {
		return nil
	}
	origin.Kind = Edited
	origin.Now = cty.DynamicVal
	origin.Then = cty.DynamicVal
	origin.At = hcl.Range{Filename: origin.Name, Start: hcl.Pos{Line: 1 + linesInCommon(content, earlier)}}
	return []*Origin{origin}
}
