package funcs

import (
	"errors"
	"math"

	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/gocty"
)

// newTableOfConvertAndAssumeFunctions returns the language's convert() function, and OpenTofu's functions such as
// assumenotnull(), which refine an unknown value with a promise such as "not null".
func newTableOfConvertAndAssumeFunctions() map[string]function.Function {
	table := map[string]function.Function{
		"convert": newFunction(
			cty.DynamicPseudoType,
			[]function.Parameter{anyValueParam("value"), {Name: "type", Type: customdecode.ExpressionType}},
			convertToTypeConstraint,
		),
		"assumeequal": newFunction(cty.DynamicPseudoType, []function.Parameter{anyValueParam("actual_value"), anyValueParam("expected_value")}, openTofuAssumeEqualFunction),
		"assumenotnull": newOpenTofuAssumeFunction(cty.DynamicPseudoType, nil, func(b *cty.RefinementBuilder, _ []cty.Value) *cty.RefinementBuilder {
			return b.NotNull()
		}),
		"assumestringprefix": newOpenTofuAssumeFunction(
			cty.String,
			stringParams("prefix"),
			func(b *cty.RefinementBuilder, args []cty.Value) *cty.RefinementBuilder {
				return b.StringPrefix(args[0].AsString())
			},
		),
	}
	for noun, collection := range map[string]func(cty.Type) cty.Type{"list": cty.List, "set": cty.Set, "map": cty.Map} {
		ty := collection(cty.DynamicPseudoType)
		table["assume"+noun+"length"] = newOpenTofuAssumeLengthFunction(ty, "min_length", "max_length")
		table["assume"+noun+"lengthmin"] = newOpenTofuAssumeLengthFunction(ty, "min_length")
		table["assume"+noun+"lengthmax"] = newOpenTofuAssumeLengthFunction(ty, "max_length")
	}
	return table
}

func convertToTypeConstraint(args []cty.Value) (cty.Value, error) {
	constraint, defaults, diags := typeexpr.TypeConstraintWithDefaults(customdecode.ExpressionFromVal(args[1]))
	if diags.HasErrors() {
		return cty.NilVal, function.NewArgError(1, diags)
	}
	value := args[0]
	if defaults != nil && !value.IsNull() {
		value = defaults.Apply(value)
	}
	value, err := convert.Convert(value, constraint)
	if err != nil {
		return cty.NilVal, function.NewArgError(0, err)
	}
	return value, nil
}

var errAssumption = function.NewArgError(0, errors.New("assumption was not upheld"))

func openTofuAssumeEqualFunction(args []cty.Value) (cty.Value, error) {
	actual, err := convert.Convert(args[0], args[1].Type())
	if err != nil || actual.Equals(args[1]).RawEquals(cty.False) {
		return cty.NilVal, function.NewArgErrorf(0, "the actual value does not match the assumed value")
	}
	return args[1], nil
}

// newOpenTofuAssumeFunction builds one of OpenTofu's functions such as assumenotnull(), which promise something about a
// value that is not known yet. The built function calls refine to attach the promise to its first argument as a cty
// refinement. The call fails if the argument is known and breaks the promise.
func newOpenTofuAssumeFunction(
	ty cty.Type,
	more []function.Parameter,
	refine func(*cty.RefinementBuilder, []cty.Value) *cty.RefinementBuilder,
) function.Function {
	subject := anyValueParam("value")
	subject.Type = ty
	return newFunction(cty.DynamicPseudoType, append([]function.Parameter{subject}, more...), func(args []cty.Value) (refined cty.Value, err error) {
		// Turn a panic into an error. The cty library panics if a known value contradicts the refinement that is
		// applied to it, as when null is passed to assumenotnull().
		defer func() {
			if recover() != nil {
				refined, err = cty.NilVal, errAssumption
			}
		}()
		return refine(args[0].Refine(), args[1:]).NewValue(), nil
	})
}

func newOpenTofuAssumeLengthFunction(ty cty.Type, bounds ...string) function.Function {
	params := make([]function.Parameter, len(bounds))
	for i, name := range bounds {
		params[i] = function.Parameter{Name: name, Type: cty.Number}
	}
	return newOpenTofuAssumeFunction(ty, params, func(b *cty.RefinementBuilder, args []cty.Value) *cty.RefinementBuilder {
		limits := map[string]int{"min_length": 0, "max_length": math.MaxInt}
		for i, name := range bounds {
			var limit int
			if gocty.FromCtyValue(args[i], &limit) == nil {
				limits[name] = limit
			}
		}
		return b.CollectionLengthLowerBound(limits["min_length"]).CollectionLengthUpperBound(limits["max_length"])
	})
}
