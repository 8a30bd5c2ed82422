package inputs

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// argumentDependencies describes which variables one argument or block depends on, and lists the variable values to try
// in order to change that argument or block.
type argumentDependencies struct {
	dataflow    *exprDataflow
	reads       inputList
	choices     []*InputValueChoice
	passThrough bool
}

func (s *SearchSpace) computeArgumentDependencies(node *eval.ExprOrBlockNode) *argumentDependencies {
	value := s.dataflowOfNode(node)
	result := &argumentDependencies{
		dataflow:    value.withNestedDataflowsFlattened(),
		reads:       value.inputsRead(),
		passThrough: value.onlyPassesVariableThroughOrIsEmpty(),
	}
	if node.Role == eval.DynamicBlock {
		result.passThrough = s.isDynamicBlockEnabledOnlyByInputsItUses(node)
	}
	// whole lists the variables that the argument uses in their entirety, as in jsonencode(var.x). Every attribute of
	// such a variable can affect the argument. A variable that is merely passed on to a child module does not belong in
	// this list, because the child module may read only some of its attributes.
	whole := result.dataflow.from
	if node.Role == eval.Argument && node.Field != nil {
		whole = union(whole, result.dataflow.is)
	}
	relevant := result.reads
	for _, in := range whole {
		relevant = union(relevant, in.SelfAndAllNestedInputs())
	}
	for _, in := range relevant.withEnclosingInputs() {
		result.choices = append(result.choices, in.Choices...)
	}
	// Reorder the test values so that unhandled edge cases come last, such as a null that the module never checks for.
	// Those values are the least useful to test, because their failures are mostly reported at the lowest severity.
	expected := slices.DeleteFunc(slices.Clone(result.choices), (*InputValueChoice).IsEdgeCaseModuleNeverChecksFor)
	unexpected := slices.DeleteFunc(result.choices, func(choice *InputValueChoice) bool { return !choice.IsEdgeCaseModuleNeverChecksFor() })
	result.choices = append(expected, unexpected...)
	return result
}

// isDynamicBlockEnabledOnlyByInputsItUses reports whether a dynamic block's for_each reads only variables that are also
// used in the block's content, as with `for_each = var.rules`. It returns false if a separate flag, such as
// var.enabled, decides whether the block exists.
func (s *SearchSpace) isDynamicBlockEnabledOnlyByInputsItUses(block *eval.ExprOrBlockNode) bool {
	content := s.dataflowOfNode(block).withNestedDataflowsFlattened().is
	for node := range block.Descendants {
		content = union(content, s.dataflowOfNode(node).withNestedDataflowsFlattened().is)
	}
	conditions := s.dataflowOfNode(block).inputsRead()
	isSwitch := func(in *ModuleInput) bool { return in.Type == cty.Bool }
	return len(conditions) > 0 && eachInputContainsOrIsNestedInAnyOf(conditions, content) && !slices.ContainsFunc(conditions, isSwitch)
}

// EnclosingBlockCountAndForEachNodes returns everything that decides whether an argument is evaluated at all: the
// blocks that enclose the argument, the count or for_each of the argument's resource, and the count or for_each of each
// enclosing module call.
func EnclosingBlockCountAndForEachNodes(node *eval.ExprOrBlockNode) []*eval.ExprOrBlockNode {
	var repetitions []*eval.ExprOrBlockNode
	for block := node.Parent; block != nil; block = block.Parent {
		repetitions = append(repetitions, block)
	}
	for owner := node.Owner; owner != nil; owner = owner.Module.Call {
		if owner.Repetition != nil && owner.Repetition != node {
			repetitions = append(repetitions, owner.Repetition)
		}
	}
	return repetitions
}

func (s *SearchSpace) indexConditionByVariablesItReads(condition *eval.ExprOrBlockNode) {
	for _, node := range append(EnclosingBlockCountAndForEachNodes(condition), condition) {
		for _, in := range s.dataflowOfNode(node).inputsRead() {
			if !slices.Contains(s.conditions[in.Variable], condition) {
				s.conditions[in.Variable] = append(s.conditions[in.Variable], condition)
			}
		}
	}
}

