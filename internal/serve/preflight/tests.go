package preflight

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// reasonNotToWatchTests returns an error if tfwitness could not tell the runs of `terraform test` apart.
func (s *TerraformRunSetup) reasonNotToWatchTests() error {
	if s.Invocation.FlagValue("cloud-run") != "" {
		return errors.New("with -cloud-run the tests run on other machines")
	}
	for _, file := range s.Tests {
		if file.MayRunInParallel {
			return fmt.Errorf("%s sets parallel, and tfwitness can read resources back only between runs that follow one another", file.Name)
		}
	}
	return nil
}

// UpperBoundOnProviderConfigCount returns the largest number of configurations of one provider that Terraform may use in
// one plan or apply of this run. It returns 0 if that is not known.
func (s *TerraformRunSetup) UpperBoundOnProviderConfigCount(providerSource string) int {
	most := s.Tree.UpperBoundOnProviderConfigCount(providerSource)
	for _, file := range s.Tests {
		for _, run := range file.Runs {
			if _, isUsed := run.Tree.ProviderVersionConstraints()[providerSource]; !isUsed {
				continue
			}
			// A test file's default provider block replaces that of the module, but one with an alias may be an addition.
			count := run.Tree.UpperBoundOnProviderConfigCount(providerSource)
			if count == 0 || file.HasProviderAlias() {
				return 0
			}
			most = max(most, count)
		}
	}
	return most
}

// IsProviderConfiguredInTestFile reports whether a test file has a provider block, other than a mock, for the given provider.
func (s *TerraformRunSetup) IsProviderConfiguredInTestFile(providerSource string) bool {
	for _, file := range s.Tests {
		for _, run := range file.Runs {
			if slices.ContainsFunc(file.Providers, func(block config.TestProvider) bool {
				return !block.IsMock && run.NamesProvider(block.Name, providerSource)
			}) {
				return true
			}
		}
	}
	return false
}
