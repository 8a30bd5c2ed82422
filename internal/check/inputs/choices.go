package inputs

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// ValueOrigin says where a value that is tried for a variable came from. That decides whether the module is to blame if
// the value causes a failure.
type ValueOrigin int

const (
	// FromModule is a value that the module's own source names, or true or false.
	FromModule ValueOrigin = iota
	// Supplied is a value that the user gave, or that one of the module's examples uses.
	Supplied
	// Generated is a plausible value that check made up.
	Generated
	// Unexpected is a generated null, length or shape that the module gives no sign of expecting.
	Unexpected
)

// IsGenerated reports whether check made the value up, instead of taking it from the module, the user or an
// example.
func (s ValueOrigin) IsGenerated() bool { return s == Generated || s == Unexpected }

// IsUnexpectedByModule reports whether the choice is a null, a length or a structure that the module gives no sign of
// expecting.
func (c *ValueChoice) IsUnexpectedByModule() bool { return c.Source == Unexpected }

// IsNullThatModuleNeverTests reports whether the choice is a null that the module never tests for.
func (c *ValueChoice) IsNullThatModuleNeverTests() bool {
	return c.IsUnexpectedByModule() && c.Value.IsNull()
}

// ValueChoice is one candidate value for a variable, or for one attribute or element of a variable.
type ValueChoice struct {
	Input  *Input
	Value  cty.Value
	Source ValueOrigin
	// Secret is set if the value came from the user and holds a secret. Neither the value nor a message that may
	// quote it can be shown.
	Secret bool
	// Uneven is set if the value is a collection whose elements have different attributes. The module reads all of
	// those attributes.
	Uneven bool
	// Typed is set if the value must stay a real map or list. A test must wrap it in tomap or tolist, because a
	// plain literal would be an object or a tuple.
	Typed bool

	id uint64
}

// maxCollectionLength is the greatest number of elements that is tried for a list, a set or a map.
const maxCollectionLength = 8

// inferredType returns the type of the values to try for the input. That is its declared type, except that for
// `any` it is inferred from the default and from how the module uses the input.
func (in *Input) inferredType() cty.Type {
	loose := in.Type == cty.DynamicPseudoType
	like := in.impliedType
	if loose && in.Default != cty.NilVal && !in.Default.IsNull() && in.Default.IsKnown() {
		like = in.Default.Type()
	}
	switch {
	case in.Type == cty.String && !in.declared && in.Name != anyElement && like.IsPrimitiveType():
		return like
	case !loose:
		return in.Type
	case len(in.children) > 0 && in.children[anyElement] == nil:
		return cty.EmptyObject
	case like.IsMapType() || like.IsObjectType():
		return cty.Map(cty.DynamicPseudoType)
	case len(in.children) > 0 || isSequence(like):
		return cty.List(cty.DynamicPseudoType)
	case like != cty.NilType:
		return like
	}
	return cty.String
}

// sampleValue returns a plausible value for the input, with the required attributes and no optional ones.
// Different values of variant give different samples where possible, for the elements of a collection.
func (in *Input) sampleValue(variant int) cty.Value {
	switch ty := in.inferredType(); {
	case ty.IsPrimitiveType():
		return in.samplePrimitive(variant)
	case ty.IsTupleType():
		elements := make([]cty.Value, ty.Length())
		for i := range elements {
			part := &Input{Variable: in.Variable, Parent: in, Name: anyElement, Type: ty.TupleElementType(i)}
			part.addDeclaredChildren()
			elements[i] = part.sampleValue(variant)
		}
		return cty.TupleVal(elements)
	case ty.IsObjectType():
		return cty.ObjectVal(in.sampleRequiredAttributes(variant))
	}
	return in.sampleCollection(1, variant)
}

func (in *Input) sampleRequiredAttributes(variant int) map[string]cty.Value {
	parts := map[string]cty.Value{}
	for name, part := range in.children {
		if name != anyElement && part.isRequired() {
			parts[name] = part.sampleValue(variant)
		}
	}
	return parts
}

