// Package check finds the inputs that break a module. It evaluates the module under many sets of
// inputs, and asks the real providers, unconfigured, to validate each distinct resource body.
//
// Run loads the module, has package inputs list the values to try, gives each object to packages
// search and rules, and words the issues that they return as findings.
package check

import (
	"context"
	"fmt"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/check/search"
	"github.com/tfwitness/tfwitness/internal/check/testgen"
	"github.com/tfwitness/tfwitness/internal/check/validate"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// DefaultBudget is the number of input sets that are tried for one resource, output or local value.
const DefaultBudget = search.DefaultBudget

// Options says what to check, and how.
type Options struct {
	// Root and DataDir are absolute.
	Root, DataDir string
	Dialect       config.Dialect
	// EngineVersion returns the version of the engine, or "". It may be nil.
	EngineVersion func() string
	Environ       []string
	Vars          []config.VarOption
	// SkipUndeclaredVars passes over a -var that the module does not declare, as it may be meant for another.
	SkipUndeclaredVars bool
	// Earlier, if set, is an earlier revision of the module. What that had too is not reported.
	Earlier   *Earlier
	Providers Providers
	// Secrets receives the sensitive values that check meets, and clears the findings of them.
	Secrets *redact.Secrets
	// ShowValues lets reports and emitted tests hold the values that the user gave.
	ShowValues bool
	// Budget is DefaultBudget if zero.
	Budget int
	// EmitTests is the folder for a test file for each finding, or "".
	EmitTests string
	// Accepted, if set, returns the fingerprints of those findings that will be accepted. It decides
	// which place of a cause gets the emitted test.
	Accepted func([]finding.Finding) map[string]bool
	// Progress, if set, is called as each object is finished, never twice at once.
	Progress func(done, total int)
}

// Run checks a module. It returns a finding for each place, and a report folds those of one cause.
// A fault in the source that leaves nothing to check is a *SourceError.
func Run(ctx context.Context, options Options) (result finding.Result, err error) {
	err = parallel.Guard(func() error {
		result, err = run(ctx, options)
		return err
	})
	return result, err
}

func run(ctx context.Context, options Options) (finding.Result, error) {
	source, err := load(options)
	if err != nil {
		return finding.Result{}, err
	}
	providers, err := openProviders(ctx, options.Providers, source.tree)
	if err != nil {
		return finding.Result{}, err
	}
	checked, err := analyse(ctx, source, providers)
	if err != nil {
		return finding.Result{}, err
	}
	issues := checked.summary.places(checked.space, source.tree)
	if options.Earlier != nil {
		if issues, err = onlyNew(ctx, source, issues, checked.summary); err != nil {
			return finding.Result{}, err
		}
	}

	isInSource := source.tree.SourceSearch()
	wording := describer{
		tree:       source.tree,
		space:      checked.space,
		policy:     redact.Policy{Secrets: options.Secrets, ShowValues: options.ShowValues},
		given:      source.learnGivenValues(isInSource),
		isInSource: isInSource,
		software:   providers.software,
	}
	var findings []finding.Finding
	for _, found := range issues {
		findings = append(findings, withIdentity(wording.describe(found), found))
	}
	if options.EmitTests != "" {
		generator := testgen.Generator{Root: options.Root, Program: checked.program, Space: checked.space, Policy: wording.policy, Withholds: wording.withholds}
		if err := generator.Write(options.EmitTests, firstPlaces(issues, options.accepted(findings))); err != nil {
			return finding.Result{}, fmt.Errorf("--emit-tests: %w", err)
		}
	}
	return checked.summary.result(options.Root, findings), nil
}

// withIdentity adds to a finding what a report folds it by, and what an older baseline knows it by.
func withIdentity(described finding.Finding, found issue.Issue) finding.Finding {
	described.FoldKey = found.FoldKey()
	described.FormerLayouts = found.FormerLayouts()
	if former := found.FormerFingerprint(); former != described.Fingerprint {
		described.FormerFingerprint = former
	}
	return described
}

func (o Options) accepted(findings []finding.Finding) map[string]bool {
	if o.Accepted == nil {
		return nil
	}
	return o.Accepted(findings)
}

// firstPlaces returns the issues that a report will show in full: for each cause, the first place
// that is accepted and the first that is not.
func firstPlaces(issues []issue.Issue, accepted map[string]bool) []issue.Issue {
	type group struct {
		foldKey    string
		isAccepted bool
	}
	var first []issue.Issue
	seen := map[group]bool{}
	for _, found := range issues {
		key := group{found.FoldKey(), accepted[found.Fingerprint()]}
		if !seen[key] {
			seen[key] = true
			first = append(first, found)
		}
	}
	return first
}

// analysis is one revision of a module, with all its issues.
type analysis struct {
	program *eval.Program
	space   *inputs.Space
	summary *summary
}

func analyse(ctx context.Context, source *loadedModule, providers *moduleProviders) (analysis, error) {
	program, err := source.compile(providers)
	if err != nil {
		return analysis{}, err
	}
	module := &search.Module{Program: program, Space: inputs.New(program, source.fixedVariables()), Validator: validate.New(providers.validate)}
	module.Supplied = source.suppliedInputs(module.Space)
	total := &summary{sets: map[eval.Hash]bool{}, cutShort: map[string]bool{}, unverified: source.unverified}
	if err := findIssues(ctx, source.options, source.tree, module, total); err != nil {
		return analysis{}, providers.withCrash(err, source.options.Secrets)
	}
	issue.DemoteFollowOns(total.issues)
	return analysis{program, module.Space, total}, nil
}
