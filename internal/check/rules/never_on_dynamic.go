package rules

import (
	"fmt"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

var neverOnDynamic = Rule{
	Name:     finding.RuleNeverOnDynamic,
	Doc:      "A dynamic block depends on inputs, but is empty under every combination of them.",
	rootOnly: true,
	check:    forEachNode(checkNeverOnDynamic),
}

func checkNeverOnDynamic(target Target, node *eval.Node) []issue.Issue {
	seed, reached := target.Coverage.Seed(node)
	// A for_each that reads a key which can never exist is skipped, because the deadRead rule reports that as
	// the cause.
	if node.Role != eval.DynamicBlock || !reached || len(target.Space.DeadReads(node)) > 0 || !isNeverOn(target, node, seed) {
		return nil
	}
	content := target.Space.DependenciesOf(node.Children...).ContentSources()
	if len(content) == 0 {
		return nil
	}
	found := newIssue(finding.InputIgnored, node, target.withValueFor(seed, content[0]), "No input can switch on the "+node.Path+" block",
		fmt.Sprintf("for_each is empty under every combination of its inputs, so %s never reaches the block. "+
			"A common cause is a test for null on an input whose default replaces null.", content[0].Address()))
	found.Cause = "no effect of " + addrs.WithoutKeys(content[0].Address())
	return []issue.Issue{found}
}

func isNeverOn(target Target, block *eval.Node, seed inputs.Set) bool {
	reads := target.Space.DependenciesOfExpression(block).Reads()
	// For an input of type any, a caller may give a structure that the search did not try, so nothing can be
	// concluded.
	if target.Coverage[block.Owner].SawSet(block) || len(reads) == 0 || slices.ContainsFunc(reads, (*inputs.Input).IsUntyped) {
		return false
	}
	sets, complete := target.Space.AllCombinations(seed, block, nil)
	return complete && !slices.ContainsFunc(sets, func(set inputs.Set) bool {
		result := target.Prober.Evaluate(set)
		return target.Prober.OutOfBudget() || refusalMayNeedOtherInput(target, block, result) || slices.ContainsFunc(result.Visits, func(visit eval.Visit) bool {
			return visit.Node == block && visit.State != eval.Absent
		})
	})
}
