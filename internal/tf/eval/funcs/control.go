package funcs

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

var control = map[string]function.Function{
	"can":             tryfunc.CanFunc,
	"try":             try,
	"sensitive":       unary(Conceal),
	"nonsensitive":    unary(func(value cty.Value) cty.Value { return value }),
	"issensitive":     unary(func(cty.Value) cty.Value { return cty.UnknownVal(cty.Bool).RefineNotNull() }),
	"ephemeralasnull": Unknown,
}

// Unknown stands in for a function that is not in the table. It accepts any arguments.
var Unknown = function.New(&function.Spec{
	VarParam: &function.Parameter{Name: "arguments", Type: customdecode.ExpressionClosureType},
	Type:     function.StaticReturnType(cty.DynamicPseudoType),
	Impl:     func([]cty.Value, cty.Type) (cty.Value, error) { return cty.DynamicVal, nil },
})

// Conceal makes a secret unknown, so that nothing derived from it can be shown. What cannot hold a
// secret is kept, because modules branch on it.
func Conceal(value cty.Value) cty.Value {
	if HoldsNothing(value) || !value.IsKnown() {
		return value
	}
	return cty.UnknownVal(value.Type()).RefineNotNull()
}

// HoldsNothing reports whether a value is null, empty or a bool.
func HoldsNothing(value cty.Value) bool {
	isBool := value.IsKnown() && value.Type() == cty.Bool
	isZero := value.RawEquals(cty.Zero)
	return isBool || compare.IsEmpty(value) && !isZero
}

func unary(body func(cty.Value) cty.Value) function.Function {
	return define(cty.DynamicPseudoType, []function.Parameter{anything("value")}, func(args []cty.Value) (cty.Value, error) {
		return body(args[0]), nil
	})
}

// try evaluates each argument once. HCL's own does so twice, which doubles with every nested call.
var try = function.New(&function.Spec{
	VarParam: &function.Parameter{Name: "expressions", Type: customdecode.ExpressionClosureType},
	Type:     function.StaticReturnType(cty.DynamicPseudoType),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		var reasons strings.Builder
		for _, arg := range args {
			value, diags := customdecode.ExpressionClosureFromVal(arg).Value()
			switch {
			case diags.HasErrors():
				reasons.WriteString("\n- " + diags[0].Summary + ": " + diags[0].Detail)
			case value.IsWhollyKnown():
				return value, nil
			default:
				return cty.DynamicVal, nil
			}
		}
		if len(args) == 0 {
			return cty.NilVal, errors.New("at least one argument is required")
		}
		return cty.NilVal, fmt.Errorf("no expression succeeded:%s", strings.TrimSuffix(reasons.String(), "."))
	},
})
