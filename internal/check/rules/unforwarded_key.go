package rules

import (
	"fmt"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// unforwardedKey finds a module call that passes nearly every key of a map or `any` variable on to the child module, as
// in `port = var.settings.port`, but forgets one of the child's variables. A caller can still set the forgotten key
// without any error, and the value is silently lost.
var unforwardedKey = Rule{
	Name:     finding.RuleUnforwardedKey,
	Doc:      "A module call hands on nearly every key of an untyped input, but leaves one out.",
	rootOnly: true,
	check:    checkKeyNotPassedToChildModule,
}

const (
	// minForwarded is how many keys of one variable a module call must pass to the child module before the rule assumes
	// that the author meant to pass all of them.
	minForwarded = 4
	// forwardedPerOmission is a ratio. A module call is reported for leaving out some of the child module's variables
	// only if it passes at least this many keys for each variable that it leaves out.
	forwardedPerOmission = 4
)

func checkKeyNotPassedToChildModule(target RuleTarget) []issue.Issue {
	call := target.Object
	if call.Child == nil {
		return nil
	}
	holder, forwarded := inputWithMostKeysPassedToChildModule(target)
	omitted := slices.DeleteFunc(call.Child.SortedDeclarations(), func(object *eval.Declaration) bool {
		return object.Kind != eval.Variable || object.Argument != nil
	})
	if forwarded < max(minForwarded, forwardedPerOmission*len(omitted)) {
		return nil
	}
	var issues []issue.Issue
	for _, variable := range omitted {
		if holder.ChildNamed(variable.Name) != nil || isDocumentedAsDeprecatedOrUnused(variable.Variable) {
			continue
		}
		set, _ := target.Coverage.FirstInputsThatReachedArgument(call.Nodes[0])
		issues = append(
			issues,
			newWarningAtSourceRange(
				finding.InputIgnored,
				call,
				variable.Name,
				call.Range,
				set.CopyWithChoicesAdded(target.Space.SampleObjectWithUndeclaredAttribute(holder, variable.Name, variable.Variable.Type)),
				fmt.Sprintf("%s is not given %s", call.Address, variable.Name),
				fmt.Sprintf(
					"The call passes %d keys of %s to the child module's variables with the same names, but not %s. A caller who sets it gets no error, and no effect.",
					forwarded,
					holder.Address(),
					variable.Name,
				),
			),
		)
	}
	return issues
}

// inputWithMostKeysPassedToChildModule finds the map or `any` variable whose keys a module call passes on most often.
// It counts the call's arguments of the form `port = var.settings.port`, in which the key has the argument's own name.
// It returns the variable with the highest count, here var.settings, and that count.
func inputWithMostKeysPassedToChildModule(target RuleTarget) (parentInput *inputs.ModuleInput, keyCount int) {
	counts := map[*inputs.ModuleInput]int{}
	for _, argument := range target.Object.Nodes {
		for _, in := range target.Space.DependenciesOfArgumentsAndBlocks(argument).InputsPassedUnchanged() {
			if in.Name != argument.Name || in.Parent == nil || in.Parent.Type.IsObjectType() {
				continue
			}
			counts[in.Parent]++
			if counts[in.Parent] > keyCount {
				parentInput, keyCount = in.Parent, counts[in.Parent]
			}
		}
	}
	return parentInput, keyCount
}
