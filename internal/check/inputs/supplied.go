package inputs

import (
	"cmp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// InputSetWithSecretsReplaced turns variable values from the user or from one of the module's examples into an
// InputSet. It replaces secret and unknown parts with sample values, so that the result can be shown in a report.
func (s *SearchSpace) InputSetWithSecretsReplaced(values map[string]cty.Value, secrets *redact.Secrets) InputSet {
	var set InputSet
	for root, value := range s.iterateVariablesWithValues(values) {
		replaced := false
		choice := &InputValueChoice{Input: root, Source: Supplied}
		choice.Value = replaceSecrets(inputList{root}, root.Name, value, secrets, func(in *ModuleInput, _ cty.Value) cty.Value {
			replaced = true
			return in.sampleValue(0)
		})
		if replaced {
			choice.Source = root.classifyValueAsSampleOrEdgeCase(choice.Value)
		}
		if !root.choiceKeepsDefaultValue(choice) {
			set = set.CopyWithChoicesAdded(s.assignChoiceID(choice))
		}
	}
	return set
}

// InputSetOfCaller returns the InputSet for a caller who passes exactly the given values. A variable that the caller leaves
// out has its default, even one that is otherwise replaced because it breaks the module. Values for variables that the
// module lacks are ignored.
func (s *SearchSpace) InputSetOfCaller(values map[string]cty.Value, origin ValueOrigin) (set InputSet) {
	for _, root := range s.roots {
		value, isGiven := values[root.Name]
		if !isGiven && root.requiredValue != cty.NilVal && root.fixed == nil {
			value, isGiven = root.Default, true
		}
		if !isGiven {
			continue
		}
		set = set.CopyWithChoicesAdded(s.assignChoiceID(&InputValueChoice{Input: root, Value: WithUntypedNulls(value), Source: origin}))
	}
	return set
}

// WithUntypedNulls returns a value as a caller would write it, with nulls that have no type. A null of one type cannot be
// converted to another.
func WithUntypedNulls(value cty.Value) cty.Value {
	switch {
	case value.IsNull():
		return compare.Absent
	case !value.IsKnown():
		return value
	}
	var untyped ModuleInput
	return untyped.transformElementsAndAttributes(value, func(_ *ModuleInput, _ string, part cty.Value) cty.Value { return WithUntypedNulls(part) })
}

// CounterpartOf returns this module's input that has the same address as an input of another revision, or nil.
func (s *SearchSpace) CounterpartOf(other *ModuleInput) *ModuleInput {
	if other.Parent == nil {
		return s.roots[s.module.Objects["var."+other.Name]]
	}
	if parent := s.CounterpartOf(other.Parent); parent != nil {
		return parent.children[other.Name]
	}
	return nil
}

// findNestedInputOrMakeUntypedOne returns the child ModuleInput for the attribute, key or element with the given name.
// If there is no such child, because the module never uses that name, it returns a temporary ModuleInput of type `any`.
func (in *ModuleInput) findNestedInputOrMakeUntypedOne(name string) *ModuleInput {
	if part := cmp.Or(in.children[name], in.children[anyElement]); part != nil {
		return part
	}
	return &ModuleInput{Variable: in.Variable, Parent: in, Name: name, Type: cty.DynamicPseudoType}
}

// CopyWithValuesMarkedAsGenerated copies variable values that the user or one of the module's examples gave, and labels
// the copies as made up by the check command. The copies are later mixed with sample values. Nobody wrote such a
// mixture, so if it fails, the report must not claim that the user's or the example's own values fail.
func (s *SearchSpace) CopyWithValuesMarkedAsGenerated(supplied InputSet) InputSet {
	generated := make(InputSet, len(supplied))
	for i, choice := range supplied {
		generated[i] = s.assignChoiceID(
			&InputValueChoice{Input: choice.Input, Value: choice.Value, Source: choice.Input.classifyValueAsSampleOrEdgeCase(choice.Value)},
		)
	}
	return generated
}

func (in *ModuleInput) classifyValueAsSampleOrEdgeCase(value cty.Value) ValueOrigin {
	switch {
	case value.IsNull():
		return originOfNullOrEmptyValue(in.nullExpected)
	case value.Type() == cty.Bool:
		return FromModule
	case in.typeLeavesValueShapeUndeclared(value):
		return Unexpected
	}
	return Generated
}

// RemoveUnneededElementsAndAttributes makes the values in set smaller. It removes one element or attribute at a time,
// and keeps each removal after which isStillAcceptable returns true.
func (s *SearchSpace) RemoveUnneededElementsAndAttributes(set InputSet, isStillAcceptable func(InputSet) bool) InputSet {
	for _, choice := range set {
		current := choice
		shrinkValueWhileAcceptable(choice.Value, func(smaller cty.Value) bool {
			candidate := s.assignChoiceID(&InputValueChoice{Input: choice.Input, Value: smaller, Source: choice.Source, Secret: choice.Secret})
			changed := slices.Clone(set)
			changed[slices.Index(set, current)] = candidate
			if !isStillAcceptable(changed) {
				return false
			}
			set, current = changed, candidate
			return true
		})
	}
	return set
}

// shrinkValueWhileAcceptable removes elements and attributes from a value one at a time, at any depth, and keeps each
// removal after which isAcceptable returns true. It returns the smallest value that was acceptable.
func shrinkValueWhileAcceptable(value cty.Value, isAcceptable func(cty.Value) bool) cty.Value {
	if !compare.IsKnownNonNull(value) || !value.CanIterateElements() {
		return value
	}
	var keys, parts []cty.Value
	for key, part := range value.Elements() {
		keys = append(keys, key)
		parts = append(parts, part)
	}
	assemble := func() cty.Value {
		if isListSetOrTuple(value.Type()) {
			return cty.TupleVal(slices.DeleteFunc(slices.Clone(parts), func(part cty.Value) bool { return part == cty.NilVal }))
		}
		entries := map[string]cty.Value{}
		for i, part := range parts {
			if part != cty.NilVal {
				entries[keys[i].AsString()] = part
			}
		}
		return cty.ObjectVal(entries)
	}
	for i, part := range slices.Backward(parts) {
		parts[i] = cty.NilVal
		if isAcceptable(assemble()) {
			continue
		}
		parts[i] = shrinkValueWhileAcceptable(part, func(smaller cty.Value) bool {
			parts[i] = smaller
			return isAcceptable(assemble())
		})
	}
	return assemble()
}
