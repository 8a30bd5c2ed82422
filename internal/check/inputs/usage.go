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
	// readers maps each variable or attribute to the arguments and conditions that depend on it or on a part of it.
	readers map[*ModuleInput][]*eval.ExprOrBlockNode
	// whole holds the inputs whose entire value is used at once, as in jsonencode(var.x). Every attribute of such an
	// input may matter, even if the module never names that attribute.
	whole map[*ModuleInput]bool
}

// FindInputUsage works out which resources, conditions and outputs finally use each variable. declarationsAssumedUsed
// lists the variables, local values and other declarations that are referenced from code which the check command does
// not evaluate, such as a provisioner. Every variable that those declarations depend on counts as used.
func (s *SearchSpace) FindInputUsage(program *eval.CompiledModuleTree, declarationsAssumedUsed []*eval.Declaration) *InputUsage {
	u := &InputUsage{readers: map[*ModuleInput][]*eval.ExprOrBlockNode{}, whole: map[*ModuleInput]bool{}}
	for _, object := range program.Objects {
		for node := range object.AllArgumentsAndNestedBlocks() {
			isRootOutput := object.Kind == eval.Output && object.Module == program.Root
			if object.Kind == eval.Resource || isRootOutput || node == object.Repetition {
				u.recordInputsUsedByNode(node, s.dataflowOfNode(node).withNestedDataflowsFlattened(), node.Role == eval.Argument)
			}
		}
		for _, condition := range object.Conditions {
			// A variable's own validation does not count as a use of that variable.
			others := slices.DeleteFunc(slices.Clone(s.dataflowOfNode(condition).inputsRead()), func(in *ModuleInput) bool { return in.Variable == object })
			u.recordInputsUsedByNode(condition, &exprDataflow{from: others}, true)
		}
	}
	for _, node := range program.ProviderArguments {
		u.recordInputsUsedByNode(node, s.dataflowOfNode(node).withNestedDataflowsFlattened(), true)
	}
	for _, object := range declarationsAssumedUsed {
		flows := []*exprDataflow{s.dataflowOfVariableLocalOrOutput(object)}
		for node := range object.AllArgumentsAndNestedBlocks() {
			flows = append(flows, s.dataflowOfNode(node))
		}
		for _, in := range dataflowComputedFrom(flows...).inputsRead() {
			u.whole[in] = true
		}
	}
	return u
}

func (u *InputUsage) recordInputsUsedByNode(node *eval.ExprOrBlockNode, flow *exprDataflow, usesEntireValue bool) {
	for _, in := range flow.inputsRead() {
		if isTakenWhole := usesEntireValue && slices.Contains(flow.is, in); isTakenWhole || in.inspected || slices.Contains(flow.from, in) {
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
func (u *InputUsage) NodesReadingInput(in *ModuleInput) []*eval.ExprOrBlockNode { return u.readers[in] }

// IsEnclosingValueUsedInItsEntirety reports whether the input is nested in an object or collection whose entire value
// is used at once, as var.x.port is by jsonencode(var.x).
func (u *InputUsage) IsEnclosingValueUsedInItsEntirety(in *ModuleInput) bool {
	if in.Parent == nil {
		return false
	}
	return u.whole[in.Parent] || u.IsEnclosingValueUsedInItsEntirety(in.Parent)
}

// IsUnused reports whether no resource, output, provider block or condition can depend on the input.
func (u *InputUsage) IsUnused(in *ModuleInput) bool {
	usedWhole := slices.ContainsFunc(in.SelfAndAllNestedInputs(), func(part *ModuleInput) bool { return u.whole[part] })
	return len(u.readers[in]) == 0 && !usedWhole && !u.IsEnclosingValueUsedInItsEntirety(in)
}

// maxCombinations limits how many combinations of variable values AllInputCombinationsAffectingArgument may return.
const maxCombinations = 600

// AllInputCombinationsAffectingArgument returns every combination of sample values for the variables that an argument
// reads, except for the variable inputNotToVary. Each combination is added on top of the values in baseInputs.
//
// The method returns nil and false if there are too many combinations. It does the same if sample values cannot cover
// every case, as when a condition matches a string against a regular expression.
func (s *SearchSpace) AllInputCombinationsAffectingArgument(
	baseInputs InputSet,
	argument *eval.ExprOrBlockNode,
	inputNotToVary *ModuleInput,
) (combinations []InputSet, isExhaustive bool) {
	for _, in := range s.cachedArgumentDependencies(argument).reads {
		isMatchedAsText := in.inspected && in.inferredType() != cty.Bool
		if isMatchedAsText || in.isRestrictedToSingleValue() {
			return nil, false
		}
	}
	sets := []InputSet{baseInputs}
	for _, in := range s.cachedArgumentDependencies(argument).reads.withEnclosingInputs() {
		if in == inputNotToVary {
			continue
		}
		for _, set := range sets {
			for _, choice := range in.Choices {
				if !choice.IsNullThatModuleNeverChecksFor() {
					sets = append(sets, set.CopyWithChoicesAdded(choice))
				}
			}
			if len(sets) > maxCombinations {
				return nil, false
			}
		}
	}
	return sets, true
}
