package compare

import (
	"github.com/zclconf/go-cty/cty"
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
	_, isAttribute := path[0].(cty.GetAttrStep)
	endsInKey := len(path) == 1 && !isAttribute && key.Type() == cty.String
	switch {
	case endsInKey && value.IsKnown() && value.Type().IsMapType():
		return carryOverKey(value, prior, key)
	case endsInKey && !value.Type().IsMapType():
		// The engines look for such a key only in a map. Anything else they ignore whole.
		return prior
	// To the engines only an index is a map's key: tags["Env"] is ignored, and tags.Env is not.
	case isAttribute != value.Type().IsObjectType():
		return value
	case !Present(value) || !Present(prior) || !isKeyed(value.Type()) && !isOrdered(value.Type()):
		return value
	}
	return rebuild(value, func(partKey, part cty.Value) cty.Value {
		if !key.RawEquals(partKey) {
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
