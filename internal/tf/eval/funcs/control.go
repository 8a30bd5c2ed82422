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

// Unknown stands in for a function that the evaluator does not implement. It accepts any arguments, and returns an
// unknown value.
var Unknown = function.New(&function.Spec{
	VarParam: &function.Parameter{Name: "arguments", Type: customdecode.ExpressionClosureType},
	Type:     function.StaticReturnType(cty.DynamicPseudoType),
	Impl:     func([]cty.Value, cty.Type) (cty.Value, error) { return cty.DynamicVal, nil },
})

// TryFunctionError is the error from a call to try in which every argument failed.
type TryFunctionError struct {
	// Last is the error from try's last argument. That argument is the fallback, which the module's author
	// expected to work.
	Last *hcl.Diagnostic

	reasons string
}

func (e *TryFunctionError) Error() string {
	return "no expression succeeded:" + strings.TrimSuffix(e.reasons, ".")
}

// try implements Terraform's try function, and evaluates each argument at most once. HCL's version evaluates each
// twice, so its cost doubles with every level of nesting.
var try = function.New(&function.Spec{
	VarParam: &function.Parameter{Name: "expressions", Type: customdecode.ExpressionClosureType},
	Type:     function.StaticReturnType(cty.DynamicPseudoType),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		failure := &TryFunctionError{}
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
