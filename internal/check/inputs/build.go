package inputs

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// valueCallerWouldWrite returns the value that a caller of the module would pass for this variable to get the given
// combination of values. It returns cty.NilVal if the variable keeps its default.
func (in *Input) valueCallerWouldWrite(set InputSet) cty.Value {
	choices := set.choicesFor(in)
	switch {
	case in.requiredValue != cty.NilVal:
		return in.applyChoices(in.requiredValue, choices)
	case in.isRequired() && in.fixed == nil:
		return in.applyChoices(in.sampleValue(0), choices)
	case len(choices) == 0:
		return cty.NilVal
	case in.Variable.Variable.Secret():
		return in.applyChoices(cty.NilVal, choices)
	}
	return in.applyChoices(in.Default, choices)
}

// applyChoices returns a copy of value in which this input, or the attributes and elements inside it, are overwritten
// with the values in choices. A value for a collection's elements, as in var.rules[*], overwrites only
// the first element.
func (in *Input) applyChoices(value cty.Value, choices InputSet) cty.Value {
	if len(choices) > 0 && choices[0].Input == in {
		value, choices = choices[0].Value, choices[1:]
	}
	for len(choices) > 0 {
		part := choices[0].Input
		for part.Parent != in {
			part = part.Parent
		}
		own := choices.choicesFor(part)
		value = in.applyChoicesToChild(value, part, own)
		choices = choices[len(own):]
	}
	return value
}

func (in *Input) applyChoicesToChild(parentValue cty.Value, child *Input, choices InputSet) cty.Value {
	if parentValue == cty.NilVal || !parentValue.IsKnown() || parentValue.IsNull() || !parentValue.CanIterateElements() {
		parentValue = in.sampleValue(0)
	}
	switch {
	case !parentValue.CanIterateElements(), isSequence(parentValue.Type()) && !child.IsCollectionElement():
		return parentValue
	case isSequence(parentValue.Type()):
		elements := parentValue.AsValueSlice()
		if len(elements) == 0 {
			elements = []cty.Value{cty.NilVal}
		}
		elements[0] = child.applyChoices(elements[0], choices)
		return cty.TupleVal(elements)
	}
	entries := parentValue.AsValueMap()
	if len(entries) == 0 {
		entries = in.sampleRequiredAttributes(0)
	}
	key := child.mapKeyToModify(entries)
	entries[key] = child.applyChoices(entries[key], choices)
	return cty.ObjectVal(entries)
}

func (in *Input) mapKeyToModify(parentMap map[string]cty.Value) string {
	switch {
	case in.Name != anyElement:
		return in.Name
	case len(parentMap) == 0:
		return nthSampleString(0)
	}
	return slices.Min(slices.Collect(maps.Keys(parentMap)))
}

// extractFromVariableValue takes the value of a whole variable, and returns the part that this input stands for. For
// the input var.server.port, that is the attribute port. It returns cty.NilVal if the part is absent.
func (in *Input) extractFromVariableValue(variableValue cty.Value) cty.Value {
	if in.Parent == nil {
		return variableValue
	}
	whole := in.Parent.extractFromVariableValue(variableValue)
	switch {
	case whole == cty.NilVal || !whole.IsKnown() || !whole.CanIterateElements() || compare.IsBlank(whole):
		return cty.NilVal
	case isSequence(whole.Type()):
		return whole.AsValueSlice()[0]
	}
	entries := whole.AsValueMap()
	return entries[in.mapKeyToModify(entries)]
}

