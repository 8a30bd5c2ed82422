package check

import (
	"context"
	"maps"

	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/provider/install"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// ProvidersForEarlierRevision returns the providers for an earlier Git revision of a root module. root is the module's
// current folder, and earlierRoot holds the revision's files. A provider whose earlier version is no longer in
// dataDir is left out, because a different version may validate differently.
func (p *ProviderPool) ProvidersForEarlierRevision(earlierRoot, root, dataDir string) Providers {
	return earlierRevisionProviders{today: installedProviders{p, root, dataDir}, earlierRoot: earlierRoot}
}

type earlierRevisionProviders struct {
	today       installedProviders
	earlierRoot string
}

func (i earlierRevisionProviders) Open(ctx context.Context, tree *config.Tree) (map[string]Provider, error) {
	todaysLock, err := readLockIfAny(i.today.root)
	if err != nil {
		return nil, err
	}
	earlierLock, err := readLockIfAny(i.earlierRoot)
	if err != nil {
		// The earlier lock file cannot be read, so the provider versions of that revision are unknown and no
		// provider is used.
		return map[string]Provider{}, nil
	}
	providers := map[string]Provider{}
	constraints := tree.ProviderVersionConstraints()
	for _, source := range usedProviders(tree) {
		entry, found := earlierLockEntry(source, earlierLock, todaysLock)
		if !found || client.CheckVersionConstraints(entry, constraints[source]) != nil {
			continue
		}
		if opened, err := i.today.pool.startLockedProviders(ctx, i.today.root, i.today.dataDir, map[string]install.LockedProvider{source: entry}); err == nil {
			maps.Copy(providers, opened)
		}
	}
	return providers, ctx.Err()
}

// earlierLockEntry returns the lock entry for the provider version that the earlier revision would have installed.
// If that revision did not lock the provider, it returns the current entry.
func earlierLockEntry(source string, earlierLock, todaysLock []install.LockedProvider) (install.LockedProvider, bool) {
	earlier, wasLocked := lockEntryFor(earlierLock, source)
	today, isLocked := lockEntryFor(todaysLock, source)
	// For an unchanged version the current entry is used, because the earlier one may lack the checksum for this
	// platform.
	isSameVersion := isLocked && earlier.Version == today.Version
	if !wasLocked || isSameVersion {
		return today, isLocked
	}
	return earlier, true
}
