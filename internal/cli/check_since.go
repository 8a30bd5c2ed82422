package cli

import (
	"context"
	"fmt"

	"github.com/tfwitness/tfwitness/internal/check"
	"github.com/tfwitness/tfwitness/internal/check/modsource"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/tf/revision"
)

// earlierRevision prepares what is needed to check a module as it was at the --since revision. installation is the
// folder in which init was run for the module.
func (c *moduleChecker) earlierRevision(ctx context.Context, r *commandRun, module, installation engine.Invocation) (*check.EarlierRevision, error) {
	copied, err := c.exportRevision(ctx, module.Root, r.settings.Since)
	if err != nil {
		return nil, err
	}
	if _, inRepository := copied.PathInCheckout(module.Root); !inRepository {
		return nil, fmt.Errorf("%s is not in the work tree at %s", module.Root, copied.Top)
	}
	// A lock file outside the repository is the same for every revision.
	earlierInstallation, inRepository := copied.PathInCheckout(installation.Root)
	if !inRepository {
		earlierInstallation = installation.Root
	}
	return &check.EarlierRevision{
		Revision:  copied,
		Providers: c.pool.ProvidersForEarlierRevision(earlierInstallation, installation.Root, installation.DataDir),
		Download: func(ctx context.Context, source modsource.Source) (string, error) {
			found, err := findEngineBypassingWrapper(ctx, r.settings.Engine, module)
			if err != nil {
				return "", fmt.Errorf("it has to be downloaded, and %w", err)
			}
			return c.downloads.Download(ctx, found.Path, source)
		},
	}, nil
}

// exportRevision returns a temporary copy of the --since revision of the repository that holds dir. It exports
// each repository only once.
func (c *moduleChecker) exportRevision(ctx context.Context, dir, ref string) (*revision.TempCheckout, error) {
	top, err := revision.WorkTreeRoot(ctx, dir)
	if err != nil {
		return nil, err
	}
	// Each module may name a revision of its own in its settings file.
	key := top + "\x00" + ref
	if c.revisions[key] == nil {
		copied, err := revision.Export(ctx, top, ref)
		if err != nil {
			return nil, err
		}
		c.revisions[key] = copied
	}
	return c.revisions[key], nil
}
