package trial

import (
	"time"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
)

// enoughEvidence is how many observations show that an API needs no wait: losses that are still there after
// the wait, or values that the first read shows. Three are enough, since a slow API is slow at nearly every write.
const enoughEvidence = 3

// consistencyWaitPolicy learns how long one resource type's API takes to show a write. Without it, a slow API would be
// blamed for losing every value, or a quick one would cost the longest wait for each real fault.
type consistencyWaitPolicy struct {
	// lags is set once a written value was missing from the first read, but present after a wait.
	lags bool
	// outlasted counts the written values that were still missing after the short wait.
	outlasted int
	// creations and updates are tracked separately. An API may show a new object at once, and still be slow to
	// show an update.
	creations, updates observedAPISpeed
}

// observedAPISpeed is what is known about how quickly the API shows one kind of write: creations or updates.
type observedAPISpeed struct {
	// isSlow is set once a value has shown only after the long wait.
	isSlow bool
	// outlasted counts the written values that were still missing after the long wait.
	outlasted int
	// prompt holds the arguments whose new values showed in the very first read after the write.
	prompt map[*argument.Argument]bool
}

func (p *consistencyWaitPolicy) apiSpeedFor(when finding.WritePhase) *observedAPISpeed {
	if when == finding.OnCreate {
		return &p.creations
	}
	return &p.updates
}

// noteValueVisibleOnFirstRead records that an argument's new value showed in the very first read after the write.
func (p *consistencyWaitPolicy) noteValueVisibleOnFirstRead(when finding.WritePhase, a *argument.Argument) {
	known := p.apiSpeedFor(when)
	if known.prompt == nil {
		known.prompt = map[*argument.Argument]bool{}
	}
	known.prompt[a] = true
}

// waitTime returns how long to wait for the API to show a written value, when reproducing a suspected fault.
func (p *consistencyWaitPolicy) waitTime(when finding.WritePhase, options Options) time.Duration {
	switch {
	case p.apiSpeedFor(when).isSlow:
		return options.LongSettle
	case p.lags || p.outlasted < enoughEvidence:
		return options.Settle
	default:
		return 0
	}
}

// shouldTryLongerWait reports whether a value that is still missing after the normal wait deserves a longer one, because
// the API may just be slow.
func (p *consistencyWaitPolicy) shouldTryLongerWait(when finding.WritePhase) bool {
	known := p.apiSpeedFor(when)
	if known.isSlow || known.outlasted >= enoughEvidence {
		return false
	}
	return p.lags || len(known.prompt) < enoughEvidence
}

// noteResultOfLongWait records whether a value was still missing after the long wait.
func (p *consistencyWaitPolicy) noteResultOfLongWait(when finding.WritePhase, isStillLost bool) {
	if isStillLost {
		p.apiSpeedFor(when).outlasted++
	} else {
		p.apiSpeedFor(when).isSlow = true
	}
}
