package host

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/serve/preflight"
	"github.com/tfwitness/tfwitness/internal/serve/proxy"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/traffic/tap"
)

// Providers are the providers of one engine process.
type Providers struct {
	Setup *preflight.Setup

	shared *shared
	all    []*proxiedProvider
	group  proxy.Group
	stop   func()
}

// shared is what all the providers of one engine process have in common.
type shared struct {
	// Watching has no Calls for an engine that is only served.
	Watching
	// serving ends when no more providers may start.
	serving context.Context
	dir     string
	env     environ.Environ
	userLog *tap.UserLog
	// appliesAtOnce is set when the engine goes from its plan to its apply without a prompt. Ctrl-C
	// at a prompt would kill a provider that is still starting, and leave its socket behind.
	appliesAtOnce bool

	deprecations  deprecations
	engineVersion atomic.Pointer[string]
}

func newProviders(serving context.Context, setup *preflight.Setup, watching Watching) *Providers {
	in := setup.Invocation
	p := &Providers{Setup: setup, shared: &shared{
		Watching: watching, serving: serving, dir: in.Root, env: in.Env, userLog: tap.OpenUserLog(withAbsoluteLogPath(in), watching.Stderr),
		appliesAtOnce: in.Command == "apply" && in.SavedPlan() == "" && in.Has("auto-approve"),
	}}
	if in.Command == "validate" {
		p.shared.deprecations.source = &unsetInSource{tree: setup.Tree, variables: in.VariableFiles}
	}
	for _, installed := range setup.Installation.Providers {
		p.all = append(p.all, newProxiedProvider(p.shared, installed, setup.Tree))
	}
	p.stop = sync.OnceFunc(func() {
		p.group.Stop()
		for _, provider := range p.all {
			provider.remembering.Wait()
		}
		p.shared.userLog.Close()
	})
	return p
}

// withAbsoluteLogPath allows for the engine opening its log before it acts on -chdir.
func withAbsoluteLogPath(in engine.Invocation) environ.Environ {
	if path := in.Env.Get("TF_LOG_PATH"); path != "" && !filepath.IsAbs(path) {
		return in.Env.With("TF_LOG_PATH=" + in.StartDir + string(filepath.Separator) + path)
	}
	return in.Env
}

// start learns each provider's protocol version, from the cache or from a first process.
func (p *Providers) start(ctx context.Context) error {
	// With every large package's schemas at hand, the engine can decode them while they are
	// hashed. If one then fails, so does the engine's first call. An apply always waits, as it can
	// act without any provider.
	startsEarly := p.Setup.Invocation.Command != "apply" && len(p.all) > 0 &&
		!slices.ContainsFunc(p.all, func(provider *proxiedProvider) bool { return provider.cached == nil })
	if !startsEarly {
		if err := p.Setup.Wait(ctx); err != nil {
			return err
		}
	}
	return errors.Join(parallel.Each(2*runtime.GOMAXPROCS(0), p.all, func(provider *proxiedProvider) error { return provider.open(&p.group) })...)
}

// adopt takes over the setup of the engine that really came, if its providers would start just as ours did.
func (p *Providers) adopt(actual *preflight.Setup) bool {
	forecast, in := p.Setup.Invocation, actual.Invocation
	sameEnv := slices.Equal(slices.Sorted(slices.Values(forecast.Env)), slices.Sorted(slices.Values(in.Env)))
	sameFolders := forecast.Root == in.Root && forecast.StartDir == in.StartDir
	if !sameEnv || !sameFolders || actual.Installation != p.Setup.Installation || forecast.SavedPlan() != in.SavedPlan() {
		return false
	}
	p.Setup = actual
	return true
}

// pool takes the protocol version that the engine was told.
func (p *Providers) pool(source string, version protocol.Version) (*proxy.Pool, error) {
	for _, provider := range p.all {
		if provider.recorded.Source != source {
			continue
		}
		if provider.version != version {
			return nil, fmt.Errorf("its version of %s speaks another protocol", source)
		}
		return provider.pool, nil
	}
	return nil, fmt.Errorf("%s is not in its lock file, or is replaced by another build", source)
}

// EngineExited keeps the providers' work on calls of our own out of the user's log.
func (p *Providers) EngineExited() { p.shared.userLog.EngineExited() }

// EngineVersion is the version that the engine gave its providers, or "" if it configured none.
func (p *Providers) EngineVersion() string {
	if version := p.shared.engineVersion.Load(); version != nil {
		return *version
	}
	return ""
}

// DeprecationsRemoved counts the warnings about null or unknown values that the engine was spared.
func (p *Providers) DeprecationsRemoved() int { return p.shared.deprecations.count() }

// Status is what became of one provider in a run.
type Status struct {
	*record.Provider
	// CallsAPI is false for a provider that has no exchanges to watch. CanRelay says that it has a relay profile.
	CallsAPI, CanRelay bool
	// Untapped is why its exchanges could not be watched, where that is known beforehand.
	Untapped string
	// Crashes holds what its processes printed as they panicked. It may quote secrets, and is
	// complete once the host is closed.
	Crashes []string
}

// Statuses returns the status of each provider, in the order of the lock file.
func (p *Providers) Statuses() []Status {
	statuses := make([]Status, len(p.all))
	for i, provider := range p.all {
		statuses[i] = provider.status()
	}
	return statuses
}
