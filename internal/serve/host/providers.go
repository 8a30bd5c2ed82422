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
	"github.com/tfwitness/tfwitness/internal/tf/graph"
	"github.com/tfwitness/tfwitness/internal/traffic/tap"
)

// ProvidersOfTerraformProcess holds the providers that tfwitness runs for one Terraform process.
type ProvidersOfTerraformProcess struct {
	Setup *preflight.TerraformRunSetup

	shared *runtimeDataSharedByProviders
	all    []*proxiedProvider
	group  proxy.ProviderProcessGroup
	stop   func()
}

// runtimeDataSharedByProviders holds the settings and state that all the providers of one Terraform process share.
type runtimeDataSharedByProviders struct {
	// RecordingOptions says where provider calls are recorded. Its Calls field is nil if the calls of this Terraform
	// process are only forwarded, and not recorded.
	RecordingOptions
	// serving is cancelled when the host closes. No provider process may start after that.
	serving context.Context
	dir     string
	env     environ.Environ
	userLog *tap.TFLogOutput
	// appliesAtOnce is true if Terraform will plan and then apply without asking for confirmation. Only then does
	// tfwitness start the provider processes for the apply early, while Terraform is still planning. With a
	// confirmation prompt that would be unsafe: Ctrl-C at the prompt could kill a provider that is still starting, and
	// leave its socket file behind.
	appliesAtOnce bool

	deprecations deprecationWarningFilter
	// engineVersion is the version string that Terraform sent when it configured a provider.
	engineVersion atomic.Value
}

