package watch

import (
	"context"
	"errors"
	"fmt"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/provider/install"
)

// largeInstall is the size of packages from which hashing them takes long enough to be worth overlapping.
const largeInstall = 128 << 20

// checksums is the verification of all of a run's packages, under way. No provider starts before
// every package has passed, as under the bare engine.
type checksums struct {
	done     chan struct{}
	packages []install.Package
	err      error
}

func startChecksums(dataDir string, locked []install.Locked, engineName string) *checksums {
	c := &checksums{done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.err = parallel.Guard(func() (err error) {
			c.packages, err = install.VerifyAll(dataDir, locked)
			return err
		})
		if errors.Is(c.err, install.ErrNotInstalled) {
			c.err = fmt.Errorf("%w; run `%s init`", c.err, engineName)
		}
	}()
	return c
}

// wait returns the packages in the order of the locked providers.
func (c *checksums) wait(ctx context.Context) ([]install.Package, error) {
	select {
	case <-c.done:
		return c.packages, c.err
	case <-ctx.Done():
		return nil, errInterrupted
	}
}

// mayOverlapChecksums reports whether the engine may start, on cached schemas, while the packages
// are still being hashed. If one then fails, so does the engine's first call; an apply, which can
// act without any provider, never starts early.
func (r *run) mayOverlapChecksums() bool {
	if r.Invocation.Command == "apply" {
		return false
	}
	var total int64
	for _, s := range r.providers {
		size, installed := install.Size(r.Invocation.DataDir, s.locked)
		if total += size; !installed || s.cached == nil {
			return false
		}
	}
	return total >= largeInstall
}
