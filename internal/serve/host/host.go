// Package host runs the real providers on behalf of Terraform or OpenTofu (the "engine"), behind a gRPC proxy, and
// records their calls.
//
// Each provider gets the environment, working directory and package that Terraform would have given it. If Terraform is
// started by a wrapper script, these may differ from what tfwitness expected. A wrapper or a provisioner may also start
// further Terraform processes. Each Terraform process gets its own provider processes, and the calls of only one
// Terraform process are recorded.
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

// RecordingOptions says where to record Terraform's provider calls, and the providers' HTTP traffic.
type RecordingOptions struct {
	Calls *record.CallLog
	// Traffic records the providers' HTTP requests. If it is nil, they are not recorded.
	Traffic *recorder.HTTPExchangeRecorder
	// Relay is true if tfwitness may route a provider's HTTP requests through a local proxy in order to record them.
	Relay    bool
	Profiles *profile.ProviderProfileCatalog
	// Tests is told where the runs of `terraform test` start and end. It is nil for any other command.
	Tests proxy.TestRunObserver
	// Stderr receives the providers' log lines in the cases where Terraform would have written those lines to its own
	// standard error.
	Stderr io.Writer
	// Failures recovers and collects panics in the recording code, so that a bug there cannot make one of Terraform's
	// provider calls fail.
	Failures *parallel.PanicRecorder
}

// ProviderHost runs providers on behalf of Terraform, which connects to each provider through a separate Unix socket.
type ProviderHost struct {
	watching RecordingOptions
	checker  *preflight.TerraformRunChecker
	shims    *engine.PathShims
	// serving is cancelled when the host closes. No provider process may start after that.
	serving context.Context
	stop    context.CancelFunc
	servers map[string]*proxy.Server
	// versions maps each provider's source address to the plugin protocol version that tfwitness told Terraform to use,
	// in TF_REATTACH_PROVIDERS.
	versions map[string]protocol.Version

	// started is closed once tfwitness has started Terraform, or a wrapper script around Terraform, and has stored that
	// program's process id in the field child.
	started chan struct{}
	child   int
	// direct is true if the program that tfwitness started is Terraform itself, and false if it is a wrapper script.
	direct bool

	mu sync.Mutex
	// watched holds the providers for the Terraform process whose provider calls are recorded. A run may involve
	// several Terraform processes, but only one is recorded. To save time, these providers are prepared before
	// Terraform starts, from the command line and environment that Terraform is expected to have.
	watched    *ProvidersOfTerraformProcess
	watchedPID int
	engines    map[int]providersOrErrorForTerraformProcess
}

// providersOrErrorForTerraformProcess holds the providers for one Terraform process, or the error that explains why
// tfwitness refused to run providers for that process.
type providersOrErrorForTerraformProcess struct {
	providers *ProvidersOfTerraformProcess
	err       error
}

