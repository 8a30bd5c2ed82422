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

// maxTraceSteps bounds one trace, since local values can refer to each other many times over.
const maxTraceSteps = 5000

// Supply is where an argument's value was written.
type Supply struct {
	// At is empty if several places could have supplied the value.
	At hcl.Range
	// Literal is set when the modules' source spells the value out, so that anyone who can read it
	// knows the value. It is not set if a variable file has a part in the value.
	Literal bool
}

// Tracer follows a value back through variables, local values, each and module calls.
//
// It does not evaluate the configuration. It gathers every literal that an expression could hand
// on, and takes the one that equals the value which the provider was given. It is not safe for
// concurrent use.
type Tracer struct {
	given *config.VariableFiles
	steps int
	// leftSource is set once a trace has met a value that is not in the source, such as a resource's.
	leftSource bool
}

// NewTracer takes the values that the root module's variables were given.
func NewTracer(given *config.VariableFiles) *Tracer { return &Tracer{given: given} }

// candidate is a value that an expression may give.
type candidate struct {
	// value is unknown unless it is a constant.
	value cty.Value
	at    hcl.Range
	// fromFile is set if a variable file has a part in the value.
	fromFile bool
	// guessed is set if the way here took a key or a branch that is not known.
	guessed bool
}

// traceScope is what the names in an expression stand for.
type traceScope struct {
	module *config.Module
	// keys holds the instance key of each module call, where known.
	keys map[*config.Call]cty.Value
	// iterators holds each, count, and those of dynamic blocks. names holds the variables of for expressions.
	iterators, names map[string]element
}

// element is one element of a collection. An unknown key stands for any.
type element struct {
	scope      *traceScope
	collection hcl.Expression
	key        cty.Value
	// isKey is set for a name that stands for the element's key and not for its value.
	isKey bool
}

// Trace finds the supply of a value that was written at a location in a resource. address is the
// instance's, and may lack its keys. rest is the part of the path that the location does not spell out.
func (t *Tracer) Trace(module *config.Module, resource *config.Resource, address string, at config.Location, rest cty.Path, written cty.Value) (Supply, bool) {
	t.steps = 0
	scope := t.scopeAt(module, resource, address, at)
	if at.Expr == nil {
		return t.traceBlocks(scope, at)
	}
	path := make([]cty.Value, len(rest))
	for i, step := range rest {
		path[i] = compare.StepKey(step)
	}
	matches := slices.DeleteFunc(t.follow(scope, at.Expr, at.Range, path), func(c candidate) bool {
		converted, err := convert.Convert(c.value, written.Type())
		return err != nil || !compare.Equal(converted, written)
	})
	if len(matches) == 0 {
		return Supply{}, false
	}
	supply := Supply{At: matches[0].at, Literal: true}
	for _, match := range matches {
		supply.Literal = supply.Literal && !match.fromFile
		if matches[0].guessed && match.at != matches[0].at {
			supply.At = hcl.Range{}
		}
	}
	return supply, true
}

// IsNull reports whether the argument at a location is null in every instance of a resource, as
// far as the source and the variable files show.
func (t *Tracer) IsNull(module *config.Module, resource *config.Resource, at config.Location) bool {
	if at.Expr == nil {
		return false
	}
	t.steps = 0
	t.leftSource = false
	found := t.follow(t.scopeAt(module, resource, "", at), at.Expr, at.Range, nil)
	if len(found) == 0 || t.leftSource {
		return false
	}
	return !slices.ContainsFunc(found, func(c candidate) bool { return !c.value.IsNull() })
}

// scopeAt returns the scope at a location in a resource, inside the dynamic blocks around it.
func (t *Tracer) scopeAt(module *config.Module, resource *config.Resource, address string, at config.Location) *traceScope {
	scope := resourceScope(module, resource, addrs.Parse(address))
	for _, block := range at.DynamicBlocks {
		scope = scope.withIterator(block.Iterator, element{scope: scope, collection: block.ForEach, key: cty.DynamicVal})
	}
	return scope
}

// traceBlocks finds where the for_each of a dynamic block was written.
func (t *Tracer) traceBlocks(scope *traceScope, at config.Location) (Supply, bool) {
	if !at.IsBlock || len(at.DynamicBlocks) == 0 {
		return Supply{}, false
	}
	found := t.follow(scope, at.DynamicBlocks[len(at.DynamicBlocks)-1].ForEach, at.Range, nil)
	if len(found) == 0 || found[0].guessed {
		return Supply{}, false
	}
	return Supply{At: found[0].at}, true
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
	return (&traceScope{module: module, keys: keys}).repeated(resource.Repetition, address.Ref.Key())
}

// repeated returns the scope inside a block that has count or for_each.
func (s *traceScope) repeated(repetition config.Repetition, key cty.Value) *traceScope {
	if key == addrs.NoKey {
		key = cty.DynamicVal
	}
	if repetition.ForEach != nil {
		return s.withIterator("each", element{scope: s, collection: repetition.ForEach, key: key})
	}
	return s.withIterator("count", element{key: key})
}

