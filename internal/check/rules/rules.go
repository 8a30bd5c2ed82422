// Package rules holds the checks for faults that neither the engine nor a provider reports under the
// inputs that the search tries. A rule is one file, one test file and one line in All.
//
// It may import check/inputs, check/issue, check/search, the tf packages and finding.
package rules

import (
	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/check/search"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Rule finds one sort of fault. Check is called once for each object, for several objects at a time.
type Rule interface {
	Check(target Target) []issue.Issue
}

// All lists the rules.
var All = []Rule{
	alwaysOnDynamic{},
}

// Target is one object of the module, after its search.
type Target struct {
	Object *eval.Object
	Space  *inputs.Space
	// Coverage holds the inputs that reach each node of the object.
	Coverage *search.Coverage
	// Prober evaluates the object under further inputs, within a budget that the rules share.
	Prober *search.Prober
}

// newIssue returns a warning at a node of the target.
func (t Target) newIssue(kind finding.Kind, node *eval.Node, set inputs.Set, summary, detail string) issue.Issue {
	return issue.Issue{
		Object: t.Object, Inputs: set, Severity: finding.Warning,
		Fault: issue.Fault{
			Key:      issue.Key{Kind: kind, Range: node.Range, Label: node.Path},
			Reporter: issue.ByRule, Node: node, Path: node.Path, Summary: summary, Messages: []string{detail},
		},
	}
}
