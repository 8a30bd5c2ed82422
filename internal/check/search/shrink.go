package search

import (
	"cmp"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Shrink minimises an input set. It removes values for as long as holds stays true, until no single value can be
// removed.
func (p *Prober) Shrink(set inputs.Set, holds func(inputs.Set) bool) inputs.Set {
	for chunk := (len(set) + 1) / 2; chunk > 0; {
		before := len(set)
		// A value that check made up can turn a finding into a note, so try to remove those values first.
		order := slices.Clone(set)
		slices.SortStableFunc(order, func(a, b *inputs.Choice) int { return cmp.Compare(b.Source, a.Source) })
		for removed := range slices.Chunk(order, chunk) {
			if smaller := set.Without(removed...); !p.stopped() && holds(smaller) {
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

// obstacleCost scores how far an evaluation is from sending an argument to the provider. Zero means that nothing
// is in the way. The node may be nil.
func obstacleCost(result *Evaluation, node *eval.Node) int {
	switch {
	case result.Refused:
		return costOfRefused + len(result.RefusedBy)
	case node != nil && !result.Reaches(node):
		return costOfUnreached
	}
	return len(result.Failures)
}

// Repair adds values to an input set until an argument is evaluated and nothing fails. For example, it sets a
// second variable that a validation demands, or turns on the flag that a count depends on.
func (p *Prober) Repair(set inputs.Set, node *eval.Node) inputs.Set {
	return p.lowerCost(set, func(candidate inputs.Set) (int, []*inputs.Choice) {
		result := p.Evaluate(candidate)
		obstacles := result.RefusedBy
		if !result.Refused && node != nil && !result.Reaches(node) {
			obstacles = inputs.Repetitions(node)
		}
		for _, failure := range result.Failures {
			obstacles = append(obstacles, failure.Node)
		}
		var remedies []*inputs.Choice
		for _, obstacle := range obstacles {
			remedies = append(remedies, p.space.Choices(obstacle)...)
		}
		return obstacleCost(result, node), remedies
	})
}

// maxRemedies is how many values lowerCost tries in a row without an improvement before it gives up.
const maxRemedies = 60

// lowerCost greedily improves an input set. assess gives a set's cost, and the values that might lower it. The
// first value that does is added, and this repeats until the cost is zero or no value helps.
func (p *Prober) lowerCost(set inputs.Set, assess func(inputs.Set) (cost int, remedies []*inputs.Choice)) inputs.Set {
	cost, remedies := assess(set)
	tried := map[*inputs.Choice]bool{}
	for cost > 0 && len(remedies) > 0 && len(tried) < maxRemedies && !p.stopped() {
		remedy := remedies[0]
		remedies = remedies[1:]
		if tried[remedy] || remedy.IsUnexpected() || !set.Admits(remedy) {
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
