package inputs

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// valuePassedByModuleCaller returns the value that a caller of the module would pass for this variable. The parameter
// set holds test values for the variable or for some of its attributes, and the method assembles those into one whole
// value. It returns cty.NilVal if the caller would leave the variable out, so that the default applies.
func (in *ModuleInput) valuePassedByModuleCaller(set InputSet) cty.Value {
	choices := set.choicesForInputAndNestedInputs(in)
	switch {
	case in.requiredValue != cty.NilVal:
		return in.overwriteWithChosenValues(in.requiredValue, choices)
	case in.isRequired() && in.fixed == nil:
		return in.overwriteWithChosenValues(in.sampleValue(0), choices)
	case len(choices) == 0:
		return cty.NilVal
	case in.Variable.Variable.IsSensitiveOrEphemeral():
		return in.overwriteWithChosenValues(cty.NilVal, choices)
	}
	return in.overwriteWithChosenValues(in.Default, choices)
}

// overwriteWithChosenValues takes a value of this variable or attribute, and returns a copy with each of choices
// written into it. For example, the choice var.server.port = 80 overwrites the attribute port in a value of var.server.
// A choice for the elements of a collection, such as var.rules[*], overwrites only the first element.
func (in *ModuleInput) overwriteWithChosenValues(value cty.Value, choices InputSet) cty.Value {
	if len(choices) > 0 && choices[0].Input == in {
		value, choices = choices[0].Value, choices[1:]
	}
	for len(choices) > 0 {
		part := choices[0].Input
		for part.Parent != in {
			part = part.Parent
		}
		own := choices.choicesForInputAndNestedInputs(part)
		value = in.overwriteChildWithChosenValues(value, part, own)
		choices = choices[len(own):]
	}
	return value
}

func (in *ModuleInput) overwriteChildWithChosenValues(parentValue cty.Value, child *ModuleInput, choices InputSet) cty.Value {
	if parentValue == cty.NilVal || !parentValue.IsKnown() || parentValue.IsNull() || !parentValue.CanIterateElements() {
		parentValue = in.sampleValue(0)
	}
	switch {
	case !parentValue.CanIterateElements(), isListSetOrTuple(parentValue.Type()) && !child.IsCollectionElement():
		return parentValue
	case isListSetOrTuple(parentValue.Type()):
		elements := parentValue.AsValueSlice()
		if len(elements) == 0 {
			elements = []cty.Value{cty.NilVal}
		}
		elements[0] = child.overwriteWithChosenValues(elements[0], choices)
		return cty.TupleVal(elements)
	}
	entries := parentValue.AsValueMap()
	if len(entries) == 0 {
		entries = in.sampleValuesOfRequiredAttributes(0)
	}
	key := child.keyInEnclosingMap(entries)
	entries[key] = child.overwriteWithChosenValues(entries[key], choices)
	return cty.ObjectVal(entries)
}

func (in *ModuleInput) keyInEnclosingMap(parentMap map[string]cty.Value) string {
	switch {
	case in.Name != anyElement:
		return in.Name
	case len(parentMap) == 0:
		return nthSampleString(0)
	}
	return slices.Min(slices.Collect(maps.Keys(parentMap)))
}

// extractNestedValueFromWholeVariable takes the value of a whole variable, and returns the part that this input stands
// for. For the input var.server.port, that is the attribute port. It returns cty.NilVal if the part is absent.
func (in *ModuleInput) extractNestedValueFromWholeVariable(variableValue cty.Value) cty.Value {
	if in.Parent == nil {
		return variableValue
	}
	whole := in.Parent.extractNestedValueFromWholeVariable(variableValue)
	switch {
	case whole == cty.NilVal || !whole.IsKnown() || !whole.CanIterateElements() || compare.IsNullOrZeroLength(whole):
		return cty.NilVal
	case isListSetOrTuple(whole.Type()):
		return whole.AsValueSlice()[0]
	}
	entries := whole.AsValueMap()
	return entries[in.keyInEnclosingMap(entries)]
}

