package funcs

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

type valueMark string

// These constants are the cty marks that tfwitness puts on values while it evaluates a module. All three marks are used
// when the module is evaluated with the user's own variable values. `tfwitness check`, which generates its own variable
// values, uses only the mark Sensitive.
const (
	// Sensitive marks a value that Terraform and OpenTofu treat as sensitive.
	Sensitive = valueMark("sensitive")
	// Secret marks a value that must not be shown although Terraform does not call it sensitive, such as an
	// ephemeral value.
	Secret = valueMark("secret")
	// Outside marks a value that comes from outside the module's source, such as the content of a file.
	Outside = valueMark("outside")
)

var sensitivity = map[string]function.Function{
	"sensitive":    newFunctionAcceptingMarkedValue(func(value cty.Value) cty.Value { return ReplaceSecretWithUnknown(value).Mark(Sensitive) }),
	"nonsensitive": newFunctionAcceptingMarkedValue(withoutSensitiveMark),
	"issensitive": newFunctionAcceptingMarkedValue(func(value cty.Value) cty.Value {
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

func withoutSensitiveMark(value cty.Value) cty.Value {
	value, marks := value.Unmark()
	delete(marks, Sensitive)
	return value.WithMarks(marks)
}

// LanguageFunctionsMarkingSecrets returns Terraform's functions for evaluating a module with the user's own variable
// values. These functions put a cty mark on secrets and on the content of files, so that reports can leave such values
// out. In contrast, the functions that LanguageFunctions returns replace a secret with an unknown value.
func LanguageFunctionsMarkingSecrets(root string, engine EngineRelease) map[string]function.Function {
	table := LanguageFunctions(root, engine)
	table["sensitive"] = newFunctionAcceptingMarkedValue(func(value cty.Value) cty.Value { return value.Mark(Sensitive) })
	// Terraform is willing to print the result of nonsensitive(). tfwitness still marks that result as secret, to keep
	// it out of tfwitness's reports, which may be published.
	table["nonsensitive"] = newFunctionAcceptingMarkedValue(func(value cty.Value) cty.Value { return withoutSensitiveMark(value).Mark(Secret) })
	for _, name := range []string{"file", "filebase64", "templatefile"} {
		table[name] = withMarkOnResult(table[name], Outside)
	}
	return table
}

func withMarkOnResult(inner function.Function, mark valueMark) function.Function {
	return newFunction(cty.DynamicPseudoType, inner.Params(), func(args []cty.Value) (cty.Value, error) {
		result, err := inner.Call(args)
		if err != nil {
			return cty.NilVal, err
		}
		return result.Mark(mark), nil
	})
}

// newFunctionAcceptingMarkedValue builds a cty function of one argument that is implemented by body. The argument is
// passed to body with its marks, such as sensitive, which cty would normally remove.
func newFunctionAcceptingMarkedValue(body func(cty.Value) cty.Value) function.Function {
	return newFunction(
		cty.DynamicPseudoType,
		paramsAllowingNullUnknownMarked(anyValueParam("value")),
		func(args []cty.Value) (cty.Value, error) { return body(args[0]), nil },
	)
}

// ReplaceSecretWithUnknown replaces a secret with an unknown value, so that nothing computed from it can be shown.
// A null, an empty value or a bool is kept, because it reveals nothing and modules often branch on it.
func ReplaceSecretWithUnknown(value cty.Value) cty.Value {
	plain, marks := value.Unmark()
	if CannotHoldSecret(plain) || !plain.IsKnown() {
		return value
	}
	return cty.UnknownVal(plain.Type()).RefineNotNull().WithMarks(marks)
}

// CannotHoldSecret reports whether an unmarked value is null, a bool, or an empty string or collection.
func CannotHoldSecret(value cty.Value) bool {
	isBool := value.IsKnown() && value.Type() == cty.Bool
	isBlank := compare.IsNullOrZeroValue(value) && !value.RawEquals(cty.Zero)
	return isBool || isBlank
}

// withElementMarksPreserved wraps tolist or tomap so that, as in Terraform, only the elements that were sensitive in
// the argument are sensitive in the result. By default, cty would mark the whole result as sensitive.
func withElementMarksPreserved(conversion function.Function) function.Function {
	return newFunction(cty.DynamicPseudoType, paramsAllowingNullUnknownMarked(conversion.Params()...), func(args []cty.Value) (cty.Value, error) {
		converted, err := conversion.Call(args)
		if err != nil || !converted.IsMarked() {
			return converted, err
		}
		return convert.Convert(args[0], converted.Type())
	})
}

// LanguageFunctionsIgnoringMarks returns Terraform's functions for evaluating values that carry no cty marks, such as
// those read from a plan. sensitive() and nonsensitive() return their argument unchanged, and issensitive() returns an
// unknown value. Functions such as file() read files by calling readFile with an absolute path.
func LanguageFunctionsIgnoringMarks(root string, engine EngineRelease, readFile func(name string) ([]byte, bool)) map[string]function.Function {
	table := buildLanguageFunctionTable(moduleFolder{root: root, readFile: readFile}, engine)
	table["sensitive"] = newFunctionAcceptingMarkedValue(unmarked)
	table["nonsensitive"] = newFunctionAcceptingMarkedValue(unmarked)
	table["issensitive"] = Unknown
	return table
}
