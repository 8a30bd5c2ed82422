package search

import (
	"cmp"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Shrink removes choices from a set for as long as holds stays true, until no single one can go.
func (p *Prober) Shrink(set inputs.Set, holds func(inputs.Set) bool) inputs.Set {
	for chunk := (len(set) + 1) / 2; chunk > 0; {
		before := len(set)
		// Unexpected and generated choices can make a finding a note, so try removing them first.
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

// The costs of what can keep a provider from seeing a node. Each failed expression costs 1.
const (
	costOfUnreached = 1 << 10
	costOfRefused   = 1 << 20
)

// obstacleCost returns how far an evaluation is from getting a node to the provider. The node may be nil.
func obstacleCost(result *Evaluation, node *eval.Node) int {
	switch {
	case result.Refused:
		return costOfRefused + len(result.RefusedBy)
	case node != nil && !result.Reaches(node):
		return costOfUnreached
	}
	return len(result.Failures)
}

// Repair adds the choices that a set needs to reach a node without failing: the companion that a
// validation asks for, the other switch of a count, the list that another argument indexes.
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

// maxRemedies is how many choices are tried in a row without progress.
const maxRemedies = 60

// lowerCost keeps adding the first remedy that lowers the cost, until the cost is zero or none does.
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
			set, cost, remedies = set.With(remedy), lower, next
			clear(tried)
		}
	}
	return set
}
