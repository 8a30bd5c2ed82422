// Package host runs real providers for an engine, behind the proxy, and records what they do.
//
// A provider gets the environment, the folder and the package that the engine's own process would
// have given it. That process may not be the one that was forecast, and a wrapper or a
// provisioner may start further engines. Each gets providers of its own, and one is watched.
package host

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/base/peer"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/serve/preflight"
	"github.com/tfwitness/tfwitness/internal/serve/proxy"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
	"github.com/tfwitness/tfwitness/internal/traffic/recorder"
)

// Watching says where the watched engine's calls and exchanges go.
type Watching struct {
	Calls *record.Log
	// Traffic is nil if exchanges are not watched. Relay says that they may be relayed.
	Traffic  *recorder.Recorder
	Relay    bool
	Profiles *profile.Set
	// Stderr takes the providers' logs, where the engine would have written them there.
	Stderr io.Writer
	// Failures guards all that we do beside a call of the engine, so that it cannot fail the call.
	Failures *parallel.Failures
}

// Host serves providers on one socket each.
type Host struct {
	watching Watching
	checker  *preflight.Checker
	shims    *engine.Shims
	// serving ends when no more providers may start.
	serving context.Context
	stop    context.CancelFunc
	servers map[string]*proxy.Server
	// versions are the protocol versions that the engines were told.
	versions map[string]protocol.Version

	// started is closed once child is known. direct says that the child is the engine itself.
	started chan struct{}
	child   int
	direct  bool

	mu sync.Mutex
	// watched is the forecast's until the engine has connected.
	watched    *Providers
	watchedPID int
	engines    map[int]admission
}

// admission is the answer to an engine process: its providers, or why it gets none.
type admission struct {
	providers *Providers
	err       error
}

