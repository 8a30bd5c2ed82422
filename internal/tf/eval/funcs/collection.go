package funcs

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

var collections = map[string]function.Function{
	"alltrue":  newAllTrueOrAnyTrueFunction(false),
	"anytrue":  newAllTrueOrAnyTrueFunction(true),
	"coalesce": coalesce,
	"index":    newFunction(cty.Number, []function.Parameter{knownValueParam("list"), knownValueParam("value")}, terraformIndexFunction),
	"length": newFunction(
		cty.Number,
		[]function.Parameter{{Name: "value", Type: cty.DynamicPseudoType, AllowUnknown: true, AllowDynamicType: true, AllowMarked: true}},
		terraformLengthFunction,
	),
	"lookup": lookup,
	"matchkeys": newFunction(
		cty.DynamicPseudoType,
		[]function.Parameter{listParam("values"), listParam("keys"), listParam("searchset")},
		terraformMatchKeysFunction,
	),
	"one":       newFunction(cty.DynamicPseudoType, []function.Parameter{knownValueParam("list")}, terraformOneFunction),
	"sum":       newFunction(cty.Number, []function.Parameter{knownValueParam("list")}, terraformSumFunction),
	"transpose": newFunction(cty.Map(cty.List(cty.String)), []function.Parameter{{Name: "values", Type: cty.Map(cty.List(cty.String))}}, terraformTransposeFunction),
}

func knownValueParam(name string) function.Parameter {
	return function.Parameter{Name: name, Type: cty.DynamicPseudoType}
}

func listParam(name string) function.Parameter {
	return function.Parameter{Name: name, Type: cty.List(cty.DynamicPseudoType)}
}

func isSequence(ty cty.Type) bool { return ty.IsListType() || ty.IsSetType() || ty.IsTupleType() }

// newAllTrueOrAnyTrueFunction builds Terraform's anytrue function if isAnyTrue is set, and otherwise its alltrue
// function. Both treat a null element as false.
func newAllTrueOrAnyTrueFunction(isAnyTrue bool) function.Function {
	return newFunction(cty.Bool, []function.Parameter{{Name: "list", Type: cty.List(cty.Bool)}}, func(args []cty.Value) (cty.Value, error) {
		result := cty.BoolVal(!isAnyTrue)
		for _, element := range args[0].AsValueSlice() {
			if !element.IsKnown() {
				result = cty.UnknownVal(cty.Bool)
			} else if (!element.IsNull() && element.True()) == isAnyTrue {
				return cty.BoolVal(isAnyTrue), nil
			}
		}
		return result, nil
	})
}

var coalesce = function.New(&function.Spec{
	VarParam: new(anyValueParam("vals")),
	Type: func(args []cty.Value) (cty.Type, error) {
		types := make([]cty.Type, len(args))
		for i, arg := range args {
			types[i] = arg.Type()
		}
		if common, _ := convert.UnifyUnsafe(types); common != cty.NilType {
			return common, nil
		}
		return cty.NilType, errors.New("all arguments must have the same type")
	},
	Impl: func(args []cty.Value, common cty.Type) (cty.Value, error) {
		for _, arg := range args {
			value, err := convert.Convert(arg, common)
			if err != nil || !value.IsKnown() {
				return cty.UnknownVal(common), nil
			}
			if !value.IsNull() && !value.RawEquals(cty.StringVal("")) {
				return value, nil
			}
		}
		return cty.NilVal, errors.New("no non-null, non-empty-string arguments")
	},
})

func terraformIndexFunction(args []cty.Value) (cty.Value, error) {
	if ty := args[0].Type(); !ty.IsListType() && !ty.IsTupleType() {
		return cty.NilVal, errors.New("argument must be a list or tuple")
	}
	if args[0].LengthInt() == 0 {
		return cty.NilVal, errors.New("cannot search an empty list")
	}
	for i, element := range args[0].AsValueSlice() {
		if equal := element.Equals(args[1]); !equal.IsKnown() {
			return cty.UnknownVal(cty.Number), nil
		} else if equal.True() {
			return cty.NumberIntVal(int64(i)), nil
		}
	}
	return cty.NilVal, errors.New("item not found")
}

// terraformLengthFunction implements Terraform's length function. The result is sensitive if the whole argument is
// marked sensitive. The length of a collection that merely contains a sensitive element is not sensitive.
func terraformLengthFunction(args []cty.Value) (cty.Value, error) {
	if value, marks := args[0].Unmark(); len(marks) > 0 {
		result, err := terraformLengthFunction([]cty.Value{value})
		if err != nil {
			return cty.NilVal, err
		}
		return result.WithMarks(marks), nil
	}
	switch ty := args[0].Type(); {
	case ty == cty.DynamicPseudoType:
		return cty.UnknownVal(cty.Number), nil
	case ty == cty.String:
		return stdlib.Strlen(args[0])
	case ty.IsObjectType():
		return cty.NumberIntVal(int64(len(ty.AttributeTypes()))), nil
	case ty.IsCollectionType() || ty.IsTupleType():
		return args[0].Length(), nil
	}
	return cty.NilVal, errors.New("argument must be a string, a collection type, or a structural type")
}

