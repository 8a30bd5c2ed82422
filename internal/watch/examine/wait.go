package examine

import (
	"fmt"
	"slices"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/document"
	"github.com/tfwitness/tfwitness/internal/traffic/trail"
)

// explainWhatTimedOutAppliesWaitedFor finds out what providers were waiting for in the apply calls that timed out or were interrupted. It returns
// the values that they waited for, and for each such call a reason why its resource is not verified. It makes no call
// to a provider.
func (e *FinishedRunAnalysis) explainWhatTimedOutAppliesWaitedFor(tracer *trail.HTTPValueTracer) (losses []judge.LostConfiguredValue, waits []judge.UnverifiedResource) {
	for _, call := range slices.Concat(e.changes.Applied, e.changes.Destroyed) {
		ending := "timed out"
		if e.wasInterrupted {
			ending = "was interrupted"
		}
		if !call.Failed || !call.TimedOut && !e.wasInterrupted {
			continue
		}
		values, err := call.DecodeValues()
		if err != nil {
			continue
		}
		wait := tracer.FindWhatProviderWaitedFor(call, values.Config)
		if wait.Polls == 0 {
			continue
		}
		reason := fmt.Errorf("its apply %s; %s", ending, describeAnswersDuringWait(wait))
		waits = append(waits, judge.UnverifiedResource{Call: call, Reason: reason})
		for _, awaited := range wait.Values {
			losses = append(losses, lostValueForWait(call, awaited, wait.Polls, ending))
		}
	}
	return losses, waits
}

// withWaitExplainedInUnverifiedReasons returns the resources that are not verified, with each of the better entries in place of any
// other entry for the same provider call.
func withWaitExplainedInUnverifiedReasons(gaps, better []judge.UnverifiedResource) []judge.UnverifiedResource {
	return append(slices.DeleteFunc(gaps, func(gap judge.UnverifiedResource) bool {
		return slices.ContainsFunc(better, func(other judge.UnverifiedResource) bool { return other.Call == gap.Call })
	}), better...)
}

func describeAnswersDuringWait(wait trail.Wait) string {
	asked := "the provider asked the API " + phrase.CountWithNoun(wait.Polls, "time")
	switch {
	case wait.IsNotFound:
		return asked + ", and was told each time that the object does not exist"
	case wait.Status != "":
		return fmt.Sprintf("%s, and the last answer still had %s = %q", asked, wait.StatusField, wait.Status)
	case len(wait.Values) > 0:
		return asked + ", and no answer had all the values that it had sent"
	default:
		return asked + ", and the answers do not show what it waited for"
	}
}

func lostValueForWait(call *record.Call, awaited trail.AwaitedValue, polls int, ending string) judge.LostConfiguredValue {
	loss := judge.LostConfiguredValue{Call: call, Kind: finding.Changed, Path: awaited.Path, Written: awaited.Written, Stored: compare.Absent, Trail: &awaited.Trail}
	answers := "Each time, the API answered with a different value from the one that was sent."
	if awaited.Trail.Answered.Presence == trail.Absent {
		loss.Kind, answers = finding.Dropped, "No answer had the value."
	}
	if awaited.Member != nil {
		loss.Members = []document.Difference{*awaited.Member}
	}
	loss.LostValueCause = judge.LostValueCause{
		Seen: judge.WhileWaiting, Summary: "The provider waited in vain for {path}",
		Detail: fmt.Sprintf("The provider sent this value, and then read the object %d times until the apply %s. %s", polls, ending, answers) +
			" The provider was most likely waiting for the value to appear.",
		NextStep: "Check whether the API supports this value; if it does not, remove the argument or write the value that the API returns.",
	}
	return loss
}
