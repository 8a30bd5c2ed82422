// Package host runs the real providers for an engine, behind the proxy, and records what they do.
//
// A provider gets the environment, the folder and the package that the engine would have given it. Behind a
// wrapper script these may differ from what tfwitness expected, and a wrapper or a provisioner may start more
// engines. Each engine gets its own provider processes, and only one engine is recorded.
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

// RecordingOptions says where to record the engine's provider calls, and the providers' HTTP traffic.
type RecordingOptions struct {
	Calls *record.CallLog
	// Traffic records the providers' HTTP requests, and is nil if they are not watched. Relay allows routing those
	// requests through a local relay to see them.
	Traffic  *recorder.Recorder
	Relay    bool
	Profiles *profile.Catalog
	// Stderr receives the providers' logs, if the engine would have written them to its standard error.
	Stderr io.Writer
	// Failures catches and collects panics in the recording code, so that they cannot fail a call of the engine.
	Failures *parallel.Failures
}

// Host serves providers to the engine, with one socket for each provider.
type Host struct {
	watching RecordingOptions
	checker  *preflight.Checker
	shims    *engine.PathShims
	// serving is cancelled when the host closes. No provider process may start after that.
	serving context.Context
	stop    context.CancelFunc
	servers map[string]*proxy.Server
	// versions holds the plugin protocol version that was announced to the engine for each provider.
	versions map[string]protocol.Version

	// started is closed once child, the id of the process that tfwitness started, is set. direct is set if that
	// process is the engine itself and not a wrapper.
	started chan struct{}
	child   int
	direct  bool

	mu sync.Mutex
	// watched holds the providers of the engine that is recorded. Until that engine connects, they are set up for
	// the run that tfwitness expects.
	watched    *Providers
	watchedPID int
	engines    map[int]providersOrErrorForEngine
}

// providersOrErrorForEngine holds the providers for one engine process, or the reason why it is not served.
type providersOrErrorForEngine struct {
	providers *Providers
	err       error
}