// convertedVariableValue returns a variable's value under the given choices, converted to its type. It returns nil
// if the variable cannot take that value.
func (s *SearchSpace) convertedVariableValue(variable *Input, choices InputSet) *eval.Value {
	if variable.fixed != nil {
		return variable.pinnedValueUnlessChanged(choices)
	}
	key := choices.Hash().With(eval.Hash(variable.id))
	s.mutex.RLock()
	value, ok := s.values[key]
	s.mutex.RUnlock()
	if ok {
		return value
	}
	if written := variable.valueCallerWouldWrite(choices); written == cty.NilVal {
		value = eval.DefaultValue(variable.Variable)
	} else if converted, err := variable.convertToVariableType(written); err == nil {
		value = eval.NewValue(resolveUnknownAndSensitivePlaceholders(converted, choices))
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.values) >= maxRemembered {
		clear(s.values)
	}
	s.values[key] = value
	return value
}

// pinnedValueUnlessChanged returns the fixed value of a variable that is used in the source of a module call, and that
// therefore must not be varied. It returns nil if choices would give the variable a different value.
func (in *Input) pinnedValueUnlessChanged(choices InputSet) *eval.Value {
	if len(choices) == 0 {
		return in.fixed
	}
	if value, err := in.convertToVariableType(in.valueCallerWouldWrite(choices)); err == nil && value.RawEquals(in.fixed.Value) {
		return in.fixed
	}
	return nil
}

// maxRemembered limits how many converted variable values are cached.
const maxRemembered = 2000

var unknown = eval.NewValue(cty.DynamicVal)

// RootVariableValues returns a function with which the expression evaluator looks up the value of each root variable in
// the given combination of values. It returns false if a value does not fit its variable's type.
func (s *SearchSpace) RootVariableValues(set InputSet) (lookup eval.RootVariableLookup, valuesFitTypes bool) {
	changed := map[*eval.Object]*eval.Value{}
	for rest := set; len(rest) > 0; {
		root := s.roots[rest[0].Input.Variable]
		choices := rest.choicesFor(root)
		value := s.convertedVariableValue(root, choices)
		if value == nil {
			return nil, false
		}
		changed[root.Variable] = value
		rest = rest[len(choices):]
	}
	return func(variable *eval.Object) *eval.Value {
		return cmp.Or(changed[variable], s.baseline[variable])
	}, true
}

// ValuesCallerWouldWrite returns, by name, the variable values that a caller of the module would pass to get the given
// combination of values. These are the variables that set mentions, and all the required variables.
func (s *SearchSpace) ValuesCallerWouldWrite(set InputSet) map[string]cty.Value {
	values := map[string]cty.Value{}
	for _, root := range s.roots {
		if value := root.valueCallerWouldWrite(set); value != cty.NilVal {
			values[root.Name] = root.withoutOptionalNulls(value)
		}
	}
	return values
}

// withoutOptionalNulls returns a value without the optional attributes that are null. Converting a variable's default
// to its type adds many such attributes. Every other null is returned as a null of type string, because a null without
// a type cannot be encoded as a simple JSON null.
func (in *Input) withoutOptionalNulls(value cty.Value) cty.Value {
	if value.IsNull() {
		return cty.NullVal(cty.String)
	}
	return in.transformElementsAndAttributes(value, func(part *Input, _ string, value cty.Value) cty.Value {
		if part.optional && value.IsNull() {
			return cty.NilVal
		}
		return part.withoutOptionalNulls(value)
	})
}

// transformElementsAndAttributes applies change to each element or attribute of a value, and returns the results as
// a tuple or an object. An attribute or map entry for which change returns cty.NilVal is dropped.
func (in *Input) transformElementsAndAttributes(value cty.Value, change func(part *Input, key string, value cty.Value) cty.Value) cty.Value {
	if !value.CanIterateElements() {
		return value
	}
	if isSequence(value.Type()) {
		elements := value.AsValueSlice()
		for i, element := range elements {
			elements[i] = change(in.childOrUntyped(anyElement), "", element)
		}
		return cty.TupleVal(elements)
	}
	entries := value.AsValueMap()
	for key, entry := range entries {
		entries[key] = change(in.childOrUntyped(key), key, entry)
	}
	maps.DeleteFunc(entries, func(_ string, entry cty.Value) bool { return entry == cty.NilVal })
	return cty.ObjectVal(entries)
}
