package inputs

import (
	"maps"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// LookupOfNonexistentKey is a place where try, can or lookup reads a key that the value can never have, so that the
// fallback is always used.
type LookupOfNonexistentKey struct {
	Range hcl.Range
	Key   string
	// Input is the variable, or the attribute of a variable, in which the module looks up the nonexistent key. It is
	// nil if the key is looked up in something else, such as a resource.
	Input *ModuleInput
	// Object is the resource or module call in which the module looks up the nonexistent key. It is nil if the key is
	// looked up in something else, such as a variable.
	Object *eval.Declaration
	// Keys lists, in sorted order, the keys that do exist in the object that is being read.
	Keys []string
}

// LookupsOfNonexistentKeys returns the places in an argument where try, can or lookup reads a key that can never exist.
func (s *SearchSpace) LookupsOfNonexistentKeys(node *eval.ExprOrBlockNode) []LookupOfNonexistentKey {
	return s.deadReads[node]
}

// traceKeyLookup returns what the value under one key of an object or map depends on. If try, can or lookup reads a key
// that can never exist, traceKeyLookup also records that mistake.
func (t dataflowTracer) traceKeyLookup(value *exprDataflow, key string, missingKeyIsAllowed bool) *exprDataflow {
	// The code below records a missing key as a mistake only if Terraform would silently use a fallback value. Inside
	// try or can, Terraform always does. With lookup(value, key, default), Terraform does so only for a map or an
	// object, and otherwise raises an error, which is reported elsewhere. mayBeObject tests for the object case.
	mayBeObject := len(value.fields) > 0 || slices.ContainsFunc(value.is, func(in *ModuleInput) bool { return in.Type.IsObjectType() })
	cannotFail := t.hasFallback || mayBeObject
	if missingKeyIsAllowed && cannotFail && value.canNeverHaveKey(key) {
		read := LookupOfNonexistentKey{Range: t.at, Key: key, Keys: slices.Collect(maps.Keys(value.fields))}
		if len(value.is) > 0 {
			read.Input = value.is[0]
			if ty := read.Input.Type; ty.IsObjectType() {
				read.Keys = slices.AppendSeq(read.Keys, maps.Keys(ty.AttributeTypes()))
			}
		}
		slices.Sort(read.Keys)
		read.Keys = slices.Compact(read.Keys)
		t.space.deadReads[t.node] = append(t.space.deadReads[t.node], read)
	}
	return value.dataflowOfAttribute(key, missingKeyIsAllowed)
}

// canNeverHaveKey reports whether the expression's value lacks the given key, whatever the variables are set to. For a
// map that holds only constants, the method always returns false, because an author may deliberately look up a key that
// will be added to such a map later.
func (o *exprDataflow) canNeverHaveKey(key string) bool {
	_, notIndex := strconv.Atoi(key)
	keyFitsElements := !o.isTuple || notIndex == nil
	mayBeElement := o.element != nil && keyFitsElements
	if o.opaque || len(o.from) > 0 || mayBeElement || o.fields[key] != nil {
		return false
	}
	isIterator := len(o.fields) == 2 && o.fields["key"] != nil && o.fields["value"] != nil
	isPrimitive := len(o.fields) == 0 && o.moduleMade && len(o.literals) > 0
	if len(o.withNestedDataflowsFlattened().is) == 0 && !isIterator && !isPrimitive {
		return false
	}
	return !slices.ContainsFunc(o.is, func(in *ModuleInput) bool {
		declaresKey := in.Type.IsObjectType() && in.Type.HasAttribute(key)
		isIndexed := isListSetOrTuple(in.Type) && notIndex == nil
		return in.Type == cty.DynamicPseudoType || in.Type.IsMapType() || declaresKey || isIndexed
	})
}

// recordLookupIfAttributeDoesNotExist records a reference, inside try or can, to an attribute that a resource's schema
// lacks or to an output that a child module lacks. steps is the part of the reference after the resource's
// or module's name.
func (t dataflowTracer) recordLookupIfAttributeDoesNotExist(resourceOrModuleCall *eval.Declaration, steps hcl.Traversal) {
	isRepeated := resourceOrModuleCall.Repetition != nil && resourceOrModuleCall.Repetition.Role != eval.Enabled
	if isRepeated && len(steps) > 0 {
		steps = steps[1:]
	}
	if !t.hasFallback || len(steps) == 0 {
		return
	}
	attribute, ok := steps[0].(hcl.TraverseAttr)
	lacksAttribute := ok && resourceOrModuleCall.Schema != nil && resourceOrModuleCall.Schema.Field(attribute.Name) == nil
	lacksOutput := ok && resourceOrModuleCall.Child != nil && resourceOrModuleCall.Child.Objects["output."+attribute.Name] == nil
	if lacksAttribute || lacksOutput {
		t.space.deadReads[t.node] = append(t.space.deadReads[t.node], LookupOfNonexistentKey{Range: t.at, Key: attribute.Name, Object: resourceOrModuleCall})
	}
}
