package search

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// argumentsThatAlwaysFail returns the arguments and blocks that failed whenever they were evaluated. As long as one of them
// is evaluated, Terraform never sends the resource to its provider, so the provider's errors stay hidden.
func (c *ArgumentSetOrUnsetCoverage) argumentsThatAlwaysFail() (nodes []*eval.ExprOrBlockNode) {
	for _, outcome := range c.states {
		node := outcome.node
		hasWorked := c.ArgumentWasEverSet(node) || c.argumentEverHadValuePresence(node, eval.Absent)
		if outcome.state == eval.Failed && !hasWorked && node != node.Owner.Repetition {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// ignoreToleratedFailures removes the failures from a result, if all of them are in tolerated arguments. The provider then
// gets the resource with an unknown value in each of those arguments.
func (p *EvaluatorWithAttemptLimit) ignoreToleratedFailures(result *DeclarationEvaluationResult) {
	isOther := func(failure eval.EvaluationFailure) bool { return !slices.Contains(p.tolerated, failure.Node) }
	if len(result.Failures) == 0 || slices.ContainsFunc(result.Failures, isOther) {
		return
	}
	result.Failures = nil
	result.Bodies = append(result.Bodies, result.FailedBodies...)
	result.hadToleratedFailure = true
}
