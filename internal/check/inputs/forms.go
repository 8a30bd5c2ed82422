package inputs

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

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

// SampleValueAsLiteralAndAsMapOrList returns the same sample value in two forms, for a variable of type `any`. The
// first form is an object or a tuple, such as `[{a = 1}]`. The second is a map or a list, such as `tolist([{a = 1}])`.
// Both results are nil unless the module uses the variable as a collection of objects.
func (s *SearchSpace) SampleValueAsLiteralAndAsMapOrList(variable *ModuleInput) (literal, typed *InputValueChoice) {
	element := variable.children[anyElement]
	if variable.Parent != nil || variable.Type != cty.DynamicPseudoType || element == nil || len(variable.children) > 1 ||
		!element.inferredType().IsObjectType() {
		return nil, nil
	}
	value := cty.ObjectVal(map[string]cty.Value{nthSampleString(0): element.sampleObjectWithEveryAttribute()})
	ty := cty.Map(cty.DynamicPseudoType)
	if isListSetOrTuple(variable.inferredType()) {
		value = cty.TupleVal([]cty.Value{element.sampleObjectWithEveryAttribute()})
		ty = cty.List(cty.DynamicPseudoType)
	}
	converted, err := convert.Convert(value, ty)
	if err != nil {
		return nil, nil
	}
	typed = s.NewGeneratedValueChoice(variable, converted)
	typed.Typed = true
	return s.NewGeneratedValueChoice(variable, value), typed
}

func (in *ModuleInput) sampleObjectWithEveryAttribute() cty.Value {
	attributes := map[string]cty.Value{}
	for name, part := range in.children {
		if name != anyElement {
			attributes[name] = part.sampleValue(0)
		}
	}
	return cty.ObjectVal(attributes)
}

// SampleObjectWithUndeclaredAttribute returns a sample value for an object input, with one more attribute that its type
// does not declare. The attribute has the type ty if that is primitive, and is otherwise a string.
func (s *SearchSpace) SampleObjectWithUndeclaredAttribute(object *ModuleInput, key string, ty cty.Type) *InputValueChoice {
	if !ty.IsPrimitiveType() {
		ty = cty.String
	}
	attributes := object.sampleValuesOfRequiredAttributes(0)
	attributes[key] = (&ModuleInput{Variable: object.Variable, Parent: object, Name: key, Type: ty}).sampleValue(0)
	return s.NewGeneratedValueChoice(object, cty.ObjectVal(attributes))
}

// ListOfTwoAndListOfItsSecondElement returns two values for an input of a list type. The first has two different elements, and
// the second lacks the first of those. Both are nil for an input of any other type.
func (s *SearchSpace) ListOfTwoAndListOfItsSecondElement(list *ModuleInput) (both, second *InputValueChoice) {
	if !list.inferredType().IsListType() || list.isRestrictedToSingleValue() {
		return nil, nil
	}
	return s.NewGeneratedValueChoice(list, list.sampleCollection(2, 0)), s.NewGeneratedValueChoice(list, list.sampleCollection(1, 1))
}

// AnyValueButNull returns a choice that stands for every value of an input except null. Its value is unknown.
func (s *SearchSpace) AnyValueButNull(in *ModuleInput) *InputValueChoice {
	ty := in.inferredType().WithoutOptionalAttributesDeep()
	if in.Type.HasDynamicTypes() {
		return s.NewGeneratedValueChoice(in, cty.DynamicVal)
	}
	return s.NewGeneratedValueChoice(in, cty.UnknownVal(ty).RefineNotNull())
}

// AnyValueButNullOrEmpty is like AnyValueButNull, but for a collection it also rules out the empty one.
func (s *SearchSpace) AnyValueButNullOrEmpty(in *ModuleInput) *InputValueChoice {
	choice := s.AnyValueButNull(in)
	if choice.Value.Type().IsCollectionType() {
		choice.Value = choice.Value.Refine().CollectionLengthLowerBound(1).NewValue()
	}
	return choice
}
