package inputs

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// WithGeneratedValuesMadeUnknown returns a copy of a combination of variable values, in which the sample values that
// the check command made up are replaced by unknown values. It replaces only the values, collection lengths and map
// keys that the expression at exprRange depends on, and reports whether it replaced any. If an error still occurs with
// the copy, then the made-up values are not its cause.
func (s *SearchSpace) WithGeneratedValuesMadeUnknown(node *eval.ExprOrBlockNode, exprRange hcl.Range, set InputSet) (result InputSet, anyReplaced bool) {
	source := s.cachedArgumentDependencies(node).dataflow
	for _, part := range s.subexpressions[node] {
		if part.at.ContainsOffset(exprRange.Start.Byte) {
			source = dataflowOfAlternatives(source, part.dataflow)
		}
	}
	var generated inputList
	for _, in := range union(source.is, source.from) {
		for _, part := range in.SelfAndAllNestedInputs() {
			if part.placeholder != nil && s.InputHasGeneratedValue(part, set) {
				generated = append(generated, part)
			}
		}
	}
	// carriesLiteral reports whether a sample list holds a literal from the module's own source, such as ["tcp"] when
	// the module compares the list's elements with "tcp". Such a list is realistic, so it is not replaced by an unknown
	// value as other sample lists are.
	carriesLiteral := func(in *ModuleInput) bool {
		return slices.ContainsFunc(source.is, func(element *ModuleInput) bool {
			return element.Parent == in && element.placeholder != nil && s.inputValueIsLiteralInModuleSource(element, set)
		}) && exprRange == node.Range
	}
	for _, in := range union(source.sizes, source.from) {
		if s.InputHasGeneratedValue(in, set) && !slices.ContainsFunc(source.sizes, carriesLiteral) {
			generated = append(generated, in)
		}
	}
	for _, in := range generated {
		set = set.CopyWithChoicesAdded(s.assignChoiceID(&InputValueChoice{Input: in, Value: unknownValueOfType(in.inferredType()), Source: FromModule}))
	}
	return set, len(generated) > 0
}

func unknownValueOfType(ty cty.Type) cty.Value {
	if ty.HasDynamicTypes() || ty.IsObjectType() {
		return cty.DynamicVal
	}
	return cty.UnknownVal(ty.WithoutOptionalAttributesDeep()).RefineNotNull()
}

func (s *SearchSpace) inputValueIsLiteralInModuleSource(in *ModuleInput, set InputSet) bool {
	value := s.ValueOfInput(in, set)
	return value != cty.NilVal && slices.ContainsFunc(in.literals, value.RawEquals)
}

// InputHasGeneratedValue reports whether a variable or attribute, under the variable values in set, holds a sample
// value that the check command made up. For a list, set or map, it reports whether the check command made up the
// number of elements.
func (s *SearchSpace) InputHasGeneratedValue(in *ModuleInput, set InputSet) bool {
	root := s.roots[in.Variable]
	value := s.ValueOfInput(in, set)
	if value == cty.NilVal || !compare.IsKnownNonNull(value) || in.inferredType() == cty.Bool {
		return false
	}
	// Find out which of the variable values in set gave this input its value. For the input var.server.port, that is
	// the value chosen for var.server.port itself if there is one, and otherwise the value chosen for
	// the enclosing var.server.
	for _, choice := range slices.Backward(set.choicesForInputAndNestedInputs(root)) {
		if !in.IsNestedInOrEqualTo(choice.Input) {
			continue
		}
		if choice.Input == in {
			return choice.Source.IsGenerated()
		}
		if choice.Source == Supplied && in.extractNestedValueFromWholeVariable(root.valuePassedByModuleCaller(InputSet{choice})) != cty.NilVal {
			return false
		}
	}
	if byDefault := in.extractNestedValueFromWholeVariable(root.Default); byDefault != cty.NilVal && !compare.IsNullOrZeroLength(byDefault) {
		if onlyPartsChanged := in.placeholder == nil && len(set.choicesForInputAndNestedInputs(in)) > 0; onlyPartsChanged || byDefault.RawEquals(value) {
			return false
		}
	}
	return in.placeholder == nil || !slices.ContainsFunc(in.literals, value.RawEquals)
}

// IsStringOutsideAllowedValues reports whether the value is a string that the check command made up, although the
// module lists the allowed values for that input and the string is not among them.
func (c *InputValueChoice) IsStringOutsideAllowedValues() bool {
	return c.Source == Generated && c.Input.hasListOfAllowedValues() && c.Input.inferredType() == cty.String &&
		!slices.ContainsFunc(c.Input.literals, c.Value.RawEquals)
}

// ReadsEmptyCollectionWhileAnotherIsFilled reports whether the expression at exprRange reads a list or map variable
// that is left empty, while the variable values in set fill some other list or map variable. An error under such values
// may not be the module's fault, because modules often expect two lists to have the same length.
func (s *SearchSpace) ReadsEmptyCollectionWhileAnotherIsFilled(node *eval.ExprOrBlockNode, exprRange hcl.Range, set InputSet) bool {
	fills := func(choice *InputValueChoice) bool {
		isForCollection := choice.Input.inferredType().IsCollectionType() || choice.Input.IsCollectionElement()
		return isForCollection && choice.Source != FromModule && !compare.IsNullOrZeroLength(choice.Value)
	}
	leftEmpty := func(in *ModuleInput) bool {
		return in.Parent == nil && in.inferredType().IsCollectionType() && in.IsEmptyByDefault() && len(set.choicesForInputAndNestedInputs(in)) == 0
	}
	if exprRange == node.Range {
		return slices.ContainsFunc(set, fills) && slices.ContainsFunc(s.cachedArgumentDependencies(node).dataflow.sizes, leftEmpty)
	}
	// Find the innermost subexpression at exprRange that reads a variable. The slice s.subexpressions[node] lists inner
	// subexpressions before outer ones, so that is the first match.
	piece := slices.IndexFunc(s.subexpressions[node], func(part subexpressionDataflow) bool {
		return part.at.ContainsOffset(exprRange.Start.Byte) && len(part.dataflow.inputsRead()) > 0
	})
	return piece >= 0 && slices.ContainsFunc(set, fills) && slices.ContainsFunc(s.subexpressions[node][piece].dataflow.inputsRead(), leftEmpty)
}
