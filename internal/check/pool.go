package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tfwitness/tfwitness/internal/base/environ"
	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/provider/install"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// Pool starts the providers that modules have installed, and keeps each running for the next module
// whose lock file selects the same package. It serves one module at a time.
type Pool struct {
	cache   client.SchemaCache
	environ environ.Environ

	mutex   sync.Mutex
	running []*pooledProvider
}

type pooledProvider struct {
	*client.Running
	verified install.Package
}

// NewPool returns an empty pool. Call Close to stop its providers.
func NewPool(cache client.SchemaCache, env environ.Environ) *Pool {
	// Provider logging is switched off, because it would take longer than the validation itself. TF_VAR_ values
	// are removed, because a provider does not need them.
	quiet := env.WithoutFunc(func(name string) bool {
		return strings.HasPrefix(name, "TF_LOG") || strings.HasPrefix(name, "TF_VAR_") || name == "TF_REATTACH_PROVIDERS"
	})
	return &Pool{cache: cache, environ: quiet.With("TF_LOG_SDK=off")}
}

// InstalledIn returns the providers that init installed for the root module in root.
func (p *Pool) InstalledIn(root, dataDir string) Providers {
	return installedProviders{p, root, dataDir}
}

type installedProviders struct {
	pool          *Pool
	root, dataDir string
}

func (i installedProviders) Open(ctx context.Context, tree *config.Tree) (map[string]Provider, error) {
	locked, err := lockedProviders(i.root, tree)
	if err != nil {
		return nil, err
	}
	return i.pool.startLockedProviders(ctx, i.root, i.dataDir, locked)
}

// startLockedProviders returns a running provider for each entry of the lock file, and starts those that are not
// running yet. It verifies the checksums of all the new packages before it starts any.
func (p *Pool) startLockedProviders(ctx context.Context, root, dataDir string, locked map[string]install.Locked) (map[string]Provider, error) {
	var missing []install.Locked
	for _, source := range slices.Sorted(maps.Keys(locked)) {
		if p.findRunningProvider(locked[source]) == nil {
			missing = append(missing, locked[source])
		}
	}
	if err := p.startProviders(ctx, root, client.Install(dataDir, missing, p.cache)); err != nil {
		return nil, err
	}
	providers := map[string]Provider{}
	for source, entry := range locked {
		running := p.findRunningProvider(entry)
		providers[source] = Provider{
			Client: running.Client, Software: finding.Software{Name: entry.Source, Version: entry.Version},
			Crash: func() string { return p.stopAndReadCrash(running) },
		}
	}
	return providers, nil
}

// findRunningProvider returns a running provider whose source, version and checksum match an entry of the lock
// file, or nil.
func (p *Pool) findRunningProvider(entry install.Locked) *pooledProvider {
	for _, running := range p.running {
		sameRelease := running.verified.Source == entry.Source && running.verified.Version == entry.Version
		hashIsAllowed := len(entry.Hashes) == 0 || slices.Contains(entry.Hashes, running.verified.Hash())
		if sameRelease && hashIsAllowed {
			return running
		}
	}
	return nil
}

func (p *Pool) startProviders(ctx context.Context, dir string, packages *client.Installation) error {
	if err := packages.Wait(ctx); err != nil {
		return fmt.Errorf("%w; run init first", err)
	}
	return errors.Join(parallel.Each(len(packages.Providers), packages.Providers, func(provider *client.Provider) error {
		verified, err := provider.Package(ctx)
		if err != nil {
			return err
		}
		running, err := provider.Run(ctx, dir, p.environ)
		if err != nil {
			return err
		}
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.running = append(p.running, &pooledProvider{running, verified})
		return nil
	})...)
}

// stopAndReadCrash stops a provider, and returns what it printed if it had crashed.
func (p *Pool) stopAndReadCrash(provider *pooledProvider) string {
	p.running = slices.DeleteFunc(p.running, func(other *pooledProvider) bool { return other == provider })
	provider.Stop()
	return provider.Process.Crash()
}

// Close stops every provider.
func (p *Pool) Close() {
	parallel.Each(len(p.running), p.running, func(provider *pooledProvider) error {
		provider.Stop()
		return nil
	})
	p.running = nil
}

// lockedProviders returns the lock file's entry for each provider that a resource in the module tree uses.
func lockedProviders(root string, tree *config.Tree) (map[string]install.Locked, error) {
	lock, err := readLockIfAny(root)
	if err != nil {
		return nil, err
	}
	locked := map[string]install.Locked{}
	constraints := tree.Constraints()
	for _, source := range usedProviders(tree) {
		entry, found := lockEntryFor(lock, source)
		if !found {
			return nil, fmt.Errorf("provider %s is not installed; run init first", source)
		}
		if err := client.CheckConstraint(entry, constraints[source]); err != nil {
			return nil, fmt.Errorf("%w; run init -upgrade first", err)
		}
		locked[source] = entry
	}
	return locked, nil
}

// usedProviders returns the source address of each provider that a resource in the module tree uses. It leaves out
// the built-in terraform provider.
// The addresses are sorted.
func usedProviders(tree *config.Tree) []string {
	used := map[string]bool{}
	for module := range tree.Root.All() {
		for _, resource := range module.Resources {
			used[resource.Provider] = true
		}
	}
	delete(used, config.BuiltInProvider)
	return slices.Sorted(maps.Keys(used))
}

func readLockIfAny(root string) ([]install.Locked, error) {
	lock, err := install.ReadLock(root)
	if errors.Is(err, install.ErrNoLock) {
		return nil, nil
	}
	return lock, err
}

func lockEntryFor(lock []install.Locked, source string) (install.Locked, bool) {
	at := slices.IndexFunc(lock, func(entry install.Locked) bool { return entry.Source == source })
	if at < 0 {
		// Terraform and OpenTofu have different default registries, and init may have been run with either, so try
		// again without the host name.
		_, hostless, _ := strings.Cut(source, "/")
		at = slices.IndexFunc(lock, func(entry install.Locked) bool { return entry.Matches(hostless) })
	}
	if at < 0 {
		return install.Locked{}, false
	}
	return lock[at], true
}
