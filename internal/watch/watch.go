// Package watch is one watched run: launch, proxy, wait, verify, tear down.
package watch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/cli/settings"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
	"github.com/tfwitness/tfwitness/internal/traffic/tap"
	"github.com/tfwitness/tfwitness/internal/traffic/wire"
	"github.com/tfwitness/tfwitness/internal/watch/proxy"
)

// wholeRun is the address of what could not be verified when that is everything.
const wholeRun = "this run"

// Options describe a run.
type Options struct {
	Engine     engine.Engine
	Invocation engine.Invocation
	Settings   *settings.Settings
	Profiles   *profile.Set
	// Project names the root module, so that several can share a history folder.
	Project string
	// Stderr takes notices, progress and, under TF_LOG, the providers' logs.
	Stderr io.Writer
	// Printable makes a provider's text safe for a terminal.
	Printable func(string) string
}

// run is the state of one watched run.
type run struct {
	Options
	*survey
	signals *engine.Signals
	gate    *proxy.Gate
	// env is the engine's environment.
	env       []string
	providers []*served
	shims     *engine.Shims

	log          record.Log
	secrets      redact.Secrets
	userLog      *tap.UserLog
	wire         *wire.Recorder
	deprecations deprecations

	engineVersion atomic.Pointer[string]
	// blind holds the first failure of ours that made us miss something.
	blind atomic.Pointer[error]
	// serving ends when no more providers may start.
	serving       context.Context
	stopProviders func()
}

// Run runs the engine, and returns what was found and the engine's exit status. The error is set
// only if the engine could not be started. Whatever else goes wrong, the run is only less watched.
func Run(options Options) (finding.Result, int, error) {
	r := &run{Options: options, signals: engine.CatchSignals(), gate: proxy.NewGate(), userLog: tap.OpenUserLog(os.Environ(), options.Stderr)}
	var stopServing context.CancelFunc
	r.serving, stopServing = context.WithCancel(context.Background())
	r.stopProviders = sync.OnceFunc(func() {
		stopServing()
		parallel.Each(len(r.providers), r.providers, func(s *served) error { s.close(); return nil })
	})
	defer r.signals.Release()
	defer r.userLog.Close()
	defer r.tearDown()

	if err := parallel.Guard(r.prepare); err != nil {
		r.tearDown()
		return r.runBare(err)
	}
	status, err := r.Engine.Run(r.Invocation.Args, r.env, r.signals, r.gate.Open)
	result := r.newResult()
	if err != nil {
		return result, status, err
	}
	if err := parallel.Guard(func() error { r.examine(&result, status); return nil }); err != nil {
		result.Unverified = append(result.Unverified, finding.Unverified{Address: wholeRun, Reason: err.Error()})
		result.Closing = []string{"this run was not verified"}
	}
	return result, status, nil
}

func (r *run) tearDown() {
	r.stopProviders()
	if r.shims != nil {
		r.shims.Remove()
	}
}

func (r *run) newResult() finding.Result {
	result := finding.Result{Root: r.Invocation.Root, Engine: &finding.Software{Name: r.Engine.Name()}}
	if version := r.engineVersion.Load(); version != nil {
		result.Engine.Version = *version
	}
	return result
}

// runBare runs the engine as if we were not there, and says why.
func (r *run) runBare(why error) (finding.Result, int, error) {
	result := r.newResult()
	// The engine will have its own word on a broken configuration, and a better one.
	engineWillSay := errors.As(why, new(unreadableConfig))
	if !engineWillSay && !errors.Is(why, errNothingToWatch) && !errors.Is(why, errInterrupted) {
		_, _ = fmt.Fprintf(r.Stderr, "tfwitness: running %s unwatched: %s.\n", result.Engine.Name, r.Printable(why.Error()))
	}
	status, err := r.Engine.Run(r.Invocation.Args, os.Environ(), r.signals, nil)
	switch {
	case errors.Is(why, errNothingToWatch):
		if r.Invocation.Command == "apply" && status == 0 {
			result.Closing = []string{why.Error()}
		}
	case !engineWillSay || status != 1:
		result.Unverified = []finding.Unverified{{Address: wholeRun, Reason: why.Error()}}
	}
	return result, status, err
}

// guard runs our own work beside a call of the engine. If that fails, the call goes on untouched.
func (r *run) guard(work func()) {
	if err := parallel.Guard(func() error { work(); return nil }); err != nil {
		r.blind.CompareAndSwap(nil, &err)
	}
}
