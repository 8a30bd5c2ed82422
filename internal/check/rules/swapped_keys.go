package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

var swappedKeys = Rule{
	Name:     finding.RuleSwappedKeys,
	Doc:      "An argument reads the input that is named after its neighbour.",
	rootOnly: true,
	check:    checkSwappedKeys,
}

// minMirrored is how many arguments in a block must follow the pattern `port = x.port` before an argument that
// breaks the pattern is suspicious.
const minMirrored = 2

func checkSwappedKeys(target RuleTarget) []issue.Issue {
	return checkEachBlock(target, findSwappedKeys)
}

// inputByArgument maps each argument that takes exactly one input, unchanged, to that input.
type inputByArgument map[*eval.Node]*inputs.Input

// checkEachBlock calls check with the top-level arguments of a resource or module call, and again with those of
// each nested block.
func checkEachBlock(target RuleTarget, check func(RuleTarget, []*eval.Node, inputByArgument) []issue.Issue) []issue.Issue {
	bodies := [][]*eval.Node{target.Object.Nodes}
	for block := range target.Object.AllNodes() {
		bodies = append(bodies, block.Children)
	}
	var issues []issue.Issue
	for _, siblings := range bodies {
		sources := inputByArgument{}
		for _, node := range siblings {
			if flow := target.Space.DependenciesOfExpression(node); node.Role == eval.Argument && len(flow.InputsSupplyingContent()) == 1 && len(flow.InputsPassedUnchanged()) == 1 {
				sources[node] = flow.InputsPassedUnchanged()[0]
			}
		}
		issues = append(issues, check(target, siblings, sources)...)
	}
	return issues
}

// countSameNameReads returns how many arguments read the key with their own name from holder, as in `port =
// holder.port`.
func (s inputByArgument) countSameNameReads(holder *inputs.Input) int {
	count := 0
	for node, in := range s {
		if in.Parent == holder && in.Name == node.Name {
			count++
		}
	}
	return count
}

func findSwappedKeys(target RuleTarget, siblings []*eval.Node, sources inputByArgument) []issue.Issue {
	var issues []issue.Issue
	for i, node := range siblings {
		for j, other := range siblings {
			in, othersInput := sources[node], sources[other]
			if in == nil || othersInput == nil || isNamedAfter(in, node) || !isNamedAfter(in, other) {
				continue
			}
			isSwap := i < j && isNamedAfter(othersInput, node) && !isNamedAfter(othersInput, other) && !feedsSameNameArgument(target, in)
			if isSwap {
				issues = append(issues, wrongKeyIssue(target, node, in, fmt.Sprintf("%s and %s read each other's input", node.Name, other.Name),
					fmt.Sprintf("%s is set from %s, and %s from %s.", node.Name, in.Address(), other.Name, othersInput.Address())))
			} else if in == othersInput && looksCopiedFromNeighbourArgument(node, other, sources) {
				issues = append(issues, wrongKeyIssue(target, node, in, fmt.Sprintf("%s reads the key of %s", node.Name, other.Name),
					fmt.Sprintf("Both are set from %s, while the other arguments in the block each read the key with their own name. If a caller sets %s, it is ignored.", in.Address(), node.Name)))
			}
		}
	}
	return issues
}

func isNamedAfter(in *inputs.Input, argument *eval.Node) bool {
	return in.Name == argument.Name || strings.HasSuffix(in.Name, "_"+argument.Name)
}

// feedsSameNameArgument reports whether the input also goes, anywhere in the module, to an argument that it is
// named after. If so, a swap is probably deliberate, as in the rule for traffic in the other direction.
func feedsSameNameArgument(target RuleTarget, in *inputs.Input) bool {
	return slices.ContainsFunc(target.Usage.NodesReadingInput(in), func(node *eval.Node) bool {
		return isNamedAfter(in, node) && slices.Contains(target.Space.DependenciesOfExpression(node).InputsPassedUnchanged(), in)
	})
}

// looksCopiedFromNeighbourArgument reports whether an argument looks copied from a similarly named neighbour
// without its key being changed, as in `max_size = x.min_size`. The block's other arguments must read the keys with
// their own names.
func looksCopiedFromNeighbourArgument(node, neighbour *eval.Node, sources inputByArgument) bool {
	holder := sources[node].Parent
	if holder == nil || holder.Type.IsObjectType() || holder.ChildNamed(node.Name) != nil || sources[node].Name != neighbour.Name {
		return false
	}
	words := strings.Split(neighbour.Name, "_")
	sharesWord := slices.ContainsFunc(strings.Split(node.Name, "_"), func(word string) bool { return slices.Contains(words, word) })
	// The count includes the neighbour itself, so it must exceed minMirrored.
	return sources.countSameNameReads(holder) > minMirrored && sharesWord && len(words) > 1
}

func wrongKeyIssue(target RuleTarget, node *eval.Node, in *inputs.Input, summary, detail string) issue.Issue {
	set, _ := target.Coverage.FirstInputsThatEvaluateNode(node)
	if values := target.Space.TwoDistinctChoices(in); values != nil {
		set = set.With(values[0])
	}
	return newIssue(finding.InputIgnored, node, set, summary, detail)
}
