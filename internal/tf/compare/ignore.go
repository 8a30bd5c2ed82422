package compare

import (
	"github.com/zclconf/go-cty/cty"
)

// ApplyIgnoreChanges applies ignore_changes to a configuration: at each ignored path, the result has the prior
// state's value.
func ApplyIgnoreChanges(value, prior cty.Value, paths []cty.Path) cty.Value {
	for _, path := range paths {
		value = restorePriorValueAt(value, prior, path)
	}
	return value
}

func restorePriorValueAt(value, prior cty.Value, path cty.Path) cty.Value {
	if len(path) == 0 {
		return prior
	}
	key := StepKey(path[0])
	_, isAttribute := path[0].(cty.GetAttrStep)
	endsInKey := len(path) == 1 && !isAttribute && key.Type() == cty.String
	hasKeys := isMapOrObject(value.Type()) || isListOrTuple(value.Type())
	switch {
	case endsInKey && value.IsKnown() && value.Type().IsMapType():
		return restorePriorMapEntry(value, prior, key)
	case endsInKey && !value.Type().IsMapType():
		// When an ignore_changes path ends in ["key"] and the value is not a map, Terraform and OpenTofu ignore every
		// change to that value, and not only changes to that key.
		return prior
	// The value is left unchanged if the ignore_changes path does not fit it. For example, Terraform and OpenTofu need
	// index syntax for a map's key: ignore_changes = [tags["Env"]] works, but [tags.Env] has no effect.
	case isAttribute != value.Type().IsObjectType(), !IsKnownNonNull(value), !IsKnownNonNull(prior), !hasKeys:
		return value
	}
	return transformElements(value, func(partKey, part cty.Value) cty.Value {
		if !key.RawEquals(partKey) {
			return part
		}
		before := valueAtStep(prior, cty.IndexStep{Key: partKey})
		if before.Type() == cty.DynamicPseudoType && before.IsNull() {
			return part
		}
		return restorePriorValueAt(part, before, path[1:])
	})
}

// restorePriorMapEntry returns a copy of the map value, in which the entry for key is taken from the map prior. If
// prior has no entry for key, the copy has none either.
func restorePriorMapEntry(value, prior, key cty.Value) cty.Value {
	name, entries := PrimitiveAsString(key), map[string]cty.Value{}
	if !value.IsNull() && value.LengthInt() > 0 {
		entries = value.AsValueMap()
	}
	delete(entries, name)
	if before := ValueAtPath(prior, cty.IndexStringPath(name)); IsKnownNonNull(before) {
		entries[name] = before
	}
	switch {
	case len(entries) > 0 && cty.CanMapVal(entries):
		return cty.MapVal(entries)
	case len(entries) > 0 || value.IsNull():
		return value
	case IsNullOrZeroValue(prior):
		return prior
	default:
		return cty.MapValEmpty(value.Type().ElementType())
	}
}
