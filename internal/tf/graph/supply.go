package graph

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// maxTraceSteps limits how many expressions are visited to trace one value. Local values that refer to each other
// repeatedly could otherwise take exponential time.
const maxTraceSteps = 5000

// ValueSource says where an argument's value was originally written, such as in a variable's default or a .tfvars file.
type ValueSource struct {
	// At is the source range where the value was written. It is empty if several places could have supplied the
	// value.
	At hcl.Range
	// Literal is set when the modules' source spells the value out, so that anyone who can read it
	// knows the value. It is not set if a variable file has a part in the value.
	Literal bool
}

// ValueSourceTracer finds where an argument's value was originally written, by following it back through variables, local
// values, `each` and module calls.
//
// It does not evaluate the configuration. It collects every literal that the expression could yield, and picks the
// one that equals the value which the provider received. It is not safe for concurrent use.
type ValueSourceTracer struct {
	given *config.VariableFiles
	steps int
	// incomplete is set once the current trace has reached a value that the source does not show, such as a
	// resource's attribute.
	incomplete bool
}

// NewValueSourceTracer returns a ValueSourceTracer that uses given to find where the root module's variables got their
// values.
func NewValueSourceTracer(given *config.VariableFiles) *ValueSourceTracer {
	return &ValueSourceTracer{given: given}
}

// possibleValue is one value that an expression may evaluate to, with the source range where that value is written.
type possibleValue struct {
	// value is the candidate's value. It is unknown unless it can be worked out from literals.
	value cty.Value
	at    hcl.Range
	// fromFile is set if any part of the value comes from a .tfvars file.
	fromFile bool
	// guessed is set if this value is only one of several possibilities, because an index or a condition on the
	// way to it is unknown.
	guessed bool
}

// traceScope is the context in which ValueSourceTracer resolves an expression's references: the module, the instance
// keys and the loop variables.
type traceScope struct {
	module *config.Module
	// keys holds the instance key of each module call, where known.
	keys map[*config.Call]cty.Value
	// iterators holds what `each`, `count` and the iterators of dynamic blocks stand for. names does the same for
	// the variables of for expressions.
	iterators, names map[string]iteratedElement
}

// iteratedElement is what a loop variable or iterator stands for: the element of a collection with a certain key. An
// unknown key means any element.
type iteratedElement struct {
	scope      *traceScope
	collection hcl.Expression
	key        cty.Value
	// isKey is set for a name that stands for the element's key and not for its value.
	isKey bool
}

// TraceArgument finds where the value of a resource's argument was originally written, such as in a variable's default. at
// is the argument's location in the resource, and rest is the part of the attribute path below that location.
// address is the instance's address, which may lack its keys. written is the value that the provider received.
func (t *ValueSourceTracer) TraceArgument(module *config.Module, resource *config.Resource, address string, at config.ArgumentLocation, rest cty.Path, written cty.Value) (ValueSource, bool) {
	t.steps = 0
	scope := t.scopeAt(module, resource, address, at)
	if at.Expr == nil {
		return t.traceDynamicBlockForEach(scope, at)
	}
	path := make([]cty.Value, len(rest))
	for i, step := range rest {
		path[i] = compare.StepKey(step)
	}
	matches := slices.DeleteFunc(t.possibleValuesOf(scope, at.Expr, at.Range, path), func(c possibleValue) bool {
		converted, err := convert.Convert(c.value, written.Type())
		return err != nil || !compare.Equal(converted, written)
	})
	if len(matches) == 0 {
		return ValueSource{}, false
	}
	supply := ValueSource{At: matches[0].at, Literal: true}
	for _, match := range matches {
		supply.Literal = supply.Literal && !match.fromFile
		if matches[0].guessed && match.at != matches[0].at {
			supply.At = hcl.Range{}
		}
	}
	return supply, true
}

// IsArgumentAlwaysNull reports whether the argument at a location is null in every instance of a resource, as
// far as the source and the variable files show.
func (t *ValueSourceTracer) IsArgumentAlwaysNull(module *config.Module, resource *config.Resource, at config.ArgumentLocation) bool {
	if at.Expr == nil {
		return false
	}
	t.steps = 0
	t.incomplete = false
	found := t.possibleValuesOf(t.scopeAt(module, resource, "", at), at.Expr, at.Range, nil)
	return len(found) > 0 && !t.incomplete && !slices.ContainsFunc(found, func(c possibleValue) bool { return !c.value.IsNull() })
}

