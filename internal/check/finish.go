package check

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/space"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// finish makes a verdict's inputs as small as they can be, and such that the real engine gets as
// far as the fault.
func (s *search) finish(v verdict) verdict {
	// Each gets an allowance of its own, however much the search has spent.
	s.allowance = s.spent() + shrinkAllowance
	key := v.leadKey()
	reproduces := func(set space.Set) bool { return !s.stopped() && s.reproduce(v.fault, set).has(key) }
	if v.cause.Has(space.Given) || v.cause.Has(space.Foreign) || slices.ContainsFunc(v.cause, isBulky) {
		v.cause = s.space.Trim(v.cause, func(set space.Set) bool { return reproduces(set) && s.saysTheSame(v, key, set) })
	}
	if v.severity == finding.Note {
		return v
	}
	upstream := s.target.Upstream()
	for _, blocker := range s.blockers(upstream, v.cause) {
		v.behind = append(v.behind, blocker.faultKey)
	}
	v.cause = s.improve(v.cause, func(set space.Set) (int, []*space.Choice) {
		if !reproduces(set) || !s.saysTheSame(v, key, set) {
			return len(upstream) << 10, nil
		}
		blockers := s.blockers(upstream, set)
		return len(blockers), s.remedies(blockers, set)
	})
	if again, ok := s.reproduce(v.fault, v.cause).find(key); ok {
		v.words, v.value = again.words, again.value
	}
	// A fault upstream that these inputs did not cause says nothing against this one.
	anyway := s.blockers(upstream, s.start)
	for _, blocker := range s.blockers(upstream, v.cause) {
		if !slices.ContainsFunc(anyway, func(other fault) bool { return other.faultKey == blocker.faultKey }) {
			v.severity, v.excuse = finding.Note, excuseHidden
		}
	}
	return v
}

// isBulky picks a collection that may have come from an example.
func isBulky(choice *space.Choice) bool {
	value := choice.Value
	return value.IsKnown() && !value.IsNull() && value.CanIterateElements() && value.LengthInt() > 1
}

// saysTheSame keeps a change of inputs from swapping the fault for a look-alike.
func (s *search) saysTheSame(v verdict, key faultKey, set space.Set) bool {
	again, _ := s.reproduce(v.fault, set).find(key)
	return !slices.ContainsFunc(again.words, func(words string) bool { return !slices.Contains(v.words, words) })
}

// blockers gives the faults that would stop the engine before it got to the target.
func (s *search) blockers(upstream []*eval.Object, set space.Set) []fault {
	var faults []fault
	for _, object := range upstream {
		if object.Kind != eval.Variable {
			faults = append(faults, s.judge(object, set).faults...)
		}
	}
	return slices.DeleteFunc(faults, func(f fault) bool { return !f.stops() || f.uncertain })
}

func (s *search) remedies(faults []fault, set space.Set) []*space.Choice {
	var choices, spares []*space.Choice
	for _, fault := range faults {
		sites := []*eval.Site{fault.site}
		for _, party := range fault.involved {
			sites = append(sites, party.site)
		}
		for _, site := range sites {
			choices, spares = append(choices, s.space.Choices(site)...), append(spares, s.space.Spares(site)...)
		}
	}
	return append(choices, slices.DeleteFunc(spares, func(spare *space.Choice) bool { return !s.space.HoldsInvention(spare.Input, set) })...)
}
