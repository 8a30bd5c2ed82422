package watch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/tfwitness/tfwitness/internal/cli/settings"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/watch/fault"
	"github.com/tfwitness/tfwitness/internal/watch/origin"
	"github.com/tfwitness/tfwitness/internal/watch/planrule"
	"github.com/tfwitness/tfwitness/internal/watch/verify"
)

const (
	// rereadDelay is what an eventually consistent API is given to settle.
	rereadDelay        = 2 * time.Second
	defaultParallelism = 10
	// planHasChanges is the status of a plan that succeeded under -detailed-exitcode.
	planHasChanges = 2
)

var errInterrupted = errors.New("the run was interrupted")

// evidence is all that is known once the providers have had their say.
type evidence struct {
	calls   []*record.Call
	changes record.Changes
	origins *origin.Resolver
	// engineDone is when the engine's calls ended and ours began.
	engineDone  time.Time
	succeeded   bool
	interrupted bool
	// planLosses come from the plans, and outcome from reading back.
	planLosses []fault.Loss
	outcome    verify.Outcome
}

// examine runs after the engine has exited, while the providers are still configured.
func (r *run) examine(result *finding.Result, status int) {
	e := &evidence{
		calls: r.log.Calls(), engineDone: time.Now(), interrupted: r.signals.Interrupted.Err() != nil || r.log.Stopped(),
		succeeded: status == 0 || status == planHasChanges && r.Invocation.Has("detailed-exitcode"),
	}
	e.changes = record.Sort(e.calls)
	e.origins = origin.NewResolver(r.tree, e.calls, func() []byte {
		if e.interrupted {
			return nil
		}
		state, _ := r.Engine.PullState(r.signals.Interrupted, r.Invocation, r.env)
		return state
	})
	if r.Invocation.Command != "validate" {
		r.askProviders(e)
	}
	r.stopProviders()
	r.account(result, e)
}

// askProviders makes all of our own calls, under one deadline. After an interrupt it makes none.
func (r *run) askProviders(e *evidence) {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	defer context.AfterFunc(r.signals.Interrupted, func() { cancel(errInterrupted) })()
	if e.interrupted {
		cancel(errInterrupted)
	}
	limit := r.Settings.VerifyTimeout
	ctx, stop := context.WithTimeoutCause(ctx, limit, fmt.Errorf("verification ran out of time after %s (see --verify-timeout)", limit))
	defer stop()

	review := planrule.Run(ctx, e.changes, planrule.Options{History: planrule.OpenHistory(r.historyPath()), EverIgnored: e.origins.EverIgnored, Ignored: e.origins.Ignored})
	if !e.interrupted {
		e.planLosses = review.Losses
	}
	if r.Invocation.Command == "plan" {
		if out := r.Invocation.Value("out"); out != "" && e.succeeded {
			review.RememberPlan(r.Invocation.Resolve(out))
		}
		for _, call := range e.changes.Planned {
			if err := review.Unreadable[call]; err != nil {
				e.outcome.Gaps = append(e.outcome.Gaps, verify.Gap{Call: call, Reason: err})
			}
		}
		return
	}
	remembered := make(chan struct{})
	go func() {
		defer close(remembered)
		r.guard(func() { review.RememberApply(e.succeeded, r.Invocation.SavedPlan()) })
	}()
	r.verify(ctx, e, review.Untouched)
	<-remembered
}

func (r *run) verify(ctx context.Context, e *evidence, untouched []*record.Call) {
	subjects := e.changes.Applied
	switch {
	case r.Settings.Verify == settings.VerifyOff:
		return
	// With nothing applied, the plan that the engine has just made says it all.
	case r.Settings.Verify == settings.VerifyAll && len(e.changes.Applied)+len(e.changes.Destroyed) > 0:
		subjects = slices.Concat(subjects, untouched)
	}
	parallelism, err := strconv.Atoi(r.Invocation.Value("parallelism"))
	if err != nil {
		parallelism = defaultParallelism
	}
	meter := startProgress(r.Stderr, len(subjects))
	defer meter.stop()
	e.outcome = verify.Run(ctx, subjects, verify.Options{
		Skip: r.Settings.Skip, Parallelism: parallelism, Delay: rereadDelay, Ignored: e.origins.Ignored, Progress: meter.advance,
	})
}

// historyPath is empty when the history is switched off.
func (r *run) historyPath() string {
	name := url.PathEscape(r.Invocation.Workspace()) + ".json"
	switch dir := r.Settings.HistoryDir; dir {
	case settings.Off:
		return ""
	case "":
		return filepath.Join(r.Invocation.DataDir, "tfwitness", "history", name)
	default:
		project := sha256.Sum256([]byte(r.Project))
		return filepath.Join(dir, hex.EncodeToString(project[:8]), name)
	}
}