func (in *Input) sampleCollection(size, variant int) cty.Value {
	element := in.children[anyElement]
	if element == nil {
		element = &Input{Variable: in.Variable, Parent: in, Name: anyElement, Type: cty.String}
	}
	elements := make([]cty.Value, size)
	for i := range elements {
		elements[i] = element.sampleValue(variant + i)
	}
	if isSequence(in.inferredType()) {
		return cty.TupleVal(elements)
	}
	entries := in.sampleRequiredAttributes(variant)
	if isFilled := size == 1 && len(entries) > 0; size == 0 || isFilled {
		return cty.ObjectVal(entries)
	}
	for i, element := range elements {
		entries[nthSampleString(i)] = element
	}
	return cty.ObjectVal(entries)
}

func (in *Input) samplePrimitive(variant int) cty.Value {
	placeholder := in.placeholder
	if placeholder == nil {
		placeholder = in.primitiveChoices()[0]
	}
	switch value := placeholder.Value; {
	case variant == 0:
	case placeholder.Source == FromModule && variant < len(in.literals):
		return in.literals[variant]
	case placeholder.Source == FromModule:
	case value.Type() == cty.Number:
		return value.Add(cty.NumberIntVal(int64(variant)))
	case variant == 1:
		return cty.StringVal(secondSampleOfSameFormat(value.AsString()))
	case value.AsString() == defaultText:
		return cty.StringVal(nthSampleString(variant))
	}
	return placeholder.Value
}

// primitiveChoices returns the values to try for a string, number or bool input. The first is the most likely to
// be accepted.
func (in *Input) primitiveChoices() []*ValueChoice {
	ty := in.inferredType()
	if ty == cty.Bool {
		return []*ValueChoice{{Input: in, Value: cty.False}, {Input: in, Value: cty.True}}
	}
	var choices []*ValueChoice
	add := func(source ValueOrigin, values ...cty.Value) {
		for _, value := range values {
			value, err := convert.Convert(value, ty)
			if err == nil && !slices.ContainsFunc(choices, func(c *ValueChoice) bool { return c.Value.RawEquals(value) }) {
				choices = append(choices, &ValueChoice{Input: in, Value: value, Source: source})
			}
		}
	}
	if in.hasEnumeratedValues() {
		add(FromModule, slices.DeleteFunc(slices.Clone(in.literals), compare.IsBlank)...)
	}
	if guess := cty.StringVal(samples[in.guessStringFormat()][0]); !slices.ContainsFunc(in.literals, guess.RawEquals) {
		add(Generated, guess)
	}
	if len(choices) == 0 && !slices.ContainsFunc(in.literals, cty.NumberIntVal(plausibleNumber).RawEquals) {
		add(Generated, cty.NumberIntVal(plausibleNumber))
	}
	add(FromModule, in.literals...)
	add(Generated, in.guessed...)
	if ty == cty.String && in.emptyExpected {
		add(FromModule, cty.StringVal(""))
	}
	for _, length := range in.lengths {
		for _, near := range []int{length, length - 1, length + 1} {
			add(Generated, cty.StringVal(strings.Repeat("a", near)))
		}
	}
	return choices
}

// plausibleNumber is the sample value for a number input. It lies within most of the ranges that providers allow.
const plausibleNumber = 5

// hasEnumeratedValues reports whether the module names at least two values for the input. Those are then probably the
// only valid ones.
func (in *Input) hasEnumeratedValues() bool {
	return len(slices.DeleteFunc(slices.Clone(in.literals), compare.IsBlank)) > 1
}

// sampleStringsInEveryFormat returns a sample string in each known format, such as an ARN or a URL. They are tried
// when the input's usual sample is rejected.
func (in *Input) sampleStringsInEveryFormat() []*ValueChoice {
	var alternatives []*ValueChoice
	for _, format := range slices.Sorted(maps.Keys(samples)) {
		if value, err := convert.Convert(cty.StringVal(samples[format][0]), in.inferredType()); err == nil {
			alternatives = append(alternatives, &ValueChoice{Input: in, Value: value, Source: Generated})
		}
	}
	return alternatives
}

