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
	check: checkResourcesMissingCommonVariable,
}

// givenPerOmission decides when a variable, such as var.tags, is passed to so many resources that leaving it out looks
// like a mistake. For each resource or module call that does not receive the variable, there must be at least this
// many that do.
const givenPerOmission = 4

// ownArguments lists the names of arguments that identify or describe a single resource. A variable with one of these
// names is normally passed to only some resources, so this rule does not report it.
var ownArguments = []string{"name", "name_prefix", "description", "id", "type", "enabled"}

func checkResourcesMissingCommonVariable(target RuleTarget) []issue.Issue {
	variable := target.Space.InputForRootVariable(target.Object)
	if variable == nil || variable.IsDeprecated() || slices.Contains(ownArguments, variable.Name) {
		return nil
	}
	var given, omitted []*eval.Declaration
	others := 0
	for _, object := range target.Object.Module.SortedDeclarations() {
		at := slices.IndexFunc(object.Nodes, func(node *eval.ExprOrBlockNode) bool { return node.Name == variable.Name })
		switch {
		case !resourceOrModuleAcceptsArgument(object, variable.Name):
		case at < 0:
			omitted = append(omitted, object)
		case slices.ContainsFunc(target.Space.DependenciesOfArgumentsAndBlocks(object.Nodes[at]).InputsFlowingIntoValue(), func(in *inputs.ModuleInput) bool { return in.IsNestedInOrEqualTo(variable) }):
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
		issues = append(
			issues,
			newWarningAtSourceRange(
				finding.InputIgnored,
				object,
				variable.Name,
				object.Range,
				inputsShowingResourceIgnoresVariable(target, object, variable),
				fmt.Sprintf("%s is not given %s", object.Address, variable.Address()),
				fmt.Sprintf(
					"It accepts the argument %s but does not set it. %d other resources or module calls here set that argument from %s, for example %s.",
					variable.Name,
					len(given),
					variable.Address(),
					given[0].Address,
				),
			),
		)
	}
	return issues
}

// resourceOrModuleAcceptsArgument reports whether a managed resource or a child module accepts an argument with this
// name. It returns false for a data source, whose arguments filter a query instead of configuring anything.
func resourceOrModuleAcceptsArgument(object *eval.Declaration, name string) bool {
	if object.Child != nil {
		variable := object.Child.Config.Variables[name]
		return variable != nil && !variable.Deprecated
	}
	field := object.Schema.Field(name)
	if field == nil || !object.HasResourceMode(addrs.Managed) || field.IsBlock || field.Deprecated {
		return false
	}
	return field.Optional || field.Required
}

func inputsShowingResourceIgnoresVariable(target RuleTarget, resourceOrModuleCall *eval.Declaration, variable *inputs.ModuleInput) inputs.InputSet {
	var set inputs.InputSet
	if resourceOrModuleCall.Repetition != nil {
		set, _ = target.Coverage.SmallestInputsThatSetOrUnsetArgument(resourceOrModuleCall.Repetition, eval.Present)
	}
	return target.addNonEmptyValueForInput(set, variable)
}
