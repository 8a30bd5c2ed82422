package search

import (
	"cmp"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// MinimiseInputSet minimises an input set. It removes values for as long as holds stays true, until no single value
// can be removed.
func (p *BudgetedEvaluator) MinimiseInputSet(set inputs.InputSet, holds func(inputs.InputSet) bool) inputs.InputSet {
	for chunk := (len(set) + 1) / 2; chunk > 0; {
		before := len(set)
		// A value that check made up can turn a finding into a note, so try to remove those values first.
		order := slices.Clone(set)
		slices.SortStableFunc(order, func(a, b *inputs.ValueChoice) int { return cmp.Compare(b.Source, a.Source) })
		for removed := range slices.Chunk(order, chunk) {
			if smaller := set.Without(removed...); !p.mustStopEvaluating() && holds(smaller) {
				set = smaller
			}
		}
		if chunk > 1 || len(set) == before {
			chunk /= 2
		}
	}
	return set
}

// These costs rank what can keep an argument from reaching the provider: it is not evaluated, or the inputs are
// rejected. For comparison, each failed expression costs 1.
const (
	costOfUnreached = 1 << 10
	costOfRefused   = 1 << 20
)

// scoreObstaclesToProviderValidation scores how far an evaluation is from sending an argument to the provider. Zero
// means that nothing is in the way. The node may be nil.
func scoreObstaclesToProviderValidation(result *ObjectEvaluation, node *eval.Node) int {
	switch {
	case result.Refused:
		return costOfRefused + len(result.RefusedBy)
	case node != nil && !result.DidEvaluateNode(node):
		return costOfUnreached
	}
	return len(result.Failures)
}

// AddInputsUntilNodeEvaluates adds values to an input set until an argument is evaluated and nothing fails. For
// example, it sets a second variable that a validation demands, or turns on the flag that a count depends on.
func (p *BudgetedEvaluator) AddInputsUntilNodeEvaluates(set inputs.InputSet, node *eval.Node) inputs.InputSet {
	return p.greedilyAddCostLoweringChoices(set, func(candidate inputs.InputSet) (int, []*inputs.ValueChoice) {
		result := p.Evaluate(candidate)
		obstacles := result.RefusedBy
		if !result.Refused && node != nil && !result.DidEvaluateNode(node) {
			obstacles = inputs.EnclosingBlocksCountsAndForEaches(node)
		}
		for _, failure := range result.Failures {
			obstacles = append(obstacles, failure.Node)
		}
		var remedies []*inputs.ValueChoice
		for _, obstacle := range obstacles {
			remedies = append(remedies, p.space.ChoicesAffectingNode(obstacle)...)
		}
		return scoreObstaclesToProviderValidation(result, node), remedies
	})
}

// maxRemedies is how many values greedilyAddCostLoweringChoices tries in a row without an improvement before it
// gives up.
const maxRemedies = 60

// greedilyAddCostLoweringChoices greedily improves an input set. assess gives a set's cost, and the values that
// might lower it. The first value that does is added, and this repeats until the cost is zero or no value helps.
func (p *BudgetedEvaluator) greedilyAddCostLoweringChoices(set inputs.InputSet, assess func(inputs.InputSet) (cost int, remedies []*inputs.ValueChoice)) inputs.InputSet {
	cost, remedies := assess(set)
	tried := map[*inputs.ValueChoice]bool{}
	for cost > 0 && len(remedies) > 0 && len(tried) < maxRemedies && !p.mustStopEvaluating() {
		remedy := remedies[0]
		remedies = remedies[1:]
		if tried[remedy] || remedy.IsUnexpectedByModule() || !set.IsCompatibleWith(remedy) {
			continue
		}
		tried[remedy] = true
		if lower, next := assess(set.With(remedy)); lower < cost {
			set = set.With(remedy)
			cost, remedies = lower, next
			clear(tried)
		}
	}
	return set
}
