package check

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/space"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// phase orders the work, so that a budget that runs out cuts the least useful part.
type phase int

const (
	singles phase = iota
	sitePairs
	opening
	aroundBases
	featurePairs
	allPairs
	foreignPairs
	triples
	phases
)

const (
	// workPerSet makes a set that expands to a great deal count as several against the budget.
	workPerSet      = 2000
	shrinkAllowance = 2000
)

// search looks for the inputs that break one object.
//
// It is guided by what the object's sites come to. The first inputs to reach a site become the seed
// for trying that site's own inputs, which is how it gets behind counts and dynamic blocks.
type search struct {
	*checker
	target    *eval.Object
	evaluator *eval.Evaluator
	jobs      [phases][]func()

	// tried is true for the sets that the module accepts.
	tried  map[eval.Hash]bool
	bodies map[bodyKey][]fault
	// witnesses holds the smallest inputs that were seen to bring about each feature.
	witnesses map[feature]space.Set
	features  []feature
	seeds     map[*eval.Site]space.Set
	leads     map[faultKey]*lead
	alwaysOn  map[*eval.Site]space.Set

	evaluations int
	// allowance is past the budget, so that what is found at the last moment can still be shrunk.
	allowance int
	// exists and validated say whether any inputs gave an instance, and got one to the provider.
	exists, validated bool
	// cutShort is set if the budget ran out before every pair was covered.
	cutShort bool
	limit    string
	err      error
}

// feature is a state that a site can be in.
type feature struct {
	site  *eval.Site
	state eval.State
}

func (c *checker) newSearch(target *eval.Object) *search {
	return &search{
		checker: c, target: target, allowance: c.budget + shrinkAllowance, evaluator: c.program.NewEvaluator(),
		tried: map[eval.Hash]bool{}, bodies: map[bodyKey][]fault{}, witnesses: map[feature]space.Set{},
		seeds: map[*eval.Site]space.Set{}, leads: map[faultKey]*lead{},
	}
}

func (s *search) spent() int {
	return max(s.evaluations, s.evaluator.Work/workPerSet)
}

func (s *search) exhausted() bool { return s.spent() >= s.budget || s.stopped() }

func (s *search) stopped() bool {
	return s.spent() >= s.allowance || s.err != nil || s.ctx.Err() != nil
}

func (s *search) schedule(when phase, job func()) { s.jobs[when] = append(s.jobs[when], job) }

func (s *search) explore() {
	s.alwaysOn = alwaysOnBlocks(s.target)
	s.try(s.start)
	for _, base := range s.bases {
		s.try(base.set)
		s.schedule(opening, func() { s.try(base.borrowed) })
		if base.isUsers {
			s.schedule(aroundBases, func() { s.varyBase(base.set) })
		}
	}
	if s.target.Schema != nil {
		s.schedule(featurePairs, func() { s.pairFeatures(0) })
		s.schedule(allPairs, s.coverPairs)
	}
	for {
		next := slices.IndexFunc(s.jobs[:], func(jobs []func()) bool { return len(jobs) > 0 })
		if next < 0 {
			return
		}
		job := s.jobs[next][0]
		s.jobs[next] = s.jobs[next][1:]
		if job(); s.exhausted() {
			s.cutShort = phase(next) < triples
			return
		}
	}
}

// try judges a set and learns from it. It gives nil for a set that was tried before.
func (s *search) try(set space.Set) *trial {
	hash := set.Hash()
	if _, again := s.tried[hash]; again {
		return nil
	}
	t := s.judge(s.target, set)
	s.tried[hash] = !t.refused
	s.exists, s.validated = s.exists || t.Instances > 0, s.validated || len(t.Bodies) > 0
	for _, fault := range t.faults {
		s.follow(fault, set)
	}
	// What someone wrote is trusted only as it stands, so it is no seed.
	if !set.Has(space.Given) {
		for _, visit := range t.Visits {
			s.observe(visit, set)
		}
	}
	return t
}

func (s *search) observe(visit eval.Visit, set space.Set) {
	site, seen := visit.Site, feature{visit.Site, visit.State}
	if len(s.alwaysOn) > 0 {
		s.noteSwitchedOff(visit, set)
	}
	witness, known := s.witnesses[seen]
	if known && !improves(set, witness) {
		return
	}
	if !known {
		s.features = append(s.features, seen)
	}
	witness = s.shrink(set, func(smaller space.Set) bool {
		return slices.ContainsFunc(s.evaluate(s.target, smaller).Visits, func(other eval.Visit) bool {
			return other.Site == site && other.State == visit.State
		})
	})
	s.witnesses[seen] = witness
	if seed, reached := s.seeds[site]; !reached || improves(witness, seed) {
		s.seeds[site] = witness
		s.schedule(singles, func() { s.varySite(site, witness) })
	}
}

// improves prefers a seed without foreign choices, since whatever needs one is only a note.
func improves(set, over space.Set) bool { return over.Has(space.Foreign) && !set.Has(space.Foreign) }
