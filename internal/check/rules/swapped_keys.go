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
	check:    checkArgumentsReadingSwappedKeys,
}

// minMirrored is how many arguments in a block must each read the key of their own name, as `port = var.rule.port`
// does, before an argument that reads a different key is suspected of being a mistake.
const minMirrored = 2

func checkArgumentsReadingSwappedKeys(target RuleTarget) []issue.Issue {
	return applyCheckToArgumentsOfEachBlock(target, findArgumentsReadingSwappedKeys)
}

// inputAssignedToEachArgument maps an argument to the input that it is set to, as in `port = var.rule.port`. It holds
// only the arguments whose value is exactly one unchanged input.
type inputAssignedToEachArgument map[*eval.ExprOrBlockNode]*inputs.ModuleInput

// applyCheckToArgumentsOfEachBlock calls check once with the top-level arguments of a resource or module call, and once
// more with the arguments of each nested block.
func applyCheckToArgumentsOfEachBlock(target RuleTarget, check func(RuleTarget, []*eval.ExprOrBlockNode, inputAssignedToEachArgument) []issue.Issue) []issue.Issue {
	bodies := [][]*eval.ExprOrBlockNode{target.Object.Nodes}
	for block := range target.Object.AllArgumentsAndNestedBlocks() {
		bodies = append(bodies, block.Children)
	}
	var issues []issue.Issue
	for _, siblings := range bodies {
		sources := inputAssignedToEachArgument{}
		for _, node := range siblings {
			if flow := target.Space.DependenciesOfExpression(node); node.Role == eval.Argument && len(flow.InputsFlowingIntoValue()) == 1 && len(flow.InputsPassedUnchanged()) == 1 {
				sources[node] = flow.InputsPassedUnchanged()[0]
			}
		}
		issues = append(issues, check(target, siblings, sources)...)
	}
	return issues
}

// countArgumentsReadingKeyOfSameName counts the arguments of the form `NAME = x.NAME`, where x is parentInput. For
// example, `port = var.rule.port` counts if parentInput is var.rule.
func (s inputAssignedToEachArgument) countArgumentsReadingKeyOfSameName(parentInput *inputs.ModuleInput) int {
	count := 0
	for node, in := range s {
		if in.Parent == parentInput && in.Name == node.Name {
			count++
		}
	}
	return count
}

func findArgumentsReadingSwappedKeys(target RuleTarget, blockArguments []*eval.ExprOrBlockNode, inputOfArgument inputAssignedToEachArgument) []issue.Issue {
	var issues []issue.Issue
	for i, node := range blockArguments {
		for j, other := range blockArguments {
			in, othersInput := inputOfArgument[node], inputOfArgument[other]
			if in == nil || othersInput == nil || isInputNamedAfterArgument(in, node) || !isInputNamedAfterArgument(in, other) {
				continue
			}
			isSwap := i < j && isInputNamedAfterArgument(othersInput, node) && !isInputNamedAfterArgument(othersInput, other) &&
				!isInputPassedToArgumentOfSameName(target, in)
			if isSwap {
				issues = append(
					issues,
					newIssueForArgumentReadingWrongKey(target, node, in, fmt.Sprintf("%s and %s read each other's input", node.Name, other.Name),
						fmt.Sprintf("%s is set from %s, and %s from %s.", node.Name, in.Address(), other.Name, othersInput.Address())),
				)
			} else if in == othersInput && looksCopyPastedFromSiblingArgument(node, other, inputOfArgument) {
				issues = append(issues, newIssueForArgumentReadingWrongKey(
					target,
					node,
					in,
					fmt.Sprintf("%s reads the key of %s", node.Name, other.Name),
					fmt.Sprintf(
						"Both are set from %s, while the other arguments in the block each read the key with their own name. If a caller sets %s, it is ignored.",
						in.Address(),
						node.Name,
					),
				))
			}
		}
	}
	return issues
}

func isInputNamedAfterArgument(in *inputs.ModuleInput, argument *eval.ExprOrBlockNode) bool {
	return in.Name == argument.Name || strings.HasSuffix(in.Name, "_"+argument.Name)
}

// isInputPassedToArgumentOfSameName reports whether the input is also passed, anywhere in the module, to an argument of
// the same name. If so, passing it to another argument is probably deliberate. For example, a firewall rule for return
// traffic swaps the source and the destination of the original rule.
func isInputPassedToArgumentOfSameName(target RuleTarget, in *inputs.ModuleInput) bool {
	return slices.ContainsFunc(target.Usage.NodesReadingInput(in), func(node *eval.ExprOrBlockNode) bool {
		return isInputNamedAfterArgument(in, node) && slices.Contains(target.Space.DependenciesOfExpression(node).InputsPassedUnchanged(), in)
	})
}

// looksCopyPastedFromSiblingArgument reports whether an argument looks as if it was copied from a similarly named
// argument of the same block, and the author forgot to change the key, as in `max_size = x.min_size`. This is suspected
// only if several other arguments in the block follow the pattern `port = x.port`.
func looksCopyPastedFromSiblingArgument(argument, sibling *eval.ExprOrBlockNode, inputOfArgument inputAssignedToEachArgument) bool {
	holder := inputOfArgument[argument].Parent
	if holder == nil || holder.Type.IsObjectType() || holder.ChildNamed(argument.Name) != nil || inputOfArgument[argument].Name != sibling.Name {
		return false
	}
	words := strings.Split(sibling.Name, "_")
	sharesWord := slices.ContainsFunc(strings.Split(argument.Name, "_"), func(word string) bool { return slices.Contains(words, word) })
	// Suspect a copy-and-paste mistake only if enough arguments in the block follow the pattern `port = x.port`. There
	// must be minMirrored of them in addition to the argument that was presumably copied, hence > and not >=.
	return inputOfArgument.countArgumentsReadingKeyOfSameName(holder) > minMirrored && sharesWord && len(words) > 1
}

func newIssueForArgumentReadingWrongKey(target RuleTarget, node *eval.ExprOrBlockNode, in *inputs.ModuleInput, summary, detail string) issue.Issue {
	set, _ := target.Coverage.FirstInputsThatReachedArgument(node)
	if values := target.Space.TwoDistinctSampleValues(in); values != nil {
		set = set.CopyWithChoicesAdded(values[0])
	}
	return newWarningAtArgumentOrBlock(finding.InputIgnored, node, set, summary, detail)
}
