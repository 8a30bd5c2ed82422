package rules

import (
	"fmt"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// unforwardedKey finds a module call that passes nearly every key of an untyped input to the child's variable with
// the same name, but leaves one out. No type rejects the missing key, so a caller's value for it is silently lost.
var unforwardedKey = Rule{
	Name:     finding.RuleUnforwardedKey,
	Doc:      "A module call hands on nearly every key of an untyped input, but leaves one out.",
	rootOnly: true,
	check:    checkKeyNotPassedToChildModule,
}

const (
	// minForwarded is how many keys a module call must pass on before it is assumed to be meant to pass on all of
	// them.
	minForwarded = 4
	// forwardedPerOmission is how many keys a module call must pass on for each of the child's variables that it
	// leaves out, before an omission is reported.
	forwardedPerOmission = 4
)

func checkKeyNotPassedToChildModule(target RuleTarget) []issue.Issue {
	call := target.Object
	if call.Child == nil {
		return nil
	}
	holder, forwarded := inputWithMostKeysPassedToChild(target)
	omitted := slices.DeleteFunc(call.Child.SortedObjects(), func(object *eval.Object) bool {
		return object.Kind != eval.Variable || object.Argument != nil
	})
	if forwarded < max(minForwarded, forwardedPerOmission*len(omitted)) {
		return nil
	}
	var issues []issue.Issue
	for _, variable := range omitted {
		if holder.ChildNamed(variable.Name) != nil || isKeptForOldCallers(variable.Variable) {
			continue
		}
		set, _ := target.Coverage.FirstInputsThatEvaluateNode(call.Nodes[0])
		issues = append(issues, newObjectIssue(finding.InputIgnored, call, variable.Name, call.Range, set.With(target.Space.ChoiceWithUndeclaredAttribute(holder, variable.Name, variable.Variable.Type)),
			fmt.Sprintf("%s is not given %s", call.Address, variable.Name),
			fmt.Sprintf("The call passes %d keys of %s to the child module's variables with the same names, but not %s. A caller who sets it gets no error, and no effect.",
				forwarded, holder.Address(), variable.Name)))
	}
	return issues
}

// inputWithMostKeysPassedToChild returns the untyped input from which a module call passes the most keys to
// arguments with the same names, and the number of those keys.
func inputWithMostKeysPassedToChild(target RuleTarget) (holder *inputs.Input, forwarded int) {
	counts := map[*inputs.Input]int{}
	for _, argument := range target.Object.Nodes {
		for _, in := range target.Space.DependenciesOf(argument).InputsPassedUnchanged() {
			if in.Name != argument.Name || in.Parent == nil || in.Parent.Type.IsObjectType() {
				continue
			}
			counts[in.Parent]++
			if counts[in.Parent] > forwarded {
				holder, forwarded = in.Parent, counts[in.Parent]
			}
		}
	}
	return holder, forwarded
}
