package inputs

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// valueCallerWouldWrite returns the value that a caller would write for this variable under an input set. It returns
// cty.NilVal if the variable keeps its default.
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

// applyChoices returns value with the choices for this input and for its attributes and elements applied. A choice
// for a collection's elements changes only the first element.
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

func (in *Input) applyChoicesToChild(whole cty.Value, part *Input, choices InputSet) cty.Value {
	if whole == cty.NilVal || !whole.IsKnown() || whole.IsNull() || !whole.CanIterateElements() {
		whole = in.sampleValue(0)
	}
	switch {
	case !whole.CanIterateElements(), isSequence(whole.Type()) && !part.IsCollectionElement():
		return whole
	case isSequence(whole.Type()):
		elements := whole.AsValueSlice()
		if len(elements) == 0 {
			elements = []cty.Value{cty.NilVal}
		}
		elements[0] = part.applyChoices(elements[0], choices)
		return cty.TupleVal(elements)
	}
	entries := whole.AsValueMap()
	if len(entries) == 0 {
		entries = in.sampleRequiredAttributes(0)
	}
	key := part.mapKeyToModify(entries)
	entries[key] = part.applyChoices(entries[key], choices)
	return cty.ObjectVal(entries)
}

func (in *Input) mapKeyToModify(entries map[string]cty.Value) string {
	switch {
	case in.Name != anyElement:
		return in.Name
	case len(entries) == 0:
		return nthSampleString(0)
	}
	return slices.Min(slices.Collect(maps.Keys(entries)))
}

// extractFromVariableValue picks this input's part, such as one attribute, out of the value of its whole variable.
// It returns cty.NilVal if that part is absent.
func (in *Input) extractFromVariableValue(variable cty.Value) cty.Value {
	if in.Parent == nil {
		return variable
	}
	whole := in.Parent.extractFromVariableValue(variable)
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
func (s *SearchSpace) convertedVariableValue(root *Input, choices InputSet) *eval.Value {
	if root.fixed != nil {
		return root.pinnedValueUnlessChanged(choices)
	}
	key := choices.Hash().With(eval.Hash(root.id))
	s.mutex.RLock()
	value, ok := s.values[key]
	s.mutex.RUnlock()
	if ok {
		return value
	}
	if written := root.valueCallerWouldWrite(choices); written == cty.NilVal {
		value = eval.DefaultValue(root.Variable)
	} else if converted, err := root.convertToVariableType(written); err == nil {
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

// pinnedValueUnlessChanged returns the value of a variable that the search may not vary, because it selects a module's
// source. It returns nil if the choices would change that value.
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

// RootVariableValues returns the value of every root variable under an input set, in the form that the evaluator
// takes. It returns false if a value does not fit its variable's type.
func (s *SearchSpace) RootVariableValues(set InputSet) (eval.RootVariableLookup, bool) {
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

// ValuesCallerWouldWrite returns, by name, the variable values that a caller would write for an input set: those
// that the set changes, and those of the required variables.
func (s *SearchSpace) ValuesCallerWouldWrite(set InputSet) map[string]cty.Value {
	values := map[string]cty.Value{}
	for _, root := range s.roots {
		if value := root.valueCallerWouldWrite(set); value != cty.NilVal {
			values[root.Name] = root.withoutOptionalNulls(value)
		}
	}
	return values
}

// withoutOptionalNulls returns a value without its null optional attributes, of which a converted default has
// many. Any other null becomes a null string, because a null without a type has no plain JSON form.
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
