package inputs

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Dependencies describes which root variables, or parts of them, a subexpression, an argument or a block depends
// on.
type Dependencies struct {
	space *SearchSpace
	flow  *exprDataflow
}

// DependenciesOf returns what the given arguments and blocks depend on, including everything nested in the blocks.
// It skips nil nodes.
func (s *SearchSpace) DependenciesOf(nodes ...*eval.Node) Dependencies {
	flow := noDataflow
	for _, node := range nodes {
		if node != nil {
			flow = dataflowOfAlternatives(flow, s.inputsOfNode(node).dataflow, s.DependenciesOf(node.Children...).flow)
		}
	}
	return Dependencies{s, flow}
}

// DependenciesOfExpression returns what a node's own expression depends on. For a dynamic block that is its
// for_each, without its content.
func (s *SearchSpace) DependenciesOfExpression(node *eval.Node) Dependencies {
	return Dependencies{s, s.inputsOfNode(node).dataflow}
}

// DependenciesOfRange returns what the smallest subexpression around a source range depends on. If no
// subexpression contains the range, it uses the whole argument.
func (s *SearchSpace) DependenciesOfRange(node *eval.Node, at hcl.Range) Dependencies {
	// Inner subexpressions are recorded before outer ones, so the first match is the innermost.
	for _, part := range s.subexpressions[node] {
		if !at.Empty() && part.at.Start.Byte <= at.Start.Byte && at.End.Byte <= part.at.End.Byte {
			return Dependencies{s, part.dataflow}
		}
	}
	return s.DependenciesOf(node)
}

// InputsRead returns every input that can change the value.
func (d Dependencies) InputsRead() []*Input { return d.flow.inputsRead() }

// InputsPassedUnchanged returns the inputs that may become the value, or one of its elements, without being changed.
func (d Dependencies) InputsPassedUnchanged() []*Input { return d.flow.is }

// InputsSupplyingContent returns the inputs whose content may end up in the value, changed or not. It leaves out those
// that are only tested in a condition.
func (d Dependencies) InputsSupplyingContent() []*Input { return union(d.flow.is, d.flow.from) }

// MayComeFromFunctionOrResource reports whether the value may come from a function call or a resource's attribute,
// so that its structure cannot be told from the source.
func (d Dependencies) MayComeFromFunctionOrResource() bool { return d.flow.opaque }

// ReadsValueUnexpectedByModule reports whether the expression reads a variable to which the input set gives a null,
// a length or a structure that the module does not expect.
func (d Dependencies) ReadsValueUnexpectedByModule(set InputSet) bool {
	return slices.ContainsFunc(d.InputsRead(), func(in *Input) bool { return set.choicesFor(d.space.rootVariableOf(in)).HasValueFromOrigin(Unexpected) })
}

// InputsWithGeneratedValue returns the inputs whose content or length the expression reads, and that have a
// generated value in this input set.
func (d Dependencies) InputsWithGeneratedValue(set InputSet) []*Input {
	var generated inputList
	for _, in := range union(d.flow.is, d.flow.from, d.flow.sizes) {
		for _, part := range in.WithDescendants() {
			if d.space.HasGeneratedValue(part, set) {
				generated = union(generated, inputList{part})
			}
		}
	}
	return generated
}

// CollectionsWithGeneratedLength returns the collection inputs that the expression may pass on unchanged, and that
// have a generated length in this input set: the search chose how many elements they have.
func (d Dependencies) CollectionsWithGeneratedLength(set InputSet) []*Input {
	return slices.DeleteFunc(slices.Clone(d.flow.is), func(in *Input) bool {
		return !in.inferredType().IsCollectionType() || !d.space.HasGeneratedValue(in, set)
	})
}

// MayContainKeysOfMapInput reports whether the value may include the keys of a map input. The search tries only a
// few keys.
func (d Dependencies) MayContainKeysOfMapInput() bool { return d.flow.holdsKeys }

// HoldsCallersValue reports whether, under an input set, the expression's value includes something that the
// module's caller wrote. The default of an optional attribute does not count, even inside an object that the
// caller wrote.
func (d Dependencies) HoldsCallersValue(set InputSet) bool {
	return slices.ContainsFunc(d.InputsSupplyingContent(), func(in *Input) bool {
		value := d.space.ValueOf(in, set)
		return value != cty.NilVal && !value.IsNull() && !in.isDefault(value)
	})
}

// UnsetInputs returns the optional inputs that the value is built from and that an input set leaves null or empty.
func (d Dependencies) UnsetInputs(set InputSet) []*Input {
	return slices.DeleteFunc(slices.Clone(union(d.flow.is, d.flow.from, d.flow.sizes)), func(in *Input) bool {
		isUndeclaredKey := !in.IsDeclaredInVariableType() && !in.IsCollectionElement()
		value := d.space.ValueOf(in, set)
		isSet := value != cty.NilVal && !compare.IsBlank(value)
		mayBeLeftOut := in.IsEmptyByDefault() || isUndeclaredKey
		return isSet || !mayBeLeftOut
	})
}

func (s *SearchSpace) rootVariableOf(in *Input) *Input { return s.roots[in.Variable] }

// ValueOf returns the value that a caller would write for an input under an input set, or cty.NilVal if the caller
// would leave it out.
func (s *SearchSpace) ValueOf(in *Input, set InputSet) cty.Value {
	return in.extractFromVariableValue(s.rootVariableOf(in).valueCallerWouldWrite(set))
}

// NewChoice returns a choice that gives an input any value, not just one of its usual candidates. The value counts
// as made up by check.
func (s *SearchSpace) NewChoice(in *Input, value cty.Value) *ValueChoice {
	return s.assignChoiceID(&ValueChoice{Input: in, Value: value, Source: Generated})
}

// NonEmptyChoices returns the values to try for an input that are neither null nor empty: its usual candidates,
// then a sample string in each format, then those of the given texts that fit its type.
func (s *SearchSpace) NonEmptyChoices(in *Input, texts ...string) []*ValueChoice {
	choices := slices.Concat(in.Choices, in.alternatives)
	if in.inferredType().IsPrimitiveType() {
		for _, text := range texts {
			if value, err := convert.Convert(cty.StringVal(text), in.inferredType()); err == nil {
				choices = append(choices, s.NewChoice(in, value))
			}
		}
	}
	return slices.DeleteFunc(choices, func(choice *ValueChoice) bool { return compare.IsBlank(choice.Value) })
}

// TwoDistinctChoices returns two different values for an input. It returns nil if there are not two, or if the
// input is neither a primitive nor a collection of primitives.
func (s *SearchSpace) TwoDistinctChoices(in *Input) []*ValueChoice {
	if in.isPinnedToOneValue() {
		return nil
	}
	ty := in.inferredType()
	if ty.IsCollectionType() && len(in.children) == 1 && in.children[anyElement] != nil {
		ty = in.children[anyElement].inferredType()
	}
	first, second := in.sampleValue(0), in.sampleValue(1)
	// Convert before comparing, because the string "0" from a description and the number 0 are the same value.
	if converted, err := convert.Convert(second, in.inferredType()); err == nil && in.inferredType().IsPrimitiveType() {
		second = converted
	}
	if in.inferredType() == cty.Bool {
		first, second = cty.True, cty.False
	}
	if !ty.IsPrimitiveType() || first.RawEquals(second) {
		return nil
	}
	return []*ValueChoice{s.NewChoice(in, first), s.NewChoice(in, second)}
}