// ValidationsAndPreconditionsAffectedBy returns the validations and preconditions that depend on any of the variables
// that have a value in set.
func (s *SearchSpace) ValidationsAndPreconditionsAffectedBy(set InputSet) []*eval.ExprOrBlockNode {
	var conditions []*eval.ExprOrBlockNode
	for i, choice := range set {
		if i == 0 || choice.Input.Variable != set[i-1].Input.Variable {
			conditions = append(conditions, s.conditions[choice.Input.Variable]...)
		}
	}
	return conditions
}

var unused = &argumentDependencies{dataflow: noDataflow}

func (s *SearchSpace) cachedArgumentDependencies(node *eval.ExprOrBlockNode) *argumentDependencies {
	return cmp.Or(s.uses[node], unused)
}

// InputValuesToTryForArgument returns the variable values to test in order to change an argument or block. Edge
// cases that the module shows no sign of handling, such as a null that it never checks for, come last.
func (s *SearchSpace) InputValuesToTryForArgument(node *eval.ExprOrBlockNode) []*InputValueChoice {
	return s.cachedArgumentDependencies(node).choices
}

// SampleStringsInAllFormatsForArgument returns sample strings in many formats, such as an ARN or a URL, for the inputs
// that an argument uses. They are tried in place of the sample values that the check command first made up
// for those inputs.
func (s *SearchSpace) SampleStringsInAllFormatsForArgument(node *eval.ExprOrBlockNode) []*InputValueChoice {
	var alternatives []*InputValueChoice
	for _, in := range s.cachedArgumentDependencies(node).inputsFlowingIntoValue() {
		alternatives = append(alternatives, in.alternatives...)
	}
	return alternatives
}

func (u *argumentDependencies) inputsFlowingIntoValue() inputList {
	return union(u.dataflow.is, u.dataflow.from)
}

// ArgumentMayIncludeFileContent reports whether an argument's value may include the content of a file.
func (s *SearchSpace) ArgumentMayIncludeFileContent(node *eval.ExprOrBlockNode) bool {
	return s.cachedArgumentDependencies(node).dataflow.file
}

// ValuesToTryForRequiredVariables returns the values to test the module with for each required variable that the
// given argument or condition depends on.
func (s *SearchSpace) ValuesToTryForRequiredVariables(node *eval.ExprOrBlockNode) []*InputValueChoice {
	return slices.DeleteFunc(slices.Clone(s.InputValuesToTryForArgument(node)), func(choice *InputValueChoice) bool {
		return !s.rootVariableOf(choice.Input).isRequired()
	})
}

// HasRequiredVariable reports whether the module has a variable that callers must set.
func (s *SearchSpace) HasRequiredVariable() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.roots)), (*ModuleInput).isRequired)
}

// ReadsInputThatDefaultsToEmpty reports whether an argument's value comes from an input that is null or empty by
// default.
func (s *SearchSpace) ReadsInputThatDefaultsToEmpty(node *eval.ExprOrBlockNode) bool {
	return slices.ContainsFunc(s.cachedArgumentDependencies(node).inputsFlowingIntoValue(), (*ModuleInput).IsEmptyByDefault)
}

// IsArgumentSetOnlyByOptionalInput reports whether an argument is set only because the module's caller gave a value to
// a variable or attribute that is null or empty by default.
func (s *SearchSpace) IsArgumentSetOnlyByOptionalInput(node *eval.ExprOrBlockNode, set InputSet) bool {
	use := s.cachedArgumentDependencies(node)
	feeding := use.inputsFlowingIntoValue()
	if use.passThrough || len(use.reads) == 1 {
		feeding = use.reads
	}
	for _, in := range feeding {
		for ; in != nil; in = in.Parent {
			if in.IsEmptyByDefault() && len(set.choicesForInputAndNestedInputs(in)) > 0 {
				return true
			}
			// This loop walks outwards from an attribute to its variable, looking for an optional value that the
			// module's caller has set. Stop at an attribute that has a default. The module supplies that attribute's
			// value, so it does not matter whether the caller set the enclosing object.
			if in.Default != cty.NilVal {
				break
			}
		}
	}
	return false
}
