// Package check finds the variable values that break a module. It evaluates the module under many combinations of
// values, and asks the real providers, without configuring them, to validate each distinct resource configuration.
//
// Run loads the module and has package inputs list the values to try. It passes each resource, module call, output
// and local value to packages search and rules, and turns the issues that they return into findings.
package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/check/search"
	"github.com/tfwitness/tfwitness/internal/check/testgen"
	"github.com/tfwitness/tfwitness/internal/check/upgrade"
	"github.com/tfwitness/tfwitness/internal/check/validate"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// DefaultBudget is how many combinations of variable values are tried, at most, for one resource, output or local
// value.
const DefaultBudget = search.DefaultBudget

// Options says which module the check command examines, and holds the settings for that run.
type Options struct {
	// Root is the module's folder, and DataDir is its .terraform folder. Both paths are absolute.
	Root, DataDir string
	Dialect       config.Dialect
	// EngineVersion returns the installed version of Terraform or OpenTofu, or "" if that is unknown. The function
	// may be nil.
	EngineVersion func() string
	Environ       []string
	Vars          []config.VarOption
	// SkipUndeclaredVars makes the check command ignore a -var option for a variable that the module does not declare.
	// When several modules are checked at once, the option may be meant for another of those modules.
	SkipUndeclaredVars bool
	// Earlier, if set, is an earlier Git revision of the module. Findings that the earlier revision also had are
	// not reported.
	Earlier   *EarlierRevision
	Providers ProviderOpener
	// Secrets collects the sensitive values that are seen while the module is checked, so that those values can be
	// removed from the findings.
	Secrets *redact.Secrets
	// ShowValues allows reports and generated test files to show the variable values that the user gave.
	ShowValues bool
	// Budget is the most combinations of variable values to try for one resource, output or local value. Zero
	// means DefaultBudget.
	Budget int
	// EmitTests is the folder in which to write a .tftest.hcl file that reproduces each finding. If it is "", no
	// tests are written.
	EmitTests string
	// EmitTestsForNotes makes EmitTests write a test for each note too, and not only for warnings and errors.
	EmitTestsForNotes bool
	// Accepted is an optional function that returns the fingerprints (stable IDs) of the findings that the user has
	// suppressed, for example in a baseline file. It is used when .tftest.hcl files are generated. Findings with the
	// same cause normally share one test file, but suppressed findings do not share a file with the other findings.
	Accepted func([]finding.Finding) map[string]bool
	// Progress, if set, is called each time one resource, module call, output or local value has been tested with all
	// its combinations of variable values. Progress is never called concurrently.
	Progress func(done, total int)
}

// Run checks a module. It returns a separate finding for each faulty location, and leaves it to the report to
// group those with the same cause. If the source cannot be checked at all, as with a syntax error, the error is a
// *SourceError.
func Run(ctx context.Context, options Options) (result finding.Result, err error) {
	err = parallel.RunRecoveringPanic(func() error {
		result, err = checkModule(ctx, options)
		return err
	})
	return result, err
}

func checkModule(ctx context.Context, options Options) (finding.Result, error) {
	source, err := loadModule(options)
	if err != nil {
		return finding.Result{}, err
	}
	providers, err := openProviders(ctx, options.Providers, source.tree)
	if err != nil {
		return finding.Result{}, err
	}
	checked, err := compileModuleAndFindIssues(ctx, source, providers)
	if err != nil {
		return finding.Result{}, err
	}
	issues := sortAndGroupIssues(ctx, checked.summary.issues, checked.module, source.tree)
	var since changesSinceRevision
	if options.Earlier != nil {
		if since, err = compareWithEarlierRevision(ctx, source, checked, issues); err != nil {
			return finding.Result{}, err
		}
		issues = since.issues
	}

	wording := newFindingBuilder(source, checked.module.Space, providers)
	var findings []finding.Finding
	for _, found := range issues {
		findings = append(findings, withGroupingKeyAndOldFingerprints(wording.redactedFindingFor(found), found))
	}
	findings = append(findings, wording.findingsForBreakingChanges(since)...)
	result := checked.summary.toReportResult(options.Root, findings)
	if options.EmitTests != "" {
		generator := testgen.TestFileGenerator{
			Root:           options.Root,
			Program:        checked.module.Program,
			Space:          checked.module.Space,
			Policy:         wording.policy,
			HidesUserValue: wording.mustHideUserSuppliedValue,
		}
		tested := slices.DeleteFunc(firstIssueOfEachCause(issues, options.fingerprintsOfSuppressedFindings(findings)), func(found issue.Issue) bool {
			return found.Severity == finding.Note && !options.EmitTestsForNotes
		})
		written, err := generator.Write(options.EmitTests, tested)
		if err != nil {
			return finding.Result{}, fmt.Errorf("--emit-tests: %w", err)
		}
		result.Closing = append(result.Closing, "wrote "+phrase.CountWithNoun(written, "test"))
		if written < len(tested) {
			result.Closing = append(result.Closing, "no test can show "+phrase.CountWithNoun(len(tested)-written, "finding"))
		}
	}
	return result, nil
}

