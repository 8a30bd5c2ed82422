package rules

import (
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// unforwardedKey finds a module call that hands nearly every key of an untyped input to the child's
// variable of that name, but leaves one out. No type refuses that key, so a caller's value is lost.
var unforwardedKey = Rule{
	Name:  finding.RuleUnforwardedKey,
	Doc:   "A module call hands on nearly every key of an untyped input, but leaves one out.",
	check: checkUnforwardedKey,
}

const (
	// With fewer forwarded keys than minForwarded, a call is a choice of options and no mirror of the child.
	minForwarded = 4
	// A mirror forwards at least this many keys for each variable that it leaves out.
	forwardedPerOmission = 4
)

func checkUnforwardedKey(target Target) []issue.Issue {
	call := target.Object
	if !target.inRoot() || call.Child == nil {
		return nil
	}
	holder, forwarded := mirroredInput(target)
	var omitted []*eval.Object
	for _, address := range slices.Sorted(maps.Keys(call.Child.Objects)) {
		if variable := call.Child.Objects[address]; variable.Kind == eval.Variable && variable.Argument == nil {
			omitted = append(omitted, variable)
		}
	}
	if forwarded < max(minForwarded, forwardedPerOmission*len(omitted)) {
		return nil
	}
	var issues []issue.Issue
	for _, variable := range omitted {
		if holder.Part(variable.Name) != nil || isKeptForOldCallers(variable.Variable) {
			continue
		}
		ty := variable.Variable.Type
		if !ty.IsPrimitiveType() {
			ty = cty.String
		}
		set, _ := target.Coverage.Seed(call.Nodes[0])
		issues = append(issues, newObjectIssue(finding.InputIgnored, call, variable.Name, call.Range, set.With(target.Space.WithKey(holder, variable.Name, ty)),
			fmt.Sprintf("%s is not given %s", call.Address, variable.Name),
			fmt.Sprintf("The call hands %d keys of %s to the child's variables of the same names, but not %s. A caller who sets it gets no error, and no effect.",
				forwarded, holder.Address(), variable.Name)))
	}
	return issues
}

// mirroredInput returns the untyped input of which the call forwards the most keys by name, and their number.
func mirroredInput(target Target) (holder *inputs.Input, forwarded int) {
	counts := map[*inputs.Input]int{}
	for _, argument := range target.Object.Nodes {
		for _, in := range target.Space.Of(argument).Unchanged() {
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
