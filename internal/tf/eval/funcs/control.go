package funcs

import (
	"errors"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

var control = map[string]function.Function{
	"can":             tryfunc.CanFunc,
	"try":             try,
	"ephemeralasnull": Unknown,
}

// Unknown stands in for a function that is not in the table. It accepts any arguments.
var Unknown = function.New(&function.Spec{
	VarParam: &function.Parameter{Name: "arguments", Type: customdecode.ExpressionClosureType},
	Type:     function.StaticReturnType(cty.DynamicPseudoType),
	Impl:     func([]cty.Value, cty.Type) (cty.Value, error) { return cty.DynamicVal, nil },
})

// TryError is the failure of every argument of try.
type TryError struct {
	// Last is why the last argument failed. That one is the fallback, which was meant to work.
	Last *hcl.Diagnostic

	reasons string
}

func (e *TryError) Error() string {
	return "no expression succeeded:" + strings.TrimSuffix(e.reasons, ".")
}

// try evaluates each argument once. HCL's own does so twice, which doubles with every nested call.
var try = function.New(&function.Spec{
	VarParam: &function.Parameter{Name: "expressions", Type: customdecode.ExpressionClosureType},
	Type:     function.StaticReturnType(cty.DynamicPseudoType),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		failure := &TryError{}
		for _, arg := range args {
			value, diags := customdecode.ExpressionClosureFromVal(arg).Value()
			switch {
			case diags.HasErrors():
				failure.Last = diags[0]
				failure.reasons += "\n- " + diags[0].Summary + ": " + diags[0].Detail
			case value.IsWhollyKnown():
				return value, nil
			default:
				return cty.DynamicVal.WithSameMarks(value), nil
			}
		}
		if len(args) == 0 {
			return cty.NilVal, errors.New("at least one argument is required")
		}
		return cty.NilVal, failure
	},
})
