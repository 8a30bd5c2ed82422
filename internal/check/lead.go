package check

import (
	"cmp"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/space"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// verdict is a fault with the smallest inputs that cause it, and how much it matters.
type verdict struct {
	fault
	object   *eval.Object
	cause    space.Set
	severity finding.Severity
	// excuse says why it is only a note.
	excuse string
	// byDefault is set if no choice is needed to bring it about.
	byDefault bool
	// behind holds the faults upstream that the smallest cause brings about too.
	behind []faultKey
}

// lead is a fault that has been seen. Other inputs may yet show it to be graver than it seemed.
type lead struct {
	best verdict
	// rivals are as good as best so far, but may need fewer inputs for the engine to reach them.
	rivals []verdict
	causes []space.Set
}

// maxCauses is how many causes of one fault are looked into before only promising ones are.
const maxCauses = 4

func (s *search) follow(seen fault, set space.Set) {
	known := s.leads[seen.faultKey]
	if known != nil && !known.worthAnotherLook(set) {
		return
	}
	// Where we filled a gap in someone's inputs, the rest of them is not what fails.
	if set.Has(space.Given) && seen.stops() && s.needsInvention(seen, set) {
		return
	}
	cause := s.shrink(set, func(smaller space.Set) bool { return s.reproduce(seen, smaller).has(seen.faultKey) })
	t := s.reproduce(seen, cause)
	shrunk, ok := t.find(seen.faultKey)
	if !ok {
		return
	}
	found := s.weigh(shrunk, t)
	if known == nil {
		known = &lead{best: found}
		s.leads[seen.faultKey] = known
	} else if found.outranks(known.best) {
		known.best, known.rivals = found, nil
	} else if found.severity != finding.Note && !known.best.outranks(found) {
		known.rivals = append(known.rivals, found)
	}
	known.causes = append(known.causes, cause)
}

// reproduce asks the provider only about a fault that is the provider's.
func (s *search) reproduce(f fault, set space.Set) *trial {
	if !f.isProviders() {
		return s.evaluate(s.target, set)
	}
	return s.judge(s.target, set)
}

func (l *lead) worthAnotherLook(set space.Set) bool {
	isNew := !slices.ContainsFunc(l.causes, func(cause space.Set) bool { return len(cause) > 0 && set.Includes(cause) })
	if best := l.best.cause; l.best.severity != finding.Note {
		mayRival := len(set) == len(best) || best.Has(space.Given) && !set.Has(space.Given)
		return isNew && (len(set) < len(best) || mayRival && len(l.causes) < 2*maxCauses)
	}
	// A value that the module names may fail where our own did, and that would be no excuse.
	onlyStated := !slices.ContainsFunc(set, func(choice *space.Choice) bool { return choice.Source >= space.Invented })
	switch {
	case !isNew:
		return false
	case onlyStated:
		return len(l.causes) < 16*maxCauses
	case !set.Has(space.Foreign):
		return len(l.causes) < 2*maxCauses
	}
	return len(l.causes) < maxCauses
}

// leadKey undoes the sorting of deprecations into kinds.
func (v verdict) leadKey() faultKey {
	if isDeprecation(v.kind) {
		v.kind = finding.DeprecatedInUse
	}
	return v.faultKey
}

// outranks prefers the graver, then inputs that are not the user's own, then the fewer.
func (v verdict) outranks(other verdict) bool {
	given := func(v verdict) int {
		if v.cause.Has(space.Given) {
			return 1
		}
		return 0
	}
	return cmp.Or(v.severity.Rank()-other.severity.Rank(), given(other)-given(v), len(other.cause)-len(v.cause)) > 0
}

// verdicts gives each fault once, ready to be reported.
func (s *search) verdicts() []verdict {
	var verdicts []verdict
	for _, lead := range s.leads {
		verdicts = append(verdicts, lead.best)
	}
	slices.SortFunc(verdicts, compareVerdicts)
	all := slices.Clone(verdicts)
	verdicts = slices.DeleteFunc(verdicts, func(v verdict) bool { return slices.ContainsFunc(all, v.restates) })
	for i, v := range verdicts {
		verdicts[i] = s.finish(v)
		for _, rival := range s.leads[v.leadKey()].rivals {
			if rival = s.finish(rival); rival.outranks(verdicts[i]) {
				verdicts[i] = rival
			}
		}
	}
	return append(mergeRepeats(verdicts), s.alwaysOnVerdicts()...)
}

func compareVerdicts(a, b verdict) int {
	return cmp.Or(
		b.severity.Rank()-a.severity.Rank(),
		cmp.Compare(a.at.Filename, b.at.Filename), cmp.Compare(a.at.Start.Byte, b.at.Start.Byte),
		cmp.Compare(a.object.Address, b.object.Address), cmp.Compare(a.kind, b.kind), cmp.Compare(a.what, b.what),
		cmp.Compare(a.at.End.Byte, b.at.End.Byte),
	)
}
