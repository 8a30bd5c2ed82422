// Package rules holds the checks for faults that neither the engine nor a provider reports under the
// inputs that the search tries. A rule is one file, one test file and one line in All.
package rules

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/check/search"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Rule finds one sort of fault.
type Rule struct {
	// Name is in the reports, and an accept rule can match it.
	Name finding.Rule
	// Doc says in one sentence what the rule finds. The manual has the same sentence.
	Doc string

	check func(Target) []issue.Issue
}

// Check applies the rule to one object. It is called for several objects at a time.
func (r Rule) Check(target Target) []issue.Issue {
	issues := r.check(target)
	for i := range issues {
		issues[i].Rule = r.Name
	}
	return issues
}

// All lists the rules.
var All = []Rule{
	alwaysOnDynamic,
	deadRead,
	inputWithoutEffect,
	lateValue,
	misspelledKey,
	neverOnDynamic,
	omittedCommonInput,
	swappedKeys,
	typedCollection,
	undeclaredName,
	unforwardedKey,
	unusedInput,
	unwiredTwin,
}

// Module is what the rules know of the whole module, once every object has been searched.
type Module struct {
	Tree  *config.Tree
	Space *inputs.Space
	Usage *inputs.Usage
	// Coverage holds the inputs that reach each node.
	Coverage search.Coverages
}

// NewModule works out where the inputs end up.
func NewModule(tree *config.Tree, program *eval.Program, space *inputs.Space, coverage search.Coverages) *Module {
	return &Module{Tree: tree, Space: space, Usage: space.Usage(program, untracedObjects(tree, program)), Coverage: coverage}
}

// Target is one object to check.
type Target struct {
	*Module
	Object *eval.Object
	// Prober evaluates under further inputs, within a budget that the rules share.
	Prober *search.Prober
}

// inRoot reports whether the object is the checked module's own. A child's variables are not inputs,
// so the rules about inputs apply to a child only when it is checked itself.
func (t Target) inRoot() bool { return t.Object.Module.Call == nil }

// newIssue returns a warning at a node.
func newIssue(kind finding.Kind, node *eval.Node, set inputs.Set, summary, detail string) issue.Issue {
	found := newObjectIssue(kind, node.Owner, node.Path, node.Range, set, summary, detail)
	found.Node = node
	return found
}

// newObjectIssue returns a warning about something that an object lacks, or that is no node.
func newObjectIssue(kind finding.Kind, object *eval.Object, path string, at hcl.Range, set inputs.Set, summary, detail string) issue.Issue {
	return issue.Issue{
		Object: object, Inputs: set, Severity: finding.Warning,
		Fault: issue.Fault{
			Key:      issue.Key{Kind: kind, Range: at, Label: path},
			Reporter: issue.ByRule, Path: path, Summary: summary, Messages: []string{detail},
		},
	}
}

// mayLackCompanion reports whether a condition refused the inputs that were tried for a node, but
// might accept them together with an input that the node does not read. Such a refusal proves nothing.
func mayLackCompanion(target Target, node *eval.Node, result *search.Evaluation) bool {
	own := target.Space.OfExpression(node).Reads()
	return slices.ContainsFunc(target.Space.Of(result.RefusedBy...).Reads(), func(in *inputs.Input) bool {
		return !slices.ContainsFunc(own, func(read *inputs.Input) bool { return read.Within(in) })
	})
}
