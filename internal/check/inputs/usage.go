package inputs

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Usage records where each input is finally used: in a resource, a count or for_each, a condition, a provider
// block or an output of the root module. Local values and module arguments do not count as uses, because they only
// pass the input on.
type Usage struct {
	// readers holds, for each input, the arguments and conditions that depend on it or on a part of it.
	readers map[*Input][]*eval.Node
	// whole holds the inputs that are used as a whole, as by jsonencode, so that every attribute in them may
	// matter.
	whole map[*Input]bool
}

// Usage works out where each input is finally used. untraced lists the variables and other objects that are
// referred to in places which check does not evaluate, such as a provisioner. Every input that feeds those counts
// as used.
func (s *Space) Usage(program *eval.Program, untraced []*eval.Object) *Usage {
	u := &Usage{readers: map[*Input][]*eval.Node{}, whole: map[*Input]bool{}}
	for _, object := range program.Objects {
		for node := range object.AllNodes() {
			isRootOutput := object.Kind == eval.Output && object.Module == program.Root
			if object.Kind == eval.Resource || isRootOutput || node == object.Repetition {
				u.add(node, s.dataflow(node).withoutStructure(), node.Role == eval.Argument)
			}
		}
		for _, condition := range object.Conditions {
			// A variable's own validation does not count as a use of that variable.
			others := slices.DeleteFunc(slices.Clone(s.dataflow(condition).inputsRead()), func(in *Input) bool { return in.Variable == object })
			u.add(condition, &dataflow{from: others}, true)
		}
	}
	for _, node := range program.ProviderArguments {
		u.add(node, s.dataflow(node).withoutStructure(), true)
	}
	for _, object := range untraced {
		flows := []*dataflow{s.namedValueFlow(object)}
		for node := range object.AllNodes() {
			flows = append(flows, s.dataflow(node))
		}
		for _, in := range computedFrom(flows...).inputsRead() {
			u.whole[in] = true
		}
	}
	return u
}

func (u *Usage) add(node *eval.Node, flow *dataflow, takesWhole bool) {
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

// Readers returns the arguments, blocks and conditions that depend on an input or on a part of it.
func (u *Usage) Readers(in *Input) []*eval.Node { return u.readers[in] }

// IsPartOfUsedWhole reports whether the input lies inside an object or collection that is used as a whole, as by
// jsonencode.
func (u *Usage) IsPartOfUsedWhole(in *Input) bool {
	if in.Parent == nil {
		return false
	}
	return u.whole[in.Parent] || u.IsPartOfUsedWhole(in.Parent)
}

// IsUnused reports whether nothing can depend on an input.
func (u *Usage) IsUnused(in *Input) bool {
	usedWhole := slices.ContainsFunc(in.WithDescendants(), func(part *Input) bool { return u.whole[part] })
	return len(u.readers[in]) == 0 && !usedWhole && !u.IsPartOfUsedWhole(in)
}

// maxCombinations limits how many input sets AllCombinations may return.
const maxCombinations = 600

// AllCombinations returns the seed inputs combined with every combination of candidate values for the inputs that
// an argument reads, leaving the input except alone. It returns false if there are too many, or if the candidates
// may miss a case, as when a condition matches a string against a pattern.
func (s *Space) AllCombinations(seed Set, node *eval.Node, except *Input) ([]Set, bool) {
	for _, in := range s.inputsOfNode(node).reads {
		isMatchedAsText := in.inspected && in.inferredType() != cty.Bool
		if isMatchedAsText || in.isFixed() {
			return nil, false
		}
	}
	sets := []Set{seed}
	for _, in := range s.inputsOfNode(node).reads.withAncestors() {
		if in == except {
			continue
		}
		for _, set := range sets {
			for _, choice := range in.Choices {
				if !choice.IsUnexpectedNull() {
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