// Open prepares the providers for the forecast run. shims may be nil. After an error the engine
// must run bare, and the error may quote a provider.
func Open(ctx context.Context, forecast *preflight.Setup, checker *preflight.Checker, shims *engine.Shims, watching Watching) (*Host, error) {
	h := &Host{
		watching: watching, checker: checker, shims: shims, started: make(chan struct{}),
		servers: map[string]*proxy.Server{}, versions: map[string]protocol.Version{}, engines: map[int]admission{},
	}
	h.serving, h.stop = context.WithCancel(context.Background())
	h.watched = newProviders(h.serving, forecast, watching)
	err := h.watched.start(ctx)
	for _, provider := range h.watched.all {
		if err != nil {
			break
		}
		source := provider.recorded.Source
		var server *proxy.Server
		if server, err = proxy.Serve(provider.version, func(pid int) (*proxy.Pool, error) { return h.route(pid, source) }); err == nil {
			h.servers[source], h.versions[source] = server, provider.version
		}
	}
	if err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

// reattachEntry is one provider in the engine's reattach variable.
type reattachEntry struct {
	Protocol        string
	ProtocolVersion protocol.Version
	// Pid is polled by the engine, which gives up on the provider when it is gone.
	Pid int
	// Test keeps the engine from killing Pid when it is done with the provider.
	Test bool
	Addr struct{ Network, String string }
}

// AddTo returns the environment with the variable that points an engine at our providers.
func (h *Host) AddTo(env environ.Environ) environ.Environ {
	entries := map[string]json.RawMessage{}
	maps.Copy(entries, h.Watched().Setup.OwnReattach)
	for source, server := range h.servers {
		entry := reattachEntry{Protocol: "grpc", ProtocolVersion: h.versions[source], Pid: os.Getpid(), Test: true}
		entry.Addr.Network, entry.Addr.String = server.Address.Network(), server.Address.String()
		entries[source], _ = json.Marshal(entry)
	}
	encoded, _ := json.Marshal(entries) // All of it is plain data, or was decoded from JSON.
	return env.With(engine.ReattachVariable + "=" + string(encoded))
}

// Started names the process that we started. Only it and its descendants are served. direct says
// that it is the engine itself, exactly as forecast.
func (h *Host) Started(child int, direct bool) {
	h.child, h.direct = child, direct
	close(h.started)
}

func (h *Host) route(pid int, source string) (*proxy.Pool, error) {
	<-h.started
	if !peer.DescendsFrom(pid, h.child) && !h.knows(pid) {
		return nil, errors.New("tfwitness serves these providers only to the engine that it started")
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	admitted, known := h.engines[pid]
	if !known {
		admitted.err = parallel.Guard(func() (err error) {
			admitted.providers, err = h.admit(pid)
			return err
		})
	}
	var pool *proxy.Pool
	err := admitted.err
	if err == nil {
		pool, err = admitted.providers.pool(source, h.versions[source])
	}
	h.engines[pid] = admission{admitted.providers, err}
	if err != nil {
		return nil, fmt.Errorf("tfwitness cannot serve this engine its providers: %w", err)
	}
	return pool, nil
}

// knows reports whether a process has connected before. It may have outlived its wrapper since.
func (h *Host) knows(pid int) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	_, known := h.engines[pid]
	return known
}

// admit returns the providers for an engine process at its first call.
func (h *Host) admit(pid int) (*Providers, error) {
	if h.direct && pid == h.child {
		h.watchedPID = pid
		return h.watched, nil
	}
	h.retireExited()
	tool, in, err := h.describe(pid)
	if err != nil {
		return nil, err
	}
	setup, err := h.checker.Check(h.serving, tool, in)
	if err != nil {
		return nil, err
	}
	forecast := h.watched
	if h.watchedPID != 0 || in.Command != forecast.Setup.Invocation.Command {
		other := newProviders(h.serving, setup, Watching{Profiles: h.watching.Profiles, Stderr: io.Discard, Failures: h.watching.Failures})
		return other, other.start(h.serving)
	}
	h.watchedPID = pid
	if forecast.adopt(setup) {
		return forecast, nil
	}
	forecast.stop()
	h.watched = newProviders(h.serving, setup, h.watching)
	return h.watched, h.watched.start(h.serving)
}

// describe returns an engine's invocation as it would have been without us.
func (h *Host) describe(pid int) (engine.Engine, engine.Invocation, error) {
	if difference := peer.Confinement(pid); difference != "" {
		return engine.Engine{}, engine.Invocation{}, fmt.Errorf("it runs %s", difference)
	}
	process, err := peer.Describe(pid)
	if err != nil {
		return engine.Engine{}, engine.Invocation{}, err
	}
	env := h.shims.TakeFrom(process.Env).Without(engine.ReattachVariable)
	if own, set := h.watched.Setup.Invocation.Env.Lookup(engine.ReattachVariable); set {
		env = env.With(engine.ReattachVariable + "=" + own)
	}
	process.Env = env
	tool, in := engine.Running(process)
	return tool, in, nil
}

// retireExited frees whatever the providers of earlier engines hold, before a later one starts its own.
func (h *Host) retireExited() {
	for pid, admitted := range h.engines {
		switch {
		case admitted.providers == nil || peer.IsRunning(pid):
		case pid == h.watchedPID:
			admitted.providers.group.Retire()
		default:
			admitted.providers.stop()
		}
	}
}

// Wait returns when every engine has disconnected. One can outlive its wrapper, and must be left
// to finish.
func (h *Host) Wait() {
	for _, server := range h.servers {
		server.Wait()
	}
}

// Watched returns the providers of the watched engine.
func (h *Host) Watched() *Providers {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.watched
}

// Connections is who came to the sockets.
type Connections struct {
	// Connected is set if the watched engine did.
	Connected bool
	// Refusals holds the reasons why an engine was refused its providers. They may quote one.
	Refusals []error
	// NotServed lists the watched engine's providers that the forecast lacked, so that it ran them itself.
	NotServed []string
}

// Connections is complete once the engine has exited.
func (h *Host) Connections() Connections {
	h.mu.Lock()
	defer h.mu.Unlock()
	c := Connections{Connected: h.watchedPID != 0}
	for _, pid := range slices.Sorted(maps.Keys(h.engines)) {
		if err := h.engines[pid].err; err != nil {
			c.Refusals = append(c.Refusals, err)
		}
	}
	for _, provider := range h.watched.all {
		if h.servers[provider.recorded.Source] == nil {
			c.NotServed = append(c.NotServed, provider.recorded.Source)
		}
	}
	return c
}

// Close stops serving and ends every provider. Their logs are then whole. It may be called again.
func (h *Host) Close() {
	h.stop()
	for _, server := range h.servers {
		server.Close()
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.watched.stop()
	for _, admitted := range h.engines {
		if admitted.providers != nil {
			admitted.providers.stop()
		}
	}
}
