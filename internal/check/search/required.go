package search

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/refusal"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// maxRequired limits the search for variables that are declared with an empty default, such as "" or null, but that
// make the module fail unless they are set. At most this many such variables are identified, because finding each one
// takes a validation of the whole module.
const maxRequired = 16

// markVariablesRequiredIfDefaultFails finds the variables whose empty default breaks the module, and gives each a
// working sample value in all later tests. An example is a name that defaults to "" only so that a caller with
// `create = false` can leave it out. For each such variable that the user has not set, the function returns an issue of
// the lowest severity.
func markVariablesRequiredIfDefaultFails(evaluator *EvaluatorWithAttemptLimit, module *ModuleSearchContext, startingInputs inputs.InputSet) []issue.Issue {
	var notes []issue.Issue
	for range maxRequired {
		evaluator.allowExtraAttemptsForShrinkingInputs()
		variable, broken := unsetVariableCausingMostFaults(
			module.Space,
			faultsWithDefaultValues(evaluator, module.Program, startingInputs),
			startingInputs,
			evaluator,
		)
		if variable == nil {
			break
		}
		note := broken.first
		note.Inputs = startingInputs.CopyWithChoicesAdded(module.Space.NewGeneratedValueChoice(variable, variable.Default))
		note.DowngradeSeverityToNote(
			issue.SeverityDowngradeReason(
				fmt.Sprintf(
					"the module fails as soon as %s is left at its empty default, so every caller must already be setting it. The rest of the module was checked with a value for it",
					variable.Address(),
				),
			),
		)
		if !isSetByUser(module, variable) {
			notes = append(notes, note)
		}
		module.Space.TreatVariableAsRequired(broken.remedy)
	}
	return notes
}

func faultsWithDefaultValues(evaluator *EvaluatorWithAttemptLimit, program *eval.CompiledModuleTree, startingInputs inputs.InputSet) []issue.Issue {
	var found []issue.Issue
	for _, object := range program.Objects {
		if object.Kind == eval.Variable || evaluator.mustStopEvaluating() {
			continue
		}
		for _, fault := range evaluator.EvaluateAndValidateWithProvider(object, startingInputs).Faults {
			if fault.MakesTerraformFail() && !fault.Uncertain && fault.Kind != finding.Conflict && !fault.IsMissingCoRequiredArgument() {
				found = append(found, issue.Issue{Fault: fault, Object: object})
			}
		}
	}
	return found
}

// faultsCausedByEmptyDefault describes the errors that occur when one variable is left at its empty default. It holds
// the first of those errors, a value for the variable that fixes that first error, and the total number of errors.
type faultsCausedByEmptyDefault struct {
	first  issue.Issue
	remedy *inputs.InputValueChoice
	faults int
}

// unsetVariableCausingMostFaults looks at the variables that are left at an empty default, and returns the one for
// which setting a value fixes the most faults. It returns nil if setting a variable fixes none.
func unsetVariableCausingMostFaults(
	space *inputs.SearchSpace,
	faults []issue.Issue,
	startingInputs inputs.InputSet,
	evaluator *EvaluatorWithAttemptLimit,
) (*inputs.ModuleInput, faultsCausedByEmptyDefault) {
	var best *inputs.ModuleInput
	broken := map[*inputs.ModuleInput]faultsCausedByEmptyDefault{}
	for _, found := range faults {
		for _, variable := range space.DependenciesOfArgumentsAndBlocks(found.InvolvedArgumentsAndBlocks()...).OptionalInputsLeftUnset(startingInputs) {
			if !variable.MayBeRequiredDespiteDefault() || !mayBeCausedByUnsetVariable(found.Fault, variable) {
				continue
			}
			if isInOptionalDynamicBlockOverInput(variable, found.Node, space, startingInputs) {
				continue
			}
			remedy := findValueThatRemovesFault(evaluator, space, found, startingInputs, variable)
			if remedy == nil {
				continue
			}
			sum, seen := broken[variable]
			if !seen {
				sum = faultsCausedByEmptyDefault{first: found, remedy: remedy}
			}
			sum.faults++
			broken[variable] = sum
			if best == nil || sum.faults > broken[best].faults {
				best = variable
			}
		}
	}
	return best, broken[best]
}

