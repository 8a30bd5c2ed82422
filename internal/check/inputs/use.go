package inputs

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// argumentDependencies describes how one argument or block depends on the inputs, and lists the candidate values
// that can change it.
type argumentDependencies struct {
	dataflow    *exprDataflow
	reads       inputList
	choices     []*ValueChoice
	passThrough bool
}

func (s *SearchSpace) findNodeInputs(node *eval.Node) *argumentDependencies {
	value := s.dataflowOfNode(node)
	result := &argumentDependencies{dataflow: value.withPartsMergedIntoWhole(), reads: value.inputsRead(), passThrough: value.isUnchangedInputOrEmpty()}
	if node.Role == eval.DynamicBlock {
		result.passThrough = s.isBlockSwitchedOnlyByItsOwnContent(node)
	}
	// If an input is used as a whole, the values of all its attributes matter too. That is not so if it is only
	// passed to a child module, which reads the attributes that it needs.
	whole := result.dataflow.from
	if node.Role == eval.Argument && node.Field != nil {
		whole = union(whole, result.dataflow.is)
	}
	relevant := result.reads
	for _, in := range whole {
		relevant = union(relevant, in.WithDescendants())
	}
	for _, in := range relevant.withAncestors() {
		result.choices = append(result.choices, in.Choices...)
	}
	// Values that the module does not expect mostly lead to notes, so they are tried last.
	expected := slices.DeleteFunc(slices.Clone(result.choices), (*ValueChoice).IsUnexpectedByModule)
	unexpected := slices.DeleteFunc(result.choices, func(choice *ValueChoice) bool { return !choice.IsUnexpectedByModule() })
	result.choices = append(expected, unexpected...)
	return result
}

// isBlockSwitchedOnlyByItsOwnContent reports whether a dynamic block's presence depends only on the inputs that
// also fill its content, and on no separate flag.
func (s *SearchSpace) isBlockSwitchedOnlyByItsOwnContent(block *eval.Node) bool {
	content := s.dataflowOfNode(block).withPartsMergedIntoWhole().is
	for node := range block.Descendants {
		content = union(content, s.dataflowOfNode(node).withPartsMergedIntoWhole().is)
	}
	conditions := s.dataflowOfNode(block).inputsRead()
	isSwitch := func(in *Input) bool { return in.Type == cty.Bool }
	return len(conditions) > 0 && eachContainsOrIsWithinAnother(conditions, content) && !slices.ContainsFunc(conditions, isSwitch)
}

// EnclosingBlocksCountsAndForEaches returns what decides whether an argument is evaluated at all: its enclosing
// blocks, and the count or for_each of its resource and of each enclosing module call.
func EnclosingBlocksCountsAndForEaches(node *eval.Node) []*eval.Node {
	var repetitions []*eval.Node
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

func (s *SearchSpace) indexConditionByVariable(condition *eval.Node) {
	for _, node := range append(EnclosingBlocksCountsAndForEaches(condition), condition) {
		for _, in := range s.dataflowOfNode(node).inputsRead() {
			if !slices.Contains(s.conditions[in.Variable], condition) {
				s.conditions[in.Variable] = append(s.conditions[in.Variable], condition)
			}
		}
	}
}

// ConditionsAffectedBy returns the validations and preconditions that depend on a variable which the input set changes.
func (s *SearchSpace) ConditionsAffectedBy(set InputSet) []*eval.Node {
	var conditions []*eval.Node
	for i, choice := range set {
		if i == 0 || choice.Input.Variable != set[i-1].Input.Variable {
			conditions = append(conditions, s.conditions[choice.Input.Variable]...)
		}
	}
	return conditions
}

var unused = &argumentDependencies{dataflow: noDataflow}

func (s *SearchSpace) inputsOfNode(node *eval.Node) *argumentDependencies {
	return cmp.Or(s.uses[node], unused)
}

// ChoicesAffectingNode returns the candidate input values that can change an argument or block. Those that the
// module does not expect come last.
func (s *SearchSpace) ChoicesAffectingNode(node *eval.Node) []*ValueChoice {
	return s.inputsOfNode(node).choices
}

// OtherStringFormatChoices returns sample strings in other formats, to try in place of the made-up values that feed an
// argument.
func (s *SearchSpace) OtherStringFormatChoices(node *eval.Node) []*ValueChoice {
	var alternatives []*ValueChoice
	for _, in := range s.inputsOfNode(node).inputsSupplyingContent() {
		alternatives = append(alternatives, in.alternatives...)
	}
	return alternatives
}

func (u *argumentDependencies) inputsSupplyingContent() inputList {
	return union(u.dataflow.is, u.dataflow.from)
}

// ReadsFile reports whether an argument's value may include the content of a file.
func (s *SearchSpace) ReadsFile(node *eval.Node) bool { return s.inputsOfNode(node).dataflow.file }

// RequiredVariableChoices returns the candidate values for the required variables that an argument or condition
// depends on.
func (s *SearchSpace) RequiredVariableChoices(node *eval.Node) []*ValueChoice {
	return slices.DeleteFunc(slices.Clone(s.ChoicesAffectingNode(node)), func(choice *ValueChoice) bool {
		return !s.rootVariableOf(choice.Input).isRequired()
	})
}

// HasRequiredVariable reports whether the module has a variable that callers must set.
func (s *SearchSpace) HasRequiredVariable() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.roots)), (*Input).isRequired)
}

// ReadsInputThatDefaultsToEmpty reports whether an argument's value comes from an input that is null or empty by
// default.
func (s *SearchSpace) ReadsInputThatDefaultsToEmpty(node *eval.Node) bool {
	return slices.ContainsFunc(s.inputsOfNode(node).inputsSupplyingContent(), (*Input).IsEmptyByDefault)
}

// IsArgumentSetOnlyByOptionalInput reports whether an argument is set only because the caller opted in, by giving a
// value to an input that is null or empty by default.
func (s *SearchSpace) IsArgumentSetOnlyByOptionalInput(node *eval.Node, set InputSet) bool {
	use := s.inputsOfNode(node)
	feeding := use.inputsSupplyingContent()
	if use.passThrough || len(use.reads) == 1 {
		feeding = use.reads
	}
	for _, in := range feeding {
		for ; in != nil; in = in.Parent {
			if in.IsEmptyByDefault() && len(set.choicesFor(in)) > 0 {
				return true
			}
			// Stop at an attribute that has a default. Its value comes from the module, even if the caller opted
			// into the object around it.
			if in.Default != cty.NilVal {
				break
			}
		}
	}
	return false
}
