// Package preflight decides whether tfwitness can run the providers on behalf of Terraform or OpenTofu without changing
// the result of the run. It makes the checks that Terraform skips for providers in TF_REATTACH_PROVIDERS, such as
// checksums and version constraints.
package preflight

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/apparentlymart/go-versions/versions"
	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/client"
	"github.com/tfwitness/tfwitness/internal/provider/install"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

// oldestEngine is the oldest supported Terraform version. It introduced the lock file, which is needed to verify
// provider packages.
const oldestEngine = "0.14.0"

// ErrNoProviders says that the configuration uses no provider, so there are no provider calls for tfwitness to record.
var ErrNoProviders = errors.New("this configuration uses no provider to watch")

// ConfigParseError means that tfwitness cannot parse the configuration. If Terraform also fails to parse it, callers
// should show Terraform's error message and not this one.
type ConfigParseError struct{ first *hcl.Diagnostic }

func (e ConfigParseError) Error() string {
	if at := e.first.Subject; at != nil {
		return fmt.Sprintf("the configuration cannot be read (%s line %d: %s)", at.Filename, at.Start.Line, e.first.Summary)
	}
	return fmt.Sprintf("the configuration cannot be read (%s)", e.first.Summary)
}

// TerraformRunSetup describes one run of Terraform or OpenTofu: its command line, its configuration, and the providers
// that tfwitness can run on its behalf.
type TerraformRunSetup struct {
	Engine     engine.Engine
	Invocation engine.Invocation
	// Tree is the parsed configuration. It is read before the run, since anyone can edit the source during a
	// long apply.
	Tree         *config.ModuleTree
	Installation *client.InstalledProviders
	// Tests holds the test files that the run will execute. It is empty unless the command is `test`.
	Tests []*config.TestFile
	// OwnReattach holds the user's own entries of TF_REATTACH_PROVIDERS that are passed on to Terraform unchanged.
	OwnReattach map[string]json.RawMessage
	// LeftAlone lists the providers that the run uses, but that tfwitness does not stand in for.
	LeftAlone []finding.Unverified
}

// TerraformRunChecker decides whether tfwitness can safely run the providers for a Terraform run. If Terraform is
// started by a wrapper script, the run is checked twice: before the script starts, and when Terraform connects. The
// checker remembers the provider checksums from the first check, to avoid computing them again. It is not safe for
// concurrent use.
type TerraformRunChecker struct {
	Cache client.SchemaCache

	dataDir      string
	locked       []install.LockedProvider
	installation *client.InstalledProviders
}

