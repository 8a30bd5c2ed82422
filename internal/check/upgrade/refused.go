package upgrade

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// findInputsThatAreNowRejected finds the callers whom a variable's type, a validation or a precondition now rejects.
func (c *Comparison) findInputsThatAreNowRejected() (found []issue.Issue) {
	for _, object := range c.current.Module.Program.Objects {
		variable := c.current.space.InputForRootVariable(object)
		if variable != nil && c.changed[object] && c.earlier.byAddress[object.Address] != nil {
			found = append(found, c.findInputsRejectedByNewType(variable)...)
		}
		for i, condition := range object.Conditions {
			governing := append(inputs.EnclosingBlockCountAndForEachNodes(condition), condition)
			if slices.ContainsFunc(governing, c.mayBehaveDifferently) {
				found = append(found, c.findInputsRejectedByValidation(condition, fmt.Sprint("condition ", i), governing)...)
			}
		}
	}
	return found
}

func (c *Comparison) findInputsRejectedByNewType(variable *inputs.ModuleInput) []issue.Issue {
	var choices []*inputs.InputValueChoice
	before := c.earlier.space.CounterpartOf(variable)
	for _, in := range before.SelfAndAllNestedInputs() {
		choices = slices.Concat(choices, c.earlier.space.DefaultValueAsTestInput(in), in.Choices, c.valuesOfOtherTypesFor(in))
	}
	choices = slices.DeleteFunc(choices, (*inputs.InputValueChoice).IsNullThatModuleNeverChecksFor)
	conversionError := func(caller inputs.InputSet) error {
		value, isGiven := c.earlier.space.VariableValuesPassedByModuleCaller(caller)[variable.Name]
		if !isGiven {
			return nil
		}
		_, err := eval.ConvertToVariableValue(variable.Variable.Variable, inputs.WithUntypedNulls(value))
		return err
	}
	isRefused := func(caller inputs.InputSet) bool { return conversionError(caller) != nil }
	caller, doubt, exists := c.findInputsWithLeastDoubt(c.inputSetsWithEachValueAdded(nil, choices, nil), isRefused, func(caller inputs.InputSet) issue.SeverityDowngradeReason {
		if isAboutContent.MatchString(conversionError(caller).Error()) {
			return c.reasonGeneratedValuesMayBeUnrealistic(caller, before.SelfAndAllNestedInputs())
		}
		return ""
	})
	if !exists {
		return nil
	}
	summary := fmt.Sprintf("The type of %s refuses a value that it took before", variable.Address())
	detail := fmt.Sprintf(`The earlier revision accepted these inputs. Now the caller fails with "Invalid value for input variable": %v.`, conversionError(caller))
	if c.earlier.space.VariableValuesPassedByModuleCaller(caller)[variable.Name].IsNull() {
		summary = variable.Address() + " no longer accepts null"
		detail = "The earlier revision accepted these inputs. The variable now has `nullable = false` and no default, so the caller's plan fails."
	}
	return []issue.Issue{downgradedToNoteIfInDoubt(newBreakingChange(variable.Variable, variable.Variable.Range, "type", caller, summary, detail), doubt)}
}

// isAboutContent matches the error for a string that cannot be converted, where another string could be.
var isAboutContent = regexp.MustCompile(`a (number|bool) is required`)

func (c *Comparison) findInputsRejectedByValidation(condition *eval.ExprOrBlockNode, label string, governing []*eval.ExprOrBlockNode) []issue.Issue {
	var read []*inputs.ModuleInput
	for _, node := range governing {
		read = append(read, c.current.space.DependenciesOfExpression(node).InputsRead()...)
	}
	refuses := func(set inputs.InputSet) bool {
		return slices.Contains(c.current.prober.EvaluateDeclaration(nil, set).RefusedBy, condition)
	}
	isRefused := func(caller inputs.InputSet) bool {
		set, ok := c.inCurrentRevision(caller)
		return ok && refuses(set)
	}
	doubtOf := func(caller inputs.InputSet) issue.SeverityDowngradeReason {
		// A made-up value is not the cause if the condition rejects any value in its place.
		set, _ := c.inCurrentRevision(caller)
		var suspects []*inputs.ModuleInput
		for _, in := range c.current.space.DependenciesOfExpression(condition).InputsRead() {
			before := c.earlier.space.CounterpartOf(in)
			if before != nil && !refuses(set.CopyWithChoicesAdded(c.current.space.AnyValueButNull(in))) {
				suspects = append(suspects, before)
			}
		}
		return c.reasonGeneratedValuesMayBeUnrealistic(caller, suspects)
	}
	readsNewRequiredVariable := slices.ContainsFunc(read, func(in *inputs.ModuleInput) bool {
		before := c.earlier.byAddress[in.Variable.Address]
		return in.Variable.Variable.Required() && (before == nil || !before.Variable.Required())
	})
	if readsNewRequiredVariable {
		// The callers fail before they get to this condition, and findChangedVariablesAndOutputs says so.
		return nil
	}
	bases := c.inputSetsThatCreateResource(c.earlier.byAddress[condition.Owner.Address])
	candidates := c.inputSetsWithEachValueAdded(bases, c.earlierValuesFor(read), c.current.space.InputValuesToTryForArgument(condition))
	candidates = append(candidates, c.inputSetsWithPunctuationInStrings(read)...)
	caller, doubt, exists := c.findInputsWithLeastDoubt(candidates, isRefused, doubtOf)
	if !exists {
		return nil
	}
	detail := "The earlier revision accepted these inputs, and this condition rejects them."
	if condition.ErrorMessage != "" {
		detail += " The caller gets this error: " + condition.ErrorMessage
	}
	found := newBreakingChange(condition.Owner, condition.Range, label, caller, condition.Owner.Address+" rejects inputs that were accepted before", detail)
	return []issue.Issue{downgradedToNoteIfInDoubt(found, doubt)}
}
