package inputs

import (
	"maps"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

func (t dataflowTracer) traceReference(traversal hcl.Traversal) *exprDataflow {
	for loop := t.loops; loop != nil; loop = loop.outer {
		if loop.name == traversal.RootName() {
			return t.traceTraversal(loop.dataflow, traversal[1:])
		}
	}
	if binder := t.node.NodeDefiningIterator(traversal.RootName()); binder != nil {
		return t.traceTraversal(t.space.dataflowOfIteratorVariable(binder), traversal[1:])
	}
	object, ref := t.node.Owner.Module.ResolveReference(traversal)
	switch {
	case object == nil:
		return dataflowComputedFrom()
	case object.IsResourceOrModuleCall():
		t.recordLookupIfAttributeDoesNotExist(object, ref.Rest)
		return t.traceTraversal(t.dataflowOfResourceOrModuleCall(object), ref.Rest)
	}
	return t.traceTraversal(t.space.dataflowOfVariableLocalOrOutput(object), ref.Rest)
}

// dataflowOfIteratorVariable describes what `each`, `count` or the iterator of a dynamic block depends on.
// definingNode is the for_each argument, count argument or dynamic block that defines that iterator.
func (s *SearchSpace) dataflowOfIteratorVariable(definingNode *eval.ExprOrBlockNode) *exprDataflow {
	collection := s.dataflowOfNode(definingNode)
	if definingNode.Role == eval.Count {
		index := dataflowComputedFrom(collection)
		index.tests = nil
		return &exprDataflow{fields: map[string]*exprDataflow{"index": index}}
	}
	key, value := collection.dataflowsOfLoopKeyAndValue()
	for _, in := range collection.is {
		if in.Type.IsSetType() {
			key = value
		}
	}
	if definingNode.Role == eval.ForEach && collection.element != nil && len(value.literals) > 0 && len(value.fields) == 0 {
		key = dataflowOfAlternatives(key, value)
	}
	return &exprDataflow{fields: map[string]*exprDataflow{"key": key, "value": value}}
}

// dataflowOfVariableLocalOrOutput returns the dataflow of a variable, a local value or an output.
func (s *SearchSpace) dataflowOfVariableLocalOrOutput(object *eval.Declaration) *exprDataflow {
	switch {
	case s.roots[object] != nil:
		return &exprDataflow{is: inputList{s.roots[object]}}
	case object.Argument != nil:
		return s.dataflowOfNode(object.Argument).copyThatMayHaveExtraAttributes()
	case object.Kind == eval.Variable && !object.Variable.Required():
		return dataflowOfConstant(object.Variable.Default).copyThatMayHaveExtraAttributes()
	case len(object.Nodes) == 1:
		return s.dataflowOfNode(object.Nodes[0])
	}
	return dataflowComputedFrom()
}

// dataflowOfResourceOrModuleCall describes which variables a reference to a resource or a module call depends on. It
// follows only the module outputs and resource arguments that the referring expression reads. For example, for
// module.network.id it follows only the output id.
func (t dataflowTracer) dataflowOfResourceOrModuleCall(object *eval.Declaration) *exprDataflow {
	instance := &exprDataflow{moduleMade: object.Child == nil, opaque: true, fields: map[string]*exprDataflow{}}
	if object.Child != nil {
		for _, output := range t.node.ModuleOutputsReferenced(object) {
			instance.fields[output.Name] = t.space.dataflowOfVariableLocalOrOutput(output)
		}
	}
	if object.Schema != nil {
		maps.Copy(instance.fields, dataflowsOfSecretAttributes(object, object.Schema, ""))
	}
	for owner, name := range t.node.ResourceAttributesReferenced {
		if owner != object || instance.fields[name] != nil {
			continue
		}
		instance.fields[name] = &exprDataflow{attributes: []ResourceAttribute{{Resource: object, Path: name}}}
		if node := owner.ArgumentThatSetsAttribute(name); node != nil {
			instance.fields[name] = t.space.dataflowOfNode(node)
		}
	}
	if object.Repetition == nil {
		return instance
	}
	repetition := t.space.dataflowOfNode(object.Repetition)
	if object.Repetition.Role == eval.Enabled {
		return dataflowOfAlternatives(instance, dataflowOfValueChosenByConditions(repetition))
	}
	number := repetition.dataflowOfLength()
	return &exprDataflow{sizes: union(number.sizes, number.from), tests: number.tests, element: instance}
}
