package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// unwiredTwin is the lint rule for two nearly identical resources or module calls, of which only one is created at a
// time. Modules contain such pairs because a lifecycle block cannot be conditional. The rule reports a variable that is
// passed to one of the two and was forgotten in the other.
var unwiredTwin = Rule{
	Name:     finding.RuleUnwiredTwin,
	Doc:      "Two resources or module calls are almost identical, and only one is created at a time. One uses an input that the other does not.",
	rootOnly: true,
	check:    checkArgumentMissingFromSimilarResource,
}

// minIdentical is how many arguments must be written identically in two resources for the resources to count as copies
// of each other. A single identical argument, such as the name, is often a coincidence.
const minIdentical = 2

// identicalPerExtra is a ratio that helps to decide whether one resource is a copy of another. For each argument that
// only the resource being checked sets from a variable, the two resources must have this many identical arguments. With
// fewer, the resources are assumed to differ on purpose.
const identicalPerExtra = 20

func checkArgumentMissingFromSimilarResource(target RuleTarget) []issue.Issue {
	object := target.Object
	if object.Repetition == nil {
		return nil
	}
	whenOn, exists := target.Coverage.SmallestInputsThatSetOrUnsetArgument(object.Repetition, eval.Present)
	if !exists {
		return nil
	}
	var issues []issue.Issue
	for _, twin := range object.Module.SortedDeclarations() {
		if twin == object || !haveSameResourceTypeOrModuleSource(object, twin) || !hasMostlyIdenticalArguments(target, twin) ||
			!resourcesAreNeverCreatedTogether(target, twin, whenOn) {
			continue
		}
		for _, node := range argumentsOnlyInSimilarResource(object, twin) {
			set, lost := findInputUsedOnlyBySimilarResource(target, node, whenOn)
			if lost == nil || slices.ContainsFunc(issues, func(found issue.Issue) bool { return found.Path == node.Path }) {
				continue
			}
			issues = append(issues, newWarningAtSourceRange(
				finding.InputIgnored,
				object,
				node.Path,
				object.Range,
				set,
				fmt.Sprintf("%s is not given %s", object.Address, node.Path),
				fmt.Sprintf(
					"With these inputs it is created instead of its near copy %s, which sets %s from %s. So that value has no effect.",
					twin.Address,
					node.Path,
					lost.Address(),
				),
			))
		}
	}
	return issues
}

func haveSameResourceTypeOrModuleSource(a, b *eval.Declaration) bool {
	if a.Child != nil && b.Child != nil {
		return b.Repetition != nil && a.Module.Config.Calls[a.Name].Source == b.Module.Config.Calls[b.Name].Source
	}
	return b.Repetition != nil && a.Schema != nil && a.Schema == b.Schema
}

func argumentsAndBlocksByPath(resourceOrModuleCall *eval.Declaration) map[string]*eval.ExprOrBlockNode {
	byPath := map[string]*eval.ExprOrBlockNode{}
	for node := range resourceOrModuleCall.AllArgumentsAndNestedBlocks() {
		if node != resourceOrModuleCall.Repetition {
			byPath[node.Path] = node
		}
	}
	return byPath
}

// hasMostlyIdenticalArguments reports whether most arguments of the resource being checked are written exactly as they
// are in otherResource.
func hasMostlyIdenticalArguments(target RuleTarget, otherResource *eval.Declaration) bool {
	twins := argumentsAndBlocksByPath(otherResource)
	var identical, arguments, extras int
	for path, node := range argumentsAndBlocksByPath(target.Object) {
		isOutermost := node.Parent == nil || twins[node.Parent.Path] != nil
		if twins[path] == nil && isOutermost && len(target.Space.DependenciesOfArgumentsAndBlocks(node).InputsFlowingIntoValue()) > 0 {
			extras++
		}
		if node.Role != eval.Argument {
			continue
		}
		arguments++
		if twins[path] != nil && target.Tree.SourceWithoutFormatting(node.Range) == target.Tree.SourceWithoutFormatting(twins[path].Range) {
			identical++
		}
	}
	// If fewer than two thirds of the arguments are the same, the two resources are taken to differ on purpose.
	isMostlyIdentical := 3*identical >= 2*arguments
	return identical >= minIdentical && isMostlyIdentical && identical >= identicalPerExtra*extras
}