// Open prepares the providers for the engine run that forecast describes. shims may be nil. After an error, the
// engine must run without tfwitness. The error may quote a provider, and so needs redaction.
func Open(ctx context.Context, forecast *preflight.EngineRunSetup, checker *preflight.Checker, shims *engine.PathShims, watching RecordingOptions) (*Host, error) {
	h := &Host{
		watching: watching, checker: checker, shims: shims, started: make(chan struct{}),
		servers: map[string]*proxy.Server{}, versions: map[string]protocol.Version{}, engines: map[int]providersOrErrorForEngine{},
	}
	h.serving, h.stop = context.WithCancel(context.Background())
	h.watched = newProviders(h.serving, forecast, watching)
	err := h.watched.learnProtocolVersions(ctx)
	for _, provider := range h.watched.all {
		if err != nil {
			break
		}
		source := provider.recorded.Source
		var server *proxy.Server
		if server, err = proxy.Serve(provider.version, func(pid int) (*proxy.ProcessPool, error) { return h.providerPoolForEngine(pid, source) }); err == nil {
			h.servers[source], h.versions[source] = server, provider.version
		}
	}
	if err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

// reattachEntry is one provider's entry in TF_REATTACH_PROVIDERS.
type reattachEntry struct {
	Protocol        string
	ProtocolVersion protocol.Version
	// Pid is the process that the engine takes for the provider. The engine polls it, and gives up on the provider
	// if it has exited.
	Pid int
	// Test keeps the engine from killing Pid when it is done with the provider.
	Test bool
	Addr struct{ Network, String string }
}

// WithReattachVariable returns the environment with TF_REATTACH_PROVIDERS set, so that an engine connects to our
// sockets instead of starting providers.
func (h *Host) WithReattachVariable(env environ.Environ) environ.Environ {
	entries := map[string]json.RawMessage{}
	maps.Copy(entries, h.ProvidersOfRecordedEngine().Setup.OwnReattach)
	for source, server := range h.servers {
		entry := reattachEntry{Protocol: "grpc", ProtocolVersion: h.versions[source], Pid: os.Getpid(), Test: true}
		entry.Addr.Network, entry.Addr.String = server.Address.Network(), server.Address.String()
		entries[source], _ = json.Marshal(entry)
	}
	encoded, _ := json.Marshal(entries) // All of it is plain data, or was decoded from JSON.
	return env.With(engine.ReattachVariable + "=" + string(encoded))
}

// SetChildProcess tells the host which process tfwitness started. Only that process and its descendants are served. direct
// says that it is the engine itself, and not a wrapper.
func (h *Host) SetChildProcess(child int, direct bool) {
	h.child, h.direct = child, direct
	close(h.started)
}

func (h *Host) providerPoolForEngine(pid int, source string) (*proxy.ProcessPool, error) {
	<-h.started
	if pid != h.child && peer.IsOwnChild(pid) {
		// This is a command that tfwitness runs itself after the engine, such as `show`. It only asks for schemas.
		return h.ProvidersOfRecordedEngine().processPoolOf(source, h.versions[source])
	}
	if !peer.DescendsFrom(pid, h.child) && !h.hasProcessConnectedBefore(pid) {
		return nil, errors.New("tfwitness serves these providers only to the engine that it started")
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	admitted, known := h.engines[pid]
	if !known {
		admitted.err = parallel.Guard(func() (err error) {
			admitted.providers, err = h.providersForNewEngine(pid)
			return err
		})
	}
	var pool *proxy.ProcessPool
	err := admitted.err
	if err == nil {
		pool, err = admitted.providers.processPoolOf(source, h.versions[source])
	}
	h.engines[pid] = providersOrErrorForEngine{admitted.providers, err}
	if err != nil {
		return nil, fmt.Errorf("tfwitness cannot serve this engine its providers: %w", err)
	}
	return pool, nil
}

// hasProcessConnectedBefore reports whether a process has connected before. Such an engine is still served after the
// wrapper that started it has exited.
func (h *Host) hasProcessConnectedBefore(pid int) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	_, known := h.engines[pid]
	return known
}

// providersForNewEngine chooses or starts the providers for an engine process, when that process makes its first
// call.
func (h *Host) providersForNewEngine(pid int) (*Providers, error) {
	if h.direct && pid == h.child {
		h.watchedPID = pid
		return h.watched, nil
	}
	h.stopProvidersOfExitedEngines()
	tool, in, err := h.inspectEngineProcess(pid)
	if err != nil {
		return nil, err
	}
	setup, err := h.checker.Check(h.serving, tool, in)
	if err != nil {
		return nil, err
	}
	forecast := h.watched
	if h.watchedPID != 0 || in.Command != forecast.Setup.Invocation.Command {
		other := newProviders(h.serving, setup, RecordingOptions{Profiles: h.watching.Profiles, Stderr: io.Discard, Failures: h.watching.Failures})
		return other, other.learnProtocolVersions(h.serving)
	}
	h.watchedPID = pid
	if forecast.reuseIfSetupMatches(setup) {
		return forecast, nil
	}
	forecast.stop()
	h.watched = newProviders(h.serving, setup, h.watching)
	return h.watched, h.watched.learnProtocolVersions(h.serving)
}

// inspectEngineProcess returns the program, arguments and environment of a running engine, without the changes
// that tfwitness made to that environment.
func (h *Host) inspectEngineProcess(pid int) (engine.Engine, engine.Invocation, error) {
	if difference := peer.IsolationDifference(pid); difference != "" {
		return engine.Engine{}, engine.Invocation{}, fmt.Errorf("it runs %s", difference)
	}
	process, err := peer.Describe(pid)
	if err != nil {
		return engine.Engine{}, engine.Invocation{}, err
	}
	env := h.shims.RemoveFromPath(process.Env).Without(engine.ReattachVariable)
	if own, set := h.watched.Setup.Invocation.Env.Lookup(engine.ReattachVariable); set {
		env = env.With(engine.ReattachVariable + "=" + own)
	}
	process.Env = engine.WithNextStepsRestored(env)
	tool, in := engine.FromProcess(process)
	return tool, in, nil
}

// stopProvidersOfExitedEngines stops the provider processes of engines that have exited. They may hold ports or
// locks that the next engine's providers need.
func (h *Host) stopProvidersOfExitedEngines() {
	for pid, admitted := range h.engines {
		switch {
		case admitted.providers == nil || peer.IsRunning(pid):
		case pid == h.watchedPID:
			admitted.providers.group.StopConfiguredProcessesResumably()
		default:
			admitted.providers.stop()
		}
	}
}

// WaitForEnginesToDisconnect returns when every engine has disconnected. One can outlive its wrapper, and must be left
// to finish.
func (h *Host) WaitForEnginesToDisconnect() {
	for _, server := range h.servers {
		server.WaitForEnginesToDisconnect()
	}
}

// ProvidersOfRecordedEngine returns the providers of the engine whose calls are recorded.
func (h *Host) ProvidersOfRecordedEngine() *Providers {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.watched
}

// EngineConnectionSummary summarizes which engines connected to the providers' sockets, and which were refused.
type EngineConnectionSummary struct {
	// Connected is set if the engine that tfwitness meant to watch connected to a provider.
	Connected bool
	// Refusals holds the reasons why engines were refused their providers. They may quote a provider, and so need
	// redaction.
	Refusals []error
	// NotServed lists the providers that tfwitness did not expect the engine to use. The engine ran those itself,
	// unwatched.
	NotServed []string
}

// SummarizeEngineConnections reports which engines connected. The result is complete only after the engine has exited.
func (h *Host) SummarizeEngineConnections() EngineConnectionSummary {
	h.mu.Lock()
	defer h.mu.Unlock()
	c := EngineConnectionSummary{Connected: h.watchedPID != 0}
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

// Close stops serving, ends every provider process, and finishes reading their logs. It is safe to call more than
// once.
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
