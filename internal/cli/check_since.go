package cli

import (
	"context"
	"fmt"

	"github.com/tfwitness/tfwitness/internal/check"
	"github.com/tfwitness/tfwitness/internal/check/modsource"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/tf/revision"
)

// prepareEarlierGitRevision prepares what is needed to check a module as it was at the Git revision that --since names.
// initFolder identifies the folder in which `terraform init` was run for the module.
func (c *moduleChecker) prepareEarlierGitRevision(ctx context.Context, r *commandRun, module, initFolder engine.Invocation) (*check.EarlierRevision, error) {
	copied, err := c.exportGitRevisionToTempDir(ctx, module.Root, r.settings.Since)
	if err != nil {
		return nil, err
	}
	if _, inRepository := copied.PathInCheckout(module.Root); !inRepository {
		return nil, fmt.Errorf("%s is not in the work tree at %s", module.Root, copied.Top)
	}
	// Find the lock file's folder in the copy of the earlier Git revision. If `terraform init` was run outside the
	// repository, Git has no earlier lock file, so the current folder and its lock file are used.
	earlierInstallation, inRepository := copied.PathInCheckout(initFolder.Root)
	if !inRepository {
		earlierInstallation = initFolder.Root
	}
	return &check.EarlierRevision{
		Revision:  copied,
		Providers: c.pool.ProvidersForEarlierRevision(earlierInstallation, initFolder.Root, initFolder.DataDir),
		Download: func(ctx context.Context, source modsource.Source) (string, error) {
			found, err := findTerraformBypassingWrapper(ctx, r.settings.Engine, module)
			if err != nil {
				return "", fmt.Errorf("it has to be downloaded, and %w", err)
			}
			return c.downloads.Download(ctx, found.Path, source)
		},
	}, nil
}

// exportGitRevisionToTempDir returns a temporary copy of the Git repository that contains dir, as it was at the
// revision ref. The copy is cached, so each revision of a repository is exported only once.
func (c *moduleChecker) exportGitRevisionToTempDir(ctx context.Context, dir, ref string) (*revision.TempCheckout, error) {
	top, err := revision.WorkTreeRoot(ctx, dir)
	if err != nil {
		return nil, err
	}
	// The cache key includes the revision, because each module's settings file may name a different one.
	key := top + "\x00" + ref
	if c.revisions[key] == nil {
		copied, err := revision.ExportRevisionToTempFolder(ctx, top, ref)
		if err != nil {
			return nil, err
		}
		c.revisions[key] = copied
	}
	return c.revisions[key], nil
}
