package check

import (
	"math/rand/v2"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/space"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

const (
	// maxTriples is the most triples that one site gets. With more, it gets none.
	maxTriples = 300
	// openingAttempts is enough to meet six conditions at once, nearly always.
	openingAttempts = 150
)

// varySite tries each choice that can affect a site, and schedules their combinations.
func (s *search) varySite(site *eval.Site, witness space.Set) {
	choices := s.space.Choices(site)
	if len(choices) == 0 {
		return
	}
	seed := s.shrink(witness, func(smaller space.Set) bool { return s.evaluate(s.target, smaller).reaches(site) })
	if repaired := s.repair(s.target, seed, site); len(repaired) > len(seed) {
		seed = repaired
		s.try(seed)
	}
	var combinable []*space.Choice
	for _, choice := range choices {
		if s.exhausted() {
			return
		}
		set := seed.With(choice)
		t := s.try(set)
		if choice.Source == space.Foreign && choice.Value.IsNull() {
			continue
		}
		combinable = append(combinable, choice)
		if t != nil && choice.Source != space.Foreign && obstacles(t, site) > 0 {
			s.try(s.repair(s.target, set, site))
		}
	}
	// Whatever needs a foreign choice is only a note, so it waits.
	if !seed.Has(space.Foreign) {
		s.schedule(sitePairs, func() { s.combine(seed, slices.DeleteFunc(slices.Clone(combinable), isForeign), 2) })
	}
	s.schedule(foreignPairs, func() { s.combine(seed, combinable, 2) })
	s.schedule(opening, func() { s.open(site, seed, combinable) })
	if n := len(combinable); n*(n-1)*(n-2)/6 <= maxTriples {
		s.schedule(triples, func() { s.combine(seed, combinable, 3) })
	}
}

func isForeign(choice *space.Choice) bool { return choice.Source == space.Foreign }

// combine tries the seed with every size choices that can hold together.
func (s *search) combine(seed space.Set, choices []*space.Choice, size int) {
	var extend func(picked space.Set, from int)
	extend = func(picked space.Set, from int) {
		if len(picked) == size {
			s.try(seed.With(picked...))
			return
		}
		for i := from; i < len(choices) && !s.exhausted(); i++ {
			if picked.Admits(choices[i]) {
				extend(picked.With(choices[i]), i+1)
			}
		}
	}
	extend(nil, 0)
}

// open looks for inputs that switch a site on, or off, where no pair did. It sets many inputs at
// once, at random but from a fixed seed.
func (s *search) open(site *eval.Site, seed space.Set, choices []*space.Choice) {
	isGate := site.Role != eval.Argument
	settled := func() bool {
		on := s.seen(site, eval.Present) || s.seen(site, eval.Several) || s.seen(site, eval.Unknown)
		return on && (!isGate || s.seen(site, eval.Absent))
	}
	choices = slices.DeleteFunc(slices.Clone(choices), func(choice *space.Choice) bool {
		return choice.Source == space.Foreign && choice.Input.Type != cty.DynamicPseudoType
	})
	if len(choices) < 3 {
		return
	}
	random := rand.New(rand.NewPCG(uint64(len(choices)), 0))
	for attempt := 0; attempt < openingAttempts && !settled() && !s.exhausted(); attempt++ {
		set := seed
		for _, i := range random.Perm(len(choices)) {
			// Most switches are off by default and wanted on.
			odds := 0.6
			if choices[i].Value.RawEquals(cty.False) {
				odds = 0.25
			}
			if random.Float64() < odds {
				set = set.With(choices[i])
			}
		}
		for _, visit := range s.evaluate(s.target, set).Visits {
			if visit.Site == site && !s.seen(site, visit.State) {
				s.observe(visit, set)
				s.try(s.witnesses[feature{site, visit.State}])
			}
		}
	}
}

func (s *search) seen(site *eval.Site, state eval.State) bool {
	_, ok := s.witnesses[feature{site, state}]
	return ok
}

// varyBase changes one thing at a time about the user's own inputs.
func (s *search) varyBase(base space.Set) {
	for site := range s.target.AllSites() {
		for _, choice := range s.space.Choices(site) {
			if choice.Source != space.Foreign && !s.exhausted() {
				s.try(base.With(choice))
			}
		}
	}
}

// pairFeatures combines the inputs that set or unset one argument with those that do so for another.
// Most of a provider's rules are about just that. Features from index done on are new.
func (s *search) pairFeatures(done int) {
	features := s.features
	pair := func(siblings, foreign bool) {
		for i := done; i < len(features); i++ {
			for _, other := range features[:i] {
				one := features[i]
				if (one.site.Parent == other.site.Parent) == siblings && s.isVariation(one) && s.isVariation(other) && !s.exhausted() &&
					(s.witnesses[one].Has(space.Foreign) || s.witnesses[other].Has(space.Foreign)) == foreign {
					s.tryTogether(one, other)
				}
			}
		}
	}
	pair(true, false)
	pair(false, false)
	s.schedule(foreignPairs, func() {
		pair(true, true)
		pair(false, true)
	})
	if len(s.features) > len(features) {
		s.schedule(featurePairs, func() { s.pairFeatures(len(features)) })
	}
}

// isVariation leaves out the state that a site is in as soon as it is reached.
func (s *search) isVariation(f feature) bool {
	witness := s.witnesses[f]
	return f.state != eval.Failed && !s.seeds[f.site].Includes(witness) &&
		!slices.ContainsFunc(witness, func(choice *space.Choice) bool { return choice.Source == space.Foreign && choice.Value.IsNull() })
}

func (s *search) tryTogether(one, other feature) {
	a, b := s.witnesses[one], s.witnesses[other]
	set := a.With(b...)
	if one.site == other.site || !set.Includes(a) {
		return
	}
	if t := s.try(set); t != nil && !t.sound() && !set.Has(space.Foreign) {
		s.try(s.repair(s.target, set, one.site))
	}
}
