package funcs

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

type mark string

// The marks. Only a program that works with actual values uses the last two.
const (
	// Sensitive marks a value as the engines do.
	Sensitive = mark("sensitive")
	// Secret marks a value that must not be shown although the engines do not call it sensitive,
	// such as an ephemeral one.
	Secret = mark("secret")
	// Outside marks a value that the source does not spell out, such as a file's content.
	Outside = mark("outside")
)

var sensitivity = map[string]function.Function{
	"sensitive":    onMarked(func(value cty.Value) cty.Value { return Conceal(value).Mark(Sensitive) }),
	"nonsensitive": onMarked(withoutSensitive),
	"issensitive": onMarked(func(value cty.Value) cty.Value {
		if !value.IsKnown() && !value.HasMark(Sensitive) {
			return cty.UnknownVal(cty.Bool).RefineNotNull()
		}
		return cty.BoolVal(value.HasMark(Sensitive))
	}),
}

func unmarked(value cty.Value) cty.Value {
	value, _ = value.Unmark()
	return value
}

func withoutSensitive(value cty.Value) cty.Value {
	value, marks := value.Unmark()
	delete(marks, Sensitive)
	return value.WithMarks(marks)
}

// ActualTable is Table for a program that works with actual values. No function conceals a secret,
// and the marks say where each value came from.
func ActualTable(root string, engine Engine) map[string]function.Function {
	table := Table(root, engine)
	table["sensitive"] = onMarked(func(value cty.Value) cty.Value { return value.Mark(Sensitive) })
	// The engine may then print the value, but it is still no value for a public bug report.
	table["nonsensitive"] = onMarked(func(value cty.Value) cty.Value { return withoutSensitive(value).Mark(Secret) })
	for _, name := range []string{"file", "filebase64", "templatefile"} {
		table[name] = markingResult(table[name], Outside)
	}
	return table
}

func markingResult(plain function.Function, with mark) function.Function {
	return define(cty.DynamicPseudoType, plain.Params(), func(args []cty.Value) (cty.Value, error) {
		result, err := plain.Call(args)
		if err != nil {
			return cty.NilVal, err
		}
		return result.Mark(with), nil
	})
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
