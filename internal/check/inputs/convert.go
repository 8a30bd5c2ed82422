package inputs

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// convertToVariableType converts a value to the type of a root variable, with the same result as
// eval.ConvertToVariableValue. For a large object type that function takes longer than evaluating the module, so the
// common cases are converted by faster code in this file.
func (in *ModuleInput) convertToVariableType(unconverted cty.Value) (cty.Value, error) {
	if !unconverted.IsNull() && !in.Type.HasDynamicTypes() {
		if value, ok := in.tryFastConversionToDeclaredType(unconverted); ok {
			return value, nil
		}
	}
	return eval.ConvertToVariableValue(in.Variable.Variable, unconverted)
}

// tryFastConversionToDeclaredType converts a value to the input's type, and handles only the common cases. It returns
// false for any other case and on an error. The caller must then use a slower conversion that handles every case.
func (in *ModuleInput) tryFastConversionToDeclaredType(value cty.Value) (cty.Value, bool) {
	switch ty := value.Type(); {
	case value.IsNull():
		return cty.NullVal(in.exact), true
	case in.exact.IsPrimitiveType():
		converted, err := convert.Convert(value, in.exact)
		return converted, err == nil
	case !value.IsKnown():
	case in.exact.IsObjectType() && ty.IsObjectType():
		return in.convertObjectToDeclaredType(value)
	case in.exact.IsMapType() && ty.IsObjectType(),
		in.exact.IsMapType() && ty.IsMapType(),
		in.exact.IsListType() && isListSetOrTuple(ty) && !ty.IsSetType():
		return in.convertElementsToDeclaredType(value)
	}
	return cty.NilVal, false
}

func (in *ModuleInput) convertObjectToDeclaredType(object cty.Value) (cty.Value, bool) {
	attributes := make(map[string]cty.Value, len(in.children))
	for name, part := range in.children {
		value := cty.NullVal(part.exact)
		if object.Type().HasAttribute(name) {
			value = object.GetAttr(name)
		} else if !part.optional {
			return cty.NilVal, false
		}
		if value.IsNull() && part.Default != cty.NilVal {
			value = part.Default
		}
		var ok bool
		if attributes[name], ok = part.tryFastConversionToDeclaredType(value); !ok {
			// The fast type conversion could not handle this attribute, so the code below falls back to
			// convert.Convert. That function does not fill in the defaults of optional(...) attributes. So if the
			// attribute's type has such defaults, give up and return false. The caller then converts the whole variable
			// by the slower, complete method.
			if part.defaults != nil {
				return cty.NilVal, false
			}
			var err error
			if attributes[name], err = convert.Convert(value, part.Type); err != nil {
				return cty.NilVal, false
			}
		}
	}
	return cty.ObjectVal(attributes), true
}

func (in *ModuleInput) convertElementsToDeclaredType(collection cty.Value) (cty.Value, bool) {
	element := in.children[anyElement]
	var list []cty.Value
	entries := map[string]cty.Value{}
	for key, value := range collection.Elements() {
		converted, ok := element.tryFastConversionToDeclaredType(value)
		if !ok {
			return cty.NilVal, false
		}
		list = append(list, converted)
		if in.exact.IsMapType() {
			entries[key.AsString()] = converted
		}
	}
	switch {
	case in.exact.IsMapType() && len(list) == 0:
		return cty.MapValEmpty(element.exact), true
	case in.exact.IsMapType():
		return cty.MapVal(entries), true
	case len(list) == 0:
		return cty.ListValEmpty(element.exact), true
	}
	return cty.ListVal(list), true
}
