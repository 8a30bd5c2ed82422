package inputs

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// ValueOrigin says where a value that the check command tries for a variable came from: the module's source, the user,
// or the check command's own samples. If the value causes a failure, its origin decides whether the module is blamed
// for that failure.
type ValueOrigin int

const (
	// FromModule marks a value that is written in the module's own source. The values true and false of a bool variable
	// are always marked FromModule too, because a module must handle both.
	FromModule ValueOrigin = iota
	// Supplied marks a value that the user gave, or that one of the module's examples uses.
	Supplied
	// Generated marks a plausible sample value that the check command made up.
	Generated
	// Unexpected marks an edge case that the check command made up, and that the module's source shows no sign of
	// handling. Examples are a null, a collection of an unusual length, and an object whose attributes had
	// to be guessed.
	Unexpected
)

// IsGenerated reports whether the check command made the value up, instead of taking it from the module's source, the
// user or an example.
func (s ValueOrigin) IsGenerated() bool { return s == Generated || s == Unexpected }

// IsEdgeCaseModuleNeverChecksFor reports whether the value is an edge case that the module's source shows no sign of
// handling. Examples are a null for a variable that is never compared with null, and an empty list for a variable whose
// length is never checked.
func (c *InputValueChoice) IsEdgeCaseModuleNeverChecksFor() bool { return c.Source == Unexpected }

// IsNullThatModuleNeverChecksFor reports whether the value is null although the module never compares the
// input with null.
func (c *InputValueChoice) IsNullThatModuleNeverChecksFor() bool {
	return c.IsEdgeCaseModuleNeverChecksFor() && c.Value.IsNull()
}

// InputValueChoice is one value that the check command may try for a variable, or for one attribute or element
// of a variable.
type InputValueChoice struct {
	Input  *ModuleInput
	Value  cty.Value
	Source ValueOrigin
	// Secret is set if the value came from the user and holds a secret. Reports must then show neither the value nor
	// any error message that may quote it.
	Secret bool
	// Uneven is set if the value is a collection of objects that do not all have the same attributes, such as
	// `[{name = "a", port = 1}, {name = "b"}]`. The objects have only attributes that the module reads.
	Uneven bool
	// Typed is set if the value must have a map or list type. A generated .tftest.hcl file must wrap the value in tomap
	// or tolist, because a bare literal would be an object or a tuple.
	Typed bool

	id uint64
}

// maxCollectionLength is the greatest number of elements that is tried for a list, a set or a map.
const maxCollectionLength = 8

// inferredType returns the type of the test values for this variable or attribute. That is normally the declared type.
// If the declared type is `any`, the type is inferred from the default and from how the module uses the value.
func (in *ModuleInput) inferredType() cty.Type {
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
	case len(in.children) > 0 || isListSetOrTuple(like):
		return cty.List(cty.DynamicPseudoType)
	case like != cty.NilType:
		return like
	}
	return cty.String
}

// sampleValue returns a plausible value for this variable or attribute. An object gets its required attributes and no
// optional ones. Where possible, each sampleIndex gives a different value, so that the elements of a sample collection
// can differ.
func (in *ModuleInput) sampleValue(sampleIndex int) cty.Value {
	switch ty := in.inferredType(); {
	case ty.IsPrimitiveType():
		return in.samplePrimitive(sampleIndex)
	case ty.IsTupleType():
		elements := make([]cty.Value, ty.Length())
		for i := range elements {
			part := &ModuleInput{Variable: in.Variable, Parent: in, Name: anyElement, Type: ty.TupleElementType(i)}
			part.addNestedInputsDeclaredByType()
			elements[i] = part.sampleValue(sampleIndex)
		}
		return cty.TupleVal(elements)
	case ty.IsObjectType():
		return cty.ObjectVal(in.sampleValuesOfRequiredAttributes(sampleIndex))
	}
	return in.sampleCollection(1, sampleIndex)
}

func (in *ModuleInput) sampleValuesOfRequiredAttributes(sampleIndex int) map[string]cty.Value {
	parts := map[string]cty.Value{}
	for name, part := range in.children {
		if name != anyElement && part.isRequired() {
			parts[name] = part.sampleValue(sampleIndex)
		}
	}
	return parts
}

