package check

import (
	"fmt"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/space"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// findStart looks for inputs that the module's own guards accept, and says whether it found any.
func (c *checker) findStart(total *tally) bool {
	s := c.newSearch(nil)
	inputs, _ := c.space.Inputs(nil)
	run := s.evaluator.Run(inputs)
	for _, object := range c.program.Objects {
		for _, guard := range object.Guards {
			judged, problem := run.Judge(guard)
			if judged == eval.Refused {
				c.strict = append(c.strict, guard)
			}
			// A guard may refuse the defaults, but it should not break on them.
			if problem != nil && len(c.space.RequiredBy(guard)) == 0 {
				broken := faultOfFailure(eval.Failure{Site: guard, Diagnostic: problem})
				total.verdicts = append(total.verdicts, verdict{fault: broken, object: object, severity: finding.Error})
			}
		}
	}
	start, ok := s.acceptedInputs()
	if ok {
		c.start = s.shrink(start, func(smaller space.Set) bool { return !s.evaluate(nil, smaller).refused })
		return true
	}
	for _, guard := range s.evaluate(nil, start).refusers {
		total.unverified = append(total.unverified, finding.Unverified{Address: guard.Owner.Address, Reason: fmt.Sprintf(
			"nothing was checked, since the condition at %s:%d refuses every input that was tried; give some that it accepts with -var or -var-file",
			guard.Range.Filename, guard.Range.Start.Line)})
	}
	return false
}

// acceptedInputs tries single remedies, then the bases, then pairs.
func (s *search) acceptedInputs() (space.Set, bool) {
	best := s.repair(nil, nil, nil)
	refusers := s.evaluate(nil, best).refusers
	if len(refusers) == 0 {
		return best, true
	}
	var from []space.Set
	for _, base := range s.bases {
		from = append(from, base.borrowed)
	}
	for _, guard := range refusers {
		for _, site := range append([]*eval.Site{guard}, space.Gates(guard)...) {
			for _, choice := range slices.Concat(s.space.Choices(site), s.space.Spares(site)) {
				from = append(from, best.With(choice))
			}
		}
	}
	for _, set := range from {
		if set = s.repair(nil, set, nil); !s.evaluate(nil, set).refused {
			return set, true
		}
	}
	return best, false
}
