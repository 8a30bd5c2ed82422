package examine

import (
	"context"
	"slices"
	"strconv"

	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/watch/change"
	"github.com/tfwitness/tfwitness/internal/watch/fault"
	"github.com/tfwitness/tfwitness/internal/watch/origin"
	"github.com/tfwitness/tfwitness/internal/watch/relate"
	"github.com/tfwitness/tfwitness/internal/watch/verify"
)

var replacedAway = fault.Cause{
	Summary: "The resource is gone after its replacement",
	Detail: "The old object was destroyed after the new one was created, as create_before_destroy has it, and the API takes the two for one." +
		" So that removed the new one too, and the next plan will create it again.\n\nGive the new object another name, or do without create_before_destroy.",
}

// findRivals names, for each value that did not hold, the resources that undid it.
func (e *Evidence) findRivals() {
	for i, loss := range e.readBack.Losses {
		isGone := len(loss.Path) == 0 && loss.Stored.IsNull()
		if loss.Seen != fault.InNextPlan || loss.Spelling != "" || len(loss.Path) == 0 && !isGone {
			continue
		}
		rivals := e.relations.Rivals(relate.Dispute{Call: loss.Call, Path: loss.Path, Wanted: loss.Planned, Found: loss.Stored})
		isOldObject := func(rival *record.Call) bool {
			return rival.Destroys() && rival.Type == loss.Call.Type && rival.End.After(loss.Call.End)
		}
		if isGone && loss.Call.Creates() && slices.ContainsFunc(rivals, isOldObject) {
			e.readBack.Losses[i].Cause = replacedAway
		} else {
			e.readBack.Losses[i].Rivals = rivals
		}
	}
}

// untouched returns the resources to read back although the run left them alone.
func (e *Evidence) untouched() (subjects []*record.Call) {
	switch {
	// With nothing applied, the plan that the engine has just made says it all.
	case len(e.changes.Applied)+len(e.changes.Destroyed) == 0:
	case e.options.Scope == All:
		for _, planned := range e.changes.Planned {
			// One that cannot be decoded becomes a gap there.
			if planned.Untouched() || planned.Err != nil && planned.Apply == nil {
				subjects = append(subjects, planned.Call)
			}
		}
	case slices.ContainsFunc(e.changes.Planned, (*change.Planned).Untouched):
		e.run.Failures.Guard(func() { subjects, e.neighboursLeft = e.relations.Neighbours() })
		subjects = slices.DeleteFunc(subjects, func(call *record.Call) bool { return verify.Skips(e.options.Skip, call.Type) })
	}
	return subjects
}

func (e *Evidence) verify(ctx context.Context) {
	if e.options.Scope == None {
		return
	}
	subjects := slices.Concat(e.changes.Applied, e.untouched())
	parallelism, err := strconv.Atoi(e.run.Invocation.Value("parallelism"))
	if err != nil {
		parallelism = defaultParallelism
	}
	meter := startProgress(e.options.Progress, len(subjects))
	defer meter.stop()
	e.readBack = verify.Run(ctx, subjects, verify.Options{
		Skip: e.options.Skip, Parallelism: parallelism, Delay: e.options.RereadDelay, Ignored: e.origins.Ignored, Progress: meter.advance,
		Unfit: func(call *record.Call) (unfit error) {
			if ctx.Err() == nil {
				e.run.Failures.Guard(func() { unfit = e.whyTainted(call) })
			}
			return unfit
		},
	})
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
