package inputs

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// WithGeneratedValuesMadeUnknown helps to find out whether an error is caused by a sample value that the check command
// made up. It returns a copy of set (the variable values being tested) in which the made-up values are replaced by
// unknown values. If the error still occurs with the copy, the made-up values are not its cause. Only the values that
// the expression at exprRange depends on are replaced, and anyReplaced says whether there were any.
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
	// carriesLiteral reports whether the test value of a list variable has an element that is written in the module's
	// own source. An example is ["tcp"], when the module compares the list's elements with "tcp". Such a list is
	// realistic, so the code below keeps it and does not replace it with an unknown value.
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

// InputHasGeneratedValue reports whether a variable or attribute holds a sample value that the check command made up,
// when the module is given the variable values in the parameter set. For a variable that is a collection, the method
// reports whether the collection's length was made up.
func (s *SearchSpace) InputHasGeneratedValue(in *ModuleInput, set InputSet) bool {
	root := s.roots[in.Variable]
	value := s.ValueOfInput(in, set)
	if value == cty.NilVal || !compare.IsKnownNonNull(value) || in.inferredType() == cty.Bool {
		return false
	}
	// Find the test value that applies to this variable or attribute, starting with the most specific. For example, for
	// var.server.port, a test value for var.server.port itself takes precedence over one for all of var.server.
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

// GeneratedStringsInInputs returns the sample strings, values and keys alike, that the check command has put into the variables that
// the expression reads. A string that the module's source also names for such a variable does not count.
func (d ExpressionDependencies) GeneratedStringsInInputs(set InputSet) (madeUp []string) {
	for _, in := range d.InputsRead() {
		root := d.space.rootVariableOf(in)
		given := root.valuePassedByModuleCaller(set)
		if given == cty.NilVal || set.choicesForInputAndNestedInputs(root).HasValueFromOrigin(Supplied) {
			continue
		}
		named := stringsAndKeysIn(root.Default)
		for _, part := range root.SelfAndAllNestedInputs() {
			named = append(named, stringsAndKeysIn(cty.TupleVal(part.literals))...)
		}
		for _, text := range stringsAndKeysIn(given) {
			if isBuiltInSampleString(text) && !slices.Contains(named, text) && !slices.Contains(madeUp, text) {
				madeUp = append(madeUp, text)
			}
		}
	}
	return madeUp
}

func stringsAndKeysIn(value cty.Value) (texts []string) {
	if value == cty.NilVal {
		return nil
	}
	for path, part := range cty.DeepValues(value) {
		if len(path) > 0 && compare.StepKey(path[len(path)-1]).Type() == cty.String {
			texts = append(texts, compare.PrimitiveAsString(compare.StepKey(path[len(path)-1])))
		}
		if part.Type() == cty.String && compare.IsKnownNonNull(part) {
			texts = append(texts, part.AsString())
		}
	}
	return texts
}

// IsStringOutsideAllowedValues reports whether this test value is a string that the check command made up, and that is
// not among the values which the module lists as allowed for the variable.
func (c *InputValueChoice) IsStringOutsideAllowedValues() bool {
	return c.Source == Generated && c.Input.hasListOfAllowedValues() && c.Input.inferredType() == cty.String &&
		!slices.ContainsFunc(c.Input.literals, c.Value.RawEquals)
}

// ReadsEmptyCollectionWhileAnotherIsFilled reports whether the expression at exprRange reads a list or map variable
// that is left empty, in a test that gives elements to some other list or map variable. An error in such a test may be
// the test's fault and not the module's, because modules often expect two lists to have the same length.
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
	// Find the smallest subexpression that contains the start of exprRange and reads a variable. The first match is the
	// smallest, because s.subexpressions[node] lists inner subexpressions before outer ones.
	piece := slices.IndexFunc(s.subexpressions[node], func(part subexpressionDataflow) bool {
		return part.at.ContainsOffset(exprRange.Start.Byte) && len(part.dataflow.inputsRead()) > 0
	})
	return piece >= 0 && slices.ContainsFunc(set, fills) && slices.ContainsFunc(s.subexpressions[node][piece].dataflow.inputsRead(), leftEmpty)
}
