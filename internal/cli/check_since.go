package cli

import (
	"context"
	"fmt"

	"github.com/tfwitness/tfwitness/internal/check"
	"github.com/tfwitness/tfwitness/internal/check/modsource"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/tf/revision"
)

// earlier returns the revision of --since for a module. installation is the folder in which init was run for it.
func (c *checker) earlier(ctx context.Context, r *run, module, installation engine.Invocation) (*check.Earlier, error) {
	copied, err := c.revisionAround(ctx, module.Root)
	if err != nil {
		return nil, err
	}
	if _, inRepository := copied.Path(module.Root); !inRepository {
		return nil, fmt.Errorf("%s is not in the work tree at %s", module.Root, copied.Top)
	}
	// A lock file outside the repository is the same for every revision.
	earlierInstallation, inRepository := copied.Path(installation.Root)
	if !inRepository {
		earlierInstallation = installation.Root
	}
	return &check.Earlier{
		Revision:  copied,
		Providers: c.pool.InstalledForEarlier(earlierInstallation, installation.Root, installation.DataDir),
		Download: func(ctx context.Context, source modsource.Source) (string, error) {
			found, err := engineItself(ctx, r.settings.Engine, module)
			if err != nil {
				return "", fmt.Errorf("it has to be downloaded, and %w", err)
			}
			return c.downloads.Download(ctx, found.Path, source)
		},
	}, nil
}

// revisionAround returns the copy of --since for the repository that holds a folder.
func (c *checker) revisionAround(ctx context.Context, dir string) (*revision.Copy, error) {
	top, err := revision.Top(ctx, dir)
	if err != nil {
		return nil, err
	}
	if c.revisions[top] == nil {
		copied, err := revision.Export(ctx, top, c.flags.since)
		if err != nil {
			return nil, err
		}
		c.revisions[top] = copied
	}
	return c.revisions[top], nil
}
