package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/check/modsource"
	"github.com/tfwitness/tfwitness/internal/check/upgrade"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// EarlierRevision is the Git revision that the --since option names. The module's current findings are compared with
// the findings in that revision.
type EarlierRevision struct {
	Revision GitRevisionCheckout
	// Providers starts the provider versions that the lock file of the earlier Git revision selects. It leaves out the
	// versions that are not installed.
	Providers ProviderOpener
	// Download fetches a child module that only the earlier revision calls, and returns its absolute folder.
	Download func(context.Context, modsource.Source) (dir string, err error)
}

// GitRevisionCheckout is a temporary folder that holds the files of an earlier Git revision.
type GitRevisionCheckout interface {
	// PathInCheckout maps an absolute path in the work tree to the same path among the revision's files, whether or not
	// that file exists. It returns false for a path outside the repository.
	PathInCheckout(inWorkTree string) (string, bool)
	// IsGitIgnored reports whether Git ignores a file of the work tree, so that no revision has it.
	IsGitIgnored(ctx context.Context, inWorkTree string) bool
}

// earlierRevisionFindings is the result of checking the earlier Git revision, for comparison with the current issues.
type earlierRevisionFindings struct {
	// source and checked are unset if the module did not exist in the earlier revision.
	source  *loadedModule
	checked moduleCheckResult
	// severities maps the fingerprint (stable ID) of each issue in the earlier Git revision to that issue's severity.
	severities map[string]finding.Severity
	// limitations holds a sentence for each child module or provider that could not be checked in the earlier
	// revision.
	limitations []string
}

// changesSinceRevision is what has become worse since the earlier Git revision.
type changesSinceRevision struct {
	// issues holds the current issues that the earlier revision did not have, or had with a lower severity.
	issues []issue.Issue
	// breaking holds the changes that break callers. Their variable values belong to the earlier revision.
	breaking []issue.Issue
	earlier  earlierRevisionFindings
}

// compareWithEarlierRevision finds the new issues and the breaking changes. Each location is compared separately, so an
// old mistake that is repeated in a new location is reported. If a part of the earlier revision cannot be checked, all
// the current issues in that part count as new.
func compareWithEarlierRevision(ctx context.Context, current *loadedModule, checked moduleCheckResult, issues []issue.Issue) (changesSinceRevision, error) {
	summary := checked.summary
	summary.onlyNew = true
	// A module that says where its state is kept is a root module, and so has no callers.
	mayHaveCallers := !current.tree.Root.HasBackend
	if len(issues) == 0 && !mayHaveCallers {
		return changesSinceRevision{}, nil
	}
	earlier, err := checkEarlierRevision(ctx, current, checked.module.Space)
	switch {
	case ctx.Err() != nil:
		return changesSinceRevision{}, ctx.Err()
	case err != nil:
		summary.recordAddressAsUnverified("--since",
			"every finding counts as new, and no breaking change can be found, because "+describeEarlierRevisionCheckFailure(err))
		return changesSinceRevision{issues: issues}, nil
	case earlier.source == nil:
		return changesSinceRevision{issues: issues}, nil
	}

	comparison := upgrade.Compare(ctx,
		earlier.checked.toRevisionForComparison(earlier.source.tree, issue.ExpandToOneIssuePerLocation(earlier.checked.summary.issues)),
		checked.toRevisionForComparison(current.tree, issues), current.options.Dialect)
	changes := changesSinceRevision{earlier: earlier}
	for _, found := range issues {
		isOld := earlier.severities[found.Fingerprint()].Rank() >= found.Severity.Rank()
		if !isOld && !comparison.WasHiddenByErrorInEarlierRevision(found) {
			changes.issues = append(changes.issues, found)
		}
	}
	if mayHaveCallers {
		changes.breaking = comparison.BreakingChanges()
	}
	if comparison.IsIncomplete() {
		summary.recordAddressAsUnverified("--since", "some breaking changes may be missing, because the comparison reached its limit on evaluations")
	}
	earlier.recordLimitations(changes.issues, summary)
	return changes, comparison.Err()
}