// scopeAt returns the scope at a location in a resource, inside the dynamic blocks around it.
func (t *ValueSourceTracer) scopeAt(module *config.Module, resource *config.Resource, address string, at config.ArgumentLocation) *traceScope {
	scope := resourceScope(module, resource, addrs.Parse(address))
	for _, block := range at.DynamicBlocks {
		scope = scope.withIterator(block.Iterator, iteratedElement{scope: scope, collection: block.ForEach, key: cty.DynamicVal})
	}
	return scope
}

// traceDynamicBlockForEach finds where the collection that the innermost enclosing dynamic block iterates over was written.
func (t *ValueSourceTracer) traceDynamicBlockForEach(scope *traceScope, at config.ArgumentLocation) (ValueSource, bool) {
	if !at.IsBlock || len(at.DynamicBlocks) == 0 {
		return ValueSource{}, false
	}
	found := t.possibleValuesOf(scope, at.DynamicBlocks[len(at.DynamicBlocks)-1].ForEach, at.Range, nil)
	if len(found) == 0 || found[0].guessed {
		return ValueSource{}, false
	}
	return ValueSource{At: found[0].at}, true
}

// resourceScope returns the scope in one instance of a resource. A key that the address lacks is unknown.
func resourceScope(module *config.Module, resource *config.Resource, address addrs.Address) *traceScope {
	keys := map[*config.Call]cty.Value{}
	within := module
	for _, step := range slices.Backward(address.Module) {
		if within.Call != nil {
			keys[within.Call] = step.Key
			within = within.Parent
		}
	}
	return (&traceScope{module: module, keys: keys}).withInstanceKey(resource.Repetition, address.Ref.InstanceKey())
}

// withInstanceKey returns the scope inside one instance of a block, in which `each` or `count` stands for the given
// instance key.
func (s *traceScope) withInstanceKey(repetition config.Repetition, key cty.Value) *traceScope {
	if key == addrs.NoKey {
		key = cty.DynamicVal
	}
	if repetition.ForEach != nil {
		return s.withIterator("each", iteratedElement{scope: s, collection: repetition.ForEach, key: key})
	}
	return s.withIterator("count", iteratedElement{key: key})
}

func (s *traceScope) withIterator(name string, e iteratedElement) *traceScope {
	inner := *s
	inner.iterators = copyWithEntry(s.iterators, name, e)
	return &inner
}

func (s *traceScope) withLoopVariable(name string, e iteratedElement) *traceScope {
	inner := *s
	inner.names = copyWithEntry(s.names, name, e)
	return &inner
}

func copyWithEntry[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	grown := map[K]V{}
	maps.Copy(grown, m)
	grown[key] = value
	return grown
}

// followReference returns the values that a reference, such as var.size, may have at an attribute path below it.
func (t *ValueSourceTracer) followReference(s *traceScope, followReference hcl.Traversal, at hcl.Range, path []cty.Value) []possibleValue {
	afterRoot := slices.Concat(addrs.TraversalStepKeys(followReference[1:]), path)
	if e, isLoopVariable := s.names[followReference.RootName()]; isLoopVariable {
		return t.followIteratedElement(e, at, afterRoot)
	}
	if e, isIterator := s.iterators[followReference.RootName()]; isIterator {
		if len(afterRoot) == 0 || !isKnownString(afterRoot[0]) {
			return nil
		}
		e.isKey = afterRoot[0].AsString() != "value"
		return t.followIteratedElement(e, at, afterRoot[1:])
	}
	ref := addrs.ParseRef(followReference)
	path = slices.Concat(addrs.TraversalStepKeys(ref.Rest), path)
	top := &traceScope{module: s.module, keys: s.keys}
	variable := s.module.Variables[ref.Name]
	local := s.module.Locals[ref.Name]
	call := s.module.Calls[ref.Name]
	switch {
	case ref.Kind == addrs.Variable && variable != nil:
		return t.followVariable(top, variable, path)
	case ref.Kind == addrs.Local && local != nil:
		return t.possibleValuesOf(top, local.Expr, local.NameRange, path)
	case ref.Kind == addrs.ModuleCall && call != nil && call.Child != nil:
		return t.followModuleOutput(top, call, path)
	default:
		t.incomplete = true
		return nil
	}
}

