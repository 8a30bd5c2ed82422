package examine

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/traffic/match"
	"github.com/tfwitness/tfwitness/internal/traffic/trail"
	"github.com/tfwitness/tfwitness/internal/traffic/warning"
	"github.com/tfwitness/tfwitness/internal/watch/fault"
)

// traffic is what a run's exchanges say. The zero value is for a run whose exchanges were not watched.
type traffic struct {
	matcher *match.Matcher
	tracer  *trail.Tracer
	// warnings are those that no provider passed on. overflowed says that there were more than could be kept.
	warnings   []warning.Warning
	overflowed bool
	altered    []fault.Loss
}

var alteredByAPI = fault.Cause{
	Seen: fault.OnlyInState, Summary: "{path} {effect}",
	Detail: "The provider sent this value, and the API answers with another. The provider stores what was written, so no plan will show this.",
}

func (e *Evidence) readTraffic() (t traffic) {
	if e.run.Traffic == nil || !slices.ContainsFunc(e.run.Providers, e.run.Traffic.Saw) && !e.hasWarnings() {
		return t
	}
	t.matcher = match.New(slices.Concat(e.calls, e.readBack.Reads), e.run.Traffic.Capture())
	t.tracer = trail.New(t.matcher)
	t.warnings, t.overflowed = e.run.Traffic.Warnings()
	// A warning that our own reads drew was not swallowed in the user's run.
	t.warnings = slices.DeleteFunc(warning.Unreported(t.warnings, e.run.Calls.Shown()), func(w warning.Warning) bool { return w.Exchange.Start.After(e.engineDone) })
	e.run.Failures.Guard(func() { t.altered = e.alteredValues(t.tracer) })
	return t
}

// hasWarnings covers a provider that shows no exchange, but prints its API's warnings.
func (e *Evidence) hasWarnings() bool {
	warnings, _ := e.run.Traffic.Warnings()
	return len(warnings) > 0
}

// alteredValues returns the values that the API holds otherwise than they were sent, in resources
// that read back as written.
func (e *Evidence) alteredValues(tracer *trail.Tracer) (losses []fault.Loss) {
	lost := map[*record.Call][]fault.Loss{}
	for _, loss := range e.readBack.Losses {
		lost[loss.Call] = append(lost[loss.Call], loss)
	}
	for i, call := range e.readBack.Verified {
		if call.RPC != protocol.Apply {
			continue
		}
		read := e.readBack.Objects[i].Read
		for _, altered := range tracer.Altered(call, read) {
			values, _ := call.Values() // It was read back, so it can be decoded.
			ignored, _ := e.origins.Ignored(call, values)
			known := slices.ContainsFunc(lost[call], func(loss fault.Loss) bool { return compare.Overlaps(loss.Path, altered.Path) })
			if !known && !compare.OverlapsAny(altered.Path, ignored) {
				losses = append(losses, fault.Loss{
					Call: call, Reread: read, Kind: finding.Changed, Cause: alteredByAPI,
					Path: altered.Path, Written: altered.Written, Stored: altered.Written, Trail: &altered.Trail,
				})
			}
		}
	}
	return losses
}
