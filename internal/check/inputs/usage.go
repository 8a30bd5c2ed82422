package inputs

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// InputUsage records where each input is finally used: in a resource, a count or for_each, a condition, a provider
// block or an output of the root module. Local values and module arguments do not count as uses, because they only
// pass the input on.
type InputUsage struct {
	// readers holds, for each input, the arguments and conditions that depend on it or on a part of it.
	readers map[*Input][]*eval.Node
	// whole holds the inputs that are used as a whole, as by jsonencode, so that every attribute in them may
	// matter.
	whole map[*Input]bool
}

// FindInputUsage works out where each input is finally used. untraced lists the variables and other objects that are
// referred to in places which check does not evaluate, such as a provisioner. Every input that feeds those counts
// as used.
func (s *SearchSpace) FindInputUsage(program *eval.Program, untraced []*eval.Object) *InputUsage {
	u := &InputUsage{readers: map[*Input][]*eval.Node{}, whole: map[*Input]bool{}}
	for _, object := range program.Objects {
		for node := range object.AllNodes() {
			isRootOutput := object.Kind == eval.Output && object.Module == program.Root
			if object.Kind == eval.Resource || isRootOutput || node == object.Repetition {
				u.recordInputsUsedByNode(node, s.dataflowOfNode(node).withPartsMergedIntoWhole(), node.Role == eval.Argument)
			}
		}
		for _, condition := range object.Conditions {
			// A variable's own validation does not count as a use of that variable.
			others := slices.DeleteFunc(slices.Clone(s.dataflowOfNode(condition).inputsRead()), func(in *Input) bool { return in.Variable == object })
			u.recordInputsUsedByNode(condition, &exprDataflow{from: others}, true)
		}
	}
	for _, node := range program.ProviderArguments {
		u.recordInputsUsedByNode(node, s.dataflowOfNode(node).withPartsMergedIntoWhole(), true)
	}
	for _, object := range untraced {
		flows := []*exprDataflow{s.dataflowOfNamedValue(object)}
		for node := range object.AllNodes() {
			flows = append(flows, s.dataflowOfNode(node))
		}
		for _, in := range dataflowComputedFrom(flows...).inputsRead() {
			u.whole[in] = true
		}
	}
	return u
}

func (u *InputUsage) recordInputsUsedByNode(node *eval.Node, flow *exprDataflow, takesWhole bool) {
	for _, in := range flow.inputsRead() {
		if isTakenWhole := takesWhole && slices.Contains(flow.is, in); isTakenWhole || in.inspected || slices.Contains(flow.from, in) {
			u.whole[in] = true
		}
		for ; in != nil; in = in.Parent {
			if readers := u.readers[in]; len(readers) == 0 || readers[len(readers)-1] != node {
				u.readers[in] = append(readers, node)
			}
		}
	}
}

// NodesReadingInput returns the arguments, blocks and conditions that depend on an input or on a part of it.
func (u *InputUsage) NodesReadingInput(in *Input) []*eval.Node { return u.readers[in] }

// IsInsideValueUsedAsWhole reports whether the input lies inside an object or collection that is used as a whole, as by
// jsonencode.
func (u *InputUsage) IsInsideValueUsedAsWhole(in *Input) bool {
	if in.Parent == nil {
		return false
	}
	return u.whole[in.Parent] || u.IsInsideValueUsedAsWhole(in.Parent)
}

// IsUnused reports whether nothing can depend on an input.
func (u *InputUsage) IsUnused(in *Input) bool {
	usedWhole := slices.ContainsFunc(in.WithDescendants(), func(part *Input) bool { return u.whole[part] })
	return len(u.readers[in]) == 0 && !usedWhole && !u.IsInsideValueUsedAsWhole(in)
}

// maxCombinations limits how many input sets AllInputCombinationsForArgument may return.
const maxCombinations = 600

// AllInputCombinationsForArgument returns the seed inputs combined with every combination of candidate values for
// the inputs that an argument reads, leaving the input except alone. It returns false if there are too many, or if
// the candidates may miss a case, as when a condition matches a string against a pattern.
func (s *SearchSpace) AllInputCombinationsForArgument(seed InputSet, node *eval.Node, except *Input) ([]InputSet, bool) {
	for _, in := range s.inputsOfNode(node).reads {
		isMatchedAsText := in.inspected && in.inferredType() != cty.Bool
		if isMatchedAsText || in.isPinnedToOneValue() {
			return nil, false
		}
	}
	sets := []InputSet{seed}
	for _, in := range s.inputsOfNode(node).reads.withAncestors() {
		if in == except {
			continue
		}
		for _, set := range sets {
			for _, choice := range in.Choices {
				if !choice.IsNullThatModuleNeverTests() {
					sets = append(sets, set.With(choice))
				}
			}
			if len(sets) > maxCombinations {
				return nil, false
			}
		}
	}
	return sets, true
}