// Open prepares the providers and their sockets for a Terraform run that is about to start.
//
// shims describes the wrapper scripts for `terraform` and `tofu` that tfwitness may put on Terraform's PATH. The host
// needs it to remove those scripts from the PATH that providers get. Pass nil if the run uses no such scripts.
//
// If Open fails, the caller must let Terraform start its own providers. The error may contain a provider's output, so
// secrets must be masked before it is shown.
func Open(
	ctx context.Context,
	expectedRun *preflight.TerraformRunSetup,
	checker *preflight.TerraformRunChecker,
	shims *engine.PathShims,
	recording RecordingOptions,
) (*ProviderHost, error) {
	h := &ProviderHost{
		watching: recording, checker: checker, shims: shims, started: make(chan struct{}),
		servers: map[string]*proxy.Server{}, versions: map[string]protocol.Version{}, engines: map[int]providersOrErrorForTerraformProcess{},
	}
	h.serving, h.stop = context.WithCancel(context.Background())
	h.watched = newProviders(h.serving, expectedRun, recording)
	err := h.watched.detectPluginProtocolVersions(ctx)
	for _, provider := range h.watched.all {
		if err != nil {
			break
		}
		source := provider.recorded.Source
		var server *proxy.Server
		if server, err = proxy.Serve(provider.version, func(pid int) (*proxy.ProcessPool, error) { return h.providerPoolForTerraformProcess(pid, source) }); err == nil {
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
	// Pid is the process id that Terraform believes to be the provider's. Terraform polls that process, and treats the
	// provider as dead if the process has exited.
	Pid int
	// Test is the test mode flag of HashiCorp's go-plugin library. Without it, Terraform would kill the process that
	// the Pid field names, which is tfwitness itself, as soon as it no longer needs the provider.
	Test bool
	Addr struct{ Network, String string }
}

// WithTFReattachProviders returns the environment with TF_REATTACH_PROVIDERS set, so that Terraform connects to the
// sockets of tfwitness and does not start the providers itself.
func (h *ProviderHost) WithTFReattachProviders(env environ.Environ) environ.Environ {
	entries := map[string]json.RawMessage{}
	maps.Copy(entries, h.ProvidersOfRecordedTerraformRun().Setup.OwnReattach)
	for source, server := range h.servers {
		entry := reattachEntry{Protocol: "grpc", ProtocolVersion: h.versions[source], Pid: os.Getpid(), Test: true}
		entry.Addr.Network, entry.Addr.String = server.Address.Network(), server.Address.String()
		entries[source], _ = json.Marshal(entry)
	}
	encoded, _ := json.Marshal(entries) // Marshalling cannot fail: each entry is already valid JSON.
	return env.WithVariables(engine.ReattachVariable + "=" + string(encoded))
}

// SetTerraformOrWrapperPID tells the host the id of the process that tfwitness started. Only that process and its
// descendants may use the providers. isTerraformItself is false if the process is a wrapper script.
func (h *ProviderHost) SetTerraformOrWrapperPID(pid int, isTerraformItself bool) {
	h.child, h.direct = pid, isTerraformItself
	close(h.started)
}

func (h *ProviderHost) providerPoolForTerraformProcess(pid int, source string) (*proxy.ProcessPool, error) {
	<-h.started
	if pid != h.child && peer.IsChildOfThisProcess(pid) {
		// The connecting process is a command that tfwitness itself runs after the main Terraform run, such as
		// `terraform show`. Such a command only asks the providers for their schemas.
		return h.ProvidersOfRecordedTerraformRun().processPoolOfProvider(source, h.versions[source])
	}
	if !peer.IsSameProcessOrDescendant(pid, h.child) && !h.hasProcessConnectedBefore(pid) {
		return nil, errors.New("tfwitness serves these providers only to the engine that it started")
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	admitted, known := h.engines[pid]
	if !known {
		admitted.err = parallel.RunRecoveringPanic(func() (err error) {
			admitted.providers, err = h.providersForNewTerraformProcess(pid)
			return err
		})
	}
	var pool *proxy.ProcessPool
	err := admitted.err
	if err == nil {
		pool, err = admitted.providers.processPoolOfProvider(source, h.versions[source])
	}
	h.engines[pid] = providersOrErrorForTerraformProcess{admitted.providers, err}
	if err != nil {
		return nil, fmt.Errorf("tfwitness cannot serve this engine its providers: %w", err)
	}
	return pool, nil
}

// hasProcessConnectedBefore reports whether a Terraform process has already connected to a provider's socket. Such a
// process may keep using the providers even after the wrapper script that started it has exited.
func (h *ProviderHost) hasProcessConnectedBefore(pid int) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	_, known := h.engines[pid]
	return known
}

// providersForNewTerraformProcess chooses or starts the providers for a Terraform process, when that process makes its
// first provider call.
func (h *ProviderHost) providersForNewTerraformProcess(pid int) (*ProvidersOfTerraformProcess, error) {
	if h.direct && pid == h.child {
		h.watchedPID = pid
		return h.watched, nil
	}
	h.stopProvidersOfExitedTerraformProcesses()
	tool, in, err := h.inspectTerraformProcess(pid)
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
		return other, other.detectPluginProtocolVersions(h.serving)
	}
	h.watchedPID = pid
	if forecast.reusePrestartedProvidersIfSetupMatches(setup) {
		return forecast, nil
	}
	forecast.stop()
	h.watched = newProviders(h.serving, setup, h.watching)
	return h.watched, h.watched.detectPluginProtocolVersions(h.serving)
}

// inspectTerraformProcess returns the program, arguments and environment of a running Terraform process. The changes that
// tfwitness made to that environment are undone in the result.
func (h *ProviderHost) inspectTerraformProcess(pid int) (engine.Engine, engine.Invocation, error) {
	if difference := peer.DescribeHowProcessIsIsolated(pid); difference != "" {
		return engine.Engine{}, engine.Invocation{}, fmt.Errorf("it runs %s", difference)
	}
	process, err := peer.DescribeProcess(pid)
	if err != nil {
		return engine.Engine{}, engine.Invocation{}, err
	}
	env := h.shims.RemoveFromPath(process.Env).WithoutVariables(engine.ReattachVariable)
	if own, set := h.watched.Setup.Invocation.Env.Lookup(engine.ReattachVariable); set {
		env = env.WithVariables(engine.ReattachVariable + "=" + own)
	}
	process.Env = engine.WithoutInjectedTFInAutomation(env)
	tool, in := engine.EngineAndInvocationOfProcess(process)
	return tool, in, nil
}

// stopProvidersOfExitedTerraformProcesses stops the providers of Terraform processes that have exited. Those providers
// may hold ports or locks that the providers of the next Terraform process need.
func (h *ProviderHost) stopProvidersOfExitedTerraformProcesses() {
	for pid, admitted := range h.engines {
		switch {
		case admitted.providers == nil || peer.IsRunning(pid):
		case pid == h.watchedPID:
			admitted.providers.group.StopConfiguredProcessesAllowingRestart()
		default:
			admitted.providers.stop()
		}
	}
}

// WaitForTerraformProcessesToDisconnect blocks until every Terraform process has disconnected. Terraform can keep
// running after the wrapper script that started it has exited, and it needs its providers until it finishes.
func (h *ProviderHost) WaitForTerraformProcessesToDisconnect() {
	for _, server := range h.servers {
		server.WaitForTerraformProcessesToDisconnect()
	}
}

// ProvidersOfRecordedTerraformRun returns the providers of the one Terraform process whose calls are recorded.
func (h *ProviderHost) ProvidersOfRecordedTerraformRun() *ProvidersOfTerraformProcess {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.watched
}

// TerraformConnectionSummary says whether Terraform connected to the providers that tfwitness ran for it, and why any
// Terraform process was refused.
type TerraformConnectionSummary struct {
	// Connected is true if the Terraform process whose calls were to be recorded connected to at least one provider.
	Connected bool
	// Refusals holds one error for each Terraform process for which tfwitness refused to run providers. The errors may
	// contain a provider's output, so secrets must be masked before they are shown.
	Refusals []error
	// NotServed lists the providers that tfwitness did not run for Terraform, because it did not know in advance that
	// the run would use them. Terraform started those providers itself, so their calls were not recorded.
	NotServed []string
}

// SummarizeTerraformConnections reports whether Terraform connected to the providers, and which connections were refused.
// The result is complete only after Terraform has exited.
func (h *ProviderHost) SummarizeTerraformConnections() TerraformConnectionSummary {
	h.mu.Lock()
	defer h.mu.Unlock()
	c := TerraformConnectionSummary{Connected: h.watchedPID != 0}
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

// Close stops serving, ends every provider process, and finishes reading their logs. It is safe to call more than once.
func (h *ProviderHost) Close() {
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