// withGroupingKeyAndOldFingerprints adds two things to a finding: the key by which a report groups findings with the
// same cause, and the fingerprints (stable IDs) that older releases of tfwitness gave the finding, so that baseline
// files written by those releases still match.
func withGroupingKeyAndOldFingerprints(result finding.Finding, sourceIssue issue.Issue) finding.Finding {
	result.FoldKey = sourceIssue.ReportGroupingKey()
	result.FormerLayouts = sourceIssue.LegacyFingerprintMatcher()
	if former := sourceIssue.LegacyFingerprint(); former != result.Fingerprint {
		result.FormerFingerprint = former
	}
	return result
}

func (o Options) fingerprintsOfSuppressedFindings(findings []finding.Finding) map[string]bool {
	if o.Accepted == nil {
		return nil
	}
	return o.Accepted(findings)
}

// firstIssueOfEachCause returns the issues that a report will show in full. From each group of issues with the same
// cause it keeps at most two: the first issue that the user has suppressed (for example in a baseline file), and the
// first issue that is not suppressed.
func firstIssueOfEachCause(issues []issue.Issue, acceptedFingerprints map[string]bool) []issue.Issue {
	type group struct {
		foldKey    string
		isAccepted bool
	}
	var first []issue.Issue
	seen := map[group]bool{}
	for _, found := range issues {
		key := group{found.ReportGroupingKey(), acceptedFingerprints[found.Fingerprint()]}
		if !seen[key] {
			seen[key] = true
			first = append(first, found)
		}
	}
	return first
}

// moduleCheckResult is the result of checking one revision of a module: the compiled source, its inputs, and the issues
// that were found.
type moduleCheckResult struct {
	module  *search.ModuleSearchContext
	summary *moduleCheckSummary
}

func (r moduleCheckResult) toRevisionForComparison(tree *config.ModuleTree, issues []issue.Issue) upgrade.Revision {
	return upgrade.Revision{Tree: tree, Module: r.module, Coverage: r.summary.coverage, Issues: issues}
}

func compileModuleAndFindIssues(ctx context.Context, source *loadedModule, providers *moduleProviders) (moduleCheckResult, error) {
	program, err := source.compileForEvaluation(providers)
	if err != nil {
		return moduleCheckResult{}, err
	}
	module := &search.ModuleSearchContext{
		Program:   program,
		Space:     inputs.New(program, source.variablesUsedInModuleSources()),
		Validator: validate.New(providers.validateResourceConfig, providers.isBuiltOnPluginSDK),
	}
	module.Supplied = source.inputsFromUserAndExamplesFolder(module.Space)
	total := &moduleCheckSummary{sets: map[eval.Hash]bool{}, cutShort: map[string]bool{}, unverified: source.unverified}
	if err := findIssuesInModule(ctx, source.options, source.tree, module, total); err != nil {
		return moduleCheckResult{}, providers.errorWithProviderCrashOutput(err, source.options.Secrets)
	}
	issue.DowngradeIssuesMaskedByDependencyError(total.issues)
	return moduleCheckResult{module, total}, nil
}
