// Package rules holds lint rules. They find mistakes that cause no error when a module is evaluated with sample values,
// such as a variable that has no effect. Each rule has one source file, one test file and one entry in the list All.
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

// Rule is a lint rule, which looks for one kind of mistake in a module.
type Rule struct {
	// Name identifies the rule in reports. Users can also use this name to suppress the rule's findings.
	Name finding.CheckRuleName
	// Doc says in one sentence what the rule finds. The manual has the same sentence.
	Doc string

	// rootOnly makes the rule skip the resources in child modules. It is set for rules that need to vary a module's
	// variables, because the check command can set only the root module's variables directly. To apply such a rule to a
	// child module, run the check command in that module's own folder.
	rootOnly bool
	check    func(RuleTarget) []issue.Issue
}

// Check applies the rule to one resource, module call, variable, local value or output. It is called concurrently
// for different targets.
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
	blockPerKey,
	bypassedFallback,
	countOverList,
	deadRead,
	inputWithoutEffect,
	lateValue,
	misspelledKey,
	mixedValues,
	neverOnDynamic,
	numberWithoutUnit,
	omittedCommonInput,
	refusedInput,
	repeatedOperand,
	swappedKeys,
	typedCollection,
	undeclaredName,
	unforwardedKey,
	unmarkedSecret,
	unusedInput,
	unwiredTwin,
}

// ModuleFacts holds the information about the whole module that the rules use. It is gathered after every resource,
// module call, output and local value has been evaluated with many combinations of variable values.
type ModuleFacts struct {
	Tree  *config.ModuleTree
	Space *inputs.SearchSpace
	Usage *inputs.InputUsage
	// Coverage records, for each argument and block, variable values that make Terraform evaluate it. For example, the
	// arguments of a resource with `count = var.on ? 1 : 0` are evaluated only with var.on = true.
	Coverage search.ArgumentCoverageByDeclaration
	Program  *eval.CompiledModuleTree
	// Start holds the fewest variable values that the module's validations and preconditions accept.
	Start inputs.InputSet
	// Found holds the errors that the evaluations have already revealed. A rule does not report their causes again.
	Found []issue.Issue
}

// NewModuleFacts gathers what the rules need to know about a module, including where each input is used.
func NewModuleFacts(tree *config.ModuleTree, module *search.ModuleSearchContext, coverage search.ArgumentCoverageByDeclaration, found []issue.Issue) *ModuleFacts {
	return &ModuleFacts{
		Tree:     tree,
		Space:    module.Space,
		Usage:    module.Space.FindInputUsage(module.Program, declarationsUsedByUnevaluatedCode(tree, module.Program)),
		Coverage: coverage,
		Program:  module.Program,
		Start:    module.Start.Inputs,
		Found:    slices.Clone(found),
	}
}

// RuleTarget is the resource, module call, variable, local value or output that a lint rule is applied to, together
// with the data about its module.
type RuleTarget struct {
	*ModuleFacts
	Object *eval.Declaration
	// Prober lets a lint rule evaluate the module with variable values of the rule's own choosing. The number of
	// evaluations is limited, and all the rules that are applied to this target share that limit.
	Prober *search.EvaluatorWithAttemptLimit
}

// addNonEmptyValueForInput returns a copy of set in which the given input has a non-empty sample value. If the input
// has no such value to try, set is returned unchanged.
func (t RuleTarget) addNonEmptyValueForInput(set inputs.InputSet, in *inputs.ModuleInput) inputs.InputSet {
	if choices := t.Space.NonEmptyValuesToTry(in); len(choices) > 0 {
		return set.CopyWithChoicesAdded(choices[0])
	}
	return set
}

// evaluatesWithoutError reports whether an argument or block is evaluated under the given variable values, and does not fail.
func evaluatesWithoutError(target RuleTarget, node *eval.ExprOrBlockNode, set inputs.InputSet) bool {
	result := target.Prober.Evaluate(set)
	return result.DidEvaluateNode(node) && !slices.ContainsFunc(result.Faults, func(fault issue.Fault) bool { return fault.Node == node })
}

// faultThatCertainlyOccursIn returns the error that an argument or block has under the given variable values, in an instance that is
// certain to exist.
func faultThatCertainlyOccursIn(target RuleTarget, node *eval.ExprOrBlockNode, set inputs.InputSet) (issue.Fault, bool) {
	for _, fault := range target.Prober.Evaluate(set).Faults {
		if fault.Node == node && !fault.Uncertain {
			return fault, true
		}
	}
	return issue.Fault{}, false
}

// applyCheckToEachArgumentAndBlock takes a function that checks one argument or block. It returns a function that runs
// that check on every argument and block of a resource, module call or other declaration.
func applyCheckToEachArgumentAndBlock(check func(RuleTarget, *eval.ExprOrBlockNode) []issue.Issue) func(RuleTarget) []issue.Issue {
	return func(target RuleTarget) (issues []issue.Issue) {
		for node := range target.Object.AllArgumentsAndNestedBlocks() {
			issues = append(issues, check(target, node)...)
		}
		return issues
	}
}

// isAlreadyReported reports whether the evaluations have revealed an error or a warning that fits the description.
func (m *ModuleFacts) isAlreadyReported(fits func(issue.Issue) bool) bool {
	return slices.ContainsFunc(m.Found, func(found issue.Issue) bool {
		return found.Severity != finding.Note && (fits(found) || slices.ContainsFunc(found.Repeats, fits))
	})
}

// newWarningAtArgumentOrBlock returns a warning that is located at an argument or block.
func newWarningAtArgumentOrBlock(kind finding.Kind, node *eval.ExprOrBlockNode, set inputs.InputSet, summary, detail string) issue.Issue {
	found := newWarningAtSourceRange(kind, node.Owner, node.Path, node.Range, set, summary, detail)
	found.Node = node
	return found
}

// newWarningAtSourceRange returns a warning that has no argument or block to point at, such as one about an argument
// that a resource lacks.
func newWarningAtSourceRange(
	kind finding.Kind,
	object *eval.Declaration,
	path string,
	at hcl.Range,
	set inputs.InputSet,
	summary, detail string,
) issue.Issue {
	return issue.Issue{
		Object: object, Inputs: set, Severity: finding.Warning,
		Fault: issue.Fault{
			FaultKey: issue.FaultKey{Kind: kind, Range: at, Label: path},
			Reporter: issue.ByRule, Path: path, Summary: summary, Messages: []string{detail},
		},
	}
}

// failedValidationReadsUnrelatedInput reports whether a test was rejected by a validation or precondition that reads a
// variable which the tested argument (node) does not read. If so, the test might pass with another value of that
// unrelated variable, so a lint rule must draw no conclusion about the argument from the rejection.
func failedValidationReadsUnrelatedInput(target RuleTarget, node *eval.ExprOrBlockNode, result *search.DeclarationEvaluationResult) bool {
	own := target.Space.DependenciesOfExpression(node).InputsRead()
	return slices.ContainsFunc(target.Space.DependenciesOfArgumentsAndBlocks(result.RefusedBy...).InputsRead(), func(in *inputs.ModuleInput) bool {
		return !slices.ContainsFunc(own, func(read *inputs.ModuleInput) bool { return read.IsNestedInOrEqualTo(in) })
	})
}
