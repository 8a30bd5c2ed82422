package inputs

import (
	"maps"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// DeadRead is a read inside try, can or lookup of a key that the value cannot have under any inputs.
type DeadRead struct {
	Range hcl.Range
	Key   string
	// Input is what the key is read from, or nil if that is not an input.
	Input *Input
	// Object is the resource or module call that the key is read from, or nil.
	Object *eval.Object
	// Keys holds the keys that the value does have, sorted.
	Keys []string
}

// DeadReads returns the reads in a node that always fall back.
func (s *Space) DeadReads(node *eval.Node) []DeadRead { return s.deadReads[node] }

// readKey returns the dataflow of one key of a value, and records the read if it can never succeed.
func (t tracer) readKey(value *dataflow, key string, hasFallback bool) *dataflow {
	// Outside try, lookup fails outright on anything but an object, and the search reports that.
	mayBeObject := len(value.fields) > 0 || slices.ContainsFunc(value.is, func(in *Input) bool { return in.Type.IsObjectType() })
	if hasFallback && (t.hasFallback || mayBeObject) && value.lacks(key) {
		read := DeadRead{Range: t.at, Key: key}
		for name := range value.fields {
			read.Keys = append(read.Keys, name)
		}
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
	return value.attribute(key, hasFallback)
}

// lacks reports whether none of the value's alternatives can have the key. A table of constants does
// not count: a module may well look up a key that it has no entry for yet.
func (o *dataflow) lacks(key string) bool {
	_, notIndex := strconv.Atoi(key)
	mayBeElement := o.element != nil && (!o.isTuple || notIndex == nil)
	if o.opaque || len(o.from) > 0 || mayBeElement || o.fields[key] != nil {
		return false
	}
	isIterator := len(o.fields) == 2 && o.fields["key"] != nil && o.fields["value"] != nil
	isPrimitive := len(o.fields) == 0 && o.moduleMade && len(o.literals) > 0
	if len(o.flat().is) == 0 && !isIterator && !isPrimitive {
		return false
	}
	return !slices.ContainsFunc(o.is, func(in *Input) bool {
		ty := in.Type
		return ty == cty.DynamicPseudoType || ty.IsMapType() || ty.IsObjectType() && ty.HasAttribute(key) || isSequence(ty) && notIndex == nil
	})
}

// checkMember records a read, inside try or can, of an attribute that a resource's schema lacks or
// an output that a module lacks. steps follow the object's name.
func (t tracer) checkMember(object *eval.Object, steps hcl.Traversal) {
	isRepeated := object.Repetition != nil && object.Repetition.Role != eval.Enabled
	if isRepeated && len(steps) > 0 {
		steps = steps[1:]
	}
	if !t.hasFallback || len(steps) == 0 {
		return
	}
	attribute, ok := steps[0].(hcl.TraverseAttr)
	lacksAttribute := object.Schema != nil && object.Schema.Field(attribute.Name) == nil
	lacksOutput := object.Child != nil && object.Child.Objects["output."+attribute.Name] == nil
	if ok && (lacksAttribute || lacksOutput) {
		t.space.deadReads[t.node] = append(t.space.deadReads[t.node], DeadRead{Range: t.at, Key: attribute.Name, Object: object})
	}
}