func isKnownString(key cty.Value) bool {
	return key.Type() == cty.String && compare.IsKnownNonNull(key)
}

func (t *ValueSourceTracer) followIteratedElement(e iteratedElement, at hcl.Range, path []cty.Value) []possibleValue {
	if e.collection == nil {
		return []possibleValue{{value: e.key, at: at}}
	}
	found := t.possibleValuesOf(e.scope, e.collection, at, append([]cty.Value{e.key}, path...))
	if !e.isKey {
		return found
	}
	// For a set, each.key equals the element itself. So point at the element that equals the key, or at the only
	// candidate.
	if own := slices.IndexFunc(found, func(c possibleValue) bool { return compare.Equal(c.value, e.key) }); own >= 0 || len(found) == 1 {
		at = found[max(own, 0)].at
	}
	return []possibleValue{{value: e.key, at: at}}
}

func (t *ValueSourceTracer) followVariable(s *traceScope, followVariable *config.Variable, path []cty.Value) []possibleValue {
	var found []possibleValue
	if call := s.module.Call; call != nil {
		if argument := call.Arguments[followVariable.Name]; argument != nil {
			caller := (&traceScope{module: s.module.Parent, keys: s.keys}).withInstanceKey(call.Repetition, s.keys[call])
			found = t.possibleValuesOf(caller, argument.Expr, argument.NameRange, path)
			if followVariable.Nullable {
				return append(found, t.optionalAttributeDefaults(s, followVariable, path)...)
			}
		}
	} else if argument, given := t.given.LookUp(followVariable.Name); given && argument == nil {
		t.incomplete = true
		return nil
	} else if given {
		found = t.possibleValuesOf(s, argument.Expr, argument.NameRange, path)
		for i := range found {
			found[i].fromFile = true
		}
		return append(found, t.optionalAttributeDefaults(s, followVariable, path)...)
	}
	if fallback := followVariable.DefaultAttr; fallback != nil {
		found = append(found, t.possibleValuesOf(s, fallback.Expr, fallback.NameRange, path)...)
	} else if len(found) == 0 {
		t.incomplete = true
	}
	return append(found, t.optionalAttributeDefaults(s, followVariable, path)...)
}

// optionalAttributeDefaults returns the defaults that optional(type, default) in a variable's type gives to the attributes
// along the path.
func (t *ValueSourceTracer) optionalAttributeDefaults(s *traceScope, variable *config.Variable, path []cty.Value) (found []possibleValue) {
	if variable.TypeDefaults == nil || len(path) == 0 {
		return nil
	}
	constraint, isNative := variable.TypeExpr.(hclsyntax.Expression)
	if !isNative {
		return nil
	}
	_ = hclsyntax.VisitAll(constraint, func(node hclsyntax.Node) hcl.Diagnostics {
		if object, ok := node.(*hclsyntax.ObjectConsExpr); ok {
			for _, item := range object.Items {
				optional, isCall := item.ValueExpr.(*hclsyntax.FunctionCallExpr)
				step := slices.IndexFunc(path, cty.StringVal(hcl.ExprAsKeyword(item.KeyExpr)).RawEquals)
				if isCall && optional.Name == "optional" && len(optional.Args) == 2 && step >= 0 {
					found = append(found, t.possibleValuesOf(s, optional.Args[1], item.KeyExpr.Range(), path[step+1:])...)
				}
			}
		}
		return nil
	})
	return found
}

func (t *ValueSourceTracer) followModuleOutput(s *traceScope, call *config.Call, path []cty.Value) []possibleValue {
	child := &traceScope{module: call.Child, keys: s.keys}
	if repeats := call.Count != nil || call.ForEach != nil; repeats && len(path) > 0 {
		child.keys, path = copyWithEntry(s.keys, call, path[0]), path[1:]
	}
	if len(path) == 0 || !isKnownString(path[0]) {
		return nil
	}
	output := call.Child.Outputs[path[0].AsString()]
	if output == nil || output.Value == nil {
		return nil
	}
	return t.possibleValuesOf(child, output.Value, output.Value.Range(), path[1:])
}
