package client

import (
	"context"
	"fmt"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/install"
	"github.com/tfwitness/tfwitness/internal/provider/process"
)

// LargePackage is the size of a provider's program from which its checksum and its schemas each
// take seconds. Only such a provider's schemas are cached. A smaller one is simply asked, which
// is right whatever its schemas depend on.
const LargePackage = 128 << 20

// Provider is one locked provider of an installation.
type Provider struct {
	install.Locked

	installation *Installation
	cache        SchemaCache
	large        bool
	// verified is set once the installation's checksums are known.
	verified install.Package
}

// Package waits until every package of the installation has passed, and returns this one.
func (p *Provider) Package(ctx context.Context) (install.Package, error) {
	if err := p.installation.Wait(ctx); err != nil {
		return install.Package{}, err
	}
	return p.verified, nil
}

// Start starts a process of the provider. It fills in launch.Package.
func (p *Provider) Start(ctx context.Context, launch process.Launch) (started *process.Process, err error) {
	if launch.Package, err = p.Package(ctx); err != nil {
		return nil, err
	}
	return process.Start(launch)
}

// CachedSchemas returns the schemas that the package in the lock file gave under an environment
// like this one, or nil. It does not wait for the checksums.
func (p *Provider) CachedSchemas(env environ.Environ) *protocol.Schemas {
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

// FetchSchemas asks a process for its schemas.
func (p *Provider) FetchSchemas(ctx context.Context, from *process.Process) (*protocol.Schemas, error) {
	raw, err := from.Call(ctx, protocol.GetSchema, nil)
	if err != nil {
		return nil, err
	}
	return protocol.NewSchemas(from.Version, raw), nil
}

// Remember caches the schemas that a process gave under env. The first time it reads the whole
// program, so callers run it beside their own work.
func (p *Provider) Remember(schemas *protocol.Schemas, env environ.Environ) {
	if p.large && schemas.Err() == nil {
		p.cache.store(p.verified, env, schemas)
	}
}

// Running is a provider process that is ready for calls.
type Running struct {
	Client
	Process *process.Process

	remembered chan struct{}
}

// Run starts a process in dir for a command that runs no engine.
func (p *Provider) Run(ctx context.Context, dir string, env environ.Environ) (*Running, error) {
	started, err := p.Start(ctx, process.Launch{Dir: dir, Env: env})
	if err != nil {
		return nil, err
	}
	running := &Running{Client: Client{Caller: started, Schemas: p.CachedSchemas(env)}, Process: started, remembered: make(chan struct{})}
	cached := running.Schemas != nil
	// Older providers set themselves up in the call for their schemas.
	if !cached || !running.Schemas.CallOptional() {
		running.Schemas, err = p.FetchSchemas(ctx, started)
	}
	if err == nil {
		err = running.Schemas.Err()
	}
	if err != nil {
		started.Stop()
		return nil, started.WithCrash(fmt.Errorf("provider %s gave no schema: %w", p.Source, err))
	}
	go func() {
		defer close(running.remembered)
		if !cached {
			p.Remember(running.Schemas, env)
		}
	}()
	return running, nil
}

// Stop ends the process.
func (r *Running) Stop() {
	r.Process.Stop()
	<-r.remembered
}
