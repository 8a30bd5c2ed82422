package inputs

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// This file makes values with a particular structure. The search does not try them, but the rules do.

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

// SamplesOfEveryShape returns a string, a list, a map, a list of objects and a map of objects, for an input of type `any`.
func (s *SearchSpace) SamplesOfEveryShape(in *ModuleInput) (choices []*InputValueChoice) {
	word := cty.StringVal(OrdinaryWord)
	object := cty.ObjectVal(map[string]cty.Value{OrdinaryWord: word})
	for _, value := range []cty.Value{
		word, cty.TupleVal([]cty.Value{word}), object, cty.TupleVal([]cty.Value{object}), cty.ObjectVal(map[string]cty.Value{OrdinaryWord: object}),
	} {
		choices = append(choices, s.NewGeneratedValueChoice(in, value))
	}
	return choices
}

// SampleObjectsWithOneAndTwoValueTypes returns two values for a variable of type `any` that the module treats as an object, but of
// which it reads no particular attribute. The first has only strings, and the second has a list too. Both are nil for any
// other input.
func (s *SearchSpace) SampleObjectsWithOneAndTwoValueTypes(variable *ModuleInput) (like, mixed *InputValueChoice) {
	if variable.Parent != nil || variable.Type != cty.DynamicPseudoType || len(variable.children) > 0 || !variable.inferredType().IsMapType() {
		return nil, nil
	}
	word := cty.StringVal(OrdinaryWord)
	withSecond := func(second cty.Value) *InputValueChoice {
		return s.NewGeneratedValueChoice(variable, cty.ObjectVal(map[string]cty.Value{nthSampleString(0): word, nthSampleString(1): second}))
	}
	return withSecond(word), withSecond(cty.TupleVal([]cty.Value{word}))
}

// KeysThatModuleReadsByName returns the keys or attributes that the module reads from an input by name, in alphabetical order.
func (in *ModuleInput) KeysThatModuleReadsByName() []*ModuleInput {
	return slices.DeleteFunc(in.sortedChildren(), func(part *ModuleInput) bool {
		return !part.readWithFallback && !part.readUnguarded || part.IsCollectionElement()
	})
}

// SampleWithKeys returns a value for a map or an object that has exactly the given keys, each with its usual sample value.
func (s *SearchSpace) SampleWithKeys(in *ModuleInput, keys []*ModuleInput) *InputValueChoice {
	entries := map[string]cty.Value{}
	for _, key := range keys {
		entries[key.Name] = key.sampleValue(0)
	}
	return s.NewGeneratedValueChoice(in, cty.ObjectVal(entries))
}

// SampleCollectionAndItsSingleElements holds three values for one collection: one with two elements, and one with each of those alone.
type SampleCollectionAndItsSingleElements struct{ Both, First, Second *InputValueChoice }

// CollectionsWhoseElementsDifferInOneKey is for an input of type `any` inside the elements of a list or a map, such as
// `condition` in list(object({ condition = any })). It returns values for that collection with two elements. In one element the
// input has just one of the keys that the module reads, and in the other just another key of the same type. Terraform converts
// two such objects to maps, because the elements must have one type.
func (s *SearchSpace) CollectionsWhoseElementsDifferInOneKey(in *ModuleInput) (found []SampleCollectionAndItsSingleElements) {
	element := in
	for element != nil && !element.IsCollectionElement() {
		element = element.Parent
	}
	if element == nil || in.Type != cty.DynamicPseudoType || !in.IsDeclaredInVariableType() {
		return nil
	}
	elementWith := func(key *ModuleInput, sampleIndex int) cty.Value {
		return element.overwriteWithChosenValues(element.sampleValue(sampleIndex), InputSet{{Input: key, Value: key.sampleValue(0)}})
	}
	collectionOf := func(elements ...cty.Value) *InputValueChoice {
		if isListSetOrTuple(element.Parent.Type) {
			return s.NewGeneratedValueChoice(element.Parent, cty.TupleVal(elements))
		}
		entries := map[string]cty.Value{}
		for i, value := range elements {
			entries[nthSampleString(i)] = value
		}
		return s.NewGeneratedValueChoice(element.Parent, cty.ObjectVal(entries))
	}
	for _, ty := range []cty.Type{cty.Number, cty.String, cty.Bool} {
		keys := slices.DeleteFunc(in.KeysThatModuleReadsByName(), func(key *ModuleInput) bool { return key.inferredType() != ty || key.isRequired() })
		if len(keys) >= 2 {
			first, second := elementWith(keys[0], 0), elementWith(keys[1], 1)
			found = append(found, SampleCollectionAndItsSingleElements{collectionOf(first, second), collectionOf(first), collectionOf(second)})
		}
	}
	return found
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
