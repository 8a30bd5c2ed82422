// Package install knows what `init` installed: the lock file, provider packages and their checksums.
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

// LockedProvider is one provider in the lock file.
type LockedProvider struct {
	// Source is the provider's full address, such as registry.opentofu.org/hashicorp/aws.
	Source  string   `hcl:"source,label"`
	Version string   `hcl:"version"`
	Hashes  []string `hcl:"hashes,optional"`
	Rest    hcl.Body `hcl:",remain"`
}

// Type is the last part of the source, such as "aws".
func (l LockedProvider) Type() string { return path.Base(l.Source) }

// MatchesSource reports whether a source as a configuration writes it, perhaps without a host, names
// this provider.
func (l LockedProvider) MatchesSource(source string) bool {
	source = strings.ToLower(source)
	if !strings.Contains(source, "/") {
		source = "hashicorp/" + source
	}
	return l.Source == source || strings.HasSuffix(l.Source, "/"+source)
}

// MeetsConstraints reports whether the locked version meets version constraints. Pass all of the configuration's
// constraints for this provider at once, because a prerelease meets ">= 3.0" only if another constraint names it
// exactly.
func (l LockedProvider) MeetsConstraints(written ...string) bool {
	var joined constraints.IntersectionSpec
	for _, text := range written {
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
func ReadLockFile(root string) ([]LockedProvider, error) {
	source, err := textfile.ReadRegular(filepath.Join(root, LockFile), config.MaxFileSize>>20)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoLock
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the lock file: %w", err)
	}
	return ParseLock(source)
}

// ParseLock is ReadLockFile for the text of a lock file, such as that of an earlier revision.
func ParseLock(source []byte) ([]LockedProvider, error) {
	var lock struct {
		Providers []LockedProvider `hcl:"provider,block"`
		Rest      hcl.Body         `hcl:",remain"`
	}
	file, diags := config.ParseText(LockFile, source)
	if !diags.HasErrors() {
		diags = gohcl.DecodeBody(file.Body, nil, &lock)
	}
	if diags.HasErrors() {
		return nil, fmt.Errorf("cannot read the lock file: %w", diags)
	}
	// The source and the version become parts of a path to a program, so they must be well formed.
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