func (in *ModuleInput) sampleCollection(size, sampleIndex int) cty.Value {
	element := in.children[anyElement]
	if element == nil {
		element = &ModuleInput{Variable: in.Variable, Parent: in, Name: anyElement, Type: cty.String}
	}
	elements := make([]cty.Value, size)
	for i := range elements {
		elements[i] = element.sampleValue(sampleIndex + i)
	}
	if isListSetOrTuple(in.inferredType()) {
		return cty.TupleVal(elements)
	}
	entries := in.sampleValuesOfRequiredAttributes(sampleIndex)
	if isFilled := size == 1 && len(entries) > 0; size == 0 || isFilled {
		return cty.ObjectVal(entries)
	}
	for i, element := range elements {
		entries[nthSampleString(i)] = element
	}
	return cty.ObjectVal(entries)
}

func (in *ModuleInput) samplePrimitive(sampleIndex int) cty.Value {
	placeholder := in.placeholder
	if placeholder == nil {
		placeholder = in.valuesToTryForPrimitiveType()[0]
	}
	switch value := placeholder.Value; {
	case sampleIndex == 0:
	case placeholder.Source == FromModule && sampleIndex < len(in.literals):
		return in.literals[sampleIndex]
	case placeholder.Source == FromModule:
	case value.Type() == cty.Number:
		return value.Add(cty.NumberIntVal(int64(sampleIndex)))
	case sampleIndex == 1:
		return cty.StringVal(differentSampleStringOfSameFormat(value.AsString()))
	case value.AsString() == OrdinaryWord:
		return cty.StringVal(nthSampleString(sampleIndex))
	}
	return placeholder.Value
}

