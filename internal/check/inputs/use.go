package inputs

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// nodeInputs describes how one argument or block depends on the inputs, and lists the candidate values that can
// change it.
type nodeInputs struct {
	dataflow    *dataflow
	reads       inputList
	choices     []*Choice
	passThrough bool
}

func (s *Space) findNodeInputs(node *eval.Node) *nodeInputs {
	value := s.dataflow(node)
	result := &nodeInputs{dataflow: value.withoutStructure(), reads: value.inputsRead(), passThrough: value.passesThrough()}
	if node.Role == eval.DynamicBlock {
		result.passThrough = s.isPassThroughBlock(node)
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
	expected := slices.DeleteFunc(slices.Clone(result.choices), (*Choice).IsUnexpected)
	unexpected := slices.DeleteFunc(result.choices, func(choice *Choice) bool { return !choice.IsUnexpected() })
	result.choices = append(expected, unexpected...)
	return result
}

// isPassThroughBlock reports whether a dynamic block's presence depends only on the inputs that also fill its
// content, and on no separate flag.
func (s *Space) isPassThroughBlock(block *eval.Node) bool {
	content := s.dataflow(block).withoutStructure().is
	for node := range block.Descendants {
		content = union(content, s.dataflow(node).withoutStructure().is)
	}
	conditions := s.dataflow(block).inputsRead()
	isSwitch := func(in *Input) bool { return in.Type == cty.Bool }
	return len(conditions) > 0 && allRelated(conditions, content) && !slices.ContainsFunc(conditions, isSwitch)
}

// Repetitions returns what decides whether an argument is evaluated at all: its enclosing blocks, and the count or
// for_each of its resource and of each enclosing module call.
func Repetitions(node *eval.Node) []*eval.Node {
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

func (s *Space) indexConditionByVariable(condition *eval.Node) {
	for _, node := range append(Repetitions(condition), condition) {
		for _, in := range s.dataflow(node).inputsRead() {
			if !slices.Contains(s.conditions[in.Variable], condition) {
				s.conditions[in.Variable] = append(s.conditions[in.Variable], condition)
			}
		}
	}
}

// Conditions returns the validations and preconditions that depend on a variable which the input set changes.
func (s *Space) Conditions(set Set) []*eval.Node {
	var conditions []*eval.Node
	for i, choice := range set {
		if i == 0 || choice.Input.Variable != set[i-1].Input.Variable {
			conditions = append(conditions, s.conditions[choice.Input.Variable]...)
		}
	}
	return conditions
}

var unused = &nodeInputs{dataflow: noDataflow}

func (s *Space) inputsOfNode(node *eval.Node) *nodeInputs { return cmp.Or(s.uses[node], unused) }

// Choices returns the candidate input values that can change an argument or block. Those that the module does not
// expect come last.
func (s *Space) Choices(node *eval.Node) []*Choice { return s.inputsOfNode(node).choices }

// Alternatives returns sample strings in other formats, to try in place of the made-up values that feed an
// argument.
func (s *Space) Alternatives(node *eval.Node) []*Choice {
	var alternatives []*Choice
	for _, in := range s.inputsOfNode(node).contentSources() {
		alternatives = append(alternatives, in.alternatives...)
	}
	return alternatives
}

func (u *nodeInputs) contentSources() inputList { return union(u.dataflow.is, u.dataflow.from) }

// ReadsFile reports whether an argument's value may include the content of a file.
func (s *Space) ReadsFile(node *eval.Node) bool { return s.inputsOfNode(node).dataflow.file }

// RequiredVariableChoices returns the candidate values for the required variables that an argument or condition
// depends on.
func (s *Space) RequiredVariableChoices(node *eval.Node) []*Choice {
	return slices.DeleteFunc(slices.Clone(s.Choices(node)), func(choice *Choice) bool {
		return !s.rootOf(choice.Input).isRequired()
	})
}

// HasRequiredVariable reports whether the module has a variable that callers must set.
func (s *Space) HasRequiredVariable() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.roots)), (*Input).isRequired)
}

// ReadsEmptyByDefault reports whether an argument's value comes from an input that is null or empty by default.
func (s *Space) ReadsEmptyByDefault(node *eval.Node) bool {
	return slices.ContainsFunc(s.inputsOfNode(node).contentSources(), (*Input).IsEmptyByDefault)
}

// FedByOptIn reports whether an argument is set only because the caller opted in, by giving a value to an input
// that is null or empty by default.
func (s *Space) FedByOptIn(node *eval.Node, set Set) bool {
	use := s.inputsOfNode(node)
	feeding := use.contentSources()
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
