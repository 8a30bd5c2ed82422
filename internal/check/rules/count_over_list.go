package rules

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// countOverList finds a resource that has one instance for each element of a list, and takes its arguments from the element
// at count.index. When a caller removes an element, every later instance gets the arguments of its successor.
var countOverList = Rule{
	Name:     finding.RuleCountOverList,
	Doc:      "A `count` makes one instance for each element of a list. If a caller removes an element, the later instances are changed or replaced.",
	rootOnly: true,
	check:    checkCountOverList,
}

func checkCountOverList(target RuleTarget) []issue.Issue {
	count := target.Object.Repetition
	holdsObjects := target.Object.HasResourceMode(addrs.Managed) || target.Object.Kind == eval.Call
	if count == nil || count.Role != eval.Count || !holdsObjects {
		return nil
	}
	seed, exists := target.Coverage.SmallestInputsThatSetOrUnsetArgument(count, eval.Present)
	if !exists {
		seed, _ = target.Coverage.SmallestInputsThatSetOrUnsetArgument(count, eval.Several)
	}
	for _, list := range target.Space.DependenciesOfExpression(count).InputsRead() {
		both, second := target.Space.ListOfTwoAndListOfItsSecondElement(list)
		if both == nil {
			continue
		}
		set := seed.WithoutValuesForNestedInputsOf(list).CopyWithChoicesAdded(both)
		node := findArgumentThatDependsOnListPosition(target, list, set, set.CopyWithChoicesAdded(second))
		if node == nil {
			continue
		}
		found := newWarningAtArgumentOrBlock(
			finding.UnstableAddress, node, set,
			fmt.Sprintf("The order of %s decides which instance is which", list.Address()),
			fmt.Sprintf(
				"If a caller removes an element of %s, or inserts one, every later instance gets another element's %s. "+
					"The plan then updates or replaces all of those instances. With for_each, each element would keep its own address.",
				list.Address(), node.Path,
			),
		)
		found.Cause = "count over a list"
		found.DowngradeSeverityToNote(issue.CallersOrder)
		return []issue.Issue{found}
	}
	return nil
}

// findArgumentThatDependsOnListPosition returns the first argument of which the first instance takes over the second instance's value,
// when the list loses its first element. It returns nil if there is none.
func findArgumentThatDependsOnListPosition(target RuleTarget, list *inputs.ModuleInput, before, after inputs.InputSet) *eval.ExprOrBlockNode {
	withBoth := target.Prober.Evaluate(before)
	withSecond := target.Prober.Evaluate(after)
	if withBoth.Instances != 2 || withSecond.Instances != 1 {
		return nil
	}
	for node := range target.Object.AllArgumentsAndNestedBlocks() {
		usesIndex := slices.ContainsFunc(node.References(), func(reference hcl.Traversal) bool { return reference.RootName() == "count" })
		readsElement := slices.ContainsFunc(target.Space.DependenciesOfExpression(node).InputsFlowingIntoValue(), func(in *inputs.ModuleInput) bool {
			return in.IsNestedInOrEqualTo(list)
		})
		old, current := withBoth.ResultsPerInstanceOf(node), withSecond.ResultsPerInstanceOf(node)
		if !usesIndex || !readsElement || len(old) != 2 || len(current) != 1 {
			continue
		}
		if old[0].Value.Hash != current[0].Value.Hash && current[0].State == eval.Present {
			return node
		}
	}
	return nil
}
