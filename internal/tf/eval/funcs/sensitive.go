package funcs

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

type mark string

// Sensitive marks a value as the engines do. It is the only mark that the evaluator uses.
const Sensitive = mark("sensitive")

var sensitivity = map[string]function.Function{
	"sensitive":    onMarked(func(value cty.Value) cty.Value { return Conceal(value).Mark(Sensitive) }),
	"nonsensitive": onMarked(unmarked),
	"issensitive": onMarked(func(value cty.Value) cty.Value {
		if !value.IsKnown() && !value.IsMarked() {
			return cty.UnknownVal(cty.Bool).RefineNotNull()
		}
		return cty.BoolVal(value.IsMarked())
	}),
}

func unmarked(value cty.Value) cty.Value {
	value, _ = value.Unmark()
	return value
}

// onMarked returns a function of one argument, which it receives with its marks.
func onMarked(body func(cty.Value) cty.Value) function.Function {
	return define(cty.DynamicPseudoType, passingAll(anything("value")), func(args []cty.Value) (cty.Value, error) { return body(args[0]), nil })
}

// Conceal makes a secret unknown, so that nothing derived from it can be shown. What cannot hold a
// secret is kept, because modules branch on it.
func Conceal(value cty.Value) cty.Value {
	plain, marks := value.Unmark()
	if HoldsNothing(plain) || !plain.IsKnown() {
		return value
	}
	return cty.UnknownVal(plain.Type()).RefineNotNull().WithMarks(marks)
}

// HoldsNothing reports whether an unmarked value is null, empty or a bool.
func HoldsNothing(value cty.Value) bool {
	isBool := value.IsKnown() && value.Type() == cty.Bool
	isZero := value.RawEquals(cty.Zero)
	return isBool || compare.IsEmpty(value) && !isZero
}

// keepingMarks returns a conversion that leaves each mark on its element. By default cty would
// move them to the whole result, which the engines' tolist and tomap do not.
func keepingMarks(conversion function.Function) function.Function {
	return define(cty.DynamicPseudoType, passingAll(conversion.Params()...), func(args []cty.Value) (cty.Value, error) {
		converted, err := conversion.Call(args)
		if err != nil || !converted.IsMarked() {
			return converted, err
		}
		return convert.Convert(args[0], converted.Type())
	})
}
