// Package check finds the inputs that break a module. It evaluates the module under many sets of
// inputs, and asks the real providers, unconfigured, to validate each distinct resource body.
//
// Run loads the module, has package inputs list the values to try, gives each object to packages
// search and rules, and words the issues that they return as findings.
//
// It may import its own subpackages, base, tf, provider and finding.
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
	// EarlierRoot, if set, is where an earlier revision has the module. What that had too is not reported.
	EarlierRoot string
	Providers   Providers
	// Secrets receives the sensitive values that check meets, and clears the findings of them.
	Secrets *redact.Secrets
	// Budget is DefaultBudget if zero.
	Budget int
	// EmitTests is the folder for a test file for each finding, or "".
	EmitTests string
	// Progress, if set, is called as each object is finished, never twice at once.
	Progress func(done, total int)
}

// Run checks a module. A fault in the source that leaves nothing to check is a *SourceError.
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
	providers, err := openProviders(ctx, options, source.tree)
	if err != nil {
		return finding.Result{}, err
	}
	checked, err := analyse(ctx, source, providers)
	if err == nil && options.EarlierRoot != "" {
		err = dropEarlier(ctx, source, providers, checked.summary)
	}
	if err != nil {
		return finding.Result{}, err
	}

	issues := checked.summary.foldedIssues(checked.space, source.tree)
	if options.EmitTests != "" {
		generator := testgen.Generator{Root: options.Root, Program: checked.program, Space: checked.space, Secrets: options.Secrets}
		if err := generator.Write(options.EmitTests, issues); err != nil {
			return finding.Result{}, fmt.Errorf("--emit-tests: %w", err)
		}
	}
	wording := describer{tree: source.tree, space: checked.space, secrets: options.Secrets, software: providers.software}
	var findings []finding.Finding
	for _, found := range issues {
		findings = append(findings, wording.describe(found))
	}
	return checked.summary.result(options.Root, findings), nil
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
	module := &search.Module{Program: program, Space: inputs.New(program), Validator: validate.New(providers.validate)}
	total := &summary{sets: map[eval.Hash]bool{}}
	module.Supplied, total.unverified = source.suppliedInputs(module.Space)
	if err := findIssues(ctx, source.options, source.tree, module, total); err != nil {
		return analysis{}, providers.withCrash(err, source.options.Secrets)
	}
	issue.DemoteFollowOns(total.issues)
	return analysis{program, module.Space, total}, nil
}
