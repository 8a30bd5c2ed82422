package testrun

import (
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// realProviderUse says whether a run block configures a provider that is not mocked, as far as the source tells.
type realProviderUse int

const (
	neverCallsProvider realProviderUse = iota
	mayCallProvider
	alwaysCallsProvider
)

func realProviderUseOf(run *config.TestRun) realProviderUse {
	use := neverCallsProvider
	seen := map[string]bool{config.BuiltInProvider: true}
	for module := range run.Tree.Root.SelfAndDescendants() {
		for _, resource := range module.Resources {
			if !seen[resource.Provider] {
				seen[resource.Provider] = true
				use = max(use, useOfOneProvider(run, resource.Provider))
			}
		}
	}
	if run.MaySkipProviders {
		return min(use, mayCallProvider)
	}
	return use
}

func useOfOneProvider(run *config.TestRun, source string) realProviderUse {
	// isMock has an entry for each configuration of the provider that the test file hands to the run.
	isMock := map[string]bool{}
	for _, block := range run.File.Providers {
		if run.NamesProvider(block.Name, source) {
			isMock[strings.TrimSuffix(block.Name+"."+block.Alias, ".")] = block.IsMock
		}
	}
	if len(run.Providers) > 0 {
		inFile := isMock
		isMock = map[string]bool{}
		for nameInModule, nameInFile := range run.Providers {
			if localName, _, _ := strings.Cut(nameInModule, "."); run.NamesProvider(localName, source) {
				isMock[nameInModule] = inFile[nameInFile]
			}
		}
	}

	var mocked []string
	for name, mock := range isMock {
		if mock {
			mocked = append(mocked, name)
		}
	}
	defaultIsMocked := slices.ContainsFunc(mocked, func(name string) bool { return !strings.Contains(name, ".") })
	hasOneConfiguration := run.Tree.UpperBoundOnProviderConfigCount(source) == 1
	switch {
	case len(mocked) == 0:
		return alwaysCallsProvider
	case defaultIsMocked && hasOneConfiguration && len(mocked) == len(isMock):
		return neverCallsProvider
	default:
		return mayCallProvider
	}
}

// mayChangeObjectsUnseen reports whether a run after the given one may have changed remote objects before tfwitness read
// them back. A run that calls no provider goes unnoticed, and yet its provisioners can do anything.
func mayChangeObjectsUnseen(earlier *config.TestRun) bool {
	for _, later := range earlier.File.Runs[slices.Index(earlier.File.Runs, earlier)+1:] {
		if realProviderUseOf(later) == alwaysCallsProvider {
			return false
		}
		if later.Applies && hasProvisioner(later.Tree) {
			return true
		}
	}
	return false
}

func hasProvisioner(tree *config.ModuleTree) bool {
	for module := range tree.Root.SelfAndDescendants() {
		for _, resource := range module.Resources {
			if len(resource.Provisioners) > 0 {
				return true
			}
		}
	}
	return false
}
