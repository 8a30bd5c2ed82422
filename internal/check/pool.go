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

// ProviderPool starts the provider plugins that `terraform init` installed for a module. It keeps each provider
// running, so that the next module to be checked can reuse the process if its lock file selects the same provider
// package. Only one module may use the pool at a time.
type ProviderPool struct {
	cache   client.SchemaCache
	environ environ.Environ

	mutex   sync.Mutex
	running []*pooledProvider
}

type pooledProvider struct {
	*client.RunningProvider
	verified install.VerifiedPackage
}

// NewProviderPool returns an empty pool. Call Close to stop its providers.
func NewProviderPool(cache client.SchemaCache, env environ.Environ) *ProviderPool {
	// Provider logging is switched off, because it would take longer than the validation itself. TF_VAR_ values
	// are removed, because a provider does not need them.
	quiet := env.WithoutVariablesMatching(func(name string) bool {
		return strings.HasPrefix(name, "TF_LOG") || strings.HasPrefix(name, "TF_VAR_") || name == "TF_REATTACH_PROVIDERS"
	})
	return &ProviderPool{cache: cache, environ: quiet.WithVariables("TF_LOG_SDK=off")}
}

// ProvidersInstalledIn returns the providers that `terraform init` installed for the root module in moduleDir.
func (p *ProviderPool) ProvidersInstalledIn(moduleDir, dataDir string) ProviderOpener {
	return installedProviders{p, moduleDir, dataDir}
}

type installedProviders struct {
	pool          *ProviderPool
	root, dataDir string
}

func (i installedProviders) Open(ctx context.Context, tree *config.ModuleTree) (map[string]Provider, error) {
	locked, err := lockFileEntriesOfUsedProviders(i.root, tree)
	if err != nil {
		return nil, err
	}
	return i.pool.startProvidersFromLockFile(ctx, i.root, i.dataDir, locked)
}

// startProvidersFromLockFile returns a running provider for each entry of the lock file, and starts those that are not
// running yet. It verifies the checksums of all the new packages before it starts any.
func (p *ProviderPool) startProvidersFromLockFile(
	ctx context.Context,
	moduleDir, dataDir string,
	locked map[string]install.LockedProvider,
) (map[string]Provider, error) {
	var missing []install.LockedProvider
	for _, source := range slices.Sorted(maps.Keys(locked)) {
		if p.findRunningProvider(locked[source]) == nil {
			missing = append(missing, locked[source])
		}
	}
	if err := p.startProviders(ctx, moduleDir, client.StartVerifyingInstalledProviders(dataDir, missing, p.cache)); err != nil {
		return nil, err
	}
	providers := map[string]Provider{}
	for source, entry := range locked {
		running := p.findRunningProvider(entry)
		providers[source] = Provider{
			Client: running.Client, Software: finding.ProgramNameAndVersion{Name: entry.Source, Version: entry.Version},
			Crash: func() string { return p.stopProviderAndReadCrashOutput(running) },
		}
	}
	return providers, nil
}

// findRunningProvider returns a running provider whose source, version and checksum match an entry of the lock
// file, or nil.
func (p *ProviderPool) findRunningProvider(entry install.LockedProvider) *pooledProvider {
	for _, running := range p.running {
		sameRelease := running.verified.Source == entry.Source && running.verified.Version == entry.Version
		hashIsAllowed := len(entry.Hashes) == 0 || slices.Contains(entry.Hashes, running.verified.Hash())
		if sameRelease && hashIsAllowed {
			return running
		}
	}
	return nil
}

func (p *ProviderPool) startProviders(ctx context.Context, dir string, packages *client.InstalledProviders) error {
	if err := packages.WaitForChecksums(ctx); err != nil {
		return fmt.Errorf("%w; run init first", err)
	}
	return errors.Join(parallel.ForEach(len(packages.Providers), packages.Providers, func(provider *client.Provider) error {
		verified, err := provider.WaitForChecksumVerifiedPackage(ctx)
		if err != nil {
			return err
		}
		running, err := provider.StartAndLoadSchemas(ctx, dir, p.environ)
		if err != nil {
			return err
		}
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.running = append(p.running, &pooledProvider{running, verified})
		return nil
	})...)
}

// stopProviderAndReadCrashOutput stops a provider. If the provider had crashed, the method returns the
// provider's panic output.
func (p *ProviderPool) stopProviderAndReadCrashOutput(provider *pooledProvider) string {
	p.running = slices.DeleteFunc(p.running, func(other *pooledProvider) bool { return other == provider })
	provider.Stop()
	return provider.Process.PanicOutput()
}

// Close stops every provider.
func (p *ProviderPool) Close() {
	parallel.ForEach(len(p.running), p.running, func(provider *pooledProvider) error {
		provider.Stop()
		return nil
	})
	p.running = nil
}

// lockFileEntriesOfUsedProviders returns the lock file's entry for each provider that a resource in the
// module tree uses.
func lockFileEntriesOfUsedProviders(moduleDir string, tree *config.ModuleTree) (map[string]install.LockedProvider, error) {
	lock, err := readLockFileIfPresent(moduleDir)
	if err != nil {
		return nil, err
	}
	locked := map[string]install.LockedProvider{}
	constraints := tree.ProviderVersionConstraints()
	for _, source := range sourceAddressesOfUsedProviders(tree) {
		entry, found := lockEntryFor(lock, source)
		if !found {
			return nil, fmt.Errorf("provider %s is not installed; run init first", source)
		}
		if err := client.CheckVersionConstraints(entry, constraints[source]); err != nil {
			return nil, fmt.Errorf("%w; run init -upgrade first", err)
		}
		locked[source] = entry
	}
	return locked, nil
}

// sourceAddressesOfUsedProviders returns the sorted source addresses of the providers that the resources in the module
// tree use. It leaves out the built-in terraform provider.
func sourceAddressesOfUsedProviders(tree *config.ModuleTree) []string {
	used := map[string]bool{}
	for module := range tree.Root.SelfAndDescendants() {
		for _, resource := range module.Resources {
			used[resource.Provider] = true
		}
	}
	delete(used, config.BuiltInProvider)
	return slices.Sorted(maps.Keys(used))
}

func readLockFileIfPresent(moduleDir string) ([]install.LockedProvider, error) {
	lock, err := install.ReadLockFile(moduleDir)
	if errors.Is(err, install.ErrNoLock) {
		return nil, nil
	}
	return lock, err
}

func lockEntryFor(lock []install.LockedProvider, providerSource string) (install.LockedProvider, bool) {
	at := slices.IndexFunc(lock, func(entry install.LockedProvider) bool { return entry.Source == providerSource })
	if at < 0 {
		// Terraform and OpenTofu have different default registries, and init may have been run with either, so try
		// again without the host name.
		_, hostless, _ := strings.Cut(providerSource, "/")
		at = slices.IndexFunc(lock, func(entry install.LockedProvider) bool { return entry.MatchesSource(hostless) })
	}
	if at < 0 {
		return install.LockedProvider{}, false
	}
	return lock[at], true
}
