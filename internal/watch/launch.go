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

// launch is all that is in place when a watched engine starts.
type launch struct {
	host     *host.Host
	watching host.Watching
	shims    *engine.Shims
	// env is the environment to start the engine with.
	env environ.Environ
	// direct says that we start the engine itself, and not a wrapper.
	direct bool
	// pulledAhead is nil unless the state is being pulled while the engine runs.
	pulledAhead func() ([]byte, error)
}

// prepare gets everything ready for the engine. After an error, the engine must run bare.
func prepare(ctx context.Context, options Options) (*launch, error) {
	if !peer.Supported {
		return nil, errors.New("providers cannot be watched on this system; `tfwitness explain` can read the run's log")
	}
	l := &launch{direct: !options.Engine.IsWrapper()}
	tool, in := options.Engine, options.Invocation
	var err error
	if !l.direct {
		if tool, in, err = options.Engine.Inspect(ctx, options.Invocation); err != nil {
			return nil, err
		}
		options.Secrets.AddEnviron(in.Env)
	}
	checker := &preflight.Checker{Cache: options.Cache}
	forecast, err := checker.Check(ctx, tool, in)
	if err != nil {
		return nil, err
	}
	err = forecast.CheckProvisioners(sync.OnceValue(func() bool {
		l.shims = shimsFor(ctx, options, forecast)
		return l.shims != nil
	}))
	if err != nil {
		l.shims.Remove()
		return nil, err
	}
	l.watching = host.Watching{
		Calls: &record.Log{}, Relay: options.Examine.Relay, Profiles: options.Profiles, Stderr: options.Stderr, Failures: &parallel.Failures{},
	}
	if options.WatchTraffic && in.Command != "validate" {
		l.watching.Traffic = recorder.New(options.Profiles, options.Secrets)
	}
	if l.host, err = host.Open(ctx, forecast, checker, l.shims, l.watching); err != nil {
		l.shims.Remove()
		return nil, err
	}
	l.env = l.host.AddTo(l.shims.AddTo(options.Invocation.Env))
	if options.Examine.Why && l.direct {
		// A plan leaves the state as it is, and every verdict needs its addresses.
		l.pulledAhead = sync.OnceValues(func() ([]byte, error) { return l.pull(ctx) })
		go func() { _, _ = l.pulledAhead() }() // pullState gets the result.
	}
	return l, nil
}

// pullState returns the state as the watched engine left it.
func (l *launch) pullState(ctx context.Context) ([]byte, error) {
	if l.pulledAhead != nil {
		return l.pulledAhead()
	}
	return l.pull(ctx)
}

// pull runs the real engine, not its wrapper. With our providers reattached, it does not hash them again.
func (l *launch) pull(ctx context.Context) ([]byte, error) {
	setup := l.host.Watched().Setup
	reattached := setup.Invocation
	reattached.Env = l.host.AddTo(reattached.Env)
	return setup.Engine.PullState(ctx, reattached)
}

// shimsFor returns shims that keep nested engines from our providers, or nil if none would work.
func shimsFor(ctx context.Context, options Options, forecast *preflight.Setup) *engine.Shims {
	shims, err := forecast.Engine.WriteShims(forecast.Invocation, os.TempDir(), history.StateDir())
	if err != nil || !options.Engine.IsWrapper() {
		return shims
	}
	// A wrapper may put a folder of its own before them, or find its engine through them.
	shimmed := options.Invocation
	shimmed.Env = shims.AddTo(shimmed.Env)
	if _, seen, err := options.Engine.Inspect(ctx, shimmed); err != nil || !shims.Lead(seen.Env) {
		shims.Remove()
		return nil
	}
	return shims
}

func (l *launch) close() {
	l.host.Close()
	l.shims.Remove()
}