// allNonDefaultChoices returns every value to try for the input, except those that equal its default.
func (in *Input) allNonDefaultChoices() []*ValueChoice {
	choices := in.nonNullChoices()
	isNullableVariable := in.Parent == nil && in.Variable.Variable.Nullable
	isNullTestedAttribute := in.Parent != nil && in.declared && in.nullExpected
	if isNullableVariable || isNullTestedAttribute {
		choices = append(choices, &ValueChoice{Input: in, Value: cty.NullVal(cty.DynamicPseudoType), Source: originByWhetherModuleTestsValue(in.nullExpected)})
	}
	for _, choice := range choices {
		if in.isWithinTypeAny() || in.isValueStructureUndeclared(choice.Value) {
			choice.Source = Unexpected
		}
	}
	return slices.DeleteFunc(choices, in.choiceKeepsDefaultValue)
}

// isValueStructureUndeclared reports whether a value's structure is only a guess, because the input's type does not
// declare it. That is so under `any`, and for a map from which the module reads particular keys.
func (in *Input) isValueStructureUndeclared(value cty.Value) bool {
	if value.Type().IsPrimitiveType() || compare.IsBlank(value) {
		return false
	}
	if element := in.children[anyElement]; element != nil && len(in.children) == 1 && in.Type != cty.DynamicPseudoType {
		in = element
	}
	if isUntypedVariable := in.Type == cty.DynamicPseudoType && in.Parent == nil; isUntypedVariable {
		return true
	}
	return !in.Type.IsObjectType() && slices.ContainsFunc(in.sortedChildren(), func(part *Input) bool {
		return !part.IsCollectionElement() || part.isWithinTypeAny()
	})
}

func originByWhetherModuleTestsValue(tested bool) ValueOrigin {
	if tested {
		return FromModule
	}
	return Unexpected
}

func (in *Input) nonNullChoices() []*ValueChoice {
	ty := in.inferredType()
	if ty.IsPrimitiveType() {
		choices := slices.DeleteFunc(in.primitiveChoices(), func(c *ValueChoice) bool { return c.Value.RawEquals(in.placeholder.Value) })
		// If the input has a non-empty default and the source hints at no other value, a made-up value is not
		// tried. A failure with it could only be a note.
		untested := len(in.literals)+len(in.guessed)+len(in.lengths) == 0 && in.Default != cty.NilVal && !in.IsEmptyByDefault()
		if untested && ty != cty.Bool {
			return choices
		}
		return append([]*ValueChoice{new(*in.placeholder)}, choices...)
	}
	choices := []*ValueChoice{{Input: in, Value: in.sampleValue(0), Source: Generated}}
	if !ty.IsCollectionType() {
		return choices
	}
	choices = append(choices, &ValueChoice{Input: in, Value: in.sampleCollection(0, 0), Source: originByWhetherModuleTestsValue(in.emptyExpected)})
	for size := 2; size <= maxCollectionLength; size++ {
		if slices.Contains(in.lengths, size) || slices.Contains(in.lengths, size-1) {
			choices = append(choices, &ValueChoice{Input: in, Value: in.sampleCollection(size, 0), Source: Generated})
		} else if size == 2 {
			choices = append(choices, &ValueChoice{Input: in, Value: in.sampleCollection(size, 0), Source: Unexpected})
		}
	}
	if element := in.children[anyElement]; element != nil && element.isWithinTypeAny() && len(element.children) > 1 {
		choices = append(choices, &ValueChoice{Input: in, Value: in.collectionWithDifferingAttributes(element), Source: Unexpected, Uneven: true})
	}
	return choices
}

// collectionWithDifferingAttributes returns a collection of two objects, one with every attribute and one with only
// the required attributes. The type `any` allows such a mixture.
func (in *Input) collectionWithDifferingAttributes(element *Input) cty.Value {
	full := element.sampleWithEveryAttribute()
	if isSequence(in.inferredType()) {
		return cty.TupleVal([]cty.Value{full, element.sampleValue(1)})
	}
	return cty.ObjectVal(map[string]cty.Value{nthSampleString(0): full, nthSampleString(1): element.sampleValue(1)})
}

// choiceKeepsDefaultValue reports whether a choice gives a variable the value that it would have anyway, such as its
// default.
func (in *Input) choiceKeepsDefaultValue(choice *ValueChoice) bool {
	switch {
	case in.Parent != nil:
		return false
	case in.isRequired():
		return choice.Value.RawEquals(in.sampleValue(0))
	case choice.Value.IsNull():
		return in.Default.IsNull()
	}
	converted, err := in.Variable.Variable.ConvertToDeclaredType(choice.Value)
	return err == nil && converted.RawEquals(in.Default)
}
