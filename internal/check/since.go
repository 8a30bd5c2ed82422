package check

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// earlierSeverities checks the module as it was, in options.EarlierRoot, and returns the severity of
// each issue by its fingerprint. It uses today's providers, installed modules and variable values,
// so that only the source differs.
func earlierSeverities(ctx context.Context, today *loadedModule, providers *moduleProviders) (map[string]finding.Severity, error) {
	options := today.options
	if _, err := os.Stat(options.EarlierRoot); errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	tree, diags := config.LoadCopy(options.EarlierRoot, options.Root, options.DataDir, options.Dialect)
	earlier := &loadedModule{options: options, tree: tree, dir: options.EarlierRoot}
	if diags.HasErrors() {
		return nil, earlier.sourceError(diags)
	}
	earlier.collectSecretDefaults()
	earlier.assignments = slices.DeleteFunc(slices.Clone(today.assignments), func(given config.Assignment) bool {
		return tree.Root.Variables[given.Name] == nil || earlier.checkValues([]config.Assignment{given}).HasErrors()
	})
	checked, err := analyse(ctx, earlier, providers)
	if err != nil {
		return nil, err
	}
	severities := map[string]finding.Severity{}
	for _, found := range checked.summary.issues {
		severities[found.Fingerprint()] = found.Severity
	}
	return severities, nil
}

// dropEarlier removes the issues that the module had before, unless they have become graver. This
// comes before folding, so that a new place with an old cause is still reported.
func dropEarlier(ctx context.Context, today *loadedModule, providers *moduleProviders, total *summary) error {
	earlier, err := earlierSeverities(ctx, today, providers)
	if source := (*SourceError)(nil); errors.As(err, &source) {
		total.addUnverified("--since", "every finding counts as new, because the earlier revision cannot be loaded: "+source.Diagnostics[0].Summary)
	} else if err != nil {
		return err
	}
	total.onlyNew = true
	total.issues = slices.DeleteFunc(total.issues, func(found issue.Issue) bool {
		return earlier[found.Fingerprint()].Rank() >= found.Severity.Rank()
	})
	return nil
}
