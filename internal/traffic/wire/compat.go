// Package wire keeps the former names of the packages recorder, match, trail and warning for
// internal/watch. New code uses those packages.
package wire

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/match"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
	"github.com/tfwitness/tfwitness/internal/traffic/recorder"
	"github.com/tfwitness/tfwitness/internal/traffic/trail"
	"github.com/tfwitness/tfwitness/internal/traffic/warning"
)

// The types that moved.
type (
	Warning    = warning.Warning
	Trail      = trail.Trail
	LostValue  = trail.LostValue
	FieldMatch = trail.FieldMatch
)

// The presences.
const (
	Unclear = trail.Unclear
	Absent  = trail.Absent
	Same    = trail.Same
	Other   = trail.Other
)

// Shape is warning.Shape.
func Shape(text string) string { return warning.Shape(text) }

// Recorder is a recorder.Recorder with its former methods.
type Recorder struct{ *recorder.Recorder }

// NewRecorder is recorder.New.
func NewRecorder(profiles *profile.Set, secrets *redact.Secrets) *Recorder {
	return &Recorder{recorder.New(profiles, secrets)}
}

// Swallowed is Warnings with warning.Unreported.
func (r *Recorder) Swallowed(shown []string) ([]Warning, bool) {
	warnings, overflowed := r.Warnings()
	inExchanges := map[string]bool{}
	for _, w := range warnings {
		inExchanges[w.Text] = inExchanges[w.Text] || !w.Exchange.Printed
	}
	return slices.DeleteFunc(warning.Unreported(warnings, shown), func(w Warning) bool { return w.Exchange.Printed && inExchanges[w.Text] }), overflowed
}

// Follow is trail.Tracer.Follow.
func (r *Recorder) Follow(loss LostValue, a *Attributor) Trail {
	if a.tracer == nil {
		a.tracer = trail.New(match.New(a.calls, r.Capture()))
	}
	return a.tracer.Follow(loss)
}

// Attributor is a match.Matcher that has the calls alone.
type Attributor struct {
	*match.Matcher
	calls  []*record.Call
	tracer *trail.Tracer
}

// NewAttributor is match.New.
func NewAttributor(calls []*record.Call) *Attributor {
	return &Attributor{Matcher: match.New(calls, traffic.Capture{}), calls: calls}
}
