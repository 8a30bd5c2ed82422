// Package rules finds mistakes in a module that raise no error during the search, such as an input that has no
// effect. Each rule has one source file, one test file and one line in All.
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
	// Name identifies the rule in reports. Users can accept findings by this name.
	Name finding.Rule
	// Doc says in one sentence what the rule finds. The manual has the same sentence.
	Doc string

	// rootOnly makes the rule skip child modules. The search cannot set a child's variables directly, so a rule
	// about inputs applies to a child only when that is checked by itself.
	rootOnly bool
	check    func(RuleTarget) []issue.Issue
}

// Check applies the rule to one resource, variable or other object. It is called concurrently for different
// objects.
func (r Rule) Check(target RuleTarget) []issue.Issue {
	if r.rootOnly && target.Object.Module.Call != nil {
		return nil
	}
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

// ModuleFacts is what the rules know of the whole module, once every object has been searched.
type ModuleFacts struct {
	Tree  *config.Tree
	Space *inputs.SearchSpace
	Usage *inputs.InputUsage
	// Coverage holds, for each argument and block, the inputs under which the search saw it evaluated.
	Coverage search.CoverageByObject
}

// NewModuleFacts gathers what the rules need to know about a module, including where each input is used.
func NewModuleFacts(tree *config.Tree, program *eval.Program, space *inputs.SearchSpace, coverage search.CoverageByObject) *ModuleFacts {
	return &ModuleFacts{Tree: tree, Space: space, Usage: space.FindInputUsage(program, objectsUsedInUnevaluatedCode(tree, program)), Coverage: coverage}
}

// RuleTarget is the resource, variable or other object that a rule is applied to, with the data about its module.
type RuleTarget struct {
	*ModuleFacts
	Object *eval.Object
	// Prober lets a rule evaluate the module under more input sets. All the rules for one object share its budget.
	Prober *search.BudgetedEvaluator
}

// withNonEmptyValueFor returns an input set with a non-empty value added for an input, if there is one to try.
func (t RuleTarget) withNonEmptyValueFor(set inputs.InputSet, in *inputs.Input) inputs.InputSet {
	if choices := t.Space.NonEmptyChoices(in); len(choices) > 0 {
		return set.With(choices[0])
	}
	return set
}

// applyCheckToEachNode turns a check of one argument or block into a check of all those in a resource or other object.
func applyCheckToEachNode(check func(RuleTarget, *eval.Node) []issue.Issue) func(RuleTarget) []issue.Issue {
	return func(target RuleTarget) (issues []issue.Issue) {
		for node := range target.Object.AllNodes() {
			issues = append(issues, check(target, node)...)
		}
		return issues
	}
}

// newIssue returns a warning that is located at an argument or block.
func newIssue(kind finding.Kind, node *eval.Node, set inputs.InputSet, summary, detail string) issue.Issue {
	found := newObjectIssue(kind, node.Owner, node.Path, node.Range, set, summary, detail)
	found.Node = node
	return found
}

// newObjectIssue returns a warning that has no argument or block to point at, such as one about an argument that a
// resource lacks.
func newObjectIssue(kind finding.Kind, object *eval.Object, path string, at hcl.Range, set inputs.InputSet, summary, detail string) issue.Issue {
	return issue.Issue{
		Object: object, Inputs: set, Severity: finding.Warning,
		Fault: issue.Fault{
			FaultKey: issue.FaultKey{Kind: kind, Range: at, Label: path},
			Reporter: issue.ByRule, Path: path, Summary: summary, Messages: []string{detail},
		},
	}
}

// failedConditionReadsOtherInput reports whether the inputs that were tried for an argument were rejected by a
// condition that also reads some other input. Setting that input too might have satisfied the condition, so the
// rejection proves nothing.
func failedConditionReadsOtherInput(target RuleTarget, node *eval.Node, result *search.ObjectEvaluation) bool {
	own := target.Space.DependenciesOfExpression(node).InputsRead()
	return slices.ContainsFunc(target.Space.DependenciesOf(result.RefusedBy...).InputsRead(), func(in *inputs.Input) bool {
		return !slices.ContainsFunc(own, func(read *inputs.Input) bool { return read.IsNestedInOrEqualTo(in) })
	})
}
