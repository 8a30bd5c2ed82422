package check

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/space"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// shrink removes choices for as long as holds stays true, until no single one can go.
func (s *search) shrink(set space.Set, holds func(space.Set) bool) space.Set {
	for chunk := (len(set) + 1) / 2; chunk > 0; {
		before := len(set)
		// Foreign choices make a note of a finding, so they are the first to be offered up.
		order := slices.Clone(set)
		slices.SortStableFunc(order, func(a, b *space.Choice) int { return int(b.Source - a.Source) })
		for gone := range slices.Chunk(order, chunk) {
			smaller := slices.DeleteFunc(slices.Clone(set), func(choice *space.Choice) bool { return slices.Contains(gone, choice) })
			if !s.stopped() && holds(smaller) {
				set = smaller
			}
		}
		if chunk > 1 || len(set) == before {
			chunk /= 2
		}
	}
	return set
}

// obstacles weighs what keeps the provider from seeing a site. It is zero if nothing does.
func obstacles(t *trial, site *eval.Site) int {
	const unreached, refused = 1 << 10, 1 << 20
	switch {
	case t.refused:
		return refused + len(t.refusers)
	case site != nil && !t.reaches(site):
		return unreached
	}
	return len(t.Failures)
}

// repair adds choices that clear the way to a site: the companion that a validation asks for, the
// other switch of a count, the list that another argument indexes.
func (s *search) repair(object *eval.Object, set space.Set, site *eval.Site) space.Set {
	return s.improve(set, func(candidate space.Set) (int, []*space.Choice) {
		t := s.evaluate(object, candidate)
		culprits := t.refusers
		if !t.refused && site != nil && !t.reaches(site) {
			culprits = space.Gates(site)
		}
		for _, failure := range t.Failures {
			culprits = append(culprits, failure.Site)
		}
		var remedies []*space.Choice
		for _, culprit := range culprits {
			remedies = append(remedies, s.space.Choices(culprit)...)
		}
		return obstacles(t, site), remedies
	})
}

// improve keeps adding the first remedy that lowers the trouble.
func (s *search) improve(set space.Set, assess func(space.Set) (trouble int, remedies []*space.Choice)) space.Set {
	const maxRemedies = 60
	trouble, remedies := assess(set)
	for tried := map[*space.Choice]bool{}; trouble > 0 && len(remedies) > 0 && len(tried) < maxRemedies && !s.stopped(); {
		remedy := remedies[0]
		remedies = remedies[1:]
		if tried[remedy] || remedy.Source == space.Foreign || !set.Admits(remedy) {
			continue
		}
		tried[remedy] = true
		if less, next := assess(set.With(remedy)); less < trouble {
			set, trouble, remedies = set.With(remedy), less, next
			clear(tried)
		}
	}
	return set
}
