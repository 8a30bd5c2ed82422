package trial

import (
	"time"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
)

// enoughEvidence is how many observations it takes to conclude that an API returns written values without delay, so
// that the probe command can stop waiting for eventual consistency. An observation is either a value that the first
// read already returned, or a wait that made no difference. The two kinds are counted separately. Three are enough,
// because an API that lags does so after nearly every create or update.
const enoughEvidence = 3

// eventualConsistencyWaitPolicy decides how long to wait for an eventually consistent API to return newly written
// values, from what it has observed for one resource type. No fixed wait would do: a short one would report false
// faults on a slow API, and a long one would waste time on each real fault of a fast API.
type eventualConsistencyWaitPolicy struct {
	// lags is true once the API has shown eventual consistency: a newly written value was missing from the first read,
	// but was returned after a wait.
	lags bool
	// outlasted counts how often waiting for eventual consistency made no difference: the API still did not return a
	// written value after the normal waiting time, Options.Settle.
	outlasted int
	// creations and updates hold separate observations of the API's delay after a create and after an update. An API
	// may return a new object at once, and still be slow to return updated values.
	creations, updates observedAPIConsistencyDelay
}

// observedAPIConsistencyDelay records how quickly the API has returned newly written values after one kind of
// operation, which is either create or update.
type observedAPIConsistencyDelay struct {
	// isSlow is true once a written value was still missing from the API after the normal waiting time, but appeared
	// after the extended waiting time, Options.LongSettle.
	isSlow bool
	// outlasted counts how often even an extended wait for eventual consistency made no difference: the API still did
	// not return a written value after the time in Options.LongSettle.
	outlasted int
	// prompt is the set of arguments whose new values the API returned without delay, in the first read after a create
	// or update.
	prompt map[*argument.Argument]bool
}

func (p *eventualConsistencyWaitPolicy) observedDelayFor(phase finding.CreateOrUpdatePhase) *observedAPIConsistencyDelay {
	if phase == finding.OnCreate {
		return &p.creations
	}
	return &p.updates
}

// noteValueVisibleOnFirstRead records that an argument's new value showed in the very first read after the write.
func (p *eventualConsistencyWaitPolicy) noteValueVisibleOnFirstRead(phase finding.CreateOrUpdatePhase, a *argument.Argument) {
	known := p.observedDelayFor(phase)
	if known.prompt == nil {
		known.prompt = map[*argument.Argument]bool{}
	}
	known.prompt[a] = true
}

// waitTime returns how long to wait for the API to show a written value, when reproducing a suspected fault.
func (p *eventualConsistencyWaitPolicy) waitTime(phase finding.CreateOrUpdatePhase, options Options) time.Duration {
	switch {
	case p.observedDelayFor(phase).isSlow:
		return options.LongSettle
	case p.lags || p.outlasted < enoughEvidence:
		return options.Settle
	default:
		return 0
	}
}

// shouldTryLongerWait reports whether a value that is still missing after the normal wait deserves a longer one,
// because the API may just be slow.
func (p *eventualConsistencyWaitPolicy) shouldTryLongerWait(phase finding.CreateOrUpdatePhase) bool {
	known := p.observedDelayFor(phase)
	if known.isSlow || known.outlasted >= enoughEvidence {
		return false
	}
	return p.lags || len(known.prompt) < enoughEvidence
}

// recordWhetherValueAppearedAfterLongWait records the outcome of an extended wait for an eventually consistent API to
// return a written value. If the value did appear, the API is marked as slow, so that later checks wait that long too.
func (p *eventualConsistencyWaitPolicy) recordWhetherValueAppearedAfterLongWait(phase finding.CreateOrUpdatePhase, valueStillMissing bool) {
	if valueStillMissing {
		p.observedDelayFor(phase).outlasted++
	} else {
		p.observedDelayFor(phase).isSlow = true
	}
}
