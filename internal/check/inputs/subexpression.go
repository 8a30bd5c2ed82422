package inputs

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// ExpressionDependencies describes which root variables (or attributes and elements of those variables) an expression,
// an argument or a block depends on.
type ExpressionDependencies struct {
	space *SearchSpace
	flow  *exprDataflow
}

// DependenciesOfArgumentsAndBlocks returns what the given arguments and blocks depend on, including everything nested
// in the blocks. It skips nil nodes.
func (s *SearchSpace) DependenciesOfArgumentsAndBlocks(nodes ...*eval.ExprOrBlockNode) ExpressionDependencies {
	flow := noDataflow
	for _, node := range nodes {
		if node != nil {
			flow = dataflowOfAlternatives(flow, s.cachedArgumentDependencies(node).dataflow, s.DependenciesOfArgumentsAndBlocks(node.Children...).flow)
		}
	}
	return ExpressionDependencies{s, flow}
}

// DependenciesOfExpression returns the inputs that the expression of one argument or block depends on. For a dynamic
// block, only the for_each expression counts, and the content block does not.
func (s *SearchSpace) DependenciesOfExpression(node *eval.ExprOrBlockNode) ExpressionDependencies {
	return ExpressionDependencies{s, s.cachedArgumentDependencies(node).dataflow}
}

// DependenciesOfSubexpressionAt returns what the smallest subexpression around a source range depends on. If no
// subexpression contains the range, it uses the whole argument.
func (s *SearchSpace) DependenciesOfSubexpressionAt(node *eval.ExprOrBlockNode, at hcl.Range) ExpressionDependencies {
	// The slice s.subexpressions[node] lists inner subexpressions before outer ones, so the first one that contains the
	// range is the smallest.
	for _, part := range s.subexpressions[node] {
		if !at.Empty() && part.at.Start.Byte <= at.Start.Byte && at.End.Byte <= part.at.End.Byte {
			return ExpressionDependencies{s, part.dataflow}
		}
	}
	return s.DependenciesOfArgumentsAndBlocks(node)
}

// InputsRead returns every variable, or attribute or element of a variable, that can change the expression's value.
func (d ExpressionDependencies) InputsRead() []*ModuleInput { return d.flow.inputsRead() }

// InputsReadOrNullObjectsAroundThem returns the same inputs as InputsRead, with one difference. If an input lies inside
// an object or a collection that is null or empty under the given values, the result has the outermost such one instead.
func (d ExpressionDependencies) InputsReadOrNullObjectsAroundThem(set InputSet) []*ModuleInput {
	var found inputList
	for _, in := range d.InputsRead() {
		for outer := in.Parent; outer != nil; outer = outer.Parent {
			value := d.space.valueOfInputOrItsDefault(outer, set)
			if value == cty.NilVal || value.IsNull() || !outer.Type.IsObjectType() && compare.IsNullOrZeroLength(value) {
				in = outer
			}
		}
		found = union(found, inputList{in})
	}
	return found
}

func (s *SearchSpace) valueOfInputOrItsDefault(in *ModuleInput, set InputSet) cty.Value {
	root := s.rootVariableOf(in)
	whole := s.variableValueConvertedToItsType(root, set.choicesForInputAndNestedInputs(root))
	if whole == nil {
		return cty.NilVal
	}
	return in.extractNestedValueFromWholeVariable(whole.Value)
}

// ReadsSeveralCollectionVariables reports whether the expression depends on the keys or the length of more than one
// list or map. A caller may have to keep such collections in step with each other.
func (d ExpressionDependencies) ReadsSeveralCollectionVariables() bool {
	isNoCollection := func(in *ModuleInput) bool { return !in.inferredType().IsCollectionType() }
	return len(slices.DeleteFunc(slices.Clone(d.InputsRead()), isNoCollection)) > 1
}

// InputsPassedUnchanged returns the variables and attributes that may end up unchanged as the expression's value or as
// one of its elements. For example, in [var.a, upper(var.b)] that is only var.a.
func (d ExpressionDependencies) InputsPassedUnchanged() []*ModuleInput { return d.flow.is }

