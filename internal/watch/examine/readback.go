package examine

import (
	"context"
	"slices"
	"strconv"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/change"
	"github.com/tfwitness/tfwitness/internal/judge/relate"
	"github.com/tfwitness/tfwitness/internal/judge/verify"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/watch/origin"
)

var replacedAway = judge.LostValueCause{
	Summary: "The resource is gone after its replacement",
	Detail: "Because of create_before_destroy, the old object was destroyed after the new one was created. The API treats the two as the same object," +
		" so that removed the new one too, and the next plan will create it again.\n\nGive the new object a different name, or remove create_before_destroy.",
}

// findResourcesThatOverwroteValues looks, for each value that did not take effect, for other resources in the run that
// overwrote or removed it.
func (e *FinishedRunAnalysis) findResourcesThatOverwroteValues() {
	for i, loss := range e.readBack.Losses {
		isGone := len(loss.Path) == 0 && loss.Stored.IsNull()
		mayHaveRival := len(loss.Path) > 0 || isGone
		if loss.Seen != judge.InNextPlan || loss.Spelling != "" || !mayHaveRival {
			continue
		}
		rivals := e.relations.CallsThatOverwroteArgument(
			relate.PossiblyOverwrittenArgument{Call: loss.Call, Path: loss.Path, Wanted: loss.Planned, Found: loss.Stored, Unwritten: loss.Written.IsNull()},
		)
		// rivals holds the provider calls of other resources that may have overwritten the lost value. Remove the calls
		// that destroyed a resource before the value was even written, since they cannot have overwritten it.
		rivals = slices.DeleteFunc(rivals, func(rival *record.Call) bool {
			return rival.DestroysObject() && loss.Call.RPC == protocol.Apply && rival.End.Before(loss.Call.Start)
		})
		isOldObject := func(rival *record.Call) bool {
			return rival.DestroysObject() && rival.Type == loss.Call.Type && rival.End.After(loss.Call.End)
		}
		if isGone && loss.Call.CreatesObject() && slices.ContainsFunc(rivals, isOldObject) {
			e.readBack.Losses[i].LostValueCause = replacedAway
		} else {
			e.readBack.Losses[i].Rivals = rivals
			// If another resource overwrote the value, do not claim that every later plan will show this same diff. The
			// next apply may restore this value, and break the other resource's value instead.
			e.readBack.Losses[i].Recurs = loss.Recurs && len(rivals) == 0
		}
	}
}

// unchangedResourcesToVerify returns the plan calls of the resources that should be read back although the apply did
// not change them.
func (e *FinishedRunAnalysis) unchangedResourcesToVerify(ctx context.Context) (planCalls []*record.Call) {
	switch {
	// If nothing was applied, Terraform's own plan is still current and there is nothing to read back.
	case len(e.changes.Applied)+len(e.changes.Destroyed) == 0:
	case e.run.Invocation.SavedPlanPath() != "":
		planCalls = e.relatedUnchangedResourcesInSavedPlan(ctx)
	case e.options.Scope == All:
		for _, planned := range e.changes.Planned {
			// Include resources whose plan could not be decoded, so that they are reported as not verified.
			isUndecodable := planned.Err != nil && planned.Apply == nil
			if planned.ExistsAndHasNoPlannedChange() || isUndecodable {
				planCalls = append(planCalls, planned.Call)
			}
		}
	case slices.ContainsFunc(e.changes.Planned, (*change.PlannedResource).ExistsAndHasNoPlannedChange):
		planCalls = e.unchangedResourcesRelatedToChanges()
	}
	return planCalls
}

// unchangedResourcesRelatedToChanges returns the unchanged resources that are related to a changed one, and that the
// apply may therefore have affected.
func (e *FinishedRunAnalysis) unchangedResourcesRelatedToChanges() []*record.Call {
	neighbours, left := e.relations.UnchangedResourcesRelatedToChanges()
	if left > 0 {
		e.unread = append(e.unread, finding.Unverified{
			Address: phrase.CountWithNoun(
				left,
				"untouched resource",
			),
			Reason: "the apply may have affected them, but there are too many to read back by default; use --verify=all to read them",
		})
	}
	return slices.DeleteFunc(neighbours, func(call *record.Call) bool { return verify.MatchesSkipPattern(e.options.Skip, call.Type) })
}

