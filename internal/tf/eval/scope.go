package eval

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

// moduleInstance is one instance of a module during an evaluation, with the values that have been computed in it.
type scope struct {
	// caller is the context in the parent module in which the module call's arguments are evaluated. It is the
	// zero value for the root module.
	caller instance
	// call is the module block that created this instance. It is nil for the root module.
	call      *Object
	uncertain bool
	values    map[*Object]*Value
	children  map[*Object][]*scope
}

// instanceContext is the context in which an expression is evaluated: a module instance, and the current values of
// each, count and any dynamic block iterators.
type instance struct {
	scope     *scope
	bindings  *binding
	uncertain bool
}

// binding is the current value of each, count or a dynamic block's iterator. outer links to the binding of the
// enclosing block.
type binding struct {
	binder *Node
	value  *Value
	outer  *binding
}

// instanceKey returns the count.index or each.key of this context, which must be an instance of the given resource
// or module call.
func (at instance) key(of *Object) cty.Value {
	switch {
	case of.Repetition == nil || of.Repetition.Role == Enabled:
		return addrs.NoKey
	case of.Repetition.Role == Count:
		return at.bindings.value.attributes["index"].Value
	default:
		return at.bindings.value.attributes["key"].Value
	}
}

func (s *scope) address() addrs.ModuleInstance {
	if s.call == nil {
		return nil
	}
	return s.caller.scope.address().Child(s.call.Name, s.caller.key(s.call))
}

func (r *Run) scopes(module *Module) []*scope {
	if module.Call == nil {
		return []*scope{r.root}
	}
	var scopes []*scope
	for _, parent := range r.scopes(module.Call.Module) {
		scopes = append(scopes, r.children(module.Call, parent)...)
	}
	return scopes
}

func (r *Run) children(call *Object, parent *scope) []*scope {
	children, ok := parent.children[call]
	if !ok {
		for _, at := range r.instances(call, parent) {
			children = append(children, &scope{caller: at, call: call, uncertain: at.uncertain})
		}
		if parent.children == nil {
			parent.children = map[*Object][]*scope{}
		}
		parent.children[call] = children
	}
	return children
}

// instances returns a context for each instance of a resource or other object. An unknown count or for_each gives
// one instance, marked as uncertain. A failed one gives none.
func (r *Run) instances(object *Object, in *scope) []instance {
	at := instance{scope: in, uncertain: in.uncertain}
	if object.Repetition == nil {
		return []instance{at}
	}
	return r.repeat(object.Repetition, r.repetition(object, in), at)
}

// evaluateRepetition evaluates the count, for_each or enabled argument of a resource or a module call.
func (r *Run) repetition(object *Object, in *scope) *result {
	fresh := r.node(object.Repetition, instance{scope: in})
	if r.keepKeys == nil {
		return fresh
	}
	return r.keepKeys(in.address().Qualify(object.AddressInModule()), fresh)
}

func (r *Run) repeat(binder *Node, expansion *result, at instance) []instance {
	r.steps += len(expansion.elements)
	if r.steps > maxStepsPerRun {
		r.Limit = tooManySteps
		return nil
	}
	places := make([]instance, len(expansion.elements))
	bindings := make([]binding, len(places))
	for i, element := range expansion.elements {
		bindings[i] = binding{binder, element, at.bindings}
		places[i] = instance{at.scope, &bindings[i], at.uncertain || expansion.state == Unknown}
	}
	return places
}

func (r *Run) resolve(node *Node, ref *reference, at instance) *Value {
	switch {
	case ref.constant != nil:
		return ref.constant
	case ref.object == nil:
		binder, bound := node.Binder(ref.names[0]), at.bindings
		for bound.binder != binder {
			bound = bound.outer
		}
		return bound.value
	case ref.object.HasInstances():
		return r.instancesValue(ref, at.scope)
	}
	return r.named(ref.object, at.scope)
}

// namedValue returns the value of a variable, a local value or an output in a module instance.
func (r *Run) named(object *Object, in *scope) *Value {
	if object.Kind == Variable && in == r.root {
		return r.rootVariable(object)
	}
	value, ok := in.values[object]
	if ok {
		return value
	}
	switch {
	case object.Argument != nil:
		value = r.node(object.Argument, in.caller).value
	case object.Kind == Variable:
		value = r.childDefault(object)
	case len(object.Nodes) == 1:
		value = r.node(object.Nodes[0], instance{scope: in}).value
	default:
		value = unknown
	}
	if in.values == nil {
		in.values = map[*Object]*Value{}
	}
	in.values[object] = value
	return value
}

func (r *Run) rootVariable(object *Object) *Value {
	value := r.inputs(object)
	if !object.Variable.Sensitive {
		return value
	}
	return r.remember(mix(9, value.Hash), func() cty.Value { return markedIf(true, value.withMarks()) })
}

func (r *Run) childDefault(object *Object) *Value {
	return r.remember(hashText(object.Address), func() cty.Value { return markedIf(object.Variable.Sensitive, defaultOf(object)) })
}

func (r *Run) remember(key Hash, compute func() cty.Value) *Value {
	value, ok := r.values[key]
	if !ok {
		value = NewValue(compute())
		r.makeRoom(value.size)
		r.values[key] = value
		r.Work += value.size
	}
	return value
}
