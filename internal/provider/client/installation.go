package client

import (
	"context"
	"fmt"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/provider/install"
)

// VersionConstraintError says that the configuration does not allow a provider's locked version.
type VersionConstraintError struct {
	Locked      install.LockedProvider
	Constraints []string
}

func (e *VersionConstraintError) Error() string {
	return fmt.Sprintf("provider %s is locked at %s, but the configuration needs %q", e.Locked.Source, e.Locked.Version, strings.Join(e.Constraints, ", "))
}

// CheckVersionConstraints returns a *VersionConstraintError unless the version in the lock file meets all the
// constraints. Terraform itself skips this check for providers in TF_REATTACH_PROVIDERS.
func CheckVersionConstraints(locked install.LockedProvider, constraints []string) error {
	if !locked.IsOverridden() && !locked.MeetsConstraints(constraints...) {
		return &VersionConstraintError{locked, constraints}
	}
	return nil
}

// InstalledProviders is the set of provider packages that a root module has installed. As in Terraform, no provider may
// start until every package has passed its checksum.
type InstalledProviders struct {
	// Providers holds the root module's providers, in the same order as the lock file entries that were passed
	// to StartVerifyingInstalledProviders.
	Providers []*Provider

	verified chan struct{}
	err      error
}

// StartVerifyingInstalledProviders finds the packages of the locked providers in the data directory (.terraform), and
// starts to verify their checksums in the background.
func StartVerifyingInstalledProviders(dataDir string, locked []install.LockedProvider, cache SchemaCache) *InstalledProviders {
	in := &InstalledProviders{verified: make(chan struct{})}
	for _, entry := range locked {
		size, _ := install.ExecutableSize(dataDir, entry)
		in.Providers = append(in.Providers, &Provider{LockedProvider: entry, installation: in, cache: cache, large: size >= LargePackage})
	}
	go func() {
		defer close(in.verified)
		in.err = parallel.RunRecoveringPanic(func() error {
			packages, err := install.VerifyProviderChecksums(dataDir, locked)
			for i, verified := range packages {
				in.Providers[i].verified = verified
			}
			return err
		})
	}()
	return in
}

// WaitForChecksums blocks until the checksums of all provider packages have been verified. Its error wraps
// install.ErrNotInstalled if a package is missing, and install.ErrChanged if a checksum is wrong. If ctx is cancelled
// first, it returns the cause of the cancellation.
func (in *InstalledProviders) WaitForChecksums(ctx context.Context) error {
	select {
	case <-in.verified:
		return in.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
