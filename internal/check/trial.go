package check

import (
	"cmp"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/space"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// trial is one object under one set of inputs.
type trial struct {
	set    space.Set
	object *eval.Object
	// refused is set if the module does not accept the inputs. refusers is empty if a type is why.
	refused  bool
	refusers []*eval.Site
	// undecided is set if a guard may or may not accept them.
	undecided bool
	eval.Outcome
	faults []fault
}

// evaluate does not yet ask the provider.
func (s *search) evaluate(object *eval.Object, set space.Set) *trial {
	s.evaluations++
	t := &trial{set: set, object: object}
	inputs, fits := s.space.Inputs(set)
	if !fits {
		t.refused = true
		return t
	}
	run := s.evaluator.Run(inputs)
	for _, guard := range append(s.space.Guards(set), s.strict...) {
		switch verdict, _ := run.Judge(guard); {
		case verdict == eval.Refused && !slices.Contains(t.refusers, guard):
			t.refused, t.refusers = true, append(t.refusers, guard)
		case verdict == eval.Undecided:
			t.undecided = true
		}
	}
	if t.refused || object == nil {
		return t
	}
	t.Outcome = run.Evaluate(object)
	for _, failure := range t.Failures {
		t.faults = append(t.faults, faultOfFailure(failure))
	}
	if object == s.target {
		s.limit = cmp.Or(s.limit, run.Limit)
	}
	return t
}

// judge evaluates, and adds what the provider says of each body.
func (s *search) judge(object *eval.Object, set space.Set) *trial {
	t := s.evaluate(object, set)
	for _, body := range t.Bodies {
		key := bodyKey{object, body.Hash}
		faults, known := s.bodies[key]
		if !known && s.err == nil {
			var complaints []complaint
			complaints, s.err = s.providers.validate(s.ctx, object, body)
			faults = faultsOfComplaints(object, body, complaints)
			s.bodies[key] = faults
		}
		for _, fault := range faults {
			fault.uncertain = body.Uncertain
			t.faults = append(t.faults, fault)
		}
	}
	return t
}

type bodyKey struct {
	object *eval.Object
	hash   eval.Hash
}

// find prefers an instance that is certain to exist.
func (t *trial) find(key faultKey) (found fault, ok bool) {
	for _, fault := range t.faults {
		if fault.faultKey == key && (!ok || found.uncertain) {
			found, ok = fault, true
		}
	}
	return found, ok
}

func (t *trial) has(key faultKey) bool {
	_, ok := t.find(key)
	return ok
}

func (t *trial) reaches(site *eval.Site) bool {
	return slices.ContainsFunc(t.Visits, func(visit eval.Visit) bool { return visit.Site == site })
}

// sound says whether the provider gets to see the object.
func (t *trial) sound() bool { return !t.refused && len(t.Failures) == 0 && t.Instances > 0 }
