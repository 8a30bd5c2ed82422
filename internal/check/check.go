// Package check finds the inputs that break a module. It evaluates the module under many sets of
// inputs, and asks the real providers, unconfigured, to validate each distinct resource body.
//
// Run loads the module, has package inputs list the values to try, gives each object to packages
// search and rules, and words the issues that they return as findings.
//
// It may import its own subpackages, base, tf, provider and finding.
package check

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/rules"
	"github.com/tfwitness/tfwitness/internal/check/search"
	"github.com/tfwitness/tfwitness/internal/check/testgen"
	"github.com/tfwitness/tfwitness/internal/check/validate"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// DefaultBudget is the number of input sets that are tried for one resource, output or local value.
const DefaultBudget = 5000

// Options says what to check, and how.
type Options struct {
	// Root and DataDir are absolute.
	Root, DataDir string
	Dialect       config.Dialect
	// EngineVersion returns the version of the engine, or "". It may be nil.
	EngineVersion func() string
	Environ       []string
	Vars          []config.VarOption
	Providers     Providers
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
	program, err := source.compile(providers)
	if err != nil {
		return finding.Result{}, err
	}
	module := &search.Module{
		Program: program, Space: inputs.New(program), Validator: validate.New(providers.validate), Budget: cmp.Or(options.Budget, DefaultBudget),
	}
	total := &summary{budget: module.Budget, sets: map[eval.Hash]bool{}}
	module.Supplied, total.unverified = source.suppliedInputs(module.Space)
	if err := checkObjects(ctx, module, total, options.Progress); err != nil {
		return finding.Result{}, providers.withCrash(err, options.Secrets)
	}

	issues := total.finalIssues()
	if options.EmitTests != "" {
		generator := testgen.Generator{Program: program, Space: module.Space, Secrets: options.Secrets}
		if err := generator.Write(options.EmitTests, issues); err != nil {
			return finding.Result{}, fmt.Errorf("--emit-tests: %w", err)
		}
	}
	wording := describer{tree: source.tree, space: module.Space, secrets: options.Secrets, software: providers.software}
	var findings []finding.Finding
	for _, found := range issues {
		findings = append(findings, wording.describe(found))
	}
	return total.result(options.Root, findings), nil
}

// checkObjects checks the objects in parallel, and adds their results to total. The searches share
// only answers that do not depend on who asked first, so the result is the same in every run.
func checkObjects(ctx context.Context, module *search.Module, total *summary, progress func(done, total int)) error {
	search.FindStart(ctx, module)
	total.addStart(module.Start)
	if len(module.Start.RefusedBy) > 0 {
		return ctx.Err()
	}
	objects := slices.DeleteFunc(slices.Clone(module.Program.Objects), func(object *eval.Object) bool { return object.Kind == eval.Variable })
	// The largest go first, so that none is left running alone at the end.
	slices.SortStableFunc(objects, func(a, b *eval.Object) int { return cmp.Compare(len(b.Nodes), len(a.Nodes)) })

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var mutex sync.Mutex
	done := 0
	// A search spends much of its time waiting for a provider, so there are two for each processor.
	panics := parallel.Each(2*runtime.GOMAXPROCS(0), objects, func(object *eval.Object) error {
		result, err := checkObject(ctx, module, object)
		if err != nil {
			cancel(err)
		}
		mutex.Lock()
		defer mutex.Unlock()
		total.addResult(object, result)
		done++
		if progress != nil {
			progress(done, len(objects))
		}
		return nil
	})
	for i, err := range panics {
		if err != nil {
			total.addUnverified(objects[i].Address, err.Error())
		}
	}
	return context.Cause(ctx)
}

// checkObject searches one object, and then applies the rules to it.
func checkObject(ctx context.Context, module *search.Module, object *eval.Object) (search.Result, error) {
	result, err := search.Run(ctx, module, object)
	if err != nil {
		return result, err
	}
	target := rules.Target{Object: object, Space: module.Space, Coverage: result.Coverage, Prober: search.NewProber(ctx, module, object)}
	for _, rule := range rules.All {
		result.Issues = append(result.Issues, rule.Check(target)...)
	}
	return result, target.Prober.Err()
}