// valuesToTryForPrimitiveType returns the values to test the module with for a string, number or bool input. The
// first value is the one that validations and providers are most likely to accept.
func (in *ModuleInput) valuesToTryForPrimitiveType() []*InputValueChoice {
	ty := in.inferredType()
	if ty == cty.Bool {
		return []*InputValueChoice{{Input: in, Value: cty.False}, {Input: in, Value: cty.True}}
	}
	var choices []*InputValueChoice
	add := func(source ValueOrigin, values ...cty.Value) {
		for _, value := range values {
			value, err := convert.Convert(value, ty)
			if err == nil && !slices.ContainsFunc(choices, func(c *InputValueChoice) bool { return c.Value.RawEquals(value) }) {
				choices = append(choices, &InputValueChoice{Input: in, Value: value, Source: source})
			}
		}
	}
	if in.hasListOfAllowedValues() {
		add(FromModule, slices.DeleteFunc(slices.Clone(in.literals), compare.IsNullOrZeroLength)...)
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

// hasListOfAllowedValues reports whether the module's source mentions at least two literal values for the input, as in
// contains(["a", "b"], var.x). Those are then probably the only valid values.
func (in *ModuleInput) hasListOfAllowedValues() bool {
	return len(slices.DeleteFunc(slices.Clone(in.literals), compare.IsNullOrZeroLength)) > 1
}

// sampleStringsInEveryKnownFormat returns a sample string in each known format, such as an ARN or a URL. These strings
// are tried when a provider or a validation rejects the first sample value of the input.
func (in *ModuleInput) sampleStringsInEveryKnownFormat() []*InputValueChoice {
	var alternatives []*InputValueChoice
	for _, text := range SampleStringOfEachFormat() {
		if value, err := convert.Convert(cty.StringVal(text), in.inferredType()); err == nil {
			alternatives = append(alternatives, &InputValueChoice{Input: in, Value: value, Source: Generated})
		}
	}
	return alternatives
}

// valuesToTryOtherThanDefault returns the values with which this variable or attribute is tested, except those that
// equal its default.
func (in *ModuleInput) valuesToTryOtherThanDefault() []*InputValueChoice {
	choices := in.nonNullValuesToTry()
	isNullableVariable := in.Parent == nil && in.Variable.Variable.Nullable
	isNullTestedAttribute := in.Parent != nil && in.declared && in.nullExpected
	if isNullableVariable || isNullTestedAttribute {
		choices = append(choices, &InputValueChoice{Input: in, Value: cty.NullVal(cty.DynamicPseudoType), Source: originOfNullOrEmptyValue(in.nullExpected)})
	}
	for _, choice := range choices {
		if in.isNestedInputOfDynamicType() || in.typeLeavesValueShapeUndeclared(choice.Value) {
			choice.Source = Unexpected
		}
	}
	return slices.DeleteFunc(choices, in.choiceKeepsDefaultValue)
}

// typeLeavesValueShapeUndeclared reports whether the keys or attributes of a sample value had to be guessed, because
// the variable's type does not declare them. This is the case for the type `any`, and for a map from which the module
// reads particular keys.
func (in *ModuleInput) typeLeavesValueShapeUndeclared(value cty.Value) bool {
	if value.Type().IsPrimitiveType() || compare.IsNullOrZeroLength(value) {
		return false
	}
	if element := in.children[anyElement]; element != nil && len(in.children) == 1 && in.Type != cty.DynamicPseudoType {
		in = element
	}
	if isUntypedVariable := in.Type == cty.DynamicPseudoType && in.Parent == nil; isUntypedVariable {
		return true
	}
	return !in.Type.IsObjectType() && slices.ContainsFunc(in.sortedChildren(), func(part *ModuleInput) bool {
		return !part.IsCollectionElement() || part.isNestedInputOfDynamicType()
	})
}

func originOfNullOrEmptyValue(moduleChecksForNullOrEmpty bool) ValueOrigin {
	if moduleChecksForNullOrEmpty {
		return FromModule
	}
	return Unexpected
}

func (in *ModuleInput) nonNullValuesToTry() []*InputValueChoice {
	ty := in.inferredType()
	if ty.IsPrimitiveType() {
		choices := slices.DeleteFunc(in.valuesToTryForPrimitiveType(), func(c *InputValueChoice) bool { return c.Value.RawEquals(in.placeholder.Value) })
		// untested is true if this variable has a non-empty default, and the module's source suggests no other value
		// for it. Such a variable is not tested with a made-up string or number. A failure with an arbitrary value
		// would say little about the module, and would be reported only at the lowest severity.
		untested := len(in.literals)+len(in.guessed)+len(in.lengths) == 0 && in.Default != cty.NilVal && !in.IsEmptyByDefault()
		if untested && ty != cty.Bool {
			return choices
		}
		return append([]*InputValueChoice{new(*in.placeholder)}, choices...)
	}
	choices := []*InputValueChoice{{Input: in, Value: in.sampleValue(0), Source: Generated}}
	if !ty.IsCollectionType() {
		return choices
	}
	choices = append(choices, &InputValueChoice{Input: in, Value: in.sampleCollection(0, 0), Source: originOfNullOrEmptyValue(in.emptyExpected)})
	for size := 2; size <= maxCollectionLength; size++ {
		if slices.Contains(in.lengths, size) || slices.Contains(in.lengths, size-1) {
			choices = append(choices, &InputValueChoice{Input: in, Value: in.sampleCollection(size, 0), Source: Generated})
		} else if size == 2 {
			choices = append(choices, &InputValueChoice{Input: in, Value: in.sampleCollection(size, 0), Source: Unexpected})
		}
	}
	if element := in.children[anyElement]; element != nil && element.isNestedInputOfDynamicType() && len(element.children) > 1 {
		choices = append(choices, &InputValueChoice{Input: in, Value: in.sampleObjectsWithDifferingAttributes(element), Source: Unexpected, Uneven: true})
	}
	return choices
}

// sampleObjectsWithDifferingAttributes returns a collection of two objects, one with every attribute and one with only
// the required attributes. The type `any` allows such a mixture.
func (in *ModuleInput) sampleObjectsWithDifferingAttributes(element *ModuleInput) cty.Value {
	full := element.sampleObjectWithEveryAttribute()
	if isListSetOrTuple(in.inferredType()) {
		return cty.TupleVal([]cty.Value{full, element.sampleValue(1)})
	}
	return cty.ObjectVal(map[string]cty.Value{nthSampleString(0): full, nthSampleString(1): element.sampleValue(1)})
}

// choiceKeepsDefaultValue reports whether a test value is the same as the value that the variable has in a test that
// does not set it. That value is the variable's default or, for a required variable, its first sample value.
func (in *ModuleInput) choiceKeepsDefaultValue(choice *InputValueChoice) bool {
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
