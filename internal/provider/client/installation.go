package client

import (
	"context"
	"fmt"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/provider/install"
)

// ConstraintError says that the configuration does not allow a provider's locked version.
type ConstraintError struct {
	Locked      install.LockedProvider
	Constraints []string
}

func (e *ConstraintError) Error() string {
	return fmt.Sprintf("provider %s is locked at %s, but the configuration needs %q", e.Locked.Source, e.Locked.Version, strings.Join(e.Constraints, ", "))
}

// CheckVersionConstraints returns a *ConstraintError unless the locked version meets all the constraints.
// The engine skips this test for a reattached provider.
func CheckVersionConstraints(locked install.LockedProvider, constraints []string) error {
	if !locked.MeetsConstraints(constraints...) {
		return &ConstraintError{locked, constraints}
	}
	return nil
}

// InstalledProviders is the set of provider packages that a root module has installed. As in the engine, no provider may
// start until every package has passed its checksum.
type InstalledProviders struct {
	// Providers are in the order in which they were given to StartVerifyingInstalledProviders.
	Providers []*Provider

	verified chan struct{}
	err      error
}

// StartVerifyingInstalledProviders finds entries of the lock file in the data folder, and starts to verify their
// checksums in the background.
func StartVerifyingInstalledProviders(dataDir string, locked []install.LockedProvider, cache SchemaCache) *InstalledProviders {
	in := &InstalledProviders{verified: make(chan struct{})}
	for _, entry := range locked {
		size, _ := install.ExecutableSize(dataDir, entry)
		in.Providers = append(in.Providers, &Provider{LockedProvider: entry, installation: in, cache: cache, large: size >= LargePackage})
	}
	go func() {
		defer close(in.verified)
		in.err = parallel.Guard(func() error {
			packages, err := install.VerifyAll(dataDir, locked)
			for i, verified := range packages {
				in.Providers[i].verified = verified
			}
			return err
		})
	}()
	return in
}

// WaitForChecksums returns once the checksums are known. The error wraps install.ErrNotInstalled or
// install.ErrChanged, or is the cause with which ctx ended.
func (in *InstalledProviders) WaitForChecksums(ctx context.Context) error {
	select {
	case <-in.verified:
		return in.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
