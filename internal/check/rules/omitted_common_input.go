package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

var omittedCommonInput = Rule{
	Name:  finding.RuleOmittedCommonInput,
	Doc:   "A resource, data source or module call is not given a variable, such as `tags` or `region`, that nearly all the others get.",
	check: checkResourcesMissingCommonVariable,
}

// givenPerOmission decides when a variable, such as var.tags, is passed to so many resources that leaving it out looks
// like a mistake. For each resource or module call that does not receive the variable, there must be at least this
// many that do.
const givenPerOmission = 4

// minGivenForDataSource is the least number of resources that must be given a setting such as the region, before a data
// source without that setting is reported. The bar is low, because such a data source looks in the wrong place.
const minGivenForDataSource = 2

// ownArguments lists the names of arguments that identify or describe a single resource. A variable with one of these
// names is normally passed to only some resources, so this rule does not report it.
var ownArguments = []string{"name", "name_prefix", "description", "id", "type", "enabled"}

func checkResourcesMissingCommonVariable(target RuleTarget) []issue.Issue {
	variable := target.Space.InputForRootVariable(target.Object)
	if variable == nil || variable.IsDeprecated() || slices.Contains(ownArguments, variable.Name) {
		return nil
	}
	issues := findBlocksWithoutArgument(target, variable, variable.Name)
	if setting, isID := strings.CutSuffix(variable.Name, "_id"); isID && target.Object.Module.Config.Variables[setting] == nil {
		// A variable such as project_id is for the argument project. Only a data source is held to that looser match.
		issues = append(issues, slices.DeleteFunc(findBlocksWithoutArgument(target, variable, setting), func(found issue.Issue) bool {
			return !found.Object.HasResourceMode(addrs.Data)
		})...)
	}
	return issues
}

func findBlocksWithoutArgument(target RuleTarget, variable *inputs.ModuleInput, argument string) []issue.Issue {
	var given, omitted, omittedByData []*eval.Declaration
	others := 0
	for _, object := range target.Object.Module.SortedDeclarations() {
		at := slices.IndexFunc(object.Nodes, func(node *eval.ExprOrBlockNode) bool { return node.Name == argument })
		switch {
		case !resourceOrModuleAcceptsArgument(object, argument):
		case at < 0 && ignoresChangesTo(object, argument):
		case at < 0 && object.HasResourceMode(addrs.Data):
			omittedByData = append(omittedByData, object)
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
	if len(given) >= max(minGivenForDataSource, len(omittedByData)) {
		omitted = append(omitted, omittedByData...)
	}
	var issues []issue.Issue
	for _, object := range omitted {
		detail := fmt.Sprintf(
			"It accepts the argument %s but does not set it. %d other blocks here set that argument from %s, for example %s.",
			argument, len(given), variable.Address(), given[0].Address,
		)
		summary := fmt.Sprintf("%s is not given %s", object.Address, variable.Address())
		set := inputsShowingResourceIgnoresVariable(target, object, variable)
		found := newWarningAtSourceRange(finding.InputIgnored, object, argument, object.Range, set, summary, detail)
		if object.HasResourceMode(addrs.Data) {
			found.Messages[0] += fmt.Sprintf(" So this data source is read with the %s of the provider block, which may be another one.", argument)
			found.Cause = "data sources without " + variable.Address()
		}
		issues = append(issues, found)
	}
	return issues
}

// resourceOrModuleAcceptsArgument reports whether a resource or a child module accepts an argument with this name. Most
// arguments of a data source filter a query. So for a data source, only an argument that overrides the setting of the same
// name in the provider block counts, as region and project do.
func resourceOrModuleAcceptsArgument(object *eval.Declaration, name string) bool {
	if object.Child != nil {
		variable := object.Child.Config.Variables[name]
		return variable != nil && !variable.Deprecated
	}
	field := object.Schema.Field(name)
	overridesProvider := object.HasResourceMode(addrs.Data) && object.ProviderSchema.Field(name) != nil
	if field == nil || field.IsBlock || field.Deprecated || !object.HasResourceMode(addrs.Managed) && !overridesProvider {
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
