package host

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"google.golang.org/protobuf/proto"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/serve/preflight"
	"github.com/tfwitness/tfwitness/internal/serve/proxy"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
	"github.com/tfwitness/tfwitness/internal/traffic/tap"
)

// proxiedProvider is an installed provider that Terraform reaches through tfwitness's gRPC proxy. It
// implements proxy.Provider.
type proxiedProvider struct {
	shared    *runtimeDataSharedByProviders
	installed *client.Provider
	recorded  *record.Provider
	profile   profile.ProviderHTTPCaptureProfile
	blocks    int
	// isConfiguredInTestFile is true if a test file has a provider block for this provider.
	isConfiguredInTestFile bool
	// env is the environment for the provider's processes: Terraform's own, plus the variables that make the provider
	// log its HTTP requests.
	env      environ.Environ
	switches tap.HTTPLoggingEnvVars
	// schemaEnv is the environment for the provider process from which tfwitness fetches the provider's schemas. It
	// omits the variables that tfwitness adds to raise the provider's log level, because they can change which
	// attributes the provider marks as sensitive.
	schemaEnv environ.Environ
	// tapped is true if tfwitness records the provider's HTTP requests by looking for them in the provider's
	// log output.
	tapped bool
	// cached holds the provider's schemas from the schema cache, or nil if they are not there.
	cached *protocol.ProviderSchemas

	version protocol.Version
	pool    *proxy.ProcessPool
	// forApply ensures that only one spare provider process is started for the apply phase. That process is started
	// while Terraform is still planning, to save time.
	forApply    sync.Once
	validations providerConfigValidationCache
	remembering sync.WaitGroup

	// whyNotRelayed holds an error message that says why the provider's HTTP requests could not be routed through
	// tfwitness's local HTTP proxy.
	whyNotRelayed atomic.Value

	// lastConfigureRequest is the latest Configure request that Terraform sent to any process of this provider.
	lastConfigureRequest atomic.Pointer[[]byte]

	mu       sync.Mutex
	backends []*providerProcess
}

func newProxiedProvider(s *runtimeDataSharedByProviders, installed *client.Provider, setup *preflight.TerraformRunSetup) *proxiedProvider {
	tree := setup.Tree
	p := &proxiedProvider{
		shared: s, installed: installed, recorded: &record.Provider{Source: installed.Source, Version: installed.Version},
		profile: s.Profiles.ProviderProfile(installed.Type()), blocks: setup.UpperBoundOnProviderConfigCount(installed.Source),
		isConfiguredInTestFile: setup.IsProviderConfiguredInTestFile(installed.Source),
	}
	if installed.IsStartedByUser() {
		p.profile.Relay = nil
		p.switches.Withheld = "another program started it, so its log does not reach tfwitness"
		return p
	}
	p.tapped = s.Traffic != nil && p.profile.API
	p.switches = tap.ChooseHTTPLoggingEnvVars(
		tap.ProviderLaunchSettings{Source: installed.Source, Profile: p.profile, Env: s.env, Dir: s.dir, Tree: tree, Watch: s.Traffic != nil},
	)
	if reason := tap.ReasonNotToRelay(p.profile.Relay, tree, installed.Source); s.Relay && reason != "" {
		p.profile.Relay = nil
		p.whyNotRelayed.Store(reason)
	}
	p.env = s.env.WithVariables(p.switches.Env...)
	p.schemaEnv = p.env
	if p.switches.RaisesLog {
		p.schemaEnv = s.env
	}
	p.cached = installed.CachedSchemas(p.schemaEnv)
	return p
}

