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
	check:    applyCheckToEachArgumentAndBlock(checkDynamicBlockNeverGenerated),
}

func checkDynamicBlockNeverGenerated(target RuleTarget, node *eval.ExprOrBlockNode) []issue.Issue {
	seed, reached := target.Coverage.FirstInputsThatReachedArgument(node)
	// Report only a dynamic block whose for_each was evaluated and was always empty. Skip a for_each that looks up a
	// key which can never exist, because another lint rule (in dead_read.go) already reports that key as the cause.
	if node.Role != eval.DynamicBlock || !reached || len(target.Space.LookupsOfNonexistentKeys(node)) > 0 || !isBlockNeverGenerated(target, node, seed) {
		return nil
	}
	content := target.Space.DependenciesOfArgumentsAndBlocks(node.Children...).InputsFlowingIntoValue()
	if len(content) == 0 {
		return nil
	}
	found := newWarningAtArgumentOrBlock(
		finding.InputIgnored,
		node,
		target.addNonEmptyValueForInput(seed, content[0]),
		"No input can switch on the "+node.Path+" block",
		fmt.Sprintf("for_each is empty under every combination of its inputs, so %s never reaches the block. "+
			"A common cause is a test for null on an input whose default replaces null.", content[0].Address()),
	)
	found.Cause = "no effect of " + addrs.WithoutIndexesAndKeys(content[0].Address())
	return []issue.Issue{found}
}

func isBlockNeverGenerated(target RuleTarget, block *eval.ExprOrBlockNode, baseInputs inputs.InputSet) bool {
	reads := target.Space.DependenciesOfExpression(block).InputsRead()
	// Return false if any test generated the block, or if its for_each reads no variable. Also return false if the
	// for_each reads a variable of type `any`, because a value with an untested structure might generate the block.
	if target.Coverage[block.Owner].ArgumentWasEverSet(block) || len(reads) == 0 || slices.ContainsFunc(reads, (*inputs.ModuleInput).TypeContainsDynamicType) {
		return false
	}
	sets, complete := target.Space.AllInputCombinationsAffectingArgument(baseInputs, block, nil)
	return complete && !slices.ContainsFunc(sets, func(set inputs.InputSet) bool {
		result := target.Prober.Evaluate(set)
		return target.Prober.ReachedAttemptLimit() || failedValidationReadsUnrelatedInput(target, block, result) ||
			slices.ContainsFunc(result.Visits, func(visit eval.ExprOrBlockResult) bool {
				return visit.Node == block && visit.State != eval.Absent
			})
	})
}
