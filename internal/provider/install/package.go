package install

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/mod/sumdb/dirhash"
	"golang.org/x/sync/errgroup"
)

var (
	// ErrNotInstalled says that `init` has not installed a locked provider.
	ErrNotInstalled = errors.New("is not installed")
	// ErrChanged says that a package is not the one that the lock file records.
	ErrChanged = errors.New("does not match the checksums in " + LockFile)
)

// VerifiedPackage is an installed provider whose checksum matches the lock file. Only VerifyProviderChecksum sets the
// path of the executable, so a provider cannot be started without that check.
type VerifiedPackage struct {
	LockedProvider
	executable string
	hash       string
}

// Executable is the absolute path of the provider's program.
func (p VerifiedPackage) Executable() string { return p.executable }

// Hash is the package's h1: checksum, as measured in this run.
func (p VerifiedPackage) Hash() string { return p.hash }

// VerifyProviderChecksum finds a provider's package in the data folder and checks it against the lock file. Like
// Terraform, it takes a provider that the user has overridden without any checksum.
func VerifyProviderChecksum(dataDir string, locked LockedProvider) (VerifiedPackage, error) {
	if locked.IsStartedByUser() {
		return VerifiedPackage{LockedProvider: locked}, nil
	}
	if locked.DevelopmentDir != "" {
		executable, found := findProviderExecutable(locked.DevelopmentDir, locked.Type())
		if !found {
			return VerifiedPackage{}, fmt.Errorf("dev_overrides names the folder %s for %s, but it holds no program named terraform-provider-%s",
				locked.DevelopmentDir, locked.Source, locked.Type())
		}
		return VerifiedPackage{LockedProvider: locked, executable: executable}, nil
	}
	name := fmt.Sprintf("provider %s %s", locked.Source, locked.Version)
	dir, err := packageDir(dataDir, locked)
	if err != nil {
		return VerifiedPackage{}, fmt.Errorf("%s %w", name, ErrNotInstalled)
	}
	hash, err := dirhash.HashDir(dir, "", dirhash.Hash1)
	if err != nil {
		return VerifiedPackage{}, fmt.Errorf("%s cannot be read: %w", name, err)
	}
	// Like Terraform and OpenTofu, accept any package when the lock file records no checksum at all.
	if len(locked.Hashes) > 0 && !slices.Contains(locked.Hashes, hash) {
		return VerifiedPackage{}, fmt.Errorf("%s %w", name, ErrChanged)
	}
	executable, found := findProviderExecutable(dir, locked.Type())
	if !found {
		return VerifiedPackage{}, fmt.Errorf("%s %w", name, ErrNotInstalled)
	}
	return VerifiedPackage{LockedProvider: locked, executable: executable, hash: hash}, nil
}

// VerifyProviderChecksums verifies several providers in parallel.
func VerifyProviderChecksums(dataDir string, providers []LockedProvider) ([]VerifiedPackage, error) {
	packages := make([]VerifiedPackage, len(providers))
	errs := make([]error, len(providers))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, locked := range providers {
		group.Go(func() error {
			packages[i], errs[i] = VerifyProviderChecksum(dataDir, locked)
			return errs[i]
		})
	}
	if group.Wait() != nil {
		// Return the first error in the lock file's order, so that the message does not depend on timing.
		return nil, cmp.Or(errs...)
	}
	return packages, nil
}

func packageDir(dataDir string, locked LockedProvider) (string, error) {
	versionDir, err := filepath.Abs(filepath.Join(dataDir, "providers", locked.Source, locked.Version))
	if err != nil {
		return "", err
	}
	var dir string
	for _, platform := range installablePlatforms(runtime.GOOS, runtime.GOARCH) {
		if dir, err = filepath.EvalSymlinks(filepath.Join(versionDir, platform)); err == nil {
			break
		}
	}
	return dir, err
}

// installablePlatforms returns the platforms, such as darwin_arm64, for which Terraform may have installed providers on
// this machine. The given platform comes first. A Mac can run both amd64 and arm64 programs, so Terraform may be built
// for another architecture than tfwitness.
func installablePlatforms(goos, goarch string) []string {
	own := goos + "_" + goarch
	return append([]string{own}, alsoRuns[own]...)
}

// alsoRuns maps a platform to the other platforms whose programs it may be able to run.
var alsoRuns = map[string][]string{"darwin_amd64": {"darwin_arm64"}, "darwin_arm64": {"darwin_amd64"}}

// findProviderExecutable finds the provider's executable in a package folder by the same rule as Terraform. It takes
// the first file whose name is terraform-provider-TYPE, or starts with that followed by "_" or ".".
func findProviderExecutable(dir, providerType string) (string, bool) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		rest, named := strings.CutPrefix(entry.Name(), "terraform-provider-"+providerType)
		typeEndsThere := rest == "" || rest[0] == '_' || rest[0] == '.'
		if named && typeEndsThere && !entry.IsDir() {
			return filepath.Join(dir, entry.Name()), true
		}
	}
	return "", false
}

// ExecutableSize returns the size in bytes of a provider's executable, and whether it is installed.
func ExecutableSize(dataDir string, locked LockedProvider) (size int64, installed bool) {
	dir, err := packageDir(dataDir, locked)
	if err != nil {
		return 0, false
	}
	executable, _ := findProviderExecutable(dir, locked.Type())
	info, err := os.Stat(executable)
	if err != nil {
		return 0, false
	}
	return info.Size(), true
}
