package watch

import (
	"context"
	"errors"
	"os"
	"sync"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/base/peer"
	"github.com/tfwitness/tfwitness/internal/judge/history"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/serve/host"
	"github.com/tfwitness/tfwitness/internal/serve/preflight"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/traffic/recorder"
)

// preparedRun holds what tfwitness has set up in order to watch an engine: the host that serves its providers, the
// recorders, and its environment.
type preparedRun struct {
	host     *host.Host
	watching host.RecordingOptions
	shims    *engine.PathShims
	// env is the environment to start the engine with.
	env environ.Environ
	// direct is true if tfwitness starts the engine itself, and false if it starts a wrapper such as a script or a
	// version manager.
	direct bool
}

// prepare checks that the run can be watched, and starts serving its providers. After an error, the engine must be
// run without tfwitness between it and its providers.
func prepare(ctx context.Context, options Options) (*preparedRun, error) {
	if !peer.Supported {
		return nil, errors.New("providers cannot be watched on this system; `tfwitness explain` can read the run's log")
	}
	l := &preparedRun{direct: !options.Engine.IsWrapper()}
	tool, in := options.Engine, options.Invocation
	var err error
	if !l.direct {
		if tool, in, err = options.Engine.ResolveEngineBehindWrapper(ctx, options.Invocation); err != nil {
			return nil, err
		}
		options.Secrets.AddFromEnvironment(in.Env)
	}
	checker := &preflight.Checker{Cache: options.Cache}
	forecast, err := checker.Check(ctx, tool, in)
	if err != nil {
		return nil, err
	}
	err = forecast.CheckProvisionersStartNoEngine(sync.OnceValue(func() bool {
		l.shims = shimsFor(ctx, options, forecast)
		return l.shims != nil
	}))
	if err != nil {
		l.shims.Remove()
		return nil, err
	}
	l.watching = host.RecordingOptions{
		Calls: &record.CallLog{}, Relay: options.Examine.Relay, Profiles: options.Profiles, Stderr: options.Stderr, Failures: &parallel.Failures{},
	}
	if options.WatchTraffic && in.Command != "validate" {
		l.watching.Traffic = recorder.New(options.Profiles, options.Secrets)
	}
	if l.host, err = host.Open(ctx, forecast, checker, l.shims, l.watching); err != nil {
		l.shims.Remove()
		return nil, err
	}
	l.env = l.host.WithReattachVariable(l.shims.AddToPath(options.Invocation.Env))
	return l, nil
}

// shimsFor writes stand-in scripts for PATH that stop an engine started by a provisioner from connecting to our
// providers. It returns nil if they cannot be made to work.
func shimsFor(ctx context.Context, options Options, forecast *preflight.EngineRunSetup) *engine.PathShims {
	shims, err := forecast.Engine.WriteShims(forecast.Invocation, os.TempDir(), history.StateDir())
	if err != nil || !options.Engine.IsWrapper() {
		return shims
	}
	// Check that the stand-in scripts are still first on PATH after the wrapper has run. It may prepend a folder
	// of its own, or find its own engine through them.
	shimmed := options.Invocation
	shimmed.Env = shims.AddToPath(shimmed.Env)
	if _, seen, err := options.Engine.ResolveEngineBehindWrapper(ctx, shimmed); err != nil || !shims.AreFirstOnPath(seen.Env) {
		shims.Remove()
		return nil
	}
	return shims
}

// pullState returns the state as the watched engine left it.
func (l *preparedRun) pullState(ctx context.Context) ([]byte, error) {
	tool, in := l.realEngine()
	return tool.PullState(ctx, in)
}

// realEngine returns the engine that has run, without any wrapper, for a further command that only reads. That
// command uses this run's providers, so that the engine need not check and start their packages again.
func (l *preparedRun) realEngine() (engine.Engine, engine.Invocation) {
	setup := l.host.ProvidersOfRecordedEngine().Setup
	reattached := setup.Invocation
	reattached.Env = l.host.WithReattachVariable(reattached.Env)
	return setup.Engine, reattached
}

func (l *preparedRun) close() {
	l.host.Close()
	l.shims.Remove()
}
