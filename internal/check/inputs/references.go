package inputs

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

func (t tracer) traceReference(traversal hcl.Traversal) *dataflow {
	for loop := t.loops; loop != nil; loop = loop.outer {
		if loop.name == traversal.RootName() {
			return t.traceTraversal(loop.dataflow, traversal[1:])
		}
	}
	if binder := t.node.Binder(traversal.RootName()); binder != nil {
		return t.traceTraversal(t.space.iteratorFlow(binder), traversal[1:])
	}
	object, ref := t.node.Owner.Module.Resolve(traversal)
	switch {
	case object == nil:
		return computedFrom()
	case object.HasInstances():
		t.recordMissingAttribute(object, ref.Rest)
		return t.traceTraversal(t.instancesFlow(object), ref.Rest)
	}
	return t.traceTraversal(t.space.namedValueFlow(object), ref.Rest)
}

// iteratorFlow returns the dataflow of each, of count, or of a dynamic block's iterator. binder is the for_each,
// count or dynamic block that defines that name.
func (s *Space) iteratorFlow(binder *eval.Node) *dataflow {
	collection := s.dataflow(binder)
	if binder.Role == eval.Count {
		index := computedFrom(collection)
		index.tests = nil
		return &dataflow{fields: map[string]*dataflow{"index": index}}
	}
	key, value := collection.keyAndValue()
	for _, in := range collection.is {
		if in.Type.IsSetType() {
			key = value
		}
	}
	if binder.Role == eval.ForEach && collection.element != nil && len(value.literals) > 0 && len(value.fields) == 0 {
		key = anyOf(key, value)
	}
	return &dataflow{fields: map[string]*dataflow{"key": key, "value": value}}
}

// namedValueFlow returns the dataflow of a variable, a local value or an output.
func (s *Space) namedValueFlow(object *eval.Object) *dataflow {
	switch {
	case s.roots[object] != nil:
		return &dataflow{is: inputList{s.roots[object]}}
	case object.Argument != nil:
		return s.dataflow(object.Argument).asOpaque()
	case object.Kind == eval.Variable && !object.Variable.Required():
		return constantFlow(object.Variable.Default).asOpaque()
	case len(object.Nodes) == 1:
		return s.dataflow(object.Nodes[0])
	}
	return computedFrom()
}

// instancesFlow returns the dataflow of a reference to a resource or a module call. It covers the outputs and the
// configured arguments that the current expression reads from it.
func (t tracer) instancesFlow(object *eval.Object) *dataflow {
	instance := &dataflow{moduleMade: object.Child == nil, opaque: true, fields: map[string]*dataflow{}}
	if object.Child != nil {
		for _, output := range t.node.OutputsRead(object) {
			instance.fields[output.Name] = t.space.namedValueFlow(output)
		}
	}
	for owner, name := range t.node.AttributesRead {
		if node := owner.ArgumentForAttribute(name); owner == object && node != nil {
			instance.fields[name] = t.space.dataflow(node)
		}
	}
	if object.Repetition == nil {
		return instance
	}
	repetition := t.space.dataflow(object.Repetition)
	if object.Repetition.Role == eval.Enabled {
		return anyOf(instance, selectedBy(repetition))
	}
	number := repetition.lengthFlow()
	return &dataflow{sizes: union(number.sizes, number.from), tests: number.tests, element: instance}
}