func newProviders(hostLifetime context.Context, setup *preflight.TerraformRunSetup, recording RecordingOptions) *ProvidersOfTerraformProcess {
	in := setup.Invocation
	p := &ProvidersOfTerraformProcess{Setup: setup, shared: &runtimeDataSharedByProviders{
		RecordingOptions: recording,
		serving:          hostLifetime,
		dir:              in.Root,
		env:              in.Env,
		userLog:          tap.OpenTFLogOutput(envWithAbsoluteTFLogPath(in), recording.Stderr),
		appliesAtOnce:    in.Command == "apply" && in.SavedPlanPath() == "" && in.IsBoolFlagSet("auto-approve"),
		deprecations:     deprecationWarningFilter{removed: map[deprecationWarningKey]bool{}, kept: map[resourceArgumentKey]bool{}},
	}}
	if recording.Tests != nil {
		p.group.ObserveTestRuns(recording.Tests)
	}
	if in.Command == "validate" {
		p.shared.deprecations.source = &nullArgumentChecker{
			tree: setup.Tree, tracer: sync.OnceValue(func() *graph.ValueSourceTracer { return graph.NewValueSourceTracer(in.RootVariableSources()) }),
		}
	}
	for _, installed := range setup.Installation.Providers {
		p.all = append(p.all, newProxiedProvider(p.shared, installed, setup))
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

// envWithAbsoluteTFLogPath returns Terraform's environment with TF_LOG_PATH made absolute. Terraform opens its log
// before it acts on -chdir, so a relative path is resolved against the directory in which Terraform was started.
func envWithAbsoluteTFLogPath(in engine.Invocation) environ.Environ {
	if path := in.Env.Get("TF_LOG_PATH"); path != "" && !filepath.IsAbs(path) {
		return in.Env.WithVariables("TF_LOG_PATH=" + in.StartDir + string(filepath.Separator) + path)
	}
	return in.Env
}

// detectPluginProtocolVersions finds out which plugin protocol version each provider speaks, either from the schema
// cache or by starting the provider.
func (p *ProvidersOfTerraformProcess) detectPluginProtocolVersions(ctx context.Context) error {
	// startsEarly is true if, to save time, Terraform is started while the checksums of the provider packages are still
	// being verified. A wrong checksum then makes Terraform's first provider call fail. Two conditions must hold:
	//   - The command is neither `apply` nor `test`, which could change something without making any provider call.
	//   - Every provider's schemas are cached, so that no provider has to run before Terraform starts.
	command := p.Setup.Invocation.Command
	startsEarly := command != "apply" && command != engine.TestCommand && len(p.all) > 0 &&
		!slices.ContainsFunc(p.all, func(provider *proxiedProvider) bool { return provider.cached == nil })
	if !startsEarly {
		if err := p.Setup.WaitForProviderChecksums(ctx); err != nil {
			return err
		}
	}
	return errors.Join(parallel.ForEach(2*runtime.GOMAXPROCS(0), p.all, func(provider *proxiedProvider) error { return provider.openProcessPool(&p.group) })...)
}

// reusePrestartedProvidersIfSetupMatches reports whether the providers that tfwitness prepared before Terraform started
// can serve the Terraform process that has now connected. The parameter actual describes that process. The providers
// can be reused if that process would have started them in the same way, for example with the same environment and
// directory. In that case the method also stores actual in p.Setup.
func (p *ProvidersOfTerraformProcess) reusePrestartedProvidersIfSetupMatches(actual *preflight.TerraformRunSetup) bool {
	forecast, in := p.Setup.Invocation, actual.Invocation
	sameEnv := slices.Equal(slices.Sorted(slices.Values(forecast.Env)), slices.Sorted(slices.Values(in.Env)))
	sameFolders := forecast.Root == in.Root && forecast.StartDir == in.StartDir
	if !sameEnv || !sameFolders || actual.Installation != p.Setup.Installation || forecast.SavedPlanPath() != in.SavedPlanPath() {
		return false
	}
	p.Setup = actual
	return true
}

// processPoolOfProvider returns the pool of processes for the provider with the given source address. It fails if the
// provider does not speak the given plugin protocol version, which is the version that tfwitness told Terraform to use.
func (p *ProvidersOfTerraformProcess) processPoolOfProvider(source string, version protocol.Version) (*proxy.ProcessPool, error) {
	for _, provider := range p.all {
		if provider.recorded.Source != source {
			continue
		}
		if provider.version != version {
			return nil, fmt.Errorf("its version of %s uses a different plugin protocol than tfwitness expected", source)
		}
		return provider.pool, nil
	}
	return nil, fmt.Errorf("%s is not in its lock file, or is replaced by another build", source)
}

// StopForwardingLogs stops copying the providers' output to the user's TF_LOG, so that tfwitness's own reads and plans
// do not appear there.
func (p *ProvidersOfTerraformProcess) StopForwardingLogs() {
	p.shared.userLog.StopForwardingProviderLogs()
}

// TerraformOrOpenTofuVersion is the version that Terraform gave its providers, or "" if it configured none.
func (p *ProvidersOfTerraformProcess) TerraformOrOpenTofuVersion() string {
	version, _ := p.shared.engineVersion.Load().(string)
	return version
}

// CountHiddenDeprecationWarnings counts the deprecation warnings that were hidden from the user because the deprecated
// argument's value was null or unknown.
func (p *ProvidersOfTerraformProcess) CountHiddenDeprecationWarnings() int {
	return p.shared.deprecations.countRemovedWarnings()
}

// ProviderStatus says whether one provider's HTTP requests could be observed during a run, and whether the
// provider crashed.
type ProviderStatus struct {
	*record.Provider
	// CallsAPI is false for a provider that makes no HTTP requests. CanRelay is true if tfwitness knows how to route
	// the provider's requests through a local HTTP proxy to record them.
	CallsAPI, CanRelay bool
	// Untapped explains why tfwitness could not record the provider's HTTP requests. It is empty if tfwitness noticed
	// no such problem while the provider was being started and configured.
	Untapped string
	// Crashes holds the panic output of the provider's processes. It may contain secrets, and is complete only
	// after the host is closed.
	Crashes []string
}

// Providers returns the providers that tfwitness stands in for.
func (p *ProvidersOfTerraformProcess) Providers() []*record.Provider {
	providers := make([]*record.Provider, len(p.all))
	for i, provider := range p.all {
		providers[i] = provider.recorded
	}
	return providers
}

// Statuses returns the status of each provider, in the order of the lock file.
func (p *ProvidersOfTerraformProcess) Statuses() []ProviderStatus {
	statuses := make([]ProviderStatus, len(p.all))
	for i, provider := range p.all {
		statuses[i] = provider.status()
	}
	return statuses
}

// ReportLastTestRuns tells the observer of `terraform test` about the runs that it has not heard of. Call it after
// Terraform has exited.
func (p *ProvidersOfTerraformProcess) ReportLastTestRuns() {
	p.group.ReportLastTestRuns()
}