var lookup = function.New(&function.Spec{
	Params:   []function.Parameter{{Name: "inputMap", Type: cty.DynamicPseudoType, AllowMarked: true}, {Name: "key", Type: cty.String}},
	VarParam: varParamAllowingNullUnknownMarked(new(anyValueParam("default"))),
	Type:     function.StaticReturnType(cty.DynamicPseudoType),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		ty := args[0].Type()
		key := args[1].AsString()
		fallback := args[2:]
		switch {
		case len(fallback) > 1:
			return cty.NilVal, fmt.Errorf("lookup() takes two or three arguments, got %d", len(args))
		case !ty.IsMapType() && !ty.IsObjectType():
			return cty.NilVal, function.NewArgErrorf(0, "lookup() requires a map as the first argument")
		case ty.IsMapType() && len(fallback) == 1:
			converted, err := convert.Convert(fallback[0], ty.ElementType())
			if err != nil {
				return cty.NilVal, function.NewArgErrorf(2, "the default value must have the same type as the map elements")
			}
			fallback = []cty.Value{converted}
		}
		switch {
		case ty.IsObjectType() && ty.HasAttribute(key):
			return args[0].GetAttr(key), nil
		case ty.IsMapType() && unmarked(args[0]).HasIndex(args[1]).True():
			return args[0].Index(args[1]), nil
		case len(fallback) == 1:
			return fallback[0].WithSameMarks(args[0]), nil
		case ty.IsObjectType():
			return cty.NilVal, function.NewArgErrorf(0, "the given object has no attribute %q", key)
		}
		return cty.NilVal, fmt.Errorf("lookup failed to find key %q", key)
	},
})

func terraformMatchKeysFunction(args []cty.Value) (cty.Value, error) {
	common, _ := convert.UnifyUnsafe([]cty.Type{args[1].Type(), args[2].Type()})
	if common == cty.NilType {
		return cty.NilVal, errors.New("keys and searchset must be of the same type")
	}
	if args[0].LengthInt() != args[1].LengthInt() {
		return cty.NilVal, errors.New("length of keys and values should be equal")
	}
	keys, keysErr := convert.Convert(args[1], common)
	wanted, wantedErr := convert.Convert(args[2], common)
	if keysErr != nil || wantedErr != nil || !keys.IsWhollyKnown() || !wanted.IsWhollyKnown() {
		return cty.UnknownVal(args[0].Type()), nil
	}
	var matches []cty.Value
	values := args[0].AsValueSlice()
	for i, key := range keys.AsValueSlice() {
		if slices.ContainsFunc(wanted.AsValueSlice(), key.RawEquals) {
			matches = append(matches, values[i])
		}
	}
	if len(matches) == 0 {
		return cty.ListValEmpty(args[0].Type().ElementType()), nil
	}
	return cty.ListVal(matches), nil
}

func terraformOneFunction(args []cty.Value) (cty.Value, error) {
	if ty := args[0].Type(); isSequence(ty) {
		switch size := args[0].LengthInt(); {
		case !args[0].Length().IsKnown():
			return cty.DynamicVal, nil
		case size == 1:
			return args[0].AsValueSlice()[0], nil
		case size == 0 && ty.IsTupleType():
			return cty.NullVal(cty.DynamicPseudoType), nil
		case size == 0:
			return cty.NullVal(ty.ElementType()), nil
		}
	}
	return cty.NilVal, function.NewArgErrorf(0, "must be a list, set, or tuple value with either zero or one elements")
}

func terraformSumFunction(args []cty.Value) (cty.Value, error) {
	notNumbers := function.NewArgErrorf(0, "argument must be list, set, or tuple of number values")
	if !isSequence(args[0].Type()) {
		return cty.NilVal, notNumbers
	}
	if args[0].LengthInt() == 0 {
		return cty.NilVal, function.NewArgErrorf(0, "cannot sum an empty list")
	}
	if !args[0].IsWhollyKnown() {
		return cty.UnknownVal(cty.Number), nil
	}
	total := cty.Zero
	for _, element := range args[0].AsValueSlice() {
		number, err := convert.Convert(element, cty.Number)
		if err != nil || number.IsNull() {
			return cty.NilVal, notNumbers
		}
		total = total.Add(number)
	}
	return total, nil
}

func terraformTransposeFunction(args []cty.Value) (cty.Value, error) {
	if !args[0].IsWhollyKnown() {
		return cty.UnknownVal(args[0].Type()), nil
	}
	holders := map[string][]cty.Value{}
	for key, members := range args[0].Elements() {
		if members.IsNull() {
			return cty.NilVal, errors.New("input must not contain null list")
		}
		for _, member := range members.AsValueSlice() {
			if member.IsNull() {
				return cty.NilVal, errors.New("input list must not contain null string")
			}
			holders[member.AsString()] = append(holders[member.AsString()], key)
		}
	}
	if len(holders) == 0 {
		return cty.MapValEmpty(cty.List(cty.String)), nil
	}
	result := map[string]cty.Value{}
	for member, keys := range holders {
		result[member] = cty.ListVal(keys)
	}
	return cty.MapVal(result), nil
}
