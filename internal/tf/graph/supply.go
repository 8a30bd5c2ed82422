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
	// At is the source range where the value was written. It is empty if several places could have supplied the value.
	At hcl.Range
	// Literal is set if the value is written as a literal in the modules' source, so that anyone who can read the
	// source knows it. It is not set if any part of the value comes from a .tfvars file.
	Literal bool
}

// ValueSourceTracer finds where an argument's value was originally written, by following it back through variables,
// local values, `each` and module calls.
//
// It does not evaluate the configuration. It collects every literal that the expression could yield, and picks the one
// that equals the value which the provider received. It is not safe for concurrent use.
type ValueSourceTracer struct {
	given *config.RootVariableSources
	steps int
	// incomplete is set if the search for the origin of the current argument's value has reached something that the
	// source does not reveal, such as a resource's attribute. The list of possible values that the search found may
	// then be incomplete.
	incomplete bool
}

// NewValueSourceTracer returns a ValueSourceTracer. rootVariables says where each root module variable got its value,
// such as from a line of a .tfvars file.
func NewValueSourceTracer(rootVariables *config.RootVariableSources) *ValueSourceTracer {
	return &ValueSourceTracer{given: rootVariables}
}

// possibleValueWithSourceRange is one value that an expression may evaluate to, with the source range where that value
// is written.
type possibleValueWithSourceRange struct {
	// value is the value that the expression may have. It is unknown unless it can be worked out from literals.
	value cty.Value
	at    hcl.Range
	// fromFile is set if any part of the value comes from a .tfvars file.
	fromFile bool
	// guessed is set if the source does not show whether the expression really has this value. For example, if the
	// condition in `c ? "a" : "b"` is unknown, both "a" and "b" are guesses. So is each element of a list that is read
	// with an unknown index.
	guessed bool
}

// valueTracingScope is the context in which ValueSourceTracer resolves an expression's references: the module, the
// instance keys and the loop variables.
type valueTracingScope struct {
	module *config.Module
	// keys holds the count.index or each.key of each enclosing module call, as far as the resource instance's address
	// gives them.
	keys map[*config.ModuleCall]cty.Value
	// iterators maps `each`, `count` and the iterator names of dynamic blocks to the collection element that they
	// currently refer to. names does the same for the variables of for expressions.
	iterators, names map[string]loopElementBinding
}

// loopElementBinding says which element of which collection a loop variable, such as `each`, currently refers to. If
// the element's key is an unknown value, the loop variable may refer to any element of the collection.
type loopElementBinding struct {
	scope      *valueTracingScope
	collection hcl.Expression
	key        cty.Value
	// isKey is set if the loop variable holds the element's key and not its value.
	isKey bool
}

