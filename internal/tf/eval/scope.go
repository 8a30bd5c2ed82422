package eval

import (
	"github.com/zclconf/go-cty/cty"
)

// scope is one instance of a module.
type scope struct {
	// caller is where the call's arguments are evaluated. Its scope is nil for the root.
	caller    place
	uncertain bool
	values    map[*Object]*Value
	children  map[*Object][]*scope
}

// place is where an expression is evaluated.
type place struct {
	scope     *scope
	bindings  *binding
	uncertain bool
}

// binding is the value of each, count or an iterator.
type binding struct {
	binder *Site
	value  *Value
	outer  *binding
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
			children = append(children, &scope{caller: at, uncertain: at.uncertain})
		}
		if parent.children == nil {
			parent.children = map[*Object][]*scope{}
		}
		parent.children[call] = children
	}
	return children
}

// instances gives one uncertain instance for an unknown gate, and none for a failed one.
func (r *Run) instances(object *Object, in *scope) []place {
	at := place{scope: in, uncertain: in.uncertain}
	if object.Gate == nil {
		return []place{at}
	}
	return r.repeat(object.Gate, r.site(object.Gate, at), at)
}

func (r *Run) repeat(binder *Site, expansion *result, at place) []place {
	if r.steps += len(expansion.elements); r.steps > maxStepsPerRun {
		r.Limit = tooManySteps
		return nil
	}
	places := make([]place, len(expansion.elements))
	bindings := make([]binding, len(places))
	for i, element := range expansion.elements {
		bindings[i] = binding{binder, element, at.bindings}
		places[i] = place{at.scope, &bindings[i], at.uncertain || expansion.state == Unknown}
	}
	return places
}

func (r *Run) resolve(site *Site, ref *reference, at place) *Value {
	switch {
	case ref.constant != nil:
		return ref.constant
	case ref.object == nil:
		binder, bound := site.Binder(ref.names[0]), at.bindings
		for bound.binder != binder {
			bound = bound.outer
		}
		return bound.value
	case ref.object.Kind == Resource || ref.object.Kind == Call:
		return r.instancesValue(ref, at.scope)
	}
	return r.named(ref.object, at.scope)
}

// named gives the value of a variable, a local value or an output.
func (r *Run) named(object *Object, in *scope) *Value {
	if object.Kind == Variable && in == r.root {
		return r.inputs(object)
	}
	value, ok := in.values[object]
	if ok {
		return value
	}
	switch {
	case object.Argument != nil:
		value = r.site(object.Argument, in.caller).value
	case object.Kind == Variable:
		value = r.childDefault(object)
	case len(object.Sites) == 1:
		value = r.site(object.Sites[0], place{scope: in}).value
	default:
		value = unknown
	}
	if in.values == nil {
		in.values = map[*Object]*Value{}
	}
	in.values[object] = value
	return value
}

func (r *Run) childDefault(object *Object) *Value {
	return r.remember(hashText(object.Address), func() cty.Value { return defaultOf(object.Variable) })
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
