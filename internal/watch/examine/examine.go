// Package examine turns what a run's providers did into its result, once the engine has exited. It
// starts no process: all that it needs of the run is handed to it.
//
// It may import base, tf, provider, traffic, finding, and every package beside it but host and proxy.
package examine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/traffic/wire"
	"github.com/tfwitness/tfwitness/internal/watch/change"
	"github.com/tfwitness/tfwitness/internal/watch/fault"
	"github.com/tfwitness/tfwitness/internal/watch/history"
	"github.com/tfwitness/tfwitness/internal/watch/origin"
	"github.com/tfwitness/tfwitness/internal/watch/planrule"
	"github.com/tfwitness/tfwitness/internal/watch/verify"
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
	Scope Scope
	// Skip holds patterns of the resource types that must not be read.
	Skip []string
	// Timeout bounds all calls of our own, and RereadDelay is what an API is given to settle.
	Timeout, RereadDelay time.Duration
	ShowValues           bool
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
	Traffic *wire.Recorder
	History *history.History
	// PullState returns nil if the state cannot be had. It is called at most once, and only if need be.
	PullState func(context.Context) []byte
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
	planLosses []fault.Loss
	planGaps   []fault.Gap
	readBack   verify.Outcome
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
		return run.PullState(interrupted)
	})
	e.changes = change.Sort(e.calls, e.origins.EverIgnored)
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

	review := planrule.Run(ctx, e.changes, run.History, e.origins)
	if !wasInterrupted {
		e.planLosses = review.Losses
	}
	if run.Invocation.Command == "plan" {
		e.planGaps = review.Gaps
		if out := run.Invocation.Value("out"); out != "" && run.Succeeded {
			review.RecordPlan(run.Invocation.Resolve(out))
		}
		return e
	}
	recorded := make(chan struct{})
	go func() {
		defer close(recorded)
		run.Failures.Guard(func() { review.RecordApply(run.Succeeded, run.Invocation.SavedPlan()) })
	}()
	e.verify(ctx)
	<-recorded
	return e
}

func (e *Evidence) verify(ctx context.Context) {
	if e.options.Scope == None {
		return
	}
	subjects := slices.Clone(e.changes.Applied)
	// With nothing applied, the plan that the engine has just made says it all.
	if e.options.Scope == All && len(e.changes.Applied)+len(e.changes.Destroyed) > 0 {
		for _, planned := range e.changes.Planned {
			// One that cannot be decoded becomes a gap there.
			if planned.Untouched() || planned.Err != nil && planned.Apply == nil {
				subjects = append(subjects, planned.Call)
			}
		}
	}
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
