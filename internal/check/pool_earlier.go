package check

import (
	"context"
	"maps"

	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/provider/install"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// ProvidersForEarlierRevision returns the providers for an earlier Git revision of a root module, whose files are in
// earlierModuleDir. A provider is left out if the version that the earlier revision locks is no longer installed in
// dataDir, because a different version may validate differently.
func (p *ProviderPool) ProvidersForEarlierRevision(earlierModuleDir, currentModuleDir, dataDir string) ProviderOpener {
	return earlierRevisionProviders{today: installedProviders{p, currentModuleDir, dataDir}, earlierRoot: earlierModuleDir}
}

type earlierRevisionProviders struct {
	today       installedProviders
	earlierRoot string
}

func (i earlierRevisionProviders) Open(ctx context.Context, tree *config.ModuleTree) (map[string]Provider, error) {
	todaysLock, err := readLockFileIfPresent(i.today.root)
	if err != nil {
		return nil, err
	}
	earlierLock, err := readLockFileIfPresent(i.earlierRoot)
	if err != nil {
		// The lock file of the earlier Git revision cannot be read, so the provider versions of that revision are
		// unknown, and the revision is checked without any provider.
		return map[string]Provider{}, nil
	}
	providers := map[string]Provider{}
	constraints := tree.ProviderVersionConstraints()
	for _, source := range sourceAddressesOfUsedProviders(tree) {
		entry, found := providerLockEntryForEarlierRevision(source, earlierLock, todaysLock)
		if !found || client.CheckVersionConstraints(entry, constraints[source]) != nil {
			continue
		}
		if opened, err := i.today.pool.startProvidersFromLockFile(ctx, i.today.root, i.today.dataDir, map[string]install.LockedProvider{source: entry}); err == nil {
			maps.Copy(providers, opened)
		}
	}
	return providers, ctx.Err()
}

// providerLockEntryForEarlierRevision returns the lock file entry for the provider version that the earlier Git
// revision would have installed. If that revision's lock file does not list the provider, the entry from the current
// lock file is returned instead.
func providerLockEntryForEarlierRevision(providerSource string, earlierLock, currentLock []install.LockedProvider) (install.LockedProvider, bool) {
	earlier, wasLocked := lockEntryFor(earlierLock, providerSource)
	current, isLocked := lockEntryFor(currentLock, providerSource)
	// If both lock files select the same provider version, the entry from the current lock file is used, because the
	// earlier lock file may lack the checksum for this platform.
	isSameVersion := isLocked && earlier.Version == current.Version
	if !wasLocked || isSameVersion {
		return current, isLocked
	}
	return earlier, true
}
