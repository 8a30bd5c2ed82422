package eval

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

// attributeOrOutputValue is an attribute of a resource instance, or an output of a module instance.
type attributeOrOutputValue struct {
	name  string
	value *HashedValue
}

// resourceOrModuleValue returns the value of a reference to a resource or a module call. The value includes only the
// attributes or outputs that the referring expression reads. A change to any other attribute or output then does not
// invalidate the cached result of that expression.
func (r *ModuleEvaluation) resourceOrModuleValue(ref *reference, in *moduleInstance) *HashedValue {
	object, key := ref.object, ref.id
	var expansion *expressionResult
	if object.Repetition != nil {
		expansion = r.evaluateCountOrForEach(object, in)
		if expansion.state == Unknown || expansion.state == Failed {
			return unknown
		}
		key = combineHashes(key, expansion.value.Hash)
	}
	if r.objectOf != nil && object.Resource != nil {
		return r.combineResourceInstanceValues(object, in, expansion)
	}
	members := r.referencedAttributesOrOutputsByInstance(ref, in)
	if r.steps > maxStepsPerRun {
		return unknown
	}
	for _, instance := range members {
		for _, member := range instance {
			key = combineHashes(combineHashes(key, hashText(member.name)), member.value.Hash)
		}
		key = combineHashes(key, 0)
	}
	return r.getOrComputeCachedValue(key, func() cty.Value {
		instances := make([]cty.Value, len(members))
		for i := range instances {
			instances[i] = buildValueOfReferencedInstance(ref, members[i])
		}
		return combineInstancesIntoReferenceValue(object.Repetition, expansion, instances)
	})
}

func (r *ModuleEvaluation) referencedAttributesOrOutputsByInstance(ref *reference, in *moduleInstance) [][]attributeOrOutputValue {
	var all [][]attributeOrOutputValue
	if ref.object.Child != nil {
		outputs := ref.moduleOutputsRead()
		for _, child := range r.childModuleInstances(ref.object, in) {
			members := make([]attributeOrOutputValue, len(outputs))
			for i, output := range outputs {
				members[i] = attributeOrOutputValue{output.Name, r.valueOfVariableLocalOrOutput(output, child)}
			}
			all = append(all, members)
		}
		return all
	}
	for _, at := range r.instanceContextsOf(ref.object, in) {
		var members []attributeOrOutputValue
		for _, name := range ref.members {
			// Without a provider, a resource's attribute can be known only from the argument of the same name, as with
			// cidr_block in aws_vpc. Use that argument's value if it is known and not null. Otherwise leave the
			// attribute unknown, because the provider may supply a default.
			if node := ref.object.ArgumentThatSetsAttribute(name); node != nil {
				if argument := r.evaluateCached(node, at); argument.state == Present {
					members = append(members, attributeOrOutputValue{name, argument.value})
				}
			}
		}
		all = append(all, members)
	}
	return all
}

// ArgumentThatSetsAttribute returns the resource's argument that determines the attribute of the given name. For
// example, the cidr_block argument determines aws_vpc.main.cidr_block. It returns nil if the argument is absent or
// sensitive, or if its value holds objects in which the provider might fill in more attributes.
func (o *Declaration) ArgumentThatSetsAttribute(name string) *ExprOrBlockNode {
	for _, node := range o.Nodes {
		if node.Name == name && node.Role == Argument && node.Field != nil && !node.Field.IsSecret() && holdsOnlyPrimitives(node.Field.Type) {
			return node
		}
	}
	return nil
}

// holdsOnlyPrimitives reports whether a type is a primitive, or a collection that holds only primitives at any depth.
// An argument of such a type keeps its configured value in the resource's attributes. An argument that holds objects
// may not, because the provider can add computed attributes to the objects.
func holdsOnlyPrimitives(ty cty.Type) bool {
	if ty.IsCollectionType() {
		return holdsOnlyPrimitives(ty.ElementType())
	}
	return ty.IsPrimitiveType()
}

func buildValueOfReferencedInstance(ref *reference, members []attributeOrOutputValue) cty.Value {
	if ref.object.Child == nil && ref.object.Schema == nil {
		return cty.DynamicVal
	}
	attributes := map[string]cty.Value{}
	if schema := ref.object.Schema; schema != nil {
		for _, field := range schema.Fields {
			if ref.whole || slices.Contains(ref.members, field.Name) {
				attributes[field.Name] = markSensitiveIf(field.Sensitive, cty.UnknownVal(field.Type))
			}
		}
	}
	for _, member := range members {
		attributes[member.name] = member.value.withMarks()
	}
	return cty.ObjectVal(attributes)
}

func markSensitiveIf(sensitive bool, value cty.Value) cty.Value {
	if sensitive {
		return value.Mark(funcs.Sensitive)
	}
	return value
}

func combineInstancesIntoReferenceValue(repetition *ExprOrBlockNode, expansion *expressionResult, instances []cty.Value) cty.Value {
	switch {
	case repetition != nil && repetition.Role == Count:
		return cty.TupleVal(instances)
	case repetition != nil && repetition.Role == ForEach:
		byKey := map[string]cty.Value{}
		for i, each := range expansion.elements {
			byKey[each.attributes["key"].AsString()] = instances[i]
		}
		return cty.ObjectVal(byKey)
	case len(instances) == 0:
		return cty.NullVal(cty.DynamicPseudoType)
	}
	return instances[0]
}
