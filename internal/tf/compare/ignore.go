package compare

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// Ignore applies ignore_changes: at each path, the value takes what the prior state has.
func Ignore(value, prior cty.Value, paths []cty.Path) cty.Value {
	for _, path := range paths {
		value = carryOver(value, prior, path)
	}
	return value
}

func carryOver(value, prior cty.Value, path cty.Path) cty.Value {
	if len(path) == 0 {
		return prior
	}
	key := StepKey(path[0])
	if len(path) == 1 && value.IsKnown() && value.Type().IsMapType() {
		return carryOverKey(value, prior, key)
	}
	if !Present(value) || !Present(prior) || !isKeyed(value.Type()) && !isOrdered(value.Type()) {
		return value
	}
	return rebuild(value, func(partKey, part cty.Value) cty.Value {
		// An index may be written as a string, and a key as a number.
		if wanted, err := convert.Convert(key, partKey.Type()); err != nil || !wanted.RawEquals(partKey) {
			return part
		}
		before := child(prior, cty.IndexStep{Key: partKey})
		if before.Type() == cty.DynamicPseudoType && before.IsNull() {
			return part
		}
		return carryOver(part, before, path[1:])
	})
}

// carryOverKey adds, changes or removes one key, whichever makes it agree with the prior map.
func carryOverKey(value, prior, key cty.Value) cty.Value {
	if !key.Type().IsPrimitiveType() || !Present(key) {
		return value
	}
	name, entries := Text(key), map[string]cty.Value{}
	if !value.IsNull() && value.LengthInt() > 0 {
		entries = value.AsValueMap()
	}
	delete(entries, name)
	if before := Follow(prior, cty.IndexStringPath(name)); Present(before) {
		entries[name] = before
	}
	switch {
	case len(entries) > 0 && cty.CanMapVal(entries):
		return cty.MapVal(entries)
	case len(entries) > 0 || value.IsNull():
		return value
	case IsEmpty(prior):
		return prior
	default:
		return cty.MapValEmpty(value.Type().ElementType())
	}
}