// variableValueConvertedToItsType builds a variable's value from the values that were chosen for the variable and its
// attributes, and converts the result to the variable's declared type. It returns nil if the variable cannot
// take that value.
func (s *SearchSpace) variableValueConvertedToItsType(variable *ModuleInput, choices InputSet) *eval.HashedValue {
	if variable.fixed != nil {
		return variable.pinnedValueUnlessChoicesDiffer(choices)
	}
	key := choices.Hash().CombinedWith(eval.Hash(variable.id))
	s.mutex.RLock()
	value, ok := s.values[key]
	s.mutex.RUnlock()
	if ok {
		return value
	}
	if written := variable.valuePassedByModuleCaller(choices); written == cty.NilVal {
		value = eval.VariableDefaultValue(variable.Variable)
	} else if converted, err := variable.convertToVariableType(written); err == nil {
		value = eval.NewHashedValue(resolveUnknownAndSensitivePlaceholders(converted, choices))
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.values) >= maxRemembered {
		clear(s.values)
	}
	s.values[key] = value
	return value
}

// pinnedValueUnlessChoicesDiffer is for a variable that is used in the source argument of a module call. Such a
// variable must keep the value for which `terraform init` installed the child module. The method returns that value, or
// nil if the test values in choices would change the variable to something else.
func (in *ModuleInput) pinnedValueUnlessChoicesDiffer(choices InputSet) *eval.HashedValue {
	if len(choices) == 0 {
		return in.fixed
	}
	if value, err := in.convertToVariableType(in.valuePassedByModuleCaller(choices)); err == nil && value.RawEquals(in.fixed.Value) {
		return in.fixed
	}
	return nil
}

// maxRemembered limits the size of the cache that holds variable values after their conversion to the variable's
// declared type.
const maxRemembered = 2000

var unknown = eval.NewHashedValue(cty.DynamicVal)

// RootVariableValues returns a function with which the expression evaluator looks up the value of each root variable in
// the given combination of values. It returns false if a value does not fit its variable's type.
func (s *SearchSpace) RootVariableValues(set InputSet) (lookup eval.RootVariableLookup, valuesFitTypes bool) {
	changed := map[*eval.Declaration]*eval.HashedValue{}
	for rest := set; len(rest) > 0; {
		root := s.roots[rest[0].Input.Variable]
		choices := rest.choicesForInputAndNestedInputs(root)
		value := s.variableValueConvertedToItsType(root, choices)
		if value == nil {
			return nil, false
		}
		changed[root.Variable] = value
		rest = rest[len(choices):]
	}
	return func(variable *eval.Declaration) *eval.HashedValue {
		return cmp.Or(changed[variable], s.baseline[variable])
	}, true
}

// VariableValuesPassedByModuleCaller converts a combination of test values into the arguments that a caller of the
// module would write, keyed by variable name. The result has every variable that the combination gives a value to, and
// every required variable.
func (s *SearchSpace) VariableValuesPassedByModuleCaller(set InputSet) map[string]cty.Value {
	values := map[string]cty.Value{}
	for _, root := range s.roots {
		if value := root.valuePassedByModuleCaller(set); value != cty.NilVal {
			values[root.Name] = root.withoutNullOptionalAttributes(value)
		}
	}
	return values
}

// withoutNullOptionalAttributes returns a copy of a variable's value without the optional attributes that are null.
// Terraform adds many such attributes when it converts a variable's default to the declared type. Any other null in the
// value becomes a null of type string, because cty encodes only a typed null as a plain JSON null.
func (in *ModuleInput) withoutNullOptionalAttributes(value cty.Value) cty.Value {
	if value.IsNull() {
		return cty.NullVal(cty.String)
	}
	return in.transformElementsAndAttributes(value, func(part *ModuleInput, _ string, value cty.Value) cty.Value {
		if part.optional && value.IsNull() {
			return cty.NilVal
		}
		return part.withoutNullOptionalAttributes(value)
	})
}

// transformElementsAndAttributes applies change to each element or attribute of a value, and returns the results as
// a tuple or an object. An attribute or map entry for which change returns cty.NilVal is dropped.
func (in *ModuleInput) transformElementsAndAttributes(value cty.Value, change func(part *ModuleInput, key string, value cty.Value) cty.Value) cty.Value {
	if !value.CanIterateElements() {
		return value
	}
	if isListSetOrTuple(value.Type()) {
		elements := value.AsValueSlice()
		for i, element := range elements {
			elements[i] = change(in.findNestedInputOrMakeUntypedOne(anyElement), "", element)
		}
		return cty.TupleVal(elements)
	}
	entries := value.AsValueMap()
	for key, entry := range entries {
		entries[key] = change(in.findNestedInputOrMakeUntypedOne(key), key, entry)
	}
	maps.DeleteFunc(entries, func(_ string, entry cty.Value) bool { return entry == cty.NilVal })
	return cty.ObjectVal(entries)
}
