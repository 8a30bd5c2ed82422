// Package examine turns what a run's providers did into its result, once the engine has exited. It
// starts no process: all that it needs of the run is handed to it.
package examine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/change"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/judge/known"
	"github.com/tfwitness/tfwitness/internal/judge/planrule"
	"github.com/tfwitness/tfwitness/internal/judge/verify"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/traffic/recorder"
	"github.com/tfwitness/tfwitness/internal/watch/origin"
	"github.com/tfwitness/tfwitness/internal/watch/relate"
	"github.com/tfwitness/tfwitness/internal/watch/verdict"
)

// defaultParallelism is the engines' own.
const defaultParallelism = 10

var (
	// ErrInterrupted is the reason for whatever a signal kept from being done.
	ErrInterrupted = errors.New("the run was interrupted")

	errTainted      = errors.New("it is tainted, so the next plan will replace it")
	errMaybeTainted = errors.New("it may be tainted: the apply failed, and the state could not be read")
)

// Scope says which resources are read back.
type Scope int

// The scopes.
const (
	Changed Scope = iota
	All
	None
)

// Options are the user's choices.
type Options struct {
	// Why asks for a verdict on each change in a plan.
	Why   bool
	Scope Scope
	// KnownFaults may be nil.
	KnownFaults *known.Faults
	// Skip holds patterns of the resource types that must not be read.
	Skip []string
	// Timeout bounds all calls of our own.
	Timeout time.Duration
	// RereadDelay is the pause before a resource that differs is read again. SettleTime is how long
	// after a write an API may take to show it.
	RereadDelay, SettleTime time.Duration
	ShowValues              bool
	// Relay says that exchanges were relayed where a profile allows it.
	Relay bool
	// Progress is shown here if it is a terminal.
	Progress io.Writer
}

// Run is a run whose engine has exited.
type Run struct {
	Invocation engine.Invocation
	Tree       *config.Tree
	Succeeded  bool
	Calls      *record.Log
	Providers  []*record.Provider
	// Traffic is nil if exchanges were not watched.
	Traffic *recorder.Recorder
	History *history.History
	// PullState is called at most once, and only if need be.
	PullState func(context.Context) ([]byte, error)
	Secrets   *redact.Secrets
	// Failures guards each step, so that a panic costs one finding and not the result.
	Failures *parallel.Failures
}

// Evidence is what the providers have said of a run.
type Evidence struct {
	run     Run
	options Options
	calls   []*record.Call
	changes change.Set
	origins *origin.Resolver
	// engineDone is when the engine's calls ended and ours began.
	engineDone time.Time
	// planLosses come from the plans, and readBack from reading resources again.
	planLosses []judge.Loss
	planGaps   []judge.Gap
	readBack   verify.Verification
	relations  *relate.Index
	// unread lists the untouched resources that a write may have undone, and that were not read.
	unread []finding.Unverified
	// savedStateHidden is set when a saved plan does not show what it leaves alone.
	savedStateHidden bool
	withoutHistory   int
	// stateIsUnreadable is set if the state was needed and could not be read.
	stateIsUnreadable bool
	// traffic is what the exchanges said when they were last read.
	traffic traffic
}

