package trial

import (
	"time"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/probe/argument"
)

// enoughEvidence is how many observations show that an API needs no wait: losses that are still there after
// the wait, or values that the first read shows. Three are enough, since a slow API is slow at nearly every write.
const enoughEvidence = 3

// patience learns how long the API of one type takes to show a write. Without it, a slow API would
// be blamed for every value, and a quick one would make each loss cost the longest wait.
type patience struct {
	// lags is set once a value was missing at first, and there after a wait.
	lags bool
	// outlasted counts the losses that were still there after the short wait.
	outlasted int
	// An API may show a new object at once, and still be slow to show an update.
	creations, updates pace
}

// pace is what is known of how quickly the API shows either creations or updates.
type pace struct {
	// isSlow is set once a value has shown only after the long wait.
	isSlow bool
	// outlasted counts the losses that were still there after the long wait.
	outlasted int
	// prompt holds the arguments whose new values the first read has shown.
	prompt map[*argument.Argument]bool
}

func (p *patience) paceOf(when finding.When) *pace {
	if when == finding.OnCreate {
		return &p.creations
	}
	return &p.updates
}

// notePrompt records an argument whose new value the first read has shown.
func (p *patience) notePrompt(when finding.When, a *argument.Argument) {
	known := p.paceOf(when)
	if known.prompt == nil {
		known.prompt = map[*argument.Argument]bool{}
	}
	known.prompt[a] = true
}

// wait returns how long the API is given when a loss is reproduced.
func (p *patience) wait(when finding.When, options Options) time.Duration {
	switch {
	case p.paceOf(when).isSlow:
		return options.LongSettle
	case p.lags || p.outlasted < enoughEvidence:
		return options.Settle
	default:
		return 0
	}
}

// wantsLongWait reports whether a loss that has outlasted its wait may still be only late.
func (p *patience) wantsLongWait(when finding.When) bool {
	known := p.paceOf(when)
	if known.isSlow || known.outlasted >= enoughEvidence {
		return false
	}
	return p.lags || len(known.prompt) < enoughEvidence
}

// noteLongWait records whether a value was still missing after the long wait.
func (p *patience) noteLongWait(when finding.When, isStillLost bool) {
	if isStillLost {
		p.paceOf(when).outlasted++
	} else {
		p.paceOf(when).isSlow = true
	}
}
