package inputs

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

// A caller of a module may pass unknown or sensitive values. These placeholder strings stand for such values in the
// combinations of variable values that are tried, and in reports. Each placeholder is replaced by a real unknown or
// sensitive value just before the module is evaluated.
const (
	// UnknownText stands for a string that is unknown during the plan, such as the id of a resource that is yet to
	// be created.
	UnknownText = "(known after apply)"
	// SensitiveText stands for a string that the caller has marked as sensitive.
	SensitiveText = "(any sensitive value)"
)

// resolveUnknownAndSensitivePlaceholders replaces the placeholder strings "(known after apply)" and
// "(any sensitive value)" inside value with a real unknown string and a real sensitive string. If none of the values in
// choices is such a placeholder, value is returned unchanged.
func resolveUnknownAndSensitivePlaceholders(value cty.Value, choices InputSet) cty.Value {
	if !slices.ContainsFunc(choices, func(choice *InputValueChoice) bool {
		return unknownOrSensitiveValueOfPlaceholder(choice.Value) != cty.NilVal
	}) {
		return value
	}
	value, _ = cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if replacement := unknownOrSensitiveValueOfPlaceholder(part); replacement != cty.NilVal {
			return replacement, nil
		}
		return part, nil
	})
	return value
}

var placeholderValues = map[string]cty.Value{
	UnknownText:   cty.UnknownVal(cty.String),
	SensitiveText: cty.StringVal(OrdinaryWord).Mark(funcs.Sensitive),
}

// unknownOrSensitiveValueOfPlaceholder returns an unknown string for the placeholder "(known after apply)", and a
// sensitive string for the placeholder "(any sensitive value)". For any other value it returns cty.NilVal.
func unknownOrSensitiveValueOfPlaceholder(value cty.Value) cty.Value {
	if value.Type() != cty.String || !compare.IsKnownNonNull(value) {
		return cty.NilVal
	}
	return placeholderValues[value.AsString()]
}
