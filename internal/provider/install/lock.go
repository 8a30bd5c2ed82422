// Package install knows what `init` installed: the lock file, provider packages and their checksums.
package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	tfaddr "github.com/hashicorp/terraform-registry-address"
)

// LockFile is the lock file's name in a root module.
const LockFile = ".terraform.lock.hcl"

// ErrNoLock says that the folder has no lock file.
var ErrNoLock = errors.New("there is no " + LockFile)

// Locked is one provider in the lock file.
type Locked struct {
	// Source is host/namespace/type.
	Source  string   `hcl:"source,label"`
	Version string   `hcl:"version"`
	Hashes  []string `hcl:"hashes,optional"`
	Rest    hcl.Body `hcl:",remain"`
}

// Type is the last part of the source, such as "aws".
func (l Locked) Type() string { return path.Base(l.Source) }

// Matches reports whether a source as a configuration writes it, perhaps without a host, names
// this provider.
func (l Locked) Matches(source string) bool {
	source = strings.ToLower(source)
	if !strings.Contains(source, "/") {
		source = "hashicorp/" + source
	}
	return l.Source == source || strings.HasSuffix(l.Source, "/"+source)
}

// Allows reports whether the locked version meets a configuration's version constraint.
func (l Locked) Allows(constraint string) bool {
	allowed, err := version.NewConstraint(constraint)
	if err != nil {
		return false
	}
	locked, err := version.NewVersion(l.Version)
	return err == nil && allowed.Check(locked)
}

// ReadLock returns the providers that the root module's lock file selects.
func ReadLock(root string) ([]Locked, error) {
	source, err := os.ReadFile(filepath.Join(root, LockFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoLock
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the lock file: %w", err)
	}
	var lock struct {
		Providers []Locked `hcl:"provider,block"`
		Rest      hcl.Body `hcl:",remain"`
	}
	file, diags := hclsyntax.ParseConfig(source, LockFile, hcl.InitialPos)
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
		if _, err := version.NewSemver(locked.Version); err != nil {
			return nil, fmt.Errorf("cannot read the lock file: %q is not a version", locked.Version)
		}
	}
	return lock.Providers, nil
}