// openProcessPool creates the pool of processes for this provider, and finds out which plugin protocol version the
// provider speaks. If the provider's schemas are cached, the version comes from the cache, and there is no wait for a
// process to start.
func (p *proxiedProvider) openProcessPool(group *proxy.ProviderProcessGroup) error {
	if p.cached != nil {
		p.version, p.recorded.Schemas = p.cached.Version, func() (*protocol.ProviderSchemas, error) { return p.cached, nil }
		p.pool = group.AddProviderPool(p, nil)
		p.pool.PrestartProcess()
		return nil
	}
	first, err := p.startProcess(p.schemaEnv)
	if err != nil {
		return err
	}
	p.version = first.Version
	p.recorded.Schemas = sync.OnceValues(func() (schemas *protocol.ProviderSchemas, err error) {
		err = parallel.RunRecoveringPanic(func() (err error) {
			schemas, err = p.installed.FetchSchemas(context.Background(), first.Process)
			return err
		})
		return schemas, err
	})
	p.remembering.Go(func() {
		schemas, err := p.recorded.Schemas()
		if p.switches.RaisesLog {
			// Stop the first provider process. It was started with HTTP request logging off, only to fetch the
			// provider's schemas. Terraform's calls go to other processes of the provider, which have that logging on.
			first.Stop()
		}
		if err == nil {
			p.shared.Failures.RunAndRecordPanic(func() { p.installed.CacheSchemas(schemas, p.schemaEnv) })
		}
	})
	if p.switches.RaisesLog {
		p.pool = group.AddProviderPool(p, nil)
		p.pool.PrestartProcess()
	} else {
		p.pool = group.AddProviderPool(p, first)
	}
	return nil
}

func (p *proxiedProvider) Schema() ([]byte, error) {
	schemas, err := p.recorded.Schemas()
	if err != nil {
		return nil, err
	}
	return schemas.Raw, nil
}

func (p *proxiedProvider) Start() (proxy.RunningProvider, error) {
	started, err := p.startProcess(p.env)
	if err != nil {
		return nil, err
	}
	if started.Version != p.version {
		err = fmt.Errorf("provider %s now speaks protocol %d; run with --cache-dir=off", p.recorded.Source, started.Version)
	} else if schemas, schemasErr := p.recorded.Schemas(); schemasErr != nil || !schemas.IsGetSchemaCallOptional() {
		// Send GetSchema to the new process, because older providers initialize themselves during that call.
		// Terraform's own GetSchema call never reaches the process, since the proxy answers it.
		_, err = started.Process.Call(context.Background(), protocol.GetSchema, nil)
	}
	if err != nil {
		started.Stop()
		return nil, err
	}
	return started, nil
}

func (p *proxiedProvider) startProcess(env environ.Environ) (*providerProcess, error) {
	started, err := startProviderProcess(p, env)
	if err == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.backends = append(p.backends, started)
	}
	return started, err
}

func (p *proxiedProvider) IsStartedByUser() bool { return p.installed.IsStartedByUser() }

func (p *proxiedProvider) ProviderBlockCount() int { return p.blocks }

func (p *proxiedProvider) IsConfiguredInTestFile() bool { return p.isConfiguredInTestFile }

// MayBeSameProviderBlock reports whether two Configure requests may come from the same provider block. An argument that
// was unknown during the plan matches any value.
func (p *proxiedProvider) MayBeSameProviderBlock(earlierConfigureRequest, laterConfigureRequest []byte) (same bool) {
	p.shared.Failures.RunAndRecordPanic(func() {
		before, beforeErr := p.decodeConfigureRequest(earlierConfigureRequest)
		after, afterErr := p.decodeConfigureRequest(laterConfigureRequest)
		same = beforeErr == nil && afterErr == nil && compare.EqualIgnoringUnknownAndEmpty(before.Config, after.Config)
	})
	return same
}

func (p *proxiedProvider) decodeConfigureRequest(encoded []byte) (record.DecodedCallValues, error) {
	var request pb.ConfigureRequest
	if err := proto.Unmarshal(encoded, &request); err != nil {
		return record.DecodedCallValues{}, err
	}
	return (&record.Call{Instance: &record.ProviderProcess{Provider: p.recorded}, RPC: protocol.Configure, Config: request.GetConfig()}).DecodeValues()
}

func (p *proxiedProvider) status() ProviderStatus {
	p.mu.Lock()
	defer p.mu.Unlock()
	whyNotRelayed, _ := p.whyNotRelayed.Load().(string)
	status := ProviderStatus{
		Provider: p.recorded,
		CallsAPI: p.profile.API,
		CanRelay: p.profile.Relay != nil,
		Untapped: cmp.Or(whyNotRelayed, p.switches.Withheld),
	}
	for _, b := range p.backends {
		if text := b.PanicOutput(); text != "" && b.broke.Load() && !slices.Contains(status.Crashes, text) {
			status.Crashes = append(status.Crashes, text)
		}
	}
	return status
}