// InputsFlowingIntoValue returns the variables and attributes whose content may end up in the expression's value,
// changed or not. It leaves out those that are only tested in a condition, such as var.on in `var.on ? var.a : null`.
func (d ExpressionDependencies) InputsFlowingIntoValue() []*ModuleInput {
	return union(d.flow.is, d.flow.from)
}

// MayComeFromFunctionOrResource reports whether the value may come from a function call or a resource's attribute,
// so that its structure cannot be told from the source.
func (d ExpressionDependencies) MayComeFromFunctionOrResource() bool { return d.flow.opaque }

// ReadsInputWithEdgeCaseValue reports whether the expression reads a variable whose value in set is an edge case that
// the module shows no sign of handling, such as a null that the module never checks for.
func (d ExpressionDependencies) ReadsInputWithEdgeCaseValue(set InputSet) bool {
	return slices.ContainsFunc(d.InputsRead(), func(in *ModuleInput) bool {
		return set.choicesForInputAndNestedInputs(d.space.rootVariableOf(in)).HasValueFromOrigin(Unexpected)
	})
}

// InputsWithGeneratedValue returns the inputs whose content or length the expression reads, and whose value in set is a
// sample that the check command made up.
func (d ExpressionDependencies) InputsWithGeneratedValue(set InputSet) []*ModuleInput {
	var generated inputList
	for _, in := range union(d.flow.is, d.flow.from, d.flow.sizes) {
		for _, part := range in.SelfAndAllNestedInputs() {
			if d.space.InputHasGeneratedValue(part, set) {
				generated = union(generated, inputList{part})
			}
		}
	}
	return generated
}

// CollectionInputsWithGeneratedLength returns the list, set and map variables that meet two conditions. The expression
// may return the variable unchanged, and the variable's length in the given test values was made up by
// the check command.
func (d ExpressionDependencies) CollectionInputsWithGeneratedLength(set InputSet) []*ModuleInput {
	return slices.DeleteFunc(slices.Clone(d.flow.is), func(in *ModuleInput) bool {
		return !in.inferredType().IsCollectionType() || !d.space.InputHasGeneratedValue(in, set)
	})
}

// MayContainKeysOfMapInput reports whether the expression's value may include the keys of a map variable. The check
// command tests a map with only a few fixed sample keys, so an error in such an expression might not occur
// with other keys.
func (d ExpressionDependencies) MayContainKeysOfMapInput() bool { return d.flow.holdsKeys }

// IncludesValueSetByModuleCaller reports whether the expression's value includes something that the module's caller
// passed in, if the caller passes the given variable values. A default that Terraform fills in for an optional
// attribute does not count as passed in.
func (d ExpressionDependencies) IncludesValueSetByModuleCaller(set InputSet) bool {
	return slices.ContainsFunc(d.InputsFlowingIntoValue(), func(in *ModuleInput) bool {
		value := d.space.ValueOfInput(in, set)
		return value != cty.NilVal && !value.IsNull() && !in.equalsDefaultValue(value)
	})
}

// OptionalInputsLeftUnset returns the optional variables and attributes that the expression uses, and that remain null
// or empty when the module is given these variable values.
// For a required attribute, the result has the optional object around it.
func (d ExpressionDependencies) OptionalInputsLeftUnset(set InputSet) []*ModuleInput {
	var unset inputList
	for _, in := range union(d.flow.is, d.flow.from, d.flow.sizes) {
		for in.Parent != nil && in.declared && in.isRequired() {
			in = in.Parent
		}
		isUndeclaredKey := !in.IsDeclaredInVariableType() && !in.IsCollectionElement()
		value := d.space.ValueOfInput(in, set)
		isSet := value != cty.NilVal && !compare.IsNullOrZeroLength(value)
		isGivenObject := value != cty.NilVal && !value.IsNull() && in.Type.IsObjectType() && !slices.Contains(d.flow.is, in)
		if mayBeLeftOut := in.IsEmptyByDefault() || isUndeclaredKey; mayBeLeftOut && !isSet && !isGivenObject {
			unset = union(unset, inputList{in})
		}
	}
	return unset
}

