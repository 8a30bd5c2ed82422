package examine

import (
	"context"
	"slices"
	"strconv"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/change"
	"github.com/tfwitness/tfwitness/internal/judge/verify"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/watch/origin"
	"github.com/tfwitness/tfwitness/internal/watch/relate"
)

var replacedAway = judge.Cause{
	Summary: "The resource is gone after its replacement",
	Detail: "The old object was destroyed after the new one was created, as create_before_destroy has it, and the API takes the two for one." +
		" So that removed the new one too, and the next plan will create it again.\n\nGive the new object another name, or do without create_before_destroy.",
}

// findRivals names, for each value that did not hold, the resources that undid it.
func (e *Evidence) findRivals() {
	for i, loss := range e.readBack.Losses {
		isGone := len(loss.Path) == 0 && loss.Stored.IsNull()
		if loss.Seen != judge.InNextPlan || loss.Spelling != "" || len(loss.Path) == 0 && !isGone {
			continue
		}
		rivals := e.relations.Rivals(relate.Dispute{Call: loss.Call, Path: loss.Path, Wanted: loss.Planned, Found: loss.Stored, Unwritten: loss.Written.IsNull()})
		// What was destroyed before a write cannot have undone it.
		rivals = slices.DeleteFunc(rivals, func(rival *record.Call) bool {
			return rival.Destroys() && loss.Call.RPC == protocol.Apply && rival.End.Before(loss.Call.Start)
		})
		isOldObject := func(rival *record.Call) bool {
			return rival.Destroys() && rival.Type == loss.Call.Type && rival.End.After(loss.Call.End)
		}
		if isGone && loss.Call.Creates() && slices.ContainsFunc(rivals, isOldObject) {
			e.readBack.Losses[i].Cause = replacedAway
		} else {
			e.readBack.Losses[i].Rivals = rivals
			// The next apply may put the value back, and then it is the other resource that differs.
			e.readBack.Losses[i].Recurs = loss.Recurs && len(rivals) == 0
		}
	}
}

// untouched returns the resources to read back although the run left them alone.
func (e *Evidence) untouched(ctx context.Context) (subjects []*record.Call) {
	switch {
	// With nothing applied, the plan that the engine has just made says it all.
	case len(e.changes.Applied)+len(e.changes.Destroyed) == 0:
	case e.run.Invocation.SavedPlan() != "":
		subjects = e.neighboursInSavedPlan(ctx)
	case e.options.Scope == All:
		for _, planned := range e.changes.Planned {
			// One that cannot be decoded becomes a gap there.
			if planned.Untouched() || planned.Err != nil && planned.Apply == nil {
				subjects = append(subjects, planned.Call)
			}
		}
	case slices.ContainsFunc(e.changes.Planned, (*change.Planned).Untouched):
		subjects = e.neighbours()
	}
	return subjects
}

// neighbours returns the untouched resources that a write may have undone.
func (e *Evidence) neighbours() []*record.Call {
	neighbours, left := e.relations.Neighbours()
	if left > 0 {
		e.unread = append(e.unread, finding.Unverified{
			Address: phrase.Count(left, "untouched resource"), Reason: "a write may have undone them, but they are too many for so small a change; --verify=all reads them",
		})
	}
	return slices.DeleteFunc(neighbours, func(call *record.Call) bool { return verify.Skips(e.options.Skip, call.Type) })
}

// neighboursInSavedPlan takes the untouched resources from the plan file, and their configurations from their state.
func (e *Evidence) neighboursInSavedPlan(ctx context.Context) []*record.Call {
	state, err := config.PlanState(e.run.Invocation.SavedPlan())
	if err != nil {
		e.savedStateHidden = true
		return nil
	}
	e.relations = relate.New(e.changes, e.origins.UntouchedIn(state, slices.Concat(e.changes.Applied, e.changes.Destroyed))...)
	neighbours := e.neighbours()
	found := len(neighbours)
	neighbours = slices.DeleteFunc(neighbours, func(call *record.Call) bool { return !isSettled(ctx, call) })
	if found > len(neighbours) {
		e.unread = append(e.unread, finding.Unverified{
			Address: phrase.Count(found-len(neighbours), "untouched resource"), Reason: "a write may have undone them, but a saved plan does not give enough to plan them",
		})
	}
	e.calls = append(e.calls, neighbours...)
	return neighbours
}

// isSettled reports whether the provider plans no change for a stand-in as it was before the run.
// Only then does a change in it afterwards mean anything.
func isSettled(ctx context.Context, standIn *record.Call) bool {
	values, valuesErr := standIn.Values()
	provider, err := standIn.Instance.Client()
	if valuesErr != nil || err != nil || provider.Caller == nil {
		return false
	}
	plan, err := provider.Plan(ctx, client.Object{Type: standIn.Type, Value: values.Prior, Private: standIn.Private}, values.Config, nil)
	return err == nil && compare.Equal(plan.Planned, compare.FillBlocks(values.Schema, values.Prior))
}

func (e *Evidence) verify(ctx context.Context) {
	if e.options.Scope == None {
		return
	}
	subjects := slices.Clone(e.changes.Applied)
	e.run.Failures.Guard(func() { subjects = append(subjects, e.untouched(ctx)...) })
	meter := startProgress(e.options.Progress, len(subjects))
	defer meter.stop()
	e.readBack = verify.Run(ctx, subjects, e.verifyOptions(ctx, meter.advance))
}

func (e *Evidence) verifyOptions(ctx context.Context, progress func()) verify.Options {
	parallelism, err := strconv.Atoi(e.run.Invocation.Value("parallelism"))
	if err != nil {
		parallelism = defaultParallelism
	}
	return verify.Options{
		Skip:         e.options.Skip,
		Parallelism:  parallelism,
		Delay:        e.options.RereadDelay,
		SettleTime:   e.options.SettleTime,
		FailedBefore: e.failedBefore,
		Ignored:      e.origins.Ignored,
		Progress:     progress,
		Unfit: func(call *record.Call) (unfit error) {
			if ctx.Err() == nil {
				e.run.Failures.Guard(func() { unfit = e.whyTainted(call) })
			}
			return unfit
		},
	}
}

// whyTainted returns an error for a new resource that the engine tainted after its provider had
// succeeded, as it does when a provisioner fails or the result contradicts the plan.
func (e *Evidence) whyTainted(call *record.Call) error {
	if e.run.Succeeded || !call.Creates() {
		return nil
	}
	switch from := e.origins.Of(call); {
	case from.Tainted:
		return errTainted
	case !from.InState && slices.ContainsFunc(from.Blocks, func(block origin.Block) bool { return len(block.Provisioners) > 0 }):
		return errMaybeTainted
	default:
		return nil
	}
}
