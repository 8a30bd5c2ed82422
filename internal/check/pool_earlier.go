package check

import (
	"context"
	"maps"
	"slices"

	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/provider/install"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// InstalledForEarlier returns the providers for an earlier revision of the root module in root, which
// that revision has in earlierRoot. A provider whose earlier version is no longer in dataDir is left
// out, because another version may refuse what that one accepted.
func (p *Pool) InstalledForEarlier(earlierRoot, root, dataDir string) Providers {
	return earlierInstallation{today: installation{p, root, dataDir}, earlierRoot: earlierRoot}
}

type earlierInstallation struct {
	today       installation
	earlierRoot string
}

func (i earlierInstallation) Open(ctx context.Context, tree *config.Tree) (map[string]Provider, error) {
	todaysLock, err := readLockIfAny(i.today.root)
	if err != nil {
		return nil, err
	}
	earlierLock, err := readLockIfAny(i.earlierRoot)
	if err != nil {
		// Nothing says which versions the revision had, so no provider can stand for them.
		return map[string]Provider{}, nil
	}
	providers := map[string]Provider{}
	constraints := tree.Constraints()
	for _, source := range slices.Sorted(maps.Keys(usedProviders(tree))) {
		entry, found := earlierEntry(source, earlierLock, todaysLock)
		if !found || client.CheckConstraint(entry, constraints[source]) != nil {
			continue
		}
		if opened, err := i.today.pool.open(ctx, i.today.root, i.today.dataDir, map[string]install.Locked{source: entry}); err == nil {
			maps.Copy(providers, opened)
		}
	}
	return providers, ctx.Err()
}

// earlierEntry returns the provider that the earlier revision would have installed. Without a lock
// file of its own, that is taken to be today's, provided that its version constraints allow it.
func earlierEntry(source string, earlierLock, todaysLock []install.Locked) (install.Locked, bool) {
	earlier, wasLocked := entryFor(earlierLock, source)
	today, isLocked := entryFor(todaysLock, source)
	// The earlier entry for the same version may lack the checksum for this platform.
	isSameVersion := isLocked && earlier.Version == today.Version
	if !wasLocked || isSameVersion {
		return today, isLocked
	}
	return earlier, true
}