func (e earlierRevisionFindings) recordLimitations(newIssues []issue.Issue, summary *moduleCheckSummary) {
	for _, limitation := range e.limitations {
		summary.recordAddressAsUnverified("--since", limitation)
	}
	cutShort := e.checked.summary.cutShort
	for _, found := range newIssues {
		if address := found.Object.Address; cutShort[address] {
			delete(cutShort, address)
			summary.recordAddressAsUnverified(
				address,
				"its findings may not be new, because the check of the earlier revision hit a limit before it had finished with it",
			)
		}
	}
}

// describeEarlierRevisionCheckFailure returns the reason to show when the earlier revision could not be checked. It
// quotes neither that revision's source nor a provider's message, which might hold secrets.
func describeEarlierRevisionCheckFailure(err error) string {
	if source, ok := errors.AsType[*SourceError](err); ok {
		return "the earlier revision cannot be loaded: " + source.Diagnostics[0].Summary
	}
	if errors.Is(err, errEarlierRefused) {
		return err.Error()
	}
	return "a provider failed while the earlier revision was checked"
}

var errEarlierRefused = errors.New("the earlier revision's validations or preconditions reject every input that was tried")

// checkEarlierRevision checks the module as it was in the earlier Git revision, with that revision's child
// modules, variable files and providers.
func checkEarlierRevision(ctx context.Context, current *loadedModule, currentInputs *inputs.SearchSpace) (earlierRevisionFindings, error) {
	dir, inRepository := current.options.Earlier.Revision.PathInCheckout(current.options.Root)
	if _, err := os.Stat(dir); !inRepository || err != nil {
		// The module did not exist in the earlier revision, so it had no findings.
		return earlierRevisionFindings{}, nil
	}
	source, missing, err := loadModuleAtEarlierGitRevision(ctx, current, dir)
	if err != nil {
		return earlierRevisionFindings{}, err
	}
	// A value of the earlier revision is a secret too if its variable has since been made sensitive.
	source.registerSecretsOfVariables(currentInputs)
	providers, err := openProviders(ctx, current.options.Earlier.Providers, source.tree)
	if err != nil {
		return earlierRevisionFindings{}, err
	}
	checked, err := compileModuleAndFindIssues(ctx, source, providers)
	if err != nil {
		return earlierRevisionFindings{}, err
	}
	if checked.summary.isRefused {
		return earlierRevisionFindings{}, errEarlierRefused
	}

	earlier := earlierRevisionFindings{source: source, checked: checked, severities: map[string]finding.Severity{}}
	for _, module := range missing {
		earlier.limitations = append(earlier.limitations, fmt.Sprintf(
			"findings that involve %s count as new, and its breaking changes are not found, because its earlier version cannot be checked: %s", module.address, module.why))
	}
	earlier.limitations = append(earlier.limitations, describeUnavailableEarlierProviders(source.tree, current.tree, providers)...)
	doubtful := variablesPassedToUnavailableModules(missing, source.tree.Root)
	for _, found := range issue.ExpandToOneIssuePerLocation(checked.summary.issues) {
		isGravest := found.Severity.Rank() > earlier.severities[found.Fingerprint()].Rank()
		if isGravest && !issueRequiresSettingOneOfVariables(found, doubtful) {
			earlier.severities[found.Fingerprint()] = found.Severity
		}
	}
	return earlier, nil
}

// describeUnavailableEarlierProviders returns a sentence for the report about each provider that both the earlier Git
// revision and the current module use, but that could not be started in the version which the earlier revision selects.
func describeUnavailableEarlierProviders(earlier, current *config.ModuleTree, startedProviders *moduleProviders) []string {
	var gaps []string
	for _, source := range sourceAddressesOfUsedProviders(earlier) {
		if _, isOpen := startedProviders.bySource[source]; !isOpen && slices.Contains(sourceAddressesOfUsedProviders(current), source) {
			gaps = append(gaps, fmt.Sprintf(
				"findings that depend on provider %s count as new, because the earlier revision selects another version, which is not installed", source))
		}
	}
	return gaps
}