// relatedUnchangedResourcesInSavedPlan returns the unchanged resources that applying a saved plan may have affected.
// Such an apply makes no calls for them, so they are taken from the state in the plan file, and their configurations
// are rebuilt from that state.
func (e *FinishedRunAnalysis) relatedUnchangedResourcesInSavedPlan(ctx context.Context) []*record.Call {
	state, err := config.ReadStateFromSavedPlan(e.run.Invocation.SavedPlanPath())
	if err != nil {
		e.savedStateHidden = true
		return nil
	}
	e.relations = relate.NewIndexFromProviderCalls(
		e.changes,
		e.origins.SynthesizePlanCallsForUnchangedResources(state, slices.Concat(e.changes.Applied, e.changes.Destroyed))...)
	neighbours := e.unchangedResourcesRelatedToChanges()
	found := len(neighbours)
	neighbours = slices.DeleteFunc(neighbours, func(call *record.Call) bool { return !providerPlansNoChange(ctx, call) })
	if found > len(neighbours) {
		e.unread = append(e.unread, finding.Unverified{
			Address: phrase.CountWithNoun(
				found-len(neighbours),
				"untouched resource",
			),
			Reason: "the apply may have affected them, but a saved plan does not hold enough of their configuration to check them",
		})
	}
	e.calls = append(e.calls, neighbours...)
	return neighbours
}

// providerPlansNoChange checks a resource configuration that tfwitness reconstructed from the state in a saved plan. It
// asks the provider to plan that configuration against the same state, and reports whether the plan is empty. If the
// plan is not empty, the reconstruction is inexact and cannot be used to verify the resource.
func providerPlansNoChange(ctx context.Context, syntheticPlanCall *record.Call) bool {
	values, valuesErr := syntheticPlanCall.DecodeValues()
	provider, err := syntheticPlanCall.Instance.Client()
	if valuesErr != nil || err != nil || provider.Caller == nil {
		return false
	}
	plan, err := provider.Plan(
		ctx,
		client.ResourceState{Type: syntheticPlanCall.Type, Value: values.Prior, Private: syntheticPlanCall.Private},
		values.Config,
		nil,
	)
	return err == nil && compare.Equal(plan.Planned, compare.NullBlocksToEmpty(values.Schema, values.Prior))
}

func (e *FinishedRunAnalysis) verifyResourcesAfterApply(ctx context.Context) {
	if e.options.Scope == None {
		return
	}
	subjects := slices.Clone(e.changes.Applied)
	e.run.Failures.RunAndRecordPanic(func() { subjects = append(subjects, e.unchangedResourcesToVerify(ctx)...) })
	meter := startProgress(e.options.Progress, len(subjects))
	defer meter.stop()
	e.readBack = verify.RefreshAndPlanResourcesAfterApply(ctx, subjects, e.verifyOptions(ctx, meter.advance))
}

func (e *FinishedRunAnalysis) verifyOptions(ctx context.Context, progress func()) verify.Options {
	parallelism, err := strconv.Atoi(e.run.Invocation.FlagValue("parallelism"))
	if err != nil {
		parallelism = defaultParallelism
	}
	return verify.Options{
		Skip:         e.options.Skip,
		Parallelism:  parallelism,
		Delay:        e.options.RereadDelay,
		SettleTime:   e.options.SettleTime,
		FailedBefore: e.earlierApplyLostSameValue,
		Ignored:      e.origins.Ignored,
		Progress:     progress,
		Unfit: func(call *record.Call) (unfit error) {
			if ctx.Err() == nil {
				e.run.Failures.RunAndRecordPanic(func() { unfit = e.errorIfNewResourceIsTainted(call) })
			}
			return unfit
		},
	}
}

// errorIfNewResourceIsTainted returns an error for a new resource that Terraform tainted although its provider
// succeeded, as when a provisioner fails or the result contradicts the plan. It returns nil for any other resource.
func (e *FinishedRunAnalysis) errorIfNewResourceIsTainted(call *record.Call) error {
	if e.run.Succeeded || !call.CreatesObject() {
		return nil
	}
	switch from := e.origins.ResourcesOfCall(call); {
	case from.Tainted:
		return errTainted
	case !from.InState && slices.ContainsFunc(from.Blocks, func(block origin.ResourceBlock) bool { return len(block.Provisioners) > 0 }):
		return errMaybeTainted
	default:
		return nil
	}
}
