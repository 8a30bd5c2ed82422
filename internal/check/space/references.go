package space

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

func (t tracer) reference(traversal hcl.Traversal) *origin {
	for loop := t.loops; loop != nil; loop = loop.outer {
		if loop.name == traversal.RootName() {
			return t.follow(loop.origin, traversal[1:])
		}
	}
	if binder := t.site.Binder(traversal.RootName()); binder != nil {
		return t.follow(t.space.binding(binder), traversal[1:])
	}
	object, length := t.site.Owner.Module.Resolve(traversal)
	switch {
	case object == nil:
		return derived()
	case object.Kind == eval.Resource || object.Kind == eval.Call:
		return t.follow(t.instances(object), traversal[length:])
	}
	return t.follow(t.space.named(object), traversal[length:])
}

// binding is the origin of each, count or an iterator.
func (s *Space) binding(binder *eval.Site) *origin {
	collection := s.origin(binder)
	if binder.Role == eval.Count {
		index := derived(collection)
		index.tests = nil
		return &origin{fields: map[string]*origin{"index": index}}
	}
	key, value := collection.iteration()
	for _, in := range collection.is {
		if in.Type.IsSetType() {
			key = value
		}
	}
	if binder.Role == eval.ForEach && collection.element != nil && len(value.literals) > 0 && len(value.fields) == 0 {
		key = either(key, value)
	}
	return &origin{fields: map[string]*origin{"key": key, "value": value}}
}

// named is the origin of a variable, a local value or an output.
func (s *Space) named(object *eval.Object) *origin {
	switch {
	case s.roots[object] != nil:
		return &origin{is: inputs{s.roots[object]}}
	case object.Argument != nil:
		return s.origin(object.Argument)
	case object.Kind == eval.Variable && !object.Variable.Required():
		return ofConstant(object.Variable.Default)
	case len(object.Sites) == 1:
		return s.origin(object.Sites[0])
	}
	return derived()
}

// instances is the origin of a resource or a call, with the members that the evaluator gives it.
func (t tracer) instances(object *eval.Object) *origin {
	instance := &origin{own: object.Child == nil, fields: map[string]*origin{}}
	if object.Child != nil {
		for _, output := range t.site.Outputs(object) {
			instance.fields[output.Name] = t.space.named(output)
		}
	}
	for owner, name := range t.site.Members {
		if site := owner.Echoed(name); owner == object && site != nil {
			instance.fields[name] = t.space.origin(site)
		}
	}
	if object.Gate == nil {
		return instance
	}
	gate := t.space.origin(object.Gate)
	if object.Gate.Role == eval.Enabled {
		return either(instance, deciding(gate))
	}
	number := gate.size()
	return &origin{sizes: union(number.sizes, number.from), tests: number.tests, element: instance}
}