// Gather makes all of our own calls, so the providers must still be running. It makes none once
// interrupted has ended, or if the engine was told to stop.
func Gather(interrupted context.Context, run Run, options Options) *Evidence {
	e := &Evidence{run: run, options: options, calls: run.Calls.Calls(), engineDone: time.Now()}
	wasInterrupted := interrupted.Err() != nil || run.Calls.Stopped()
	e.origins = origin.NewResolver(run.Tree, e.calls, func() []byte {
		if wasInterrupted {
			return nil
		}
		state, err := run.PullState(interrupted)
		// A run that has created nothing may leave no state file.
		e.stateIsUnreadable = err != nil && !errors.Is(err, fs.ErrNotExist)
		return state
	})
	e.changes = change.Sort(e.calls, e.origins.EverIgnored, e.mayBeReplacedOnDemand)
	if run.Invocation.Has("destroy") || run.Invocation.Has("refresh-only") {
		// The engine plans as usual to refresh the state, and then throws those plans away.
		e.changes.Planned, e.changes.Gone = nil, nil
	}
	e.relations = relate.New(e.changes)
	if run.Invocation.Command == "validate" {
		return e
	}

	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	defer context.AfterFunc(interrupted, func() { cancel(ErrInterrupted) })()
	if wasInterrupted {
		cancel(ErrInterrupted)
	}
	ctx, stop := context.WithTimeoutCause(ctx, options.Timeout, fmt.Errorf("verification ran out of time after %s (see --verify-timeout)", options.Timeout))
	defer stop()

	run.Failures.Guard(e.forgetOutdatedHistory)
	review := planrule.Run(ctx, e.changes, run.History, e.origins)
	e.withoutHistory = review.WithoutHistory
	if run.Invocation.Command == "apply" {
		e.verify(ctx)
		run.Failures.Guard(func() { e.awaitSlowAnswers(ctx) })
		run.Failures.Guard(e.findRivals)
	} else {
		e.planGaps = review.Gaps
	}
	if !wasInterrupted {
		e.planLosses = review.Losses
		run.Failures.Guard(e.judgeChanges)
	}
	run.Failures.Guard(func() { e.remember(review) })
	return e
}

// mayBeReplacedOnDemand reports whether the engine may replace a resource although its provider does not ask for that.
func (e *Evidence) mayBeReplacedOnDemand(call *record.Call) bool {
	in := e.run.Invocation
	if in.SavedPlan() != "" {
		return true
	}
	if in.Value("replace") == "" && !e.origins.MayBeTriggered(call) {
		return false
	}
	from := e.origins.Of(call)
	if !from.InState {
		return true
	}
	isRequested := func(flag engine.Flag) bool {
		return flag.Name == "replace" && slices.Contains(from.Addresses, flag.Value)
	}
	return slices.ContainsFunc(in.Flags, isRequested) || slices.ContainsFunc(from.Blocks, origin.Block.HasReplaceTrigger)
}

// judgeChanges adds the verdicts on the changes that were planned: all of them if asked, and else
// those that are known to fail. What has been read back since needs none.
func (e *Evidence) judgeChanges() {
	plan := verdict.Plan{Tree: e.run.Tree, Calls: e.calls, Changes: e.changes, History: e.run.History, Origins: e.origins, Relations: e.relations}
	// Of two verdicts on one argument, the earlier is reported.
	if len(e.changes.Applied) == 0 || e.options.Scope == None {
		e.planLosses = slices.Concat(e.planLosses, plan.Repeats(), plan.KnownFaults(e.options.KnownFaults))
	}
	if e.options.Why && e.run.Succeeded {
		verdicts, gaps := plan.All()
		e.planLosses = append(e.planLosses, verdicts...)
		for _, gap := range gaps {
			if !slices.ContainsFunc(e.planGaps, func(known judge.Gap) bool { return known.Call == gap.Call }) {
				e.planGaps = append(e.planGaps, gap)
			}
		}
	}
}

// scope says where the lack of a finding proves something: in the resources that were read back.
func (e *Evidence) scope(nothingUnverified bool) finding.Scope {
	in := e.run.Invocation
	partial := in.SavedPlan() != "" || slices.ContainsFunc(in.Flags, func(flag engine.Flag) bool {
		return slices.Contains([]string{"target", "target-file", "exclude", "exclude-file", "destroy", "refresh-only", "refresh", "invoke"}, flag.Name)
	})
	return finding.Scope{
		Everything: in.Command == "apply" && e.options.Scope == All && e.run.Succeeded && nothingUnverified && !partial,
		Kinds:      []finding.Kind{finding.Changed, finding.Dropped, finding.PerpetualDiff},
		Examined: func() (addresses []string) {
			e.run.Failures.Guard(func() {
				for _, call := range e.readBack.Verified {
					if address := e.origins.Of(call).Address(); address != "" {
						addresses = append(addresses, address)
					}
				}
			})
			return addresses
		},
	}
}
