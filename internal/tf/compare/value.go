// Package compare lists the differences between two cty values, and computes the proposed new state that Terraform
// sends to a provider when it plans a resource. It also defines which values count as empty. It does no I/O.
package compare

import (
	"iter"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// Absent is the untyped null that is returned for an attribute, key or element that does not exist.
var Absent = cty.NullVal(cty.DynamicPseudoType)

// IsNullOrZeroValue reports whether a value is null, or the zero value of its type.
func IsNullOrZeroValue(value cty.Value) bool {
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

// IsNullOrZeroLength reports whether a value is null, an empty string or an empty collection. The bool false and the
// number 0 do not count.
func IsNullOrZeroLength(value cty.Value) bool {
	if value.Type() == cty.Bool || value.Type() == cty.Number {
		return value.IsNull()
	}
	return IsNullOrZeroValue(value)
}

// HasOnlyNullOrZeroValues reports whether every known string, number and bool inside a value, at any depth, is null,
// "", 0 or false.
func HasOnlyNullOrZeroValues(value cty.Value) bool {
	for _, leaf := range PrimitiveLeaves(value) {
		if !IsNullOrZeroValue(leaf) {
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

// IsKnownNonNull reports whether a value is known and not null, which cty requires before its content can be read.
func IsKnownNonNull(value cty.Value) bool { return value.IsKnown() && !value.IsNull() }

// IDAttribute returns an object's id, or "" if it has none that is a known string.
func IDAttribute(object cty.Value) string {
	if id := ValueAtPath(object, cty.GetAttrPath("id")); IsKnownNonNull(id) && id.Type() == cty.String {
		return id.AsString()
	}
	return ""
}

func isMapOrObject(t cty.Type) bool { return t.IsObjectType() || t.IsMapType() }

func isListOrTuple(t cty.Type) bool { return t.IsListType() || t.IsTupleType() }

// PrimitiveLeaves yields every known, non-null primitive inside a value, with its path. The path's memory is reused, so
// copy it to keep it.
func PrimitiveLeaves(value cty.Value) iter.Seq2[cty.Path, cty.Value] {
	return func(yield func(cty.Path, cty.Value) bool) {
		for path, inner := range cty.DeepValues(value) {
			if IsKnownNonNull(inner) && inner.Type().IsPrimitiveType() && !yield(path, inner) {
				return
			}
		}
	}
}

// StringsIn returns all the known, non-empty strings in the values, at any depth.
func StringsIn(values ...cty.Value) []string {
	var texts []string
	for _, value := range values {
		for _, leaf := range PrimitiveLeaves(value) {
			if leaf.Type() == cty.String && leaf.AsString() != "" {
				texts = append(texts, leaf.AsString())
			}
		}
	}
	return texts
}

// ValueAtPath returns the part of a value at an attribute path, or an untyped null if there is none. A cty path
// identifies an element of a set by the element's whole value, which may differ slightly between the plan and the
// state. So in a set, ValueAtPath picks the element that is most similar to the one in the path.
func ValueAtPath(value cty.Value, path cty.Path) cty.Value {
	for _, step := range path {
		if !value.IsKnown() {
			return cty.DynamicVal
		}
		value = valueAtStep(value, step)
	}
	return value
}

func valueAtStep(value cty.Value, step cty.PathStep) cty.Value {
	if value.IsNull() {
		return Absent
	}
	key, t := StepKey(step), value.Type()
	switch {
	case t.IsSetType():
		elements := value.AsValueSlice()
		if partner := MatchingElementIndexes([]cty.Value{key}, elements)[0]; partner >= 0 {
			return elements[partner]
		}
	case t.IsObjectType() && key.Type() == cty.String:
		if t.HasAttribute(key.AsString()) {
			return value.GetAttr(key.AsString())
		}
	case t.IsMapType() && key.Type() == cty.String, isListOrTuple(t) && key.Type() == cty.Number:
		if value.HasIndex(key).True() {
			return value.Index(key)
		}
	}
	return Absent
}

// StepKey returns the key of a path step: an attribute's name, a map's key, a list's index or a set's element.
func StepKey(step cty.PathStep) cty.Value {
	if attr, ok := step.(cty.GetAttrStep); ok {
		return cty.StringVal(attr.Name)
	}
	return step.(cty.IndexStep).Key
}

// PathStepForKey returns the path step that selects a key in parent: an attribute step for an object, and an index
// step otherwise.
func PathStepForKey(parent cty.Value, key cty.Value) cty.PathStep {
	if parent.Type().IsObjectType() {
		return cty.GetAttrStep{Name: key.AsString()}
	}
	return cty.IndexStep{Key: key}
}

// AppendPathStep returns the path with one more step, without modifying the given path's backing array.
func AppendPathStep(path cty.Path, step cty.PathStep) cty.Path {
	return append(slices.Clip(path), step)
}

// PathsOverlap reports whether two attribute paths are equal, or one is a prefix of the other.
func PathsOverlap(a, b cty.Path) bool {
	for i := range min(len(a), len(b)) {
		// Two path steps count as different only if both keys are primitives, such as attribute names or list indexes.
		// A step that selects an object in a set is treated as matching any step, because the attribute paths that
		// providers return cannot identify an element of a set.
		left, right := StepKey(a[i]), StepKey(b[i])
		if left.Type().IsPrimitiveType() && right.Type().IsPrimitiveType() && !left.RawEquals(right) {
			return false
		}
	}
	return true
}

// PathOverlapsAny reports whether an attribute path equals, is a prefix of, or extends any of the other paths.
func PathOverlapsAny(path cty.Path, others []cty.Path) bool {
	return slices.ContainsFunc(others, func(other cty.Path) bool { return PathsOverlap(path, other) })
}

// transformElements returns a copy of a collection or object in which each element is replaced by the result of calling
// change on it.
func transformElements(collection cty.Value, change func(key, part cty.Value) cty.Value) cty.Value {
	if !IsKnownNonNull(collection) || collection.LengthInt() == 0 {
		return collection
	}
	var parts []cty.Value
	keyed := map[string]cty.Value{}
	for key, part := range collection.Elements() {
		if isMapOrObject(collection.Type()) {
			keyed[key.AsString()] = change(key, part)
		} else {
			parts = append(parts, change(key, part))
		}
	}
	switch t := collection.Type(); {
	case t.IsMapType() && cty.CanMapVal(keyed):
		return cty.MapVal(keyed)
	case isMapOrObject(t):
		return cty.ObjectVal(keyed)
	case t.IsSetType() && cty.CanSetVal(parts):
		return cty.SetVal(parts)
	case t.IsListType() && cty.CanListVal(parts):
		return cty.ListVal(parts)
	default:
		return cty.TupleVal(parts)
	}
}

// IsNullOrUnknownAt reports whether the value at an attribute path is null or unknown. It is meant for the paths in
// providers' diagnostics, which cannot identify one element of a set. So if the path leads through a set, the result is
// true only if the value is null or unknown in every element of the set.
func IsNullOrUnknownAt(value cty.Value, path cty.Path) bool {
	return allValuesAtPathSatisfy(value, path, func(found cty.Value) bool { return !IsKnownNonNull(found) })
}

// IsNullAt reports whether the value at the attribute path of a provider's diagnostic is null. Unlike
// IsNullOrUnknownAt, it is false for an unknown value.
func IsNullAt(value cty.Value, path cty.Path) bool {
	return allValuesAtPathSatisfy(value, path, cty.Value.IsNull)
}

// allValuesAtPathSatisfy reports whether the function test returns true for the value at an attribute path. If the path
// leads through a set, the rest of the path is followed in every element, and all the values found must pass the test.
// If a null or unknown value is reached before the end of the path, that value is tested.
func allValuesAtPathSatisfy(value cty.Value, path cty.Path, test func(cty.Value) bool) bool {
	if !IsKnownNonNull(value) || len(path) == 0 {
		return test(value)
	}
	if value.Type().IsSetType() {
		if _, isIndex := path[0].(cty.IndexStep); isIndex {
			path = path[1:]
		}
		return !slices.ContainsFunc(value.AsValueSlice(), func(element cty.Value) bool { return !allValuesAtPathSatisfy(element, path, test) })
	}
	inner := valueAtStep(value, path[0])
	// If the attribute path names an attribute or element that does not exist, there is no value to test, and this
	// function returns false. valueAtStep signals that case by returning an untyped null.
	leadsNowhere := inner.IsKnown() && inner.Type() == cty.DynamicPseudoType
	return !leadsNowhere && allValuesAtPathSatisfy(inner, path[1:], test)
}
