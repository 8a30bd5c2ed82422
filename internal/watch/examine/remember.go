package examine

import (
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/change"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/judge/planrule"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/watch/secrets"
)

// deleteOutdatedApplyHistory deletes a resource from the history of earlier applies if its state differs from the state
// that tfwitness last recorded. Somebody has since applied a change without tfwitness, so the history no longer
// describes the resource.
func (e *FinishedRunAnalysis) deleteOutdatedApplyHistory() {
	past := e.run.History
	if past.IsLastRecordedPlanFile(e.run.Invocation.SavedPlanPath()) {
		// Return early, because this run applies a saved plan. tfwitness already deleted its outdated records of
		// earlier applies when that plan was made. Finding outdated records needs the state from before Terraform's
		// refresh, which is no longer available.
		return
	}
	reads := sync.OnceValue(func() map[*change.PlannedResource]*record.Call { return e.changes.MatchReadsToPlans(e.calls).Reads })
	// startsFromOurs reports whether a call's prior state for an object is exactly the state that tfwitness recorded
	// after the last apply.
	startsFromOurs := func(key string, call *record.Call) bool {
		values, err := call.DecodeValues()
		return err == nil && past.MatchesRecordedStateHash(key, past.HashResourceState(values.Schema, values.Prior))
	}
	errs := parallel.ForEach(runtime.GOMAXPROCS(0), e.changes.Planned, func(planned *change.PlannedResource) error {
		if _, known := past.ArgumentsSetByLastApply(planned.Key); !known || startsFromOurs(planned.Key, planned.Call) {
			return nil
		}
		// Also compare the prior state of the resource's refresh (read) call with the state that tfwitness recorded at
		// the last apply. The plan call's prior state can differ from that record merely because of drift, whereas the
		// read call's prior state comes straight from the state file.
		if read := reads()[planned]; read != nil && startsFromOurs(planned.Key, read) {
			return nil
		}
		return errOutdated
	})
	for i, err := range errs {
		if err != nil {
			past.ForgetRemoteObject(e.changes.Planned[i].Key)
		}
	}
}

var errOutdated = errors.New("history no longer describes the object")

// recordRunInApplyHistory updates tfwitness's history file for use by later runs. After an apply, it records which
// values were written and which of them did not take effect. After a plan that was saved to a file, it records what
// that plan contains.
func (e *FinishedRunAnalysis) recordRunInApplyHistory(review *planrule.PlanRuleResults) {
	in := e.run.Invocation
	if e.wrotePlanFileThatUserRequested() {
		review.RecordSavedPlanInHistory(in.AbsolutePath(in.FlagValue("out")))
	}
	if in.Command != "apply" {
		return
	}
	failures := map[*record.Call][]history.FailedChange{}
	for _, loss := range e.readBack.Losses {
		// Record a value as a failed change only if this run tried to write it: either the run applied this resource,
		// or another resource overwrote the value.
		wasTried := loss.Call.RPC == protocol.Apply || len(loss.Rivals) > 0
		if loss.Seen == judge.InNextPlan && wasTried {
			failures[loss.Call] = append(
				failures[loss.Call],
				history.FailedChange{AttemptedAttributeChange: lostValueAsApplyHistoryEntry(loss), FailedChangeCircumstances: e.circumstancesOfFailedChange(loss)},
			)
		}
	}
	readBack := map[string][]history.FailedChange{}
	for i, call := range e.readBack.Verified {
		key := e.readBack.Objects[i].Key
		readBack[key] = append(readBack[key], failures[call]...)
	}
	if e.run.Succeeded && !e.hasFlagThatLimitsPlan() {
		e.run.History.RecordVariableLocalAndModuleHashes(history.ListVariablesLocalsAndModuleVersions(e.run.Tree, in.VariableValues()))
	}
	review.RecordApplyInHistory(e.run.Succeeded, in.SavedPlanPath(), readBack)
}

// wrotePlanFileThatUserRequested reports whether the run has saved a plan that the user may go on to apply.
func (e *FinishedRunAnalysis) wrotePlanFileThatUserRequested() bool {
	in := e.run.Invocation
	return in.Command == "plan" && in.FlagValue("out") != "" && e.run.Succeeded && !e.run.PlanFileIsOurs
}

// newArgumentSafeToHashFunc returns a function that reports whether an argument is free of secrets, so that its hash
// may be stored in the history file. It returns nil for a run that does not write to that file, such as a plan without
// -out. Such a run then avoids the cost of searching the configuration for secrets.
func (e *FinishedRunAnalysis) newArgumentSafeToHashFunc() planrule.ArgumentSafeToHashFunc {
	if e.run.Invocation.Command != "apply" && !e.wrotePlanFileThatUserRequested() {
		return nil
	}
	collector := secrets.NewCollector(e.run.Secrets, e.run.Tree, e.origins, e.run.Providers)
	var mutex sync.Mutex
	return func(call *record.Call, argument string) (mayHash bool) {
		mutex.Lock()
		defer mutex.Unlock()
		e.run.Failures.RunAndRecordPanic(func() { mayHash = !collector.MayBeSecret(call, argument) })
		return mayHash
	}
}

func lostValueAsApplyHistoryEntry(loss judge.LostConfiguredValue) history.AttemptedAttributeChange {
	return history.AttemptedAttributeChange{ProviderVersion: loss.Call.Instance.Provider.Version, Path: loss.Path, Written: loss.Written, Stored: loss.Stored}
}

// earlierApplyLostSameValue reports whether an earlier apply already failed to set the same value in the object with
// that key.
func (e *FinishedRunAnalysis) earlierApplyLostSameValue(objectKey string, loss judge.LostConfiguredValue) bool {
	_, failed := e.run.History.FindEarlierFailureOfChange(objectKey, lostValueAsApplyHistoryEntry(loss))
	return failed
}

// circumstancesOfFailedChange returns hashes of the resource configurations at the time when a value failed to take
// effect. They cover the value's own resource, and the resources that may have overwritten the value. The change is
// expected to fail again only while those configurations stay the same.
func (e *FinishedRunAnalysis) circumstancesOfFailedChange(loss judge.LostConfiguredValue) history.FailedChangeCircumstances {
	met := history.FailedChangeCircumstances{
		Untried: !loss.Recurs && len(loss.Rivals) == 0,
		Own:     e.configurationHash(loss.Call),
	}
	others := loss.Rivals
	if values, err := loss.Call.DecodeValues(); err == nil && len(others) == 0 &&
		!compare.EqualIgnoringUnknownAndEmpty(compare.ValueAtPath(values.Result, loss.Path), loss.Stored) {
		// The value in the provider's apply response differs from the value that was read later. So a related resource
		// that was applied in between may have overwritten it.
		others = e.relations.LaterAppliesOfRelatedResources(loss.Call)
	}
	for _, other := range others {
		met.Others = append(met.Others, e.configurationHash(other))
	}
	met.Others = slices.Compact(slices.Sorted(slices.Values(met.Others)))
	return met
}

func (e *FinishedRunAnalysis) configurationHash(call *record.Call) string {
	values, err := call.DecodeValues()
	if err != nil {
		return ""
	}
	return e.run.History.HashResourceConfiguration(call.Type, values, e.origins.IgnoredByAnyBlock(call))
}
