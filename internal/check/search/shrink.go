package search

import (
	"cmp"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// MinimiseInputSet removes variable values from set for as long as isStillAcceptable returns true for the remaining
// values. It stops when no single further value can be removed.
func (p *EvaluatorWithAttemptLimit) MinimiseInputSet(set inputs.InputSet, isStillAcceptable func(inputs.InputSet) bool) inputs.InputSet {
	for chunk := (len(set) + 1) / 2; chunk > 0; {
		before := len(set)
		// A fault that needs a sample value which the check command made up may be reported at a lower severity, so try
		// to remove the made-up values first.
		order := slices.Clone(set)
		slices.SortStableFunc(order, func(a, b *inputs.InputValueChoice) int { return cmp.Compare(b.Source, a.Source) })
		for removed := range slices.Chunk(order, chunk) {
			if smaller := set.Without(removed...); !p.mustStopEvaluating() && isStillAcceptable(smaller) {
				set = smaller
			}
		}
		if chunk > 1 || len(set) == before {
			chunk /= 2
		}
	}
	return set
}

// Before a provider can validate an argument, variable values must be found with which that argument evaluates without
// error. These constants are used to score how far a combination of values is from that goal. Each failed expression
// adds 1 to the score. The score is much higher if the argument is not evaluated at all, and highest if a validation or
// precondition rejects the values.
const (
	costOfUnreached = 1 << 10
	costOfRefused   = 1 << 20
)

// weightedCountOfEvaluationErrors scores the problems that kept an argument from being validated by the provider. From
// most to least weight, these are rejected variable values, the argument not being evaluated, and failed expressions.
// Zero means that there were no such problems. If node is nil, only rejected values and failed expressions count.
func weightedCountOfEvaluationErrors(result *DeclarationEvaluationResult, node *eval.ExprOrBlockNode) int {
	switch {
	case result.Refused:
		return costOfRefused + len(result.RefusedBy)
	case node != nil && !result.DidEvaluateNode(node):
		return costOfUnreached
	}
	return len(result.Failures)
}

// AddInputsUntilArgumentEvaluates adds further variable values to set, until the given argument is evaluated and
// nothing fails. For example, it sets a second variable that a validation demands, or turns on the flag that a
// count depends on.
func (p *EvaluatorWithAttemptLimit) AddInputsUntilArgumentEvaluates(set inputs.InputSet, node *eval.ExprOrBlockNode) inputs.InputSet {
	return p.addInputValuesThatReduceErrors(set, func(candidate inputs.InputSet) (int, []*inputs.InputValueChoice) {
		result := p.Evaluate(candidate)
		obstacles := result.RefusedBy
		if !result.Refused && node != nil && !result.DidEvaluateNode(node) {
			obstacles = inputs.EnclosingBlockCountAndForEachNodes(node)
		}
		for _, failure := range result.Failures {
			obstacles = append(obstacles, failure.Node)
		}
		var remedies []*inputs.InputValueChoice
		for _, obstacle := range obstacles {
			remedies = append(remedies, p.space.InputValuesToTryForArgument(obstacle)...)
		}
		return weightedCountOfEvaluationErrors(result, node), remedies
	})
}

// maxRemedies limits the search for a variable value that makes an error go away. The method
// addInputValuesThatReduceErrors gives up after trying this many values in a row without any improvement.
const maxRemedies = 60

// addInputValuesThatReduceErrors adds variable values to set, one at a time, to get rid of errors. The callback costOf
// returns a weighted count of the errors that a combination of values causes, and further values that might fix those
// errors. The first such value that lowers the count is added. This repeats until the count is zero or no value helps.
func (p *EvaluatorWithAttemptLimit) addInputValuesThatReduceErrors(
	set inputs.InputSet,
	costOf func(inputs.InputSet) (cost int, remedies []*inputs.InputValueChoice),
) inputs.InputSet {
	cost, remedies := costOf(set)
	tried := map[*inputs.InputValueChoice]bool{}
	for cost > 0 && len(remedies) > 0 && len(tried) < maxRemedies && !p.mustStopEvaluating() {
		remedy := remedies[0]
		remedies = remedies[1:]
		if tried[remedy] || remedy.IsEdgeCaseModuleNeverChecksFor() || !set.IsCompatibleWith(remedy) {
			continue
		}
		tried[remedy] = true
		if lower, next := costOf(set.CopyWithChoicesAdded(remedy)); lower < cost {
			set = set.CopyWithChoicesAdded(remedy)
			cost, remedies = lower, next
			clear(tried)
		}
	}
	return set
}
