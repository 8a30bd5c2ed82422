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

// maxRequired limits how many variables requireVariablesWithBreakingEmptyDefault may find, because finding each one
// takes a validation of the whole module.
const maxRequired = 16

// requireVariablesWithBreakingEmptyDefault finds the variables whose empty default breaks the module, such as a
// name that defaults to "" only so that `create = false` needs no other inputs. It gives each a working value for
// the rest of the search, and returns a note for each one that the user has not set.
func requireVariablesWithBreakingEmptyDefault(prober *BudgetedEvaluator, module *ModuleSearchContext, start inputs.InputSet) []issue.Issue {
	var notes []issue.Issue
	for range maxRequired {
		prober.renewBudgetForMinimising()
		variable, broken := unsetVariableFixingMostFaults(module.Space, faultsWithDefaultValues(prober, module.Program, start), start, prober)
		if variable == nil {
			break
		}
		note := broken.first
		note.Inputs = start.With(module.Space.NewChoice(variable, variable.Default))
		note.DemoteToNote(issue.DemotionReason(fmt.Sprintf("%s is required in practice: the module fails with its empty default. The rest of the module was checked with a value for it", variable.Address())))
		if !isSetByUser(module, variable) {
			notes = append(notes, note)
		}
		module.Space.TreatVariableAsRequired(broken.remedy)
	}
	return notes
}

func faultsWithDefaultValues(prober *BudgetedEvaluator, program *eval.Program, start inputs.InputSet) []issue.Issue {
	var found []issue.Issue
	for _, object := range program.Objects {
		if object.Kind == eval.Variable || prober.mustStopEvaluating() {
			continue
		}
		for _, fault := range prober.Validate(object, start).Faults {
			if fault.MakesTerraformFail() && !fault.Uncertain && fault.Kind != finding.Conflict && !fault.LacksCompanionArgument() {
				found = append(found, issue.Issue{Fault: fault, Object: object})
			}
		}
	}
	return found
}

// emptyDefaultFaults describes the faults that one variable's empty default causes: the first of them, their
// number, and a value that removes the first.
type emptyDefaultFaults struct {
	first  issue.Issue
	remedy *inputs.ValueChoice
	faults int
}

// unsetVariableFixingMostFaults returns the unset variable that removes the most faults when it is given a value,
// or nil.
func unsetVariableFixingMostFaults(space *inputs.SearchSpace, faults []issue.Issue, start inputs.InputSet, prober *BudgetedEvaluator) (*inputs.Input, emptyDefaultFaults) {
	var best *inputs.Input
	broken := map[*inputs.Input]emptyDefaultFaults{}
	for _, found := range faults {
		for _, variable := range space.DependenciesOf(found.InvolvedNodes()...).UnsetInputs(start) {
			if !variable.MayBeRequiredDespiteDefault() || !mayBeCausedByUnsetVariable(found.Fault, variable) {
				continue
			}
			remedy := findValueThatRemovesFault(prober, space, found, start, variable)
			if remedy == nil {
				continue
			}
			sum, seen := broken[variable]
			if !seen {
				sum = emptyDefaultFaults{first: found, remedy: remedy}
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

// mayBeCausedByUnsetVariable reports whether a fault may simply mean that the caller has to set the variable. Two
// faults are the module's own mistake instead: a default of the wrong type for its argument, and reading from a
// null list or object for an argument that the provider does not require.
func mayBeCausedByUnsetVariable(fault issue.Fault, variable *inputs.Input) bool {
	if fault.Summary == "Incorrect attribute value type" {
		return false
	}
	return !fault.IsCausedByNullValue() || variable.HasStringType() || isRequiredByProvider(fault.Node)
}

func isRequiredByProvider(node *eval.Node) bool {
	if node.Field == nil {
		return false
	}
	isRequired := node.Field.Required || node.Field.MinItems > 0
	blocksAreRequired := node.Parent == nil || isRequiredByProvider(node.Parent)
	return isRequired && blocksAreRequired
}

// findValueThatRemovesFault returns a value for an input that removes a fault, or nil. If no value is fully
// accepted, it returns one that the provider rejects for a different reason, since a real caller would know a valid
// value.
func findValueThatRemovesFault(prober *BudgetedEvaluator, space *inputs.SearchSpace, found issue.Issue, set inputs.InputSet, in *inputs.Input) *inputs.ValueChoice {
	var partial *inputs.ValueChoice
	for _, choice := range space.NonEmptyChoices(in, replacementValuesSuggestedByError(found.Fault)...) {
		if prober.mustStopEvaluating() {
			break
		}
		result := prober.reevaluateObjectForFault(found.Object, found.Fault, set.With(choice))
		again, remains := result.findFault(found.FaultKey)
		removesResource := result.Instances == 0 && !result.DidEvaluateNode(found.Node)
		fillsBlank := isBlankText(found.Value) && !isBlankText(again.Value)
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

func isBlankText(value cty.Value) bool {
	return value != cty.NilVal && value.RawEquals(cty.StringVal(""))
}

var commonNumbers = []string{"1", "100", "3600"}

// replacementValuesSuggestedByError returns values that the provider may accept in place of a rejected one: any
// that its error messages suggest, and a few common ones.
func replacementValuesSuggestedByError(fault issue.Fault) []string {
	values := []string{"true"}
	for _, message := range fault.Messages {
		values = append(values, refusal.SuggestedValues(message)...)
	}
	return append(values, commonNumbers...)
}

func isSetByUser(module *ModuleSearchContext, variable *inputs.Input) bool {
	return slices.ContainsFunc(module.Supplied, func(supplied UserOrExampleInputs) bool {
		return supplied.ByUser && slices.ContainsFunc(supplied.Inputs, func(choice *inputs.ValueChoice) bool { return choice.Input == variable })
	})
}
