package rules

import (
	"fmt"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// unwiredTwin looks at twins: two nearly identical resources or module calls of which only one exists at a time.
// It reports an input that one twin uses and the other lacks. Modules have twins because a lifecycle block cannot
// be conditional.
var unwiredTwin = Rule{
	Name:     finding.RuleUnwiredTwin,
	Doc:      "A resource or module call stands in for a near copy of itself, but lacks an input that the copy gets.",
	rootOnly: true,
	check:    checkArgumentMissingFromSimilarResource,
}

// minIdentical is how many arguments two resources must have written identically to count as copies of each other.
// A single match, such as the name, is often chance.
const minIdentical = 2

// identicalPerExtra is how many identical arguments a resource must share with its near copy for each input-fed
// argument that only it has. With fewer, the two are taken to differ on purpose.
const identicalPerExtra = 20

func checkArgumentMissingFromSimilarResource(target RuleTarget) []issue.Issue {
	object := target.Object
	if object.Repetition == nil {
		return nil
	}
	whenOn, exists := target.Coverage.SmallestInputsGivingState(object.Repetition, eval.Present)
	if !exists {
		return nil
	}
	var issues []issue.Issue
	for _, twin := range object.Module.SortedObjects() {
		if twin == object || !haveSameTypeOrSource(object, twin) || !hasMostlyIdenticalArguments(target, twin) || !areMutuallyExclusive(target, twin, whenOn) {
			continue
		}
		for _, node := range argumentsOnlyInSimilarResource(object, twin) {
			set, lost := inputIgnoredWhileTargetExists(target, node, whenOn)
			if lost == nil || slices.ContainsFunc(issues, func(found issue.Issue) bool { return found.Path == node.Path }) {
				continue
			}
			issues = append(issues, newObjectIssue(finding.InputIgnored, object, node.Path, object.Range, set,
				fmt.Sprintf("%s is not given %s", object.Address, node.Path),
				fmt.Sprintf("With these inputs it is created instead of its near copy %s, which sets %s from %s. So that value reaches nothing.", twin.Address, node.Path, lost.Address())))
		}
	}
	return issues
}

func haveSameTypeOrSource(a, b *eval.Object) bool {
	if a.Child != nil && b.Child != nil {
		return b.Repetition != nil && a.Module.Config.Calls[a.Name].Source == b.Module.Config.Calls[b.Name].Source
	}
	return b.Repetition != nil && a.Schema != nil && a.Schema == b.Schema
}

func nodesByPath(object *eval.Object) map[string]*eval.Node {
	byPath := map[string]*eval.Node{}
	for node := range object.AllNodes() {
		if node != object.Repetition {
			byPath[node.Path] = node
		}
	}
	return byPath
}

// hasMostlyIdenticalArguments reports whether most arguments of the target resource are written exactly as in twin.
func hasMostlyIdenticalArguments(target RuleTarget, twin *eval.Object) bool {
	twins := nodesByPath(twin)
	var identical, arguments, extras int
	for path, node := range nodesByPath(target.Object) {
		isOutermost := node.Parent == nil || twins[node.Parent.Path] != nil
		if twins[path] == nil && isOutermost && len(target.Space.DependenciesOf(node).InputsSupplyingContent()) > 0 {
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

// areMutuallyExclusive reports whether the target resource and twin each exist under some inputs, but never both
// under the inputs that were tried.
func areMutuallyExclusive(target RuleTarget, twin *eval.Object, whenOn inputs.InputSet) bool {
	whenTwinOn, exists := target.Coverage.SmallestInputsGivingState(twin.Repetition, eval.Present)
	return exists && !slices.ContainsFunc([]inputs.InputSet{whenOn, whenTwinOn, whenOn.With(whenTwinOn...), whenTwinOn.With(whenOn...)}, func(set inputs.InputSet) bool {
		return target.Prober.Evaluate(set).Instances > 0 && target.Prober.EvaluateObject(twin, set).Instances > 0
	})
}

// argumentsOnlyInSimilarResource returns the arguments and blocks that twin has and object lacks. For a missing
// block, it leaves out the block's contents.
func argumentsOnlyInSimilarResource(object, twin *eval.Object) []*eval.Node {
	own := nodesByPath(object)
	return slices.DeleteFunc(slices.Collect(twin.AllNodes()), func(node *eval.Node) bool {
		isInMissingBlock := node.Parent != nil && own[node.Parent.Path] == nil
		return node == twin.Repetition || own[node.Path] != nil || isInMissingBlock
	})
}

// inputIgnoredWhileTargetExists returns an input that feeds node, an argument of the target's near copy, but that
// reaches no resource while the target exists instead of that copy. It also returns an input set that shows this.
func inputIgnoredWhileTargetExists(target RuleTarget, node *eval.Node, whenOn inputs.InputSet) (inputs.InputSet, *inputs.Input) {
	switches := target.Space.DependenciesOf(target.Object.Repetition, node.Owner.Repetition).InputsRead()
	for _, in := range target.Space.DependenciesOf(node).InputsSupplyingContent() {
		choices := target.Space.NonEmptyChoices(in)
		if len(choices) == 0 || in.IsDeprecated() || slices.ContainsFunc(switches, func(other *inputs.Input) bool { return other.IsNestedInOrEqualTo(in) }) {
			continue
		}
		set := whenOn.With(choices[0])
		isLive := func(reader *eval.Node) bool {
			return reader.Owner.Kind == eval.Resource && target.Prober.EvaluateObject(reader.Owner, set).DidEvaluateNode(reader)
		}
		if target.Prober.Evaluate(set).Instances > 0 && !slices.ContainsFunc(target.Usage.NodesReadingInput(in), isLive) {
			return set, in
		}
	}
	return nil, nil
}