// Check loads the configuration and the lock file of a Terraform run. It returns an error if tfwitness cannot safely
// run the providers for that run. The providers' checksums may still be being verified when Check returns, so call
// WaitForProviderChecksums to get that result.
func (c *TerraformRunChecker) Check(ctx context.Context, tool engine.Engine, in engine.Invocation) (*TerraformRunSetup, error) {
	s := &TerraformRunSetup{Engine: tool, Invocation: in}
	loadConfiguration := sync.OnceValue(s.loadConfiguration)
	locked, lockErr := install.ReadLockFile(in.Root)
	overrides, err := s.readProviderOverrides()
	if err != nil {
		return nil, err
	}
	if len(overrides) > 0 && loadConfiguration() == nil {
		locked = s.withOverridesInUse(locked, overrides)
	}
	if errors.Is(lockErr, install.ErrNoLock) && len(locked)+len(s.LeftAlone) > 0 {
		// Terraform needs no lock file for providers that the user has overridden.
		lockErr = nil
	}
	if lockErr == nil {
		// Start verifying the checksums of the provider packages in the background now, because that is the slowest of
		// the checks before a Terraform run.
		s.Installation = c.cachedProviderInstallation(in.DataDir, locked)
	}
	sourceErr := loadConfiguration()
	noLock := errors.Is(lockErr, install.ErrNoLock)
	switch {
	case noLock && sourceErr == nil && len(s.Tree.Files) == 0:
		return nil, ConfigParseError{&hcl.Diagnostic{Summary: "there is none in " + in.Root}}
	case noLock && sourceErr != nil, noLock && s.UsesAnyNonBuiltInProvider():
		if err := s.CheckTerraformVersionIsSupported(ctx); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("%w; run `%s init`", lockErr, tool.Name())
	case noLock, lockErr == nil && len(locked)+len(s.LeftAlone) == 0:
		return nil, ErrNoProviders
	case lockErr != nil:
		return nil, lockErr
	case sourceErr != nil:
		return nil, sourceErr
	case in.Command == engine.TestCommand && s.reasonNotToWatchTests() != nil:
		return nil, s.reasonNotToWatchTests()
	case s.Tree.Root.StateStore || in.Backend().StateStore:
		// Refuse a configuration whose state is stored by a provider (a state_store block). If that provider came from
		// TF_REATTACH_PROVIDERS, Terraform would think that the state store had changed, and demand `terraform init`.
		return nil, errors.New("the state is stored by a provider (state_store), which tfwitness cannot watch")
	}
	constraints := s.providerVersionConstraints()
	for _, provider := range s.Installation.Providers {
		if err := client.CheckVersionConstraints(provider.LockedProvider, constraints[provider.Source]); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (c *TerraformRunChecker) cachedProviderInstallation(dataDir string, locked []install.LockedProvider) *client.InstalledProviders {
	sameEntry := func(a, b install.LockedProvider) bool {
		sameOverride := a.DevelopmentDir == b.DevelopmentDir && a.Running == b.Running
		return a.Source == b.Source && a.Version == b.Version && slices.Equal(a.Hashes, b.Hashes) && sameOverride
	}
	if c.installation == nil || c.dataDir != dataDir || !slices.EqualFunc(c.locked, locked, sameEntry) {
		c.dataDir = dataDir
		c.locked = locked
		c.installation = client.StartVerifyingInstalledProviders(dataDir, locked, c.Cache)
	}
	return c.installation
}

// WaitForProviderChecksums blocks until the checksums of all provider packages have been verified. It returns an error
// if a package is missing or has a wrong checksum.
func (s *TerraformRunSetup) WaitForProviderChecksums(ctx context.Context) error {
	err := s.Installation.WaitForChecksums(ctx)
	if errors.Is(err, install.ErrNotInstalled) {
		return fmt.Errorf("%w; run `%s init`", err, s.Engine.Name())
	}
	return err
}

// CheckTerraformVersionIsSupported runs Terraform to get its version, and returns an error if tfwitness does not
// support a version that old.
func (s *TerraformRunSetup) CheckTerraformVersionIsSupported(ctx context.Context) error {
	current, err := versions.ParseVersion(s.Engine.Version(ctx))
	if err == nil && current != versions.Unspecified && current.LessThan(versions.MustParseVersion(oldestEngine)) {
		return fmt.Errorf("version %s is too old to be watched; run it with TF_LOG=DEBUG, and give the log to `tfwitness explain`", current)
	}
	return nil
}

// UsesAnyNonBuiltInProvider reports whether the configuration uses any provider other than the one built into Terraform.
func (s *TerraformRunSetup) UsesAnyNonBuiltInProvider() bool {
	return len(s.providerVersionConstraints()) > 0
}

// ModuleTrees returns the configuration, followed by the other modules that its tests run.
func (s *TerraformRunSetup) ModuleTrees() []*config.ModuleTree {
	trees := []*config.ModuleTree{s.Tree}
	for _, file := range s.Tests {
		for _, run := range file.Runs {
			if !slices.Contains(trees, run.Tree) {
				trees = append(trees, run.Tree)
			}
		}
	}
	return trees
}

// providerVersionConstraints has an entry for each provider that the run uses, which holds its version constraints.
func (s *TerraformRunSetup) providerVersionConstraints() map[string][]string {
	all := map[string][]string{}
	for _, tree := range s.ModuleTrees() {
		for source, constraints := range tree.ProviderVersionConstraints() {
			all[source] = append(all[source], constraints...)
		}
	}
	return all
}

func (s *TerraformRunSetup) loadConfiguration() error {
	in := s.Invocation
	var diags hcl.Diagnostics
	if plan := in.SavedPlanPath(); plan != "" {
		s.Tree, diags = config.LoadFromSavedPlan(plan, s.Engine.Dialect())
	}
	// Load the configuration from the root module's directory if it could not be taken from a saved plan file. That
	// happens when the command has no saved plan, or when the plan is encrypted.
	if s.Tree == nil {
		s.Tree, diags = config.LoadDir(in.Root, in.DataDir, s.Engine.Dialect())
	}
	if in.Command == engine.TestCommand && !diags.HasErrors() {
		s.Tests, diags = config.LoadTestFiles(s.Tree, config.TestFileSelection{
			Root: in.Root, DataDir: in.DataDir, Dialect: s.Engine.Dialect(), TestDir: in.FlagValue("test-directory"), Filters: in.FlagValues("filter"),
		})
	}
	for _, diag := range diags {
		if diag.Severity == hcl.DiagError {
			return ConfigParseError{diag}
		}
	}
	return nil
}
