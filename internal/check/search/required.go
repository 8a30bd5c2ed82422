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

// maxRequired limits how many variables requireInPractice may find, because finding each one takes a validation of
// the whole module.
const maxRequired = 16

// requireInPractice finds the variables whose empty default breaks the module, such as a name that defaults to ""
// only so that `create = false` needs no other inputs. It gives each a working value for the rest of the search,
// and returns a note for each one that the user has not set.
func requireInPractice(prober *Prober, module *Module, start inputs.Set) []issue.Issue {
	var notes []issue.Issue
	for range maxRequired {
		prober.renewReserve()
		variable, broken := mostNeededVariable(module.Space, faultsByDefault(prober, module.Program, start), start, prober)
		if variable == nil {
			break
		}
		note := broken.first
		note.Inputs = start.With(module.Space.NewChoice(variable, variable.Default))
		note.Demote(issue.NoteReason(fmt.Sprintf("%s is required in practice: the module fails with its empty default. The rest of the module was checked with a value for it", variable.Address())))
		if !isSetByUser(module, variable) {
			notes = append(notes, note)
		}
		module.Space.Require(broken.remedy)
	}
	return notes
}

func faultsByDefault(prober *Prober, program *eval.Program, start inputs.Set) []issue.Issue {
	var found []issue.Issue
	for _, object := range program.Objects {
		if object.Kind == eval.Variable || prober.stopped() {
			continue
		}
		for _, fault := range prober.Validate(object, start).Faults {
			if fault.StopsEngine() && !fault.Uncertain && fault.Kind != finding.Conflict && !fault.LacksCompanionArgument() {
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
	remedy *inputs.Choice
	faults int
}

// mostNeededVariable returns the unset variable that removes the most faults when it is given a value, or nil.
func mostNeededVariable(space *inputs.Space, faults []issue.Issue, start inputs.Set, prober *Prober) (*inputs.Input, emptyDefaultFaults) {
	var best *inputs.Input
	broken := map[*inputs.Input]emptyDefaultFaults{}
	for _, found := range faults {
		for _, variable := range space.DependenciesOf(found.Nodes()...).UnsetInputs(start) {
			if !variable.MayBeRequired() || !mayBeMissingInput(found.Fault, variable) {
				continue
			}
			remedy := findRemedy(prober, space, found, start, variable)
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

// mayBeMissingInput reports whether a fault may simply mean that the caller has to set the variable. Two faults
// are the module's own mistake instead: a default of the wrong type for its argument, and reading from a null list
// or object for an argument that the provider does not require.
func mayBeMissingInput(fault issue.Fault, variable *inputs.Input) bool {
	if fault.Summary == "Incorrect attribute value type" {
		return false
	}
	return !fault.IsAboutNull() || variable.IsText() || isRequiredByProvider(fault.Node)
}

func isRequiredByProvider(node *eval.Node) bool {
	if node.Field == nil {
		return false
	}
	isRequired := node.Field.Required || node.Field.MinItems > 0
	blocksAreRequired := node.Parent == nil || isRequiredByProvider(node.Parent)
	return isRequired && blocksAreRequired
}

// findRemedy returns a value for an input that removes a fault, or nil. If no value is fully accepted, it returns
// one that the provider rejects for a different reason, since a real caller would know a valid value.
func findRemedy(prober *Prober, space *inputs.Space, found issue.Issue, set inputs.Set, in *inputs.Input) *inputs.Choice {
	var partial *inputs.Choice
	for _, choice := range space.NonEmptyChoices(in, valuesInMessage(found.Fault)...) {
		if prober.stopped() {
			break
		}
		result := prober.retryObject(found.Object, found.Fault, set.With(choice))
		again, remains := result.findFault(found.Key)
		removesResource := result.Instances == 0 && !result.Reaches(found.Node)
		fillsBlank := isBlankText(found.Value) && !isBlankText(again.Value)
		switch {
		case result.Refused || removesResource:
		case !remains && !slices.ContainsFunc(result.Faults, func(other issue.Fault) bool { return other.Node == found.Node && other.StopsEngine() }):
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

// valuesInMessage returns values that the provider may accept in place of a rejected one: any that its error
// messages suggest, and a few common ones.
func valuesInMessage(fault issue.Fault) []string {
	values := []string{"true"}
	for _, message := range fault.Messages {
		values = append(values, refusal.SuggestedValues(message)...)
	}
	return append(values, commonNumbers...)
}

func isSetByUser(module *Module, variable *inputs.Input) bool {
	return slices.ContainsFunc(module.Supplied, func(supplied Supplied) bool {
		return supplied.ByUser && slices.ContainsFunc(supplied.Inputs, func(choice *inputs.Choice) bool { return choice.Input == variable })
	})
}