// resourcesAreNeverCreatedTogether reports whether the resource being checked and otherResource are each created under
// some variable values, but were never both created under any of the values that were tried.
func resourcesAreNeverCreatedTogether(target RuleTarget, otherResource *eval.Declaration, inputsCreatingTarget inputs.InputSet) bool {
	whenTwinOn, exists := target.Coverage.SmallestInputsThatSetOrUnsetArgument(otherResource.Repetition, eval.Present)
	return exists &&
		!slices.ContainsFunc(
			[]inputs.InputSet{
				inputsCreatingTarget,
				whenTwinOn,
				inputsCreatingTarget.CopyWithChoicesAdded(whenTwinOn...),
				whenTwinOn.CopyWithChoicesAdded(inputsCreatingTarget...),
			},
			func(set inputs.InputSet) bool {
				return target.Prober.Evaluate(set).Instances > 0 && target.Prober.EvaluateDeclaration(otherResource, set).Instances > 0
			},
		)
}

// argumentsOnlyInSimilarResource returns the arguments and blocks that similarResource has and resource lacks. If
// resource lacks a whole block, only the block is returned, and not the arguments inside it.
func argumentsOnlyInSimilarResource(resource, similarResource *eval.Declaration) []*eval.ExprOrBlockNode {
	own := argumentsAndBlocksByPath(resource)
	return slices.DeleteFunc(slices.Collect(similarResource.AllArgumentsAndNestedBlocks()), func(node *eval.ExprOrBlockNode) bool {
		isInMissingBlock := node.Parent != nil && own[node.Parent.Path] == nil
		return node == similarResource.Repetition || own[node.Path] != nil || isInMissingBlock || ignoresChangesTo(resource, node.Path)
	})
}

// ignoresChangesTo reports whether a resource's ignore_changes lists an argument, a block around it or a part of it. The
// resource then lacks that argument on purpose, because something else manages it.
func ignoresChangesTo(resource *eval.Declaration, argumentPath string) bool {
	if resource.Resource == nil {
		return false
	}
	return slices.ContainsFunc(resource.Resource.IgnoreChanges, func(entry hcl.Traversal) bool {
		var names []string
		for _, step := range entry {
			if attribute, isAttribute := step.(hcl.TraverseAttr); isAttribute {
				names = append(names, attribute.Name)
			}
		}
		ignored := strings.Join(names, ".") + "."
		return strings.HasPrefix(ignored, argumentPath+".") || strings.HasPrefix(argumentPath+".", ignored)
	})
}

// findInputUsedOnlyBySimilarResource looks for a variable that is silently ignored when the module creates one of two
// nearly identical resources. target is the resource that is created. similarResourceArgument is an argument that only
// the other resource has. The function returns a variable that this argument reads and that no created resource uses,
// together with variable values that demonstrate the problem.
func findInputUsedOnlyBySimilarResource(
	target RuleTarget,
	similarResourceArgument *eval.ExprOrBlockNode,
	inputsCreatingTarget inputs.InputSet,
) (reproduction inputs.InputSet, ignoredInput *inputs.ModuleInput) {
	switches := target.Space.DependenciesOfArgumentsAndBlocks(target.Object.Repetition, similarResourceArgument.Owner.Repetition).InputsRead()
	for _, in := range target.Space.DependenciesOfArgumentsAndBlocks(similarResourceArgument).InputsFlowingIntoValue() {
		choices := target.Space.NonEmptyValuesToTry(in)
		if len(choices) == 0 || in.IsDeprecated() ||
			slices.ContainsFunc(switches, func(other *inputs.ModuleInput) bool { return other.IsNestedInOrEqualTo(in) }) {
			continue
		}
		set := inputsCreatingTarget.CopyWithChoicesAdded(choices[0])
		isLive := func(reader *eval.ExprOrBlockNode) bool {
			return reader.Owner.Kind == eval.Resource && target.Prober.EvaluateDeclaration(reader.Owner, set).DidEvaluateNode(reader)
		}
		if target.Prober.Evaluate(set).Instances > 0 && !slices.ContainsFunc(target.Usage.NodesReadingInput(in), isLive) {
			return set, in
		}
	}
	return nil, nil
}
