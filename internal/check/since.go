package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/check/modsource"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// EarlierRevision is an earlier Git revision of the module's repository, with which --since compares the findings.
type EarlierRevision struct {
	Revision Revision
	// Providers opens the provider versions that the earlier revision selects. It leaves out those that are not
	// installed.
	Providers Providers
	// Download fetches a child module that only the earlier revision calls, and returns its absolute folder.
	Download func(context.Context, modsource.Source) (dir string, err error)
}

// Revision is a temporary folder that holds the files of an earlier Git revision.
type Revision interface {
	// PathInCheckout maps an absolute path in the work tree to the same path among the revision's files, whether or not
	// that file exists. It returns false for a path outside the repository.
	PathInCheckout(inWorkTree string) (string, bool)
	// IsGitIgnored reports whether Git ignores a file of the work tree, so that no revision has it.
	IsGitIgnored(ctx context.Context, inWorkTree string) bool
}

// earlierFindings is the result of checking the earlier Git revision, for comparison with the current issues.
type earlierFindings struct {
	// severities holds the severity of each issue by its fingerprint.
	severities map[string]finding.Severity
	// limitations holds a sentence for each child module or provider that could not be checked in the earlier
	// revision.
	limitations []string
	// cutShort holds the addresses of the resources and other objects whose search hit a limit or ran out of
	// budget.
	cutShort map[string]bool
}

// issuesNewSinceRevision returns the issues that the earlier Git revision did not have, or had with a lower
// severity. Each location is compared separately, so an old mistake that is repeated in a new location is reported.
// Where part of the earlier revision cannot be checked, the current issues in that part count as new.
func issuesNewSinceRevision(ctx context.Context, today *loadedModule, issues []issue.Issue, total *searchSummary) ([]issue.Issue, error) {
	total.onlyNew = true
	if len(issues) == 0 {
		return nil, nil
	}
	earlier, err := checkEarlierRevision(ctx, today)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		total.addUnverified("--since", "every finding counts as new, because "+whyEarlierCheckFailed(err))
		return issues, nil
	}
	issues = slices.DeleteFunc(issues, func(found issue.Issue) bool {
		return earlier.severities[found.Fingerprint()].Rank() >= found.Severity.Rank()
	})
	if len(issues) > 0 {
		for _, limitation := range earlier.limitations {
			total.addUnverified("--since", limitation)
		}
	}
	for _, found := range issues {
		if address := found.Object.Address; earlier.cutShort[address] {
			delete(earlier.cutShort, address)
			total.addUnverified(address, "its findings may not be new, because the check of the earlier revision hit a limit before it had finished with it")
		}
	}
	return issues, nil
}

// whyEarlierCheckFailed returns the reason to show when the earlier revision could not be checked. It quotes
// neither that revision's source nor a provider's message, which might hold secrets.
func whyEarlierCheckFailed(err error) string {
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
func checkEarlierRevision(ctx context.Context, today *loadedModule) (earlierFindings, error) {
	dir, inRepository := today.options.Earlier.Revision.PathInCheckout(today.options.Root)
	if _, err := os.Stat(dir); !inRepository || err != nil {
		// The module did not exist in the earlier revision, so it had no findings.
		return earlierFindings{}, nil
	}
	source, missing, err := loadEarlierRevision(ctx, today, dir)
	if err != nil {
		return earlierFindings{}, err
	}
	providers, err := openProviders(ctx, today.options.Earlier.Providers, source.tree)
	if err != nil {
		return earlierFindings{}, err
	}
	checked, err := analyseRevision(ctx, source, providers)
	if err != nil {
		return earlierFindings{}, err
	}
	if checked.summary.isRefused {
		return earlierFindings{}, errEarlierRefused
	}

	earlier := earlierFindings{severities: map[string]finding.Severity{}, cutShort: checked.summary.cutShort}
	for _, module := range missing {
		earlier.limitations = append(earlier.limitations, fmt.Sprintf(
			"findings that involve %s count as new, because its earlier version cannot be checked: %s", module.address, module.why))
	}
	earlier.limitations = append(earlier.limitations, missingProviderReasons(source.tree, today.tree, providers)...)
	doubtful := variablesPassedTo(missing, source.tree.Root)
	for _, found := range issue.UnmergeRepeatedIssues(checked.summary.issues) {
		isGravest := found.Severity.Rank() > earlier.severities[found.Fingerprint()].Rank()
		if isGravest && !involvesVariable(found, doubtful) {
			earlier.severities[found.Fingerprint()] = found.Severity
		}
	}
	return earlier, nil
}

// missingProviderReasons returns a sentence for each provider that both revisions use, but whose earlier version
// could not be started.
func missingProviderReasons(earlier, today *config.Tree, opened *moduleProviders) []string {
	var gaps []string
	for _, source := range usedProviders(earlier) {
		if _, isOpen := opened.bySource[source]; !isOpen && slices.Contains(usedProviders(today), source) {
			gaps = append(gaps, fmt.Sprintf(
				"findings that depend on provider %s count as new, because the earlier revision selects another version, which is not installed", source))
		}
	}
	return gaps
}
