package preflight

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/install"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

// providerOverride is a provider that the user supplies in place of an installed package.
type providerOverride struct {
	install.LockedProvider
	// reattachKey is the provider's key in TF_REATTACH_PROVIDERS. It is empty for a build in dev_overrides.
	reattachKey string
	// canBeWatched is false for a running provider that tfwitness cannot stand in for.
	canBeWatched bool
}

// readProviderOverrides returns the providers in dev_overrides and in TF_REATTACH_PROVIDERS, by their full source
// addresses. As in Terraform, a running provider wins over a development build.
func (s *TerraformRunSetup) readProviderOverrides() (map[string]providerOverride, error) {
	in := s.Invocation
	if entries := in.Env.Get(engine.ReattachVariable); entries != "" && json.Unmarshal([]byte(entries), &s.OwnReattach) != nil {
		return nil, fmt.Errorf("%s is set, and is not valid", engine.ReattachVariable)
	}
	builds, err := install.ProvidersInDevOverrides(s.Engine.Dialect(), in.Env, in.StartDir, in.Root)
	if err != nil {
		return nil, err
	}
	overrides := map[string]providerOverride{}
	for _, build := range builds {
		overrides[build.Source] = providerOverride{LockedProvider: build, canBeWatched: true}
	}
	for _, key := range slices.Sorted(maps.Keys(s.OwnReattach)) {
		if source, err := config.FullProviderSource(key, s.Engine.Dialect()); err == nil {
			running, canBeWatched := install.ParseRunningProvider(source, s.OwnReattach[key])
			overrides[source] = providerOverride{running, key, canBeWatched}
		}
	}
	return overrides, nil
}

// withOverridesInUse returns the providers that tfwitness will stand in for: those in the lock file, with the user's
// overrides in their place, and the overridden providers that the configuration uses without a lock file entry.
func (s *TerraformRunSetup) withOverridesInUse(locked []install.LockedProvider, overrides map[string]providerOverride) []install.LockedProvider {
	used := s.providerVersionConstraints()
	served := slices.DeleteFunc(slices.Clone(locked), func(provider install.LockedProvider) bool {
		_, isOverridden := overrides[provider.Source]
		if isOverridden {
			used[provider.Source] = nil
		}
		return isOverridden
	})
	for _, source := range slices.Sorted(maps.Keys(used)) {
		switch override, isOverridden := overrides[source]; {
		case !isOverridden:
		case override.canBeWatched:
			served = append(served, override.LockedProvider)
			delete(s.OwnReattach, override.reattachKey)
		default:
			s.LeftAlone = append(s.LeftAlone, finding.Unverified{
				Address: source,
				Reason:  "its entry in " + engine.ReattachVariable + " is not one that a provider prints when it is started with -debug",
			})
		}
	}
	return served
}