func (s *SearchSpace) rootVariableOf(in *ModuleInput) *ModuleInput { return s.roots[in.Variable] }

// ValueOfInput returns the value that one variable or attribute is given in a test. The parameter set holds all the
// variable values of that test. The result is cty.NilVal if the test leaves that variable or attribute out.
func (s *SearchSpace) ValueOfInput(in *ModuleInput, set InputSet) cty.Value {
	return in.extractNestedValueFromWholeVariable(s.rootVariableOf(in).valuePassedByModuleCaller(set))
}

// NewGeneratedValueChoice returns a test value that assigns the given value to a variable or attribute. The value need
// not be one of those that are normally tested. It is labelled as made up by the check command.
func (s *SearchSpace) NewGeneratedValueChoice(in *ModuleInput, value cty.Value) *InputValueChoice {
	return s.assignChoiceID(&InputValueChoice{Input: in, Value: value, Source: Generated})
}

// DefaultValueAsTestInput returns the default of an input as a value that a caller writes out. It returns nothing if the default is
// null, absent or secret.
func (s *SearchSpace) DefaultValueAsTestInput(in *ModuleInput) []*InputValueChoice {
	isSecret := slices.ContainsFunc(s.rootVariableOf(in).SelfAndAllNestedInputs(), func(part *ModuleInput) bool { return part.secret })
	if in.Default == cty.NilVal || in.Default.IsNull() || isSecret || in.isRestrictedToSingleValue() {
		return nil
	}
	return []*InputValueChoice{s.assignChoiceID(&InputValueChoice{Input: in, Value: in.Default, Source: FromModule})}
}

// NonEmptyValuesToTry returns test values for one variable or attribute, leaving out null and empty ones. The
// variable's usual test values come first, then a sample string in each known format (such as an ARN), and then each of
// extraValues that can be converted to the variable's type.
func (s *SearchSpace) NonEmptyValuesToTry(in *ModuleInput, extraValues ...string) []*InputValueChoice {
	choices := slices.Concat(in.Choices, in.alternatives)
	if in.inferredType().IsPrimitiveType() {
		for _, text := range extraValues {
			if value, err := convert.Convert(cty.StringVal(text), in.inferredType()); err == nil {
				choices = append(choices, s.NewGeneratedValueChoice(in, value))
			}
		}
	}
	return slices.DeleteFunc(choices, func(choice *InputValueChoice) bool { return compare.IsNullOrZeroLength(choice.Value) })
}

// TwoDistinctSampleValues returns two different sample values for an input. It returns nil if no two different
// values can be found, or if the input is neither a primitive nor a collection of primitives.
func (s *SearchSpace) TwoDistinctSampleValues(in *ModuleInput) []*InputValueChoice {
	if in.isRestrictedToSingleValue() {
		return nil
	}
	ty := in.inferredType()
	if ty.IsCollectionType() && len(in.children) == 1 && in.children[anyElement] != nil {
		ty = in.children[anyElement].inferredType()
	}
	first, second := in.sampleValue(0), in.sampleValue(1)
	// The code below checks that the two sample values differ. Before that, convert the second value to the variable's
	// type. Otherwise the string "0", taken from the variable's description, would seem to differ from the number 0.
	if converted, err := convert.Convert(second, in.inferredType()); err == nil && in.inferredType().IsPrimitiveType() {
		second = converted
	}
	if in.inferredType() == cty.Bool {
		first, second = cty.True, cty.False
	}
	if !ty.IsPrimitiveType() || first.RawEquals(second) {
		return nil
	}
	return []*InputValueChoice{s.NewGeneratedValueChoice(in, first), s.NewGeneratedValueChoice(in, second)}
}
