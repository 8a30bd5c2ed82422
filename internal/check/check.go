// Package check finds the inputs that break a module. It evaluates the module under many sets of
// inputs, and asks the real providers, unconfigured, to validate each distinct resource body.
package check

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
	"github.com/tfwitness/tfwitness/internal/check/space"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/provider/process"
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
	// Budget is DefaultBudget if zero.
	Budget int
	Cache  process.SchemaCache
	// EmitTests is the folder for a test file for each finding, or "".
	EmitTests string
	// Progress, if set, is called as each object is finished, never twice at once.
	Progress func(done, total int)
}

// checker is what the searches of one run share.
type checker struct {
	ctx       context.Context
	budget    int
	tree      *config.Tree
	program   *eval.Program
	space     *space.Space
	providers *providers
	secrets   *redact.Secrets
	bases     []base
	// start is the least that the module's own guards accept. It is empty if they accept the defaults.
	start space.Set
	// strict holds the guards that refuse the defaults, and so must be asked about every set.
	strict []*eval.Site
}

// Run checks a module. A fault in the source that stops it is a *SourceError.
func Run(ctx context.Context, options Options) (finding.Result, error) {
	c := newChecker(ctx, options)
	given, err := c.load(options)
	if err != nil {
		return finding.Result{}, err
	}
	if c.providers, err = openProviders(ctx, options, c.tree.Root); err != nil {
		return finding.Result{}, err
	}
	defer c.providers.stop()
	var result finding.Result
	err = parallel.Guard(func() (err error) {
		result, err = c.run(options, given)
		return err
	})
	return result, err
}

func newChecker(ctx context.Context, options Options) *checker {
	return &checker{ctx: ctx, budget: cmp.Or(options.Budget, DefaultBudget), secrets: &redact.Secrets{}}
}

func (c *checker) run(options Options, given []config.Assignment) (finding.Result, error) {
	if err := c.compile(options); err != nil {
		return finding.Result{}, err
	}
	total := &tally{sets: map[eval.Hash]bool{}}
	c.bases, total.unverified = c.readBases(options, given)
	if c.findStart(total) {
		if err := c.searchAll(total, options.Progress); err != nil {
			return finding.Result{}, c.providers.explain(err, c.secrets)
		}
	}
	result := c.conclude(total)
	result.Root = options.Root
	if options.EmitTests != "" {
		if err := c.emitTests(options.EmitTests, total.verdicts); err != nil {
			return finding.Result{}, fmt.Errorf("--emit-tests: %w", err)
		}
	}
	return result, nil
}

// searchAll gives each object a search of its own. They share only answers that do not depend on
// who asked first, so the result is the same however they are scheduled.
func (c *checker) searchAll(total *tally, progress func(done, total int)) error {
	targets := slices.DeleteFunc(slices.Clone(c.program.Objects), func(object *eval.Object) bool { return object.Kind == eval.Variable })
	// The largest go first, so that none is left running alone at the end.
	slices.SortStableFunc(targets, func(a, b *eval.Object) int { return cmp.Compare(len(b.Sites), len(a.Sites)) })

	ctx, cancel := context.WithCancelCause(c.ctx)
	defer cancel(nil)
	c.ctx = ctx
	var mutex sync.Mutex
	done := 0
	// A search spends much of its time waiting for a provider.
	panics := parallel.Each(2*runtime.GOMAXPROCS(0), targets, func(target *eval.Object) error {
		s := c.newSearch(target)
		s.explore()
		verdicts := s.verdicts()
		if s.err != nil {
			cancel(s.err)
		}
		mutex.Lock()
		defer mutex.Unlock()
		total.add(s, verdicts)
		if done++; progress != nil {
			progress(done, len(targets))
		}
		return nil
	})
	for i, err := range panics {
		if err != nil {
			total.unverified = append(total.unverified, finding.Unverified{Address: targets[i].Address, Reason: err.Error()})
		}
	}
	return context.Cause(ctx)
}
