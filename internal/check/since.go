package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/check/modsource"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// Earlier is an earlier revision of the repository that holds the module.
type Earlier struct {
	Revision Revision
	// Providers opens the providers that the revision selects. It leaves out those that are not installed.
	Providers Providers
	// Download returns the absolute folder of a module that the revision calls and today's source does not.
	Download func(context.Context, modsource.Source) (dir string, err error)
}

// Revision is a copy of a revision's files.
type Revision interface {
	// Path returns where the copy has, or would have, what the work tree has at an absolute path.
	// It returns false for a path outside the repository.
	Path(inWorkTree string) (string, bool)
	// IsIgnored reports whether Git ignores a file of the work tree, so that no revision has it.
	IsIgnored(ctx context.Context, inWorkTree string) bool
}

// earlierFindings is what is known of the issues of an earlier revision.
type earlierFindings struct {
	// severities holds the severity of each issue by its fingerprint.
	severities map[string]finding.Severity
	// gaps holds a sentence for each part of the revision that could not be judged.
	gaps []string
	// cutShort holds the addresses whose search did not finish.
	cutShort map[string]bool
}

// onlyNew returns the issues that the module did not have before, or that have become graver. It gets
// every place of every cause, so a new place with an old cause is reported. Whatever part of the
// earlier revision cannot be judged has no issues, so that today's issues there count as new.
func onlyNew(ctx context.Context, today *loadedModule, issues []issue.Issue, total *summary) ([]issue.Issue, error) {
	total.onlyNew = true
	if len(issues) == 0 {
		return nil, nil
	}
	earlier, err := judgeEarlier(ctx, today)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		total.addUnverified("--since", "every finding counts as new, because "+whyNotJudged(err))
		return issues, nil
	}
	issues = slices.DeleteFunc(issues, func(found issue.Issue) bool {
		return earlier.severities[found.Fingerprint()].Rank() >= found.Severity.Rank()
	})
	if len(issues) > 0 {
		for _, gap := range earlier.gaps {
			total.addUnverified("--since", gap)
		}
	}
	for _, found := range issues {
		if address := found.Object.Address; earlier.cutShort[address] {
			delete(earlier.cutShort, address)
			total.addUnverified(address, "its findings may not be new, because the search of the earlier revision was cut short there")
		}
	}
	return issues, nil
}

// whyNotJudged quotes nothing of the earlier source, and nothing that a provider said of it.
func whyNotJudged(err error) string {
	var source *SourceError
	switch {
	case errors.As(err, &source):
		return "the earlier revision cannot be loaded: " + source.Diagnostics[0].Summary
	case errors.Is(err, errEarlierRefused):
		return err.Error()
	default:
		return "a provider failed while the earlier revision was checked"
	}
}

var errEarlierRefused = errors.New("the earlier revision's conditions refuse every input that was tried")

// judgeEarlier checks the module as it was, with its own child modules, variable files and providers.
func judgeEarlier(ctx context.Context, today *loadedModule) (earlierFindings, error) {
	dir, inRepository := today.options.Earlier.Revision.Path(today.options.Root)
	if _, err := os.Stat(dir); !inRepository || err != nil {
		// The module itself is new.
		return earlierFindings{}, nil
	}
	source, missing, err := loadEarlier(ctx, today, dir)
	if err != nil {
		return earlierFindings{}, err
	}
	providers, err := openProviders(ctx, today.options.Earlier.Providers, source.tree)
	if err != nil {
		return earlierFindings{}, err
	}
	checked, err := analyse(ctx, source, providers)
	if err != nil {
		return earlierFindings{}, err
	}
	if checked.summary.isRefused {
		return earlierFindings{}, errEarlierRefused
	}

	earlier := earlierFindings{severities: map[string]finding.Severity{}, cutShort: checked.summary.cutShort}
	for _, module := range missing {
		earlier.gaps = append(earlier.gaps, fmt.Sprintf(
			"findings that involve %s count as new, because its earlier version cannot be checked: %s", module.address, module.why))
	}
	earlier.gaps = append(earlier.gaps, providerGaps(source.tree, today.tree, providers)...)
	doubtful := variablesPassedTo(missing, source.tree.Root)
	for _, found := range issue.Unmerge(checked.summary.issues) {
		isGravest := found.Severity.Rank() > earlier.severities[found.Fingerprint()].Rank()
		if isGravest && !involvesVariable(found, doubtful) {
			earlier.severities[found.Fingerprint()] = found.Severity
		}
	}
	return earlier, nil
}

// providerGaps returns a sentence for each provider that both revisions use, and that could not be opened for the earlier one.
func providerGaps(earlier, today *config.Tree, opened *moduleProviders) []string {
	var gaps []string
	usedToday := usedProviders(today)
	for _, source := range slices.Sorted(maps.Keys(usedProviders(earlier))) {
		if _, isOpen := opened.bySource[source]; usedToday[source] && !isOpen {
			gaps = append(gaps, fmt.Sprintf(
				"findings that depend on provider %s count as new, because the earlier revision selects another version, which is not installed", source))
		}
	}
	return gaps
}
