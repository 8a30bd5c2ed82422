package inputs

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// use is how one node depends on the inputs.
type use struct {
	dataflow    *dataflow
	reads       inputList
	choices     []*Choice
	passThrough bool
}

func (s *Space) use(node *eval.Node) *use {
	value := s.dataflow(node)
	result := &use{dataflow: value.flat(), reads: value.reads(), passThrough: value.passesThrough()}
	if node.Role == eval.DynamicBlock {
		result.passThrough = s.isPassThroughBlock(node)
	}
	// A value that is used as a whole depends on all its parts, unless it is only passed to a child module.
	whole := result.dataflow.from
	if node.Role == eval.Argument && node.Field != nil {
		whole = union(whole, result.dataflow.is)
	}
	var relevant inputList
	for _, in := range whole {
		relevant = union(relevant, in.WithDescendants())
	}
	for _, in := range result.reads {
		for ; in != nil; in = in.Parent {
			relevant = union(relevant, inputList{in})
		}
	}
	for _, in := range slices.SortedFunc(slices.Values(relevant), func(a, b *Input) int { return cmp.Compare(a.id, b.id) }) {
		result.choices = append(result.choices, in.Choices...)
	}
	// Unexpected values mostly give notes, so they go last.
	expected := slices.DeleteFunc(slices.Clone(result.choices), (*Choice).IsUnexpected)
	unexpected := slices.DeleteFunc(result.choices, func(choice *Choice) bool { return !choice.IsUnexpected() })
	result.choices = append(expected, unexpected...)
	return result
}

// isPassThroughBlock reports whether a dynamic block is there just when the input that fills it is.
func (s *Space) isPassThroughBlock(block *eval.Node) bool {
	content := s.dataflow(block).flat().is
	var collect func(nodes []*eval.Node)
	collect = func(nodes []*eval.Node) {
		for _, node := range nodes {
			content = union(content, s.dataflow(node).flat().is)
			collect(node.Children)
		}
	}
	collect(block.Children)
	conditions := s.dataflow(block).reads()
	isSwitch := func(in *Input) bool { return in.Type == cty.Bool }
	return len(conditions) > 0 && allRelated(conditions, content) && !slices.ContainsFunc(conditions, isSwitch)
}

// Repetitions returns the nodes that decide whether a node is evaluated at all.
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

func (s *Space) noteCondition(condition *eval.Node) {
	for _, node := range append(Repetitions(condition), condition) {
		for _, in := range s.dataflow(node).reads() {
			if !slices.Contains(s.conditions[in.Variable], condition) {
				s.conditions[in.Variable] = append(s.conditions[in.Variable], condition)
			}
		}
	}
}

// Conditions returns the validations and preconditions whose answer a set can change.
func (s *Space) Conditions(set Set) []*eval.Node {
	var conditions []*eval.Node
	for i, choice := range set {
		if i == 0 || choice.Input.Variable != set[i-1].Input.Variable {
			conditions = append(conditions, s.conditions[choice.Input.Variable]...)
		}
	}
	return conditions
}

var unused = &use{dataflow: noDataflow}

func (s *Space) useOf(node *eval.Node) *use { return cmp.Or(s.uses[node], unused) }

// Choices returns the choices that can change a node's value, the unexpected ones last.
func (s *Space) Choices(node *eval.Node) []*Choice { return s.useOf(node).choices }

// Alternatives returns other strings to try for the generated values that flow into a node.
func (s *Space) Alternatives(node *eval.Node) []*Choice {
	var alternatives []*Choice
	for _, in := range s.useOf(node).flows() {
		alternatives = append(alternatives, in.alternatives...)
	}
	return alternatives
}

func (u *use) flows() inputList { return union(u.dataflow.is, u.dataflow.from) }

// ReadsFile reports whether a node's value may hold the content of a file.
func (s *Space) ReadsFile(node *eval.Node) bool { return s.useOf(node).dataflow.file }

// RequiredBy returns the choices for the required variables that a node depends on.
func (s *Space) RequiredBy(node *eval.Node) []*Choice {
	return slices.DeleteFunc(slices.Clone(s.Choices(node)), func(choice *Choice) bool {
		return !s.rootOf(choice.Input).required()
	})
}

// HasRequired reports whether any variable lacks a default.
func (s *Space) HasRequired() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.roots)), (*Input).required)
}

// CouldBeSet reports whether an input that is null or empty by default flows into a node.
func (s *Space) CouldBeSet(node *eval.Node) bool {
	return slices.ContainsFunc(s.useOf(node).flows(), (*Input).OffByDefault)
}

// FedByOptIn reports whether a node has a value only because the set gives one to an input that is
// null or empty by default, and that feeds the node.
func (s *Space) FedByOptIn(node *eval.Node, set Set) bool {
	use := s.useOf(node)
	feeding := use.flows()
	if use.passThrough || len(use.reads) == 1 {
		feeding = use.reads
	}
	for _, in := range feeding {
		for ; in != nil; in = in.Parent {
			if in.OffByDefault() && len(set.within(in)) > 0 {
				return true
			}
			// An attribute's own default is set by the module, even inside an input that the caller opts into.
			if in.Default != cty.NilVal {
				break
			}
		}
	}
	return false
}
