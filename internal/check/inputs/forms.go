package inputs

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
)

// A real caller may pass unknown or sensitive values. These placeholder strings stand for such values in an input
// set and in a finding. They are replaced by the real thing when the variable is assigned.
const (
	// UnknownText stands for a string that is unknown during the plan, such as the id of a resource that is yet to
	// be created.
	UnknownText = "(known after apply)"
	// SensitiveText stands for a string that the caller has marked as sensitive.
	SensitiveText = "(any sensitive value)"
)

// resolveUnknownAndSensitivePlaceholders replaces the placeholder strings UnknownText and SensitiveText in a value
// with a real unknown string and a real sensitive one. It does so only if one of the choices is such a placeholder.
func resolveUnknownAndSensitivePlaceholders(value cty.Value, choices InputSet) cty.Value {
	if !slices.ContainsFunc(choices, func(choice *ValueChoice) bool { return valueForPlaceholderString(choice.Value) != cty.NilVal }) {
		return value
	}
	value, _ = cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if replacement := valueForPlaceholderString(part); replacement != cty.NilVal {
			return replacement, nil
		}
		return part, nil
	})
	return value
}

var placeholderValues = map[string]cty.Value{
	UnknownText:   cty.UnknownVal(cty.String),
	SensitiveText: cty.StringVal(defaultText).Mark(funcs.Sensitive),
}

// valueForPlaceholderString returns the unknown or sensitive string that a placeholder string stands for, or
// cty.NilVal.
func valueForPlaceholderString(value cty.Value) cty.Value {
	if value.Type() != cty.String || !compare.IsKnownNonNull(value) {
		return cty.NilVal
	}
	return placeholderValues[value.AsString()]
}

// SampleAsLiteralAndAsTypedCollection returns one value for a variable of type any in two forms: as an object or
// tuple literal, and as the real map or list that a caller's own typed variable would hold. It returns nil unless
// the module uses the variable as a collection of objects.
func (s *SearchSpace) SampleAsLiteralAndAsTypedCollection(root *Input) (literal, typed *ValueChoice) {
	element := root.children[anyElement]
	if root.Parent != nil || root.Type != cty.DynamicPseudoType || element == nil || len(root.children) > 1 || !element.inferredType().IsObjectType() {
		return nil, nil
	}
	value := cty.ObjectVal(map[string]cty.Value{nthSampleString(0): element.sampleWithEveryAttribute()})
	ty := cty.Map(cty.DynamicPseudoType)
	if isSequence(root.inferredType()) {
		value = cty.TupleVal([]cty.Value{element.sampleWithEveryAttribute()})
		ty = cty.List(cty.DynamicPseudoType)
	}
	converted, err := convert.Convert(value, ty)
	if err != nil {
		return nil, nil
	}
	typed = s.NewChoice(root, converted)
	typed.Typed = true
	return s.NewChoice(root, value), typed
}

func (in *Input) sampleWithEveryAttribute() cty.Value {
	attributes := map[string]cty.Value{}
	for name, part := range in.children {
		if name != anyElement {
			attributes[name] = part.sampleValue(0)
		}
	}
	return cty.ObjectVal(attributes)
}

// ChoiceWithUndeclaredAttribute returns a sample value for an object input, with one more attribute that its type
// does not declare. The attribute has the type ty if that is primitive, and is otherwise a string.
func (s *SearchSpace) ChoiceWithUndeclaredAttribute(object *Input, key string, ty cty.Type) *ValueChoice {
	if !ty.IsPrimitiveType() {
		ty = cty.String
	}
	attributes := object.sampleRequiredAttributes(0)
	attributes[key] = (&Input{Variable: object.Variable, Parent: object, Name: key, Type: ty}).sampleValue(0)
	return s.NewChoice(object, cty.ObjectVal(attributes))
}
