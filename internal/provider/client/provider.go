package client

import (
	"context"
	"fmt"
	"sync"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/install"
	"github.com/tfwitness/tfwitness/internal/provider/process"
)

// LargePackage is a size in bytes. The schemas of a provider whose executable is at least this large are cached on
// disk, because fetching them takes seconds. A smaller provider is asked for its schemas on every run, so they are
// never stale.
const LargePackage = 128 << 20

// Provider is one provider from the lock file, which can be started once its package has been verified.
type Provider struct {
	install.LockedProvider

	installation *InstalledProviders
	cache        SchemaCache
	large        bool
	// verified is the provider's checked package. It is set only after all the checksums have been verified.
	verified install.VerifiedPackage
}

// WaitForChecksumVerifiedPackage waits until the checksums of all the root module's providers have been verified, and
// returns this provider's package.
func (p *Provider) WaitForChecksumVerifiedPackage(ctx context.Context) (install.VerifiedPackage, error) {
	if err := p.installation.WaitForChecksums(ctx); err != nil {
		return install.VerifiedPackage{}, err
	}
	return p.verified, nil
}

// Start starts a new process of the provider. It sets launch.Package to the provider's verified package, so the caller
// need not set that field.
func (p *Provider) Start(ctx context.Context, launch process.LaunchOptions) (started *process.Process, err error) {
	if launch.Package, err = p.WaitForChecksumVerifiedPackage(ctx); err != nil {
		return nil, err
	}
	return process.Start(launch)
}

// CachedSchemas returns the provider's schemas from the disk cache, or nil if they are not cached. A cache entry is
// used only if it was stored for a package checksum that the lock file lists, and with the same values of the
// environment variables that may affect the schemas. CachedSchemas does not wait for the installed package's checksum
// to be verified.
func (p *Provider) CachedSchemas(env environ.Environ) *protocol.ProviderSchemas {
	if !p.large {
		return nil
	}
	for _, hash := range p.Hashes {
		if schemas := p.cache.load(hash, p.Type(), env); schemas != nil {
			return schemas
		}
	}
	return nil
}

// FetchSchemas asks a running provider process for its schemas.
func (p *Provider) FetchSchemas(ctx context.Context, providerProcess *process.Process) (*protocol.ProviderSchemas, error) {
	raw, err := providerProcess.Call(ctx, protocol.GetSchema, nil)
	if err != nil {
		return nil, err
	}
	return protocol.NewProviderSchemas(providerProcess.Version, raw), nil
}

// CacheSchemas writes a provider's schemas to the disk cache, if its executable is large (see LargePackage). env is the
// environment of the process that returned the schemas. The first call scans the whole executable, so callers should
// run it in the background.
func (p *Provider) CacheSchemas(schemas *protocol.ProviderSchemas, env environ.Environ) {
	if p.large && schemas.Err() == nil {
		p.cache.store(p.verified, env, schemas)
	}
}

// RunningProvider is a provider process that is ready for calls.
type RunningProvider struct {
	Client
	Process *process.Process

	caching sync.WaitGroup
}

// StartAndLoadSchemas starts the provider in dir and gets its schemas. It is for the commands of tfwitness that call a
// provider directly, without running Terraform.
func (p *Provider) StartAndLoadSchemas(ctx context.Context, dir string, env environ.Environ) (*RunningProvider, error) {
	started, err := p.Start(ctx, process.LaunchOptions{Dir: dir, Env: env})
	if err != nil {
		return nil, err
	}
	running := &RunningProvider{Client: Client{Caller: started, Schemas: p.CachedSchemas(env)}, Process: started}
	cached := running.Schemas != nil
	// Older providers initialise themselves during GetSchema, so they need that call even if the schemas are cached.
	if !cached || !running.Schemas.IsGetSchemaCallOptional() {
		running.Schemas, err = p.FetchSchemas(ctx, started)
	}
	if err == nil {
		err = running.Schemas.Err()
	}
	if err != nil {
		started.Stop()
		return nil, started.AddPanicOutputTo(fmt.Errorf("provider %s did not return its schemas: %w", p.Source, err))
	}
	if !cached {
		running.caching.Go(func() { p.CacheSchemas(running.Schemas, env) })
	}
	return running, nil
}

// Stop ends the process.
func (r *RunningProvider) Stop() {
	r.Process.Stop()
	r.caching.Wait()
}
