// Package install reads and verifies what `terraform init` installed: the lock file, the provider packages and
// their checksums.
package install

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/apparentlymart/go-versions/versions"
	"github.com/apparentlymart/go-versions/versions/constraints"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	tfaddr "github.com/hashicorp/terraform-registry-address"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// LockFile is the lock file's name in a root module.
const LockFile = ".terraform.lock.hcl"

// ErrNoLock says that the folder has no lock file.
var ErrNoLock = errors.New("there is no " + LockFile)

// LockedProvider is one provider in the lock file, or a provider that the user has put in the place of such an entry.
type LockedProvider struct {
	// Source is the provider's full address, such as registry.opentofu.org/hashicorp/aws.
	Source  string   `hcl:"source,label"`
	Version string   `hcl:"version"`
	Hashes  []string `hcl:"hashes,optional"`
	Rest    hcl.Body `hcl:",remain"`

	// DevelopmentDir is the folder that dev_overrides names for this provider, or "".
	DevelopmentDir string
	// Running says where the provider listens, if the user started it and named it in TF_REATTACH_PROVIDERS.
	Running RunningProviderAddress
}

// IsOverridden reports whether the user supplies this provider in place of an installed package. Terraform checks neither
// the version nor the checksum of such a provider.
func (l LockedProvider) IsOverridden() bool { return l.DevelopmentDir != "" || l.IsStartedByUser() }

// IsStartedByUser reports whether the provider is already running, as under a debugger or in an acceptance test.
func (l LockedProvider) IsStartedByUser() bool { return l.Running.Address != "" }

// Type is the last part of the source, such as "aws".
func (l LockedProvider) Type() string { return path.Base(l.Source) }

// MatchesSource reports whether a provider source address refers to this provider. The address may be abbreviated as in
// a configuration, such as "hashicorp/aws" without the registry host.
func (l LockedProvider) MatchesSource(source string) bool {
	source = strings.ToLower(source)
	if !strings.Contains(source, "/") {
		source = "hashicorp/" + source
	}
	return l.Source == source || strings.HasSuffix(l.Source, "/"+source)
}

// MeetsConstraints reports whether the provider's version in the lock file meets the given version constraints. Pass
// all of the configuration's constraints for the provider in one call, because they affect each other. For example, the
// prerelease 3.1.0-beta fails ">= 3.0" alone, but passes if another constraint is "= 3.1.0-beta".
func (l LockedProvider) MeetsConstraints(versionConstraints ...string) bool {
	var joined constraints.IntersectionSpec
	for _, text := range versionConstraints {
		parsed, err := constraints.ParseRubyStyleMulti(text)
		if err != nil {
			return false
		}
		joined = append(joined, parsed...)
	}
	locked, err := versions.ParseVersion(l.Version)
	return err == nil && versions.MeetingConstraints(joined).Has(locked)
}

// ReadLockFile returns the providers that the root module's lock file selects.
func ReadLockFile(rootModuleDir string) ([]LockedProvider, error) {
	source, err := textfile.ReadRegularFile(filepath.Join(rootModuleDir, LockFile), config.MaxFileSize>>20)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoLock
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the lock file: %w", err)
	}
	return ParseLockFile(source)
}

// ParseLockFile returns the providers that the text of a lock file lists. The text may come from an earlier revision of
// the file, for example.
func ParseLockFile(source []byte) ([]LockedProvider, error) {
	var lock struct {
		Providers []LockedProvider `hcl:"provider,block"`
		Rest      hcl.Body         `hcl:",remain"`
	}
	file, diags := config.ParseFileContent(LockFile, source)
	if !diags.HasErrors() {
		diags = gohcl.DecodeBody(file.Body, nil, &lock)
	}
	if diags.HasErrors() {
		return nil, fmt.Errorf("cannot read the lock file: %w", diags)
	}
	// Validate each provider's source address and version, because they become part of the file path of the executable
	// that will be run.
	for _, locked := range lock.Providers {
		if address, err := tfaddr.ParseProviderSource(locked.Source); err != nil || address.String() != locked.Source {
			return nil, fmt.Errorf("cannot read the lock file: %q is not a provider address", locked.Source)
		}
		if _, err := versions.ParseVersion(locked.Version); err != nil || strings.ContainsAny(locked.Version, `/\`) {
			return nil, fmt.Errorf("cannot read the lock file: %q is not a version", locked.Version)
		}
	}
	return lock.Providers, nil
}
