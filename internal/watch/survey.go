package watch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/base/peer"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/install"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

// oldestEngine is the first with a lock file, without which no package can be checked.
const oldestEngine = "0.14.0"

var errNothingToWatch = errors.New("this configuration uses no provider to watch")

// unreadableConfig is a configuration that our loader cannot read whole.
type unreadableConfig struct{ first *hcl.Diagnostic }

func (e unreadableConfig) Error() string {
	if at := e.first.Subject; at != nil {
		return fmt.Sprintf("the configuration cannot be read (%s line %d: %s)", at.Filename, at.Start.Line, e.first.Summary)
	}
	return fmt.Sprintf("the configuration cannot be read (%s)", e.first.Summary)
}

// survey is what must be known before the engine starts. An error from making it is a reason why
// the run cannot be watched safely.
type survey struct {
	tree *config.Tree
	// locked are the providers that we serve.
	locked    []install.Locked
	checksums *checksums
	// theirs holds the user's own reattach entries, and leftAlone every provider that we do not serve.
	theirs    map[string]json.RawMessage
	leftAlone []finding.Unverified
}

func takeSurvey(ctx context.Context, tool engine.Engine, invocation engine.Invocation) (*survey, error) {
	if !peer.Supported {
		return nil, fmt.Errorf("providers cannot be watched on %s; `tfwitness explain` can read the run's log", runtime.GOOS)
	}
	s := &survey{}
	openTofu := tool.Name() == engine.Tofu
	locked, lockErr := install.ReadLock(invocation.Root)
	if lockErr == nil {
		lockErr = s.chooseProviders(locked, openTofu)
	}
	s.checksums = startChecksums(invocation.DataDir, s.locked, tool.Name())
	configErr := s.loadConfig(invocation, openTofu)
	switch {
	case errors.Is(lockErr, install.ErrNoLock) && (configErr != nil || s.needsProviders()):
		if err := tooOld(ctx, tool); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("%w; run `%s init`", lockErr, tool.Name())
	case errors.Is(lockErr, install.ErrNoLock), lockErr == nil && len(locked) == 0:
		return nil, errNothingToWatch
	case lockErr != nil:
		return nil, lockErr
	case configErr != nil:
		return nil, configErr
	}
	return s, errors.Join(s.checkConstraints(), s.checkProvisioners(invocation))
}

func tooOld(ctx context.Context, tool engine.Engine) error {
	if current, err := version.NewVersion(tool.Version(ctx)); err == nil && current.LessThan(version.Must(version.NewVersion(oldestEngine))) {
		return fmt.Errorf("version %s is too old to be watched; run it with TF_LOG=DEBUG, and give the log to `tfwitness explain`", current)
	}
	return nil
}

// loadConfig reads the source now, before anyone can edit it during a long apply.
func (s *survey) loadConfig(invocation engine.Invocation, openTofu bool) error {
	dialect := config.Terraform
	if openTofu {
		dialect = config.OpenTofu
	}
	var diags hcl.Diagnostics
	if plan := invocation.SavedPlan(); plan != "" {
		s.tree, diags = config.LoadPlan(plan, dialect)
	}
	// An encrypted plan does not show its copy of the source.
	if s.tree == nil {
		s.tree, diags = config.LoadDir(invocation.Root, invocation.DataDir, dialect)
	}
	for _, diag := range diags {
		if diag.Severity == hcl.DiagError {
			return unreadableConfig{diag}
		}
	}
	return nil
}

func (s *survey) chooseProviders(locked []install.Locked, openTofu bool) error {
	if entries := os.Getenv(engine.ReattachVariable); entries != "" && json.Unmarshal([]byte(entries), &s.theirs) != nil {
		return fmt.Errorf("%s is set, and is not valid", engine.ReattachVariable)
	}
	dialect := config.Terraform
	if openTofu {
		dialect = config.OpenTofu
	}
	overridden, err := install.DevOverrides(dialect, os.Environ(), ".")
	if err != nil {
		return err
	}
	reattached := slices.Sorted(maps.Keys(s.theirs))
	for _, source := range reattached {
		s.leftAlone = append(s.leftAlone, finding.Unverified{Address: source, Reason: "it is in your own " + engine.ReattachVariable})
	}
	for _, source := range overridden {
		s.leftAlone = append(s.leftAlone, finding.Unverified{Address: source, Reason: "it is in dev_overrides"})
	}
	s.locked = slices.DeleteFunc(slices.Clone(locked), func(provider install.Locked) bool {
		return slices.ContainsFunc(slices.Concat(reattached, overridden), provider.Matches)
	})
	return nil
}

func (s *survey) needsProviders() bool {
	for module := range s.tree.Root.All() {
		for _, requirement := range module.Requirements {
			if requirement.Source != config.BuiltInProvider {
				return true
			}
		}
	}
	return false
}

// checkConstraints does what the engine skips for a reattached provider.
func (s *survey) checkConstraints() error {
	for module := range s.tree.Root.All() {
		for _, requirement := range module.Requirements {
			for _, provider := range s.locked {
				refuses := func(constraint string) bool { return !provider.Allows(constraint) }
				if provider.Matches(requirement.Source) && slices.ContainsFunc(requirement.Constraints, refuses) {
					return fmt.Errorf("the configuration does not allow the locked version %s of %s", provider.Version, provider.Source)
				}
			}
		}
	}
	return nil
}
