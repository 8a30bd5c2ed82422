package examine

import (
	"context"
	"slices"
	"time"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/traffic/match"
	"github.com/tfwitness/tfwitness/internal/traffic/trail"
	"github.com/tfwitness/tfwitness/internal/traffic/warning"
)

// traffic is the analysis of the HTTP requests that the providers made. It is the zero value if none were recorded.
type traffic struct {
	matcher *match.Matcher
	tracer  *trail.ValueTracer
	// warnings are the API warnings that no provider passed on to the engine. overflowed reports that there were
	// too many to keep them all.
	warnings   []warning.Warning
	overflowed bool
	altered    []judge.Loss
	// exchanges is the number of HTTP requests that had been recorded when this analysis was made.
	exchanges int64
}

var alteredByAPI = judge.Cause{
	Seen: judge.OnlyInState, Summary: "{path} {effect}",
	Detail: "The provider sent this value, but the API returns a different one. The provider stores what was written, so no plan will show this.",
}

// readTraffic returns the analysis of the HTTP requests recorded so far. It is recomputed only if there
// are new requests.
func (e *Evidence) readTraffic() traffic {
	if e.run.Traffic == nil || e.run.Traffic.ExchangeCount() == e.traffic.exchanges {
		return e.traffic
	}
	t := traffic{exchanges: e.run.Traffic.ExchangeCount()}
	t.matcher = match.New(slices.Concat(e.calls, e.readBack.Reads), e.run.Traffic.CapturedExchanges())
	t.tracer = trail.New(t.matcher)
	t.warnings, t.overflowed = e.run.Traffic.Warnings()
	// Drop the warnings that tfwitness's own read-back caused, since they were not a part of the user's run.
	t.warnings = slices.DeleteFunc(warning.NotShownToUser(t.warnings, e.run.Calls.DiagnosticTexts()), func(w warning.Warning) bool { return w.Exchange.Start.After(e.engineDone) })
	e.run.Failures.Guard(func() { t.altered = e.alteredValues(t.tracer) })
	e.traffic = t
	return t
}

// awaitSlowAnswers gives an eventually consistent API time to show an update. Until Options.SettleTime is over, it
// re-reads each resource whose HTTP responses still have the old value. The ordinary verification does not wait for
// such a resource, because the provider reports the new value whatever the API returns.
func (e *Evidence) awaitSlowAnswers(ctx context.Context) {
	isRecentUpdate := func(call *record.Call) bool {
		return call.RPC == protocol.Apply && !call.CreatesObject() && time.Since(call.End) < e.options.SettleTime
	}
	for pause := e.options.RereadDelay; slices.ContainsFunc(e.readBack.Verified, isRecentUpdate); pause += pause / 2 {
		var lagging []*record.Call
		for _, loss := range e.readTraffic().altered {
			if isRecentUpdate(loss.Call) && answersWithOldValue(loss) && !slices.Contains(lagging, loss.Call) {
				lagging = append(lagging, loss.Call)
			}
		}
		if len(lagging) == 0 {
			return
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
		e.readBack.ReadResourcesAgain(ctx, lagging, e.verifyOptions(ctx, func() {}))
	}
}

func answersWithOldValue(loss judge.Loss) bool {
	values, err := loss.Call.Values()
	return err == nil && spelling.Same(compare.Follow(values.Prior, loss.Path), loss.Trail.Answered.Value)
}

// alteredValues finds the values that the API's HTTP responses show differently from how they were sent, although
// the provider reports them as configured. No plan would reveal these.
func (e *Evidence) alteredValues(tracer *trail.ValueTracer) (losses []judge.Loss) {
	lost := map[*record.Call][]judge.Loss{}
	for _, loss := range e.readBack.Losses {
		lost[loss.Call] = append(lost[loss.Call], loss)
	}
	for i, call := range e.readBack.Verified {
		if call.RPC != protocol.Apply {
			continue
		}
		read := e.readBack.Objects[i].Read
		for _, altered := range tracer.FindValuesAlteredByAPI(call, read) {
			// Decoding cannot fail here, because the same call was already decoded in order to verify its resource.
			values, _ := call.Values()
			ignored, _ := e.origins.Ignored(call, values)
			known := slices.ContainsFunc(lost[call], func(loss judge.Loss) bool { return compare.Overlaps(loss.Path, altered.Path) })
			if !known && !compare.OverlapsAny(altered.Path, ignored) {
				losses = append(losses, judge.Loss{
					Call: call, Reread: read, Kind: finding.Changed, Cause: alteredByAPI,
					Path: altered.Path, Written: altered.Written, Stored: altered.Written, Trail: &altered.Trail,
				})
			}
		}
	}
	return losses
}