// mayBeCausedByUnsetVariable reports whether an error may simply mean that the module's caller has to set the variable.
// It returns false for these two errors, which are mistakes in the module:
//
//   - The variable's default has the wrong type for the argument.
//   - The module reads from a null list or object in order to compute an argument that is optional in the provider.
func mayBeCausedByUnsetVariable(fault issue.Fault, variable *inputs.ModuleInput) bool {
	if fault.Summary == "Incorrect attribute value type" {
		return false
	}
	return !fault.IsCausedByNullValue() || variable.HasStringType() || isRequiredByProvider(fault.Node)
}

// isInOptionalDynamicBlockOverInput reports whether an argument lies in a dynamic block that the provider does not require, and
// that iterates over the input, or over a variable that contains it, although the caller left that out. The empty
// default is then meant to leave the block out, so a failure inside the block is a mistake in the module.
func isInOptionalDynamicBlockOverInput(input *inputs.ModuleInput, argument *eval.ExprOrBlockNode, space *inputs.SearchSpace, set inputs.InputSet) bool {
	if argument == nil || argument.Parent == nil {
		return false
	}
	block := argument.Parent
	if block.Role != eval.DynamicBlock || block.Field == nil || isRequiredByProvider(block) {
		return false
	}
	return slices.ContainsFunc(space.DependenciesOfExpression(block).OptionalInputsLeftUnset(set), input.IsNestedInOrEqualTo)
}

func isRequiredByProvider(node *eval.ExprOrBlockNode) bool {
	if node.Field == nil {
		return false
	}
	isRequired := node.Field.Required || node.Field.MinItems > 0
	blocksAreRequired := node.Parent == nil || isRequiredByProvider(node.Parent)
	return isRequired && blocksAreRequired
}

// findValueThatRemovesFault returns a value for a variable with which the given error no longer occurs, or nil if it
// finds none. It prefers a value that leaves the argument with no error at all. Otherwise it accepts a value that only
// replaces the error with a different one. Such a value still shows that the variable causes the given error.
func findValueThatRemovesFault(
	evaluator *EvaluatorWithAttemptLimit,
	space *inputs.SearchSpace,
	found issue.Issue,
	set inputs.InputSet,
	in *inputs.ModuleInput,
) *inputs.InputValueChoice {
	var partial *inputs.InputValueChoice
	for _, choice := range space.NonEmptyValuesToTry(in, replacementValuesSuggestedByError(found.Fault)...) {
		if evaluator.mustStopEvaluating() {
			break
		}
		result := evaluator.reevaluateDeclarationToReproduceFault(found.Object, found.Fault, set.CopyWithChoicesAdded(choice))
		again, remains := result.findFault(found.FaultKey)
		removesResource := result.Instances == 0 && !result.DidEvaluateNode(found.Node)
		fillsBlank := isEmptyString(found.Value) && !isEmptyString(again.Value)
		switch {
		case result.Refused || removesResource:
		case !remains && !slices.ContainsFunc(result.Faults, func(other issue.Fault) bool { return other.Node == found.Node && other.MakesTerraformFail() }):
			return choice
		case !remains || fillsBlank:
			partial = cmp.Or(partial, choice)
		}
	}
	return partial
}

func isEmptyString(value cty.Value) bool {
	return value != cty.NilVal && value.RawEquals(cty.StringVal(""))
}

var commonNumbers = []string{"1", "100", "3600"}

// replacementValuesSuggestedByError returns values that the provider may accept in place of a value that it rejected.
// These are the values that the provider's error messages suggest, and a few common ones such as "true" and "1".
func replacementValuesSuggestedByError(fault issue.Fault) []string {
	values := []string{"true"}
	for _, message := range fault.Messages {
		values = append(values, refusal.ValuesSuggestedByError(message)...)
	}
	return append(values, commonNumbers...)
}

func isSetByUser(module *ModuleSearchContext, variable *inputs.ModuleInput) bool {
	return slices.ContainsFunc(module.Supplied, func(supplied UserOrExampleInputs) bool {
		return supplied.ByUser && slices.ContainsFunc(supplied.Inputs, func(choice *inputs.InputValueChoice) bool { return choice.Input == variable })
	})
}
