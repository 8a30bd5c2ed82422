// Package upgrade finds out what happens to the callers of a module when they move from an earlier revision to the current
// one. It gives both revisions the same variable values, and compares the results.
package upgrade

import (
	"cmp"
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/check/search"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Revision is one revision of a module, after it has been checked.
type Revision struct {
	Tree     *config.ModuleTree
	Module   *search.ModuleSearchContext
	Coverage search.ArgumentCoverageByDeclaration
	// Issues holds one issue for each faulty location.
	Issues []issue.Issue
}

// revisionUnderTest is a revision, with the means to evaluate it.
type revisionUnderTest struct {
	Revision
	space     *inputs.SearchSpace
	prober    *search.EvaluatorWithAttemptLimit
	evaluator *eval.Evaluator
	byAddress map[string]*eval.Declaration
}

// Comparison compares two revisions of a module. It is not safe for concurrent use.
type Comparison struct {
	earlier, current revisionUnderTest
	dialect          config.Dialect
	// changed holds the declarations of the current revision whose own source is new or differs from the earlier one.
	changed map[*eval.Declaration]bool
}

// maxEvaluations limits the work on each revision. A large public module needs less than a tenth of it.
const maxEvaluations = 500_000

// Compare prepares the comparison of two revisions.
func Compare(ctx context.Context, earlier, current Revision, dialect config.Dialect) *Comparison {
	c := &Comparison{earlier: prepareRevision(ctx, earlier), current: prepareRevision(ctx, current), dialect: dialect}
	c.changed = c.findChangedDeclarations()
	return c
}

func prepareRevision(ctx context.Context, revision Revision) revisionUnderTest {
	prepared := revisionUnderTest{
		Revision:  revision,
		space:     revision.Module.Space,
		prober:    search.NewEvaluatorWithAttemptLimit(ctx, revision.Module, nil, maxEvaluations),
		evaluator: revision.Module.Program.NewEvaluator(),
		byAddress: map[string]*eval.Declaration{},
	}
	for _, object := range revision.Module.Program.Objects {
		prepared.byAddress[object.Address] = object
	}
	return prepared
}

// BreakingChanges returns the ways in which a caller of the earlier revision fails with the current one, or loses
// resources. The variable values in these issues belong to the earlier revision.
func (c *Comparison) BreakingChanges() []issue.Issue {
	return slices.Concat(c.findChangedVariablesAndOutputs(), c.findInputsThatAreNowRejected(), c.findInputsThatNowCauseErrors(), c.findResourcesDestroyedByUpgrade())
}

// Err returns the error that ended the evaluations early, such as a provider's failure, or nil.
func (c *Comparison) Err() error { return cmp.Or(c.earlier.prober.Err(), c.current.prober.Err()) }

// IsIncomplete reports whether the comparison stopped early, because it reached its limit on evaluations.
func (c *Comparison) IsIncomplete() bool {
	return c.earlier.prober.ReachedAttemptLimit() || c.current.prober.ReachedAttemptLimit()
}

// newBreakingChange returns a warning about a declaration of either revision. at is a place in the current revision.
// label tells the warning from others about the same declaration.
func newBreakingChange(object *eval.Declaration, at hcl.Range, label string, caller inputs.InputSet, summary, detail string) issue.Issue {
	return issue.Issue{
		Object: object, Inputs: caller, Severity: finding.Warning,
		Fault: issue.Fault{
			FaultKey: issue.FaultKey{Kind: finding.BreakingChange, Range: at, Label: label},
			Reporter: issue.ByRule, Summary: summary, Messages: []string{detail},
		},
	}
}

// formerFileOf returns a source range with no line, for a declaration that the current revision lacks.
func formerFileOf(removed *eval.Declaration) hcl.Range {
	return hcl.Range{Filename: removed.Range.Filename}
}