func (s *traceScope) withIterator(name string, e element) *traceScope {
	inner := *s
	inner.iterators = with(s.iterators, name, e)
	return &inner
}

func (s *traceScope) withName(name string, e element) *traceScope {
	inner := *s
	inner.names = with(s.names, name, e)
	return &inner
}

func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	grown := map[K]V{}
	maps.Copy(grown, m)
	grown[key] = value
	return grown
}

// reference follows a reference, such as var.size, and then the path.
func (t *Tracer) reference(s *traceScope, reference hcl.Traversal, at hcl.Range, path []cty.Value) []candidate {
	afterRoot := slices.Concat(addrs.Keys(reference[1:]), path)
	if e, isLoopVariable := s.names[reference.RootName()]; isLoopVariable {
		return t.element(e, at, afterRoot)
	}
	if e, isIterator := s.iterators[reference.RootName()]; isIterator {
		if len(afterRoot) == 0 || !isText(afterRoot[0]) {
			return nil
		}
		e.isKey = afterRoot[0].AsString() != "value"
		return t.element(e, at, afterRoot[1:])
	}
	ref := addrs.ParseRef(reference)
	path = slices.Concat(addrs.Keys(ref.Rest), path)
	top := &traceScope{module: s.module, keys: s.keys}
	variable := s.module.Variables[ref.Name]
	local := s.module.Locals[ref.Name]
	call := s.module.Calls[ref.Name]
	switch {
	case ref.Kind == addrs.Variable && variable != nil:
		return t.variable(top, variable, path)
	case ref.Kind == addrs.Local && local != nil:
		return t.follow(top, local.Expr, local.NameRange, path)
	case ref.Kind == addrs.ModuleCall && call != nil && call.Child != nil:
		return t.output(top, call, path)
	default:
		t.leftSource = true
		return nil
	}
}

func isText(key cty.Value) bool { return key.Type() == cty.String && compare.Present(key) }

func (t *Tracer) element(e element, at hcl.Range, path []cty.Value) []candidate {
	if e.collection == nil {
		return []candidate{{value: e.key, at: at}}
	}
	found := t.follow(e.scope, e.collection, at, append([]cty.Value{e.key}, path...))
	if !e.isKey {
		return found
	}
	// The key of a set is its element, so the place is that of the element which equals it.
	if own := slices.IndexFunc(found, func(c candidate) bool { return compare.Equal(c.value, e.key) }); own >= 0 || len(found) == 1 {
		at = found[max(own, 0)].at
	}
	return []candidate{{value: e.key, at: at}}
}

func (t *Tracer) variable(s *traceScope, variable *config.Variable, path []cty.Value) []candidate {
	var found []candidate
	if call := s.module.Call; call != nil {
		if argument := call.Arguments[variable.Name]; argument != nil {
			caller := (&traceScope{module: s.module.Parent, keys: s.keys}).repeated(call.Repetition, s.keys[call])
			found = t.follow(caller, argument.Expr, argument.NameRange, path)
			if variable.Nullable {
				return append(found, t.optionalDefaults(s, variable, path)...)
			}
		}
	} else if argument, given := t.given.LookUp(variable.Name); given && argument == nil {
		t.leftSource = true
		return nil
	} else if given {
		found = t.follow(s, argument.Expr, argument.NameRange, path)
		for i := range found {
			found[i].fromFile = true
		}
		return append(found, t.optionalDefaults(s, variable, path)...)
	}
	if fallback := variable.DefaultAttr; fallback != nil {
		found = append(found, t.follow(s, fallback.Expr, fallback.NameRange, path)...)
	} else if len(found) == 0 {
		t.leftSource = true
	}
	return append(found, t.optionalDefaults(s, variable, path)...)
}

// optionalDefaults follows the defaults, in a variable's type, of the attributes along the path.
func (t *Tracer) optionalDefaults(s *traceScope, variable *config.Variable, path []cty.Value) (found []candidate) {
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
					found = append(found, t.follow(s, optional.Args[1], item.KeyExpr.Range(), path[step+1:])...)
				}
			}
		}
		return nil
	})
	return found
}

func (t *Tracer) output(s *traceScope, call *config.Call, path []cty.Value) []candidate {
	child := &traceScope{module: call.Child, keys: s.keys}
	if repeats := call.Count != nil || call.ForEach != nil; repeats && len(path) > 0 {
		child.keys, path = with(s.keys, call, path[0]), path[1:]
	}
	if len(path) == 0 || !isText(path[0]) {
		return nil
	}
	output := call.Child.Outputs[path[0].AsString()]
	if output == nil || output.Value == nil {
		return nil
	}
	return t.follow(child, output.Value, output.Value.Range(), path[1:])
}
