// Package compare turns two values into a list of differences, and predicts what the engine would
// propose for a resource. It does no I/O, and is the one home of what counts as empty.
package compare

import (
	"iter"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// Absent stands for a value that is not there at all.
var Absent = cty.NullVal(cty.DynamicPseudoType)

// IsEmpty reports whether a value is null, or the zero value of its type.
func IsEmpty(value cty.Value) bool {
	switch {
	case !value.IsKnown():
		return false
	case value.IsNull():
		return true
	case value.Type() == cty.String:
		return value.AsString() == ""
	case value.Type() == cty.Bool:
		return value.False()
	case value.Type() == cty.Number:
		return value.AsBigFloat().Sign() == 0
	default:
		return value.LengthInt() == 0
	}
}

// IsBlank is like IsEmpty, but counts false and 0 as values.
func IsBlank(value cty.Value) bool {
	isValue := value.Type() == cty.Bool || value.Type() == cty.Number
	return value.IsNull() || IsEmpty(value) && !isValue
}

// IsDeeplyEmpty reports whether a value holds nothing but empty values, at any depth.
func IsDeeplyEmpty(value cty.Value) bool {
	for _, leaf := range Leaves(value) {
		if !IsEmpty(leaf) {
			return false
		}
	}
	return true
}

// Equal reports whether two values are known and the same.
func Equal(a, b cty.Value) bool {
	if a.IsNull() || b.IsNull() {
		return a.IsNull() && b.IsNull()
	}
	return a.RawEquals(b) && a.IsWhollyKnown()
}

// Present reports whether a value is known and not null, so that it can be looked into.
func Present(value cty.Value) bool { return value.IsKnown() && !value.IsNull() }

// ID returns an object's id, or "" if it has none that is a known string.
func ID(object cty.Value) string {
	if id := Follow(object, cty.GetAttrPath("id")); Present(id) && id.Type() == cty.String {
		return id.AsString()
	}
	return ""
}

func isKeyed(t cty.Type) bool { return t.IsObjectType() || t.IsMapType() }

func isOrdered(t cty.Type) bool { return t.IsListType() || t.IsTupleType() }

// Leaves yields every known primitive inside a value. The path is valid only during the step.
func Leaves(value cty.Value) iter.Seq2[cty.Path, cty.Value] {
	return func(yield func(cty.Path, cty.Value) bool) {
		for path, inner := range cty.DeepValues(value) {
			if Present(inner) && inner.Type().IsPrimitiveType() && !yield(path, inner) {
				return
			}
		}
	}
}

// Follow returns what a path leads to, or Absent. A step into a set takes the element that is most
// like its key, so that a path found in one value can be followed in a related one.
func Follow(value cty.Value, path cty.Path) cty.Value {
	for _, step := range path {
		if !value.IsKnown() {
			return cty.DynamicVal
		}
		value = child(value, step)
	}
	return value
}

func child(value cty.Value, step cty.PathStep) cty.Value {
	if value.IsNull() {
		return Absent
	}
	key, t := StepKey(step), value.Type()
	switch {
	case t.IsSetType():
		elements := value.AsValueSlice()
		if partner := Pair([]cty.Value{key}, elements)[0]; partner >= 0 {
			return elements[partner]
		}
	case t.IsObjectType() && key.Type() == cty.String:
		if t.HasAttribute(key.AsString()) {
			return value.GetAttr(key.AsString())
		}
	case t.IsMapType() && key.Type() == cty.String, isOrdered(t) && key.Type() == cty.Number:
		if value.HasIndex(key).True() {
			return value.Index(key)
		}
	}
	return Absent
}

// StepKey is an attribute's name, a map's key, a list's index or a set's element.
func StepKey(step cty.PathStep) cty.Value {
	if attr, ok := step.(cty.GetAttrStep); ok {
		return cty.StringVal(attr.Name)
	}
	return step.(cty.IndexStep).Key
}

// StepInto is the step from a collection or an object to its part with that key.
func StepInto(parent cty.Value, key cty.Value) cty.PathStep {
	if parent.Type().IsObjectType() {
		return cty.GetAttrStep{Name: key.AsString()}
	}
	return cty.IndexStep{Key: key}
}

// Extend returns a longer path that shares no memory with the one given.
func Extend(path cty.Path, step cty.PathStep) cty.Path {
	return append(path[:len(path):len(path)], step)
}

// Overlaps reports whether one path leads into the other.
func Overlaps(a, b cty.Path) bool {
	for i := range min(len(a), len(b)) {
		// The protocol's paths cannot name an element of a set, so any element matches.
		left, right := StepKey(a[i]), StepKey(b[i])
		if left.Type().IsPrimitiveType() && right.Type().IsPrimitiveType() && !left.RawEquals(right) {
			return false
		}
	}
	return true
}

// OverlapsAny reports whether a path overlaps one of the others.
func OverlapsAny(path cty.Path, others []cty.Path) bool {
	return slices.ContainsFunc(others, func(other cty.Path) bool { return Overlaps(path, other) })
}

// rebuild returns a collection or an object like the model, with each part passed through change.
func rebuild(model cty.Value, change func(key, part cty.Value) cty.Value) cty.Value {
	if !Present(model) || model.LengthInt() == 0 {
		return model
	}
	var parts []cty.Value
	keyed := map[string]cty.Value{}
	for key, part := range model.Elements() {
		if part = change(key, part); isKeyed(model.Type()) {
			keyed[key.AsString()] = part
		} else {
			parts = append(parts, part)
		}
	}
	switch t := model.Type(); {
	case t.IsMapType() && cty.CanMapVal(keyed):
		return cty.MapVal(keyed)
	case isKeyed(t):
		return cty.ObjectVal(keyed)
	case t.IsSetType() && cty.CanSetVal(parts):
		return cty.SetVal(parts)
	case t.IsListType() && cty.CanListVal(parts):
		return cty.ListVal(parts)
	default:
		return cty.TupleVal(parts)
	}
}

// IsUnset reports whether all that a diagnostic's path may mean is null or unknown. Such a path
// cannot say which element of a set it means, so a step into a set stands for every element.
func IsUnset(value cty.Value, path cty.Path) bool {
	return allAt(value, path, func(found cty.Value) bool { return !Present(found) })
}

// IsNullAt is like IsUnset, but an unknown value does not count.
func IsNullAt(value cty.Value, path cty.Path) bool { return allAt(value, path, cty.Value.IsNull) }

// allAt tests each value that a diagnostic's path may mean, or the null or unknown value on the way to it.
func allAt(value cty.Value, path cty.Path, test func(cty.Value) bool) bool {
	if !Present(value) || len(path) == 0 {
		return test(value)
	}
	if value.Type().IsSetType() {
		if _, isIndex := path[0].(cty.IndexStep); isIndex {
			path = path[1:]
		}
		return !slices.ContainsFunc(value.AsValueSlice(), func(element cty.Value) bool { return !allAt(element, path, test) })
	}
	inner := child(value, path[0])
	// A path that leads nowhere says nothing about the value.
	leadsNowhere := inner.IsKnown() && inner.Type() == cty.DynamicPseudoType
	return !leadsNowhere && allAt(inner, path[1:], test)
}
