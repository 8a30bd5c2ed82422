package rules

import (
	"fmt"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

var omittedCommonInput = Rule{
	Name:  finding.RuleOmittedCommonInput,
	Doc:   "A resource or module call is not given a variable, such as `tags`, that nearly all the others get.",
	check: checkCommonVariableNotPassedOn,
}

// givenPerOmission is how many resources or module calls must be passed a variable, for each one that is not,
// before the omission is reported.
const givenPerOmission = 4

// ownArguments are the arguments that identify or describe a single resource. It is normal to pass such a variable
// to some resources and not to others.
var ownArguments = []string{"name", "name_prefix", "description", "id", "type", "enabled"}

func checkCommonVariableNotPassedOn(target RuleTarget) []issue.Issue {
	variable := target.Space.InputForRootVariable(target.Object)
	if variable == nil || variable.IsDeprecated() || slices.Contains(ownArguments, variable.Name) {
		return nil
	}
	var given, omitted []*eval.Object
	others := 0
	for _, object := range target.Object.Module.SortedObjects() {
		at := slices.IndexFunc(object.Nodes, func(node *eval.Node) bool { return node.Name == variable.Name })
		switch {
		case !takesArgument(object, variable.Name):
		case at < 0:
			omitted = append(omitted, object)
		case slices.ContainsFunc(target.Space.DependenciesOf(object.Nodes[at]).InputsSupplyingContent(), func(in *inputs.Input) bool { return in.IsNestedInOrEqualTo(variable) }):
			given = append(given, object)
		default:
			others++
		}
	}
	if len(given) < givenPerOmission*len(omitted) || others > len(given) {
		return nil
	}
	var issues []issue.Issue
	for _, object := range omitted {
		issues = append(issues, newObjectIssue(finding.InputIgnored, object, variable.Name, object.Range, inputsShowingVariableNotPassedOn(target, object, variable),
			fmt.Sprintf("%s is not given %s", object.Address, variable.Address()),
			fmt.Sprintf("It accepts the argument %s but does not set it. %d other resources or module calls here set that argument from %s, for example %s.", variable.Name, len(given), variable.Address(), given[0].Address)))
	}
	return issues
}

// takesArgument reports whether a managed resource or a child module accepts an argument with this name. Data
// sources do not count, because there the argument would be a filter.
func takesArgument(object *eval.Object, name string) bool {
	if object.Child != nil {
		variable := object.Child.Config.Variables[name]
		return variable != nil && !variable.Deprecated
	}
	field := object.Schema.Field(name)
	if field == nil || !object.HasMode(addrs.Managed) || field.IsBlock || field.Deprecated {
		return false
	}
	return field.Optional || field.Required
}

func inputsShowingVariableNotPassedOn(target RuleTarget, object *eval.Object, variable *inputs.Input) inputs.InputSet {
	var set inputs.InputSet
	if object.Repetition != nil {
		set, _ = target.Coverage.SmallestInputsGivingState(object.Repetition, eval.Present)
	}
	return target.withNonEmptyValueFor(set, variable)
}