// FindSourceOfArgumentValue finds where the value of a resource's argument was originally written, such as in a
// variable's default. instanceAddress is the address of the resource instance, which may lack its instance keys.
// location is where the argument is written in the resource block. If only a part of the argument is of interest, such
// as one key of `tags = var.tags`, remainingPath selects that part. sentValue is the value that the provider received.
func (t *ValueSourceTracer) FindSourceOfArgumentValue(
	module *config.Module,
	resource *config.Resource,
	instanceAddress string,
	location config.ArgumentLocation,
	remainingPath cty.Path,
	sentValue cty.Value,
) (ValueSource, bool) {
	t.steps = 0
	scope := t.scopeAtArgumentLocation(module, resource, instanceAddress, location)
	if location.Expr == nil {
		return t.traceDynamicBlockForEach(scope, location)
	}
	path := keysOfPath(remainingPath)
	matches := slices.DeleteFunc(t.possibleValuesOf(scope, location.Expr, location.Range, path), func(c possibleValueWithSourceRange) bool {
		converted, err := convert.Convert(c.value, sentValue.Type())
		return err != nil || !compare.Equal(converted, sentValue)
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
	found := t.possibleValuesOf(t.scopeAtArgumentLocation(module, resource, "", at), at.Expr, at.Range, nil)
	return len(found) > 0 && !t.incomplete && !slices.ContainsFunc(found, func(c possibleValueWithSourceRange) bool { return !c.value.IsNull() })
}

// scopeAtArgumentLocation returns the scope in which an argument's references are resolved: that of the resource
// instance, plus the iterators of the dynamic blocks that enclose the argument.
func (t *ValueSourceTracer) scopeAtArgumentLocation(
	module *config.Module,
	resource *config.Resource,
	address string,
	at config.ArgumentLocation,
) *valueTracingScope {
	scope := scopeOfResourceInstance(module, resource, addrs.Parse(address))
	for _, block := range at.DynamicBlocks {
		scope = scope.withIterator(block.Iterator, loopElementBinding{scope: scope, collection: block.ForEach, key: cty.DynamicVal})
	}
	return scope
}

// traceDynamicBlockForEach takes the innermost dynamic block around a location, and finds where the value of its
// for_each was originally written.
func (t *ValueSourceTracer) traceDynamicBlockForEach(scope *valueTracingScope, at config.ArgumentLocation) (ValueSource, bool) {
	if !at.IsBlock || len(at.DynamicBlocks) == 0 {
		return ValueSource{}, false
	}
	found := t.possibleValuesOf(scope, at.DynamicBlocks[len(at.DynamicBlocks)-1].ForEach, at.Range, nil)
	if len(found) == 0 || found[0].guessed {
		return ValueSource{}, false
	}
	return ValueSource{At: found[0].at}, true
}

// scopeOfResourceInstance returns the scope in which the references of one resource instance are resolved. If the
// address lacks an instance key, the corresponding each.key or count.index is unknown.
func scopeOfResourceInstance(module *config.Module, resource *config.Resource, address addrs.Address) *valueTracingScope {
	keys := map[*config.ModuleCall]cty.Value{}
	within := module
	for _, step := range slices.Backward(address.Module) {
		if within.Call != nil {
			keys[within.Call] = step.Key
			within = within.Parent
		}
	}
	return (&valueTracingScope{module: module, keys: keys}).withInstanceKey(resource.CountOrForEach, address.Ref.InstanceKey())
}

// withInstanceKey returns the scope inside one instance of a block, in which `each` or `count` stands for the given
// instance key.
func (s *valueTracingScope) withInstanceKey(repetition config.CountOrForEach, key cty.Value) *valueTracingScope {
	if key == addrs.NoKey {
		key = cty.DynamicVal
	}
	if repetition.ForEach != nil {
		return s.withIterator("each", loopElementBinding{scope: s, collection: repetition.ForEach, key: key})
	}
	return s.withIterator("count", loopElementBinding{key: key})
}

func (s *valueTracingScope) withIterator(name string, binding loopElementBinding) *valueTracingScope {
	inner := *s
	inner.iterators = copyWithEntry(s.iterators, name, binding)
	return &inner
}

func (s *valueTracingScope) withLoopVariable(name string, binding loopElementBinding) *valueTracingScope {
	inner := *s
	inner.names = copyWithEntry(s.names, name, binding)
	return &inner
}

func copyWithEntry[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	grown := map[K]V{}
	maps.Copy(grown, m)
	grown[key] = value
	return grown
}

// traceThroughReference returns the values that a reference, such as var.settings, may have. If path is not empty, it
// returns the values of the nested attribute or element at that path.
func (t *ValueSourceTracer) traceThroughReference(
	s *valueTracingScope,
	reference hcl.Traversal,
	at hcl.Range,
	path []cty.Value,
) []possibleValueWithSourceRange {
	afterRoot := slices.Concat(addrs.TraversalStepKeys(reference[1:]), path)
	if e, isLoopVariable := s.names[reference.RootName()]; isLoopVariable {
		return t.traceThroughLoopElement(e, at, afterRoot)
	}
	if e, isIterator := s.iterators[reference.RootName()]; isIterator {
		if len(afterRoot) == 0 || !isKnownString(afterRoot[0]) {
			return nil
		}
		e.isKey = afterRoot[0].AsString() != "value"
		return t.traceThroughLoopElement(e, at, afterRoot[1:])
	}
	ref := addrs.ParseRef(reference)
	path = slices.Concat(addrs.TraversalStepKeys(ref.Rest), path)
	top := &valueTracingScope{module: s.module, keys: s.keys}
	variable := s.module.Variables[ref.Name]
	local := s.module.Locals[ref.Name]
	call := s.module.Calls[ref.Name]
	switch {
	case ref.Kind == addrs.Variable && variable != nil:
		return t.traceThroughVariable(top, variable, path)
	case ref.Kind == addrs.Local && local != nil:
		return t.possibleValuesOf(top, local.Expr, local.NameRange, path)
	case ref.Kind == addrs.ModuleCall && call != nil && call.Child != nil:
		return t.traceThroughModuleOutput(top, call, path)
	default:
		t.incomplete = true
		return nil
	}
}

func isKnownString(key cty.Value) bool {
	return key.Type() == cty.String && compare.IsKnownNonNull(key)
}

func (t *ValueSourceTracer) traceThroughLoopElement(e loopElementBinding, at hcl.Range, path []cty.Value) []possibleValueWithSourceRange {
	if e.collection == nil {
		return []possibleValueWithSourceRange{{value: e.key, at: at}}
	}
	found := t.possibleValuesOf(e.scope, e.collection, at, append([]cty.Value{e.key}, path...))
	if !e.isKey {
		return found
	}
	// Find where the value of a key variable, such as each.key, is written. In a set, each key is also an element, so
	// use the source range of the element that equals the key. Failing that, if the loop can be at only one element,
	// use the source range of that element.
	if own := slices.IndexFunc(found, func(c possibleValueWithSourceRange) bool { return compare.Equal(c.value, e.key) }); own >= 0 || len(found) == 1 {
		at = found[max(own, 0)].at
	}
	return []possibleValueWithSourceRange{{value: e.key, at: at}}
}

func (t *ValueSourceTracer) traceThroughVariable(s *valueTracingScope, variable *config.Variable, path []cty.Value) []possibleValueWithSourceRange {
	var found []possibleValueWithSourceRange
	if call := s.module.Call; call != nil {
		if argument := call.Arguments[variable.Name]; argument != nil {
			caller := (&valueTracingScope{module: s.module.Parent, keys: s.keys}).withInstanceKey(call.CountOrForEach, s.keys[call])
			found = t.possibleValuesOf(caller, argument.Expr, argument.NameRange, path)
			if variable.Nullable {
				return append(found, t.optionalAttributeDefaults(s, variable, path)...)
			}
		}
	} else if argument, given := t.given.FindVarFileAssignment(variable.Name); given && argument == nil {
		t.incomplete = true
		return nil
	} else if given {
		found = t.possibleValuesOf(s, argument.Expr, argument.NameRange, path)
		for i := range found {
			found[i].fromFile = true
		}
		return append(found, t.optionalAttributeDefaults(s, variable, path)...)
	}
	if fallback := variable.DefaultAttr; fallback != nil {
		found = append(found, t.possibleValuesOf(s, fallback.Expr, fallback.NameRange, path)...)
	} else if len(found) == 0 {
		t.incomplete = true
	}
	return append(found, t.optionalAttributeDefaults(s, variable, path)...)
}

// optionalAttributeDefaults returns the default values that a variable's type constraint supplies for the attributes in
// path. For example, the type object({port = optional(number, 80)}) supplies 80 for the path .port.
func (t *ValueSourceTracer) optionalAttributeDefaults(
	s *valueTracingScope,
	variable *config.Variable,
	path []cty.Value,
) (found []possibleValueWithSourceRange) {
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

func (t *ValueSourceTracer) traceThroughModuleOutput(s *valueTracingScope, call *config.ModuleCall, path []cty.Value) []possibleValueWithSourceRange {
	child := &valueTracingScope{module: call.Child, keys: s.keys}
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
