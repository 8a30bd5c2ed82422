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
	"github.com/tfwitness/tfwitness/internal/tf/document"
	"github.com/tfwitness/tfwitness/internal/tf/spelling"
	"github.com/tfwitness/tfwitness/internal/traffic/match"
	"github.com/tfwitness/tfwitness/internal/traffic/trail"
	"github.com/tfwitness/tfwitness/internal/traffic/warning"
)

// httpTrafficAnalysis is the analysis of the HTTP requests that the providers made. It is the zero value if none
// were recorded.
type httpTrafficAnalysis struct {
	matcher *match.ExchangeToCallMatcher
	tracer  *trail.HTTPValueTracer
	// warnings holds the API warnings that no provider passed on to Terraform. overflowed is true if some warnings were
	// discarded because there were too many.
	warnings   []warning.Warning
	overflowed bool
	altered    []judge.LostConfiguredValue
	// exchanges is the number of HTTP requests that had been recorded when this analysis was made.
	exchanges int64
}

var alteredByAPI = judge.LostValueCause{
	Seen: judge.OnlyInState, Summary: "{path} {effect}",
	Detail: "The provider sent this value, but the API returns a different one. The provider stores what was written, so no plan will show this.",
}

// analyzeHTTPTraffic returns the analysis of the HTTP requests recorded so far. It is recomputed only if there
// are new requests.
func (e *FinishedRunAnalysis) analyzeHTTPTraffic() httpTrafficAnalysis {
	if e.run.Traffic == nil || e.run.Traffic.ExchangeCount() == e.traffic.exchanges {
		return e.traffic
	}
	t := httpTrafficAnalysis{exchanges: e.run.Traffic.ExchangeCount()}
	t.matcher = match.New(slices.Concat(e.calls, e.readBack.Reads), e.run.Traffic.CapturedExchanges())
	t.tracer = trail.New(t.matcher)
	t.warnings, t.overflowed = e.run.Traffic.Warnings()
	// Drop the API warnings that were caused by tfwitness's own reads after Terraform exited, because those reads were
	// not part of the user's run.
	t.warnings = slices.DeleteFunc(
		warning.NotShownToUser(t.warnings, e.run.Calls.DiagnosticTexts()),
		func(w warning.Warning) bool {
			return w.Exchange.Start.After(e.engineDone) || w.Exchange.Start.Before(e.run.Started)
		},
	)
	e.run.Failures.RunAndRecordPanic(func() { t.altered = e.findLossesThatOnlyTrafficShows(t.tracer) })
	e.traffic = t
	return t
}

// waitForEventuallyConsistentAPIs re-reads each updated resource for which the API's HTTP responses still show the old
// value. It stops when the new value appears, or when Options.SettleTime has passed since the update. This separate
// wait is needed because the provider reports the new value in such a case, so a refresh alone would notice
// nothing wrong.
func (e *FinishedRunAnalysis) waitForEventuallyConsistentAPIs(ctx context.Context) {
	isRecentUpdate := func(call *record.Call) bool {
		return call.RPC == protocol.Apply && !call.CreatesObject() && time.Since(call.End) < e.options.SettleTime
	}
	for pause := e.options.RereadDelay; slices.ContainsFunc(e.readBack.Verified, isRecentUpdate); pause += pause / 2 {
		var lagging []*record.Call
		for _, loss := range e.analyzeHTTPTraffic().altered {
			if isRecentUpdate(loss.Call) && apiStillReturnsOldValue(loss) && !slices.Contains(lagging, loss.Call) {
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

func apiStillReturnsOldValue(loss judge.LostConfiguredValue) bool {
	values, err := loss.Call.DecodeValues()
	if err != nil {
		return false
	}
	old := compare.ValueAtPath(values.Prior, loss.Path)
	if before, wasDocument := document.Parse(old); wasDocument && len(loss.Members) > 0 {
		return slices.ContainsFunc(loss.Members, func(member document.Difference) bool {
			return spelling.EqualIgnoringNotation(compare.ValueAtPath(before.Value, member.Member), member.Other)
		})
	}
	return loss.Trail != nil && spelling.EqualIgnoringNotation(old, loss.Trail.Answered.Value)
}

// findLossesThatOnlyTrafficShows finds the configured values that the provider never sent, or that the API returned
// changed in its HTTP responses. The provider's state hides these faults, so no plan would reveal them.
func (e *FinishedRunAnalysis) findLossesThatOnlyTrafficShows(tracer *trail.HTTPValueTracer) (losses []judge.LostConfiguredValue) {
	lost := map[*record.Call][]judge.LostConfiguredValue{}
	for _, loss := range e.readBack.Losses {
		lost[loss.Call] = append(lost[loss.Call], loss)
	}
	for i, call := range e.readBack.Verified {
		if call.RPC != protocol.Apply || !e.run.Traffic.HasExchangesOfProvider(call.Instance.Provider) {
			continue
		}
		// Decoding cannot fail here, because the same call was already decoded in order to verify its resource.
		values, _ := call.DecodeValues()
		read := e.readBack.Objects[i].Read
		found := slices.Concat(findUnsentWriteOnlyValues(tracer, call, values), findMembersLostInResponses(tracer, call, read, values))
		for _, altered := range tracer.FindValuesAlteredByAPI(call, read) {
			found = append(found, judge.LostConfiguredValue{
				Call: call, Reread: read, Kind: finding.Changed, LostValueCause: alteredByAPI,
				Path: altered.Path, Written: altered.Written, Stored: altered.Written, Trail: &altered.Trail,
			})
		}
		for _, loss := range found {
			ignored, _ := e.origins.Ignored(call, values)
			isKnown := slices.ContainsFunc(lost[call], func(known judge.LostConfiguredValue) bool {
				return known.Severity != finding.Note && compare.PathsOverlap(known.Path, loss.Path)
			})
			if !isKnown && !compare.PathOverlapsAny(loss.Path, ignored) {
				losses = append(losses, loss)
			}
		}
	}
	return losses
}
