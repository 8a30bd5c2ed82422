package upgrade

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// In this package, a caller is a combination of values for the variables of the earlier revision.

// inputSetsFromExamplesAndUser returns the caller who sets as little as possible, followed by the user's own values and the examples.
func (c *Comparison) inputSetsFromExamplesAndUser() []inputs.InputSet {
	callers := []inputs.InputSet{c.earlier.Module.Start.Inputs}
	for _, supplied := range c.earlier.Module.Supplied {
		callers = append(callers, supplied.Inputs)
	}
	return callers
}

// inputSetsThatCreateResource returns callers for whom a declaration of the earlier revision has one instance, and several.
func (c *Comparison) inputSetsThatCreateResource(object *eval.Declaration) (callers []inputs.InputSet) {
	for ; object != nil; object = object.Module.Call {
		if object.Repetition == nil {
			continue
		}
		for _, presence := range []eval.ValuePresence{eval.Present, eval.Several} {
			if caller, seen := c.earlier.Coverage.SmallestInputsThatSetOrUnsetArgument(object.Repetition, presence); seen {
				callers = append(callers, caller)
			}
		}
	}
	return callers
}

// earlierValuesFor takes inputs of the current revision. It returns the values that the earlier revision suggests for
// those inputs and for the objects around them, including their earlier defaults.
func (c *Comparison) earlierValuesFor(read []*inputs.ModuleInput) (choices []*inputs.InputValueChoice) {
	var considered []*inputs.ModuleInput
	for _, in := range read {
		for ; in != nil && !slices.Contains(considered, in); in = in.Parent {
			considered = append(considered, in)
			if before := c.earlier.space.CounterpartOf(in); before != nil {
				choices = slices.Concat(choices, c.earlier.space.DefaultValueAsTestInput(before), before.Choices)
			}
		}
	}
	return slices.DeleteFunc(choices, (*inputs.InputValueChoice).IsNullThatModuleNeverChecksFor)
}

// inputSetsWithEachValueAdded returns the callers that people wrote. They are followed by callers that add one or two of earlierValues
// to the least caller, or to one of bases. currentValues holds further single values, for inputs of the current revision.
func (c *Comparison) inputSetsWithEachValueAdded(bases []inputs.InputSet, earlierValues, currentValues []*inputs.InputValueChoice) []inputs.InputSet {
	callers := c.inputSetsFromExamplesAndUser()
	bases = append([]inputs.InputSet{callers[0]}, bases...)
	for _, base := range bases {
		most := len(callers) + maxCallersPerQuestion/len(bases)
		for caller := range base.CopiesWithUpToTwoChoicesAdded(earlierValues) {
			if len(callers) > most {
				break
			}
			callers = append(callers, caller)
		}
	}
	for _, value := range currentValues {
		before := c.earlier.space.CounterpartOf(value.Input)
		if before != nil && !value.IsEdgeCaseModuleNeverChecksFor() && (value.Value.Type().IsPrimitiveType() || before.Type.Equals(value.Input.Type)) {
			callers = append(callers, bases[len(bases)-1].CopyWithChoicesAdded(c.earlier.space.NewGeneratedValueChoice(before, value.Value)))
		}
	}
	return callers
}

// inCurrentRevision returns a caller's values as inputs of the current revision. ok is false if the caller chooses a value
// for a variable that was removed. Such a caller fails for that reason alone.
func (c *Comparison) inCurrentRevision(caller inputs.InputSet) (set inputs.InputSet, ok bool) {
	ok = !slices.ContainsFunc(caller, func(choice *inputs.InputValueChoice) bool {
		return c.current.byAddress[choice.Input.Variable.Address] == nil
	})
	return c.current.space.InputSetOfCaller(c.earlier.space.VariableValuesPassedByModuleCaller(caller), inputs.Generated), ok
}

// toValuesPassedByCaller is the reverse of inCurrentRevision. ok is false if the inputs set a variable that the earlier revision lacks, or
// hold one of the user's secrets.
func (c *Comparison) toValuesPassedByCaller(set inputs.InputSet) (caller inputs.InputSet, ok bool) {
	ok = !set.HoldsSecret() && !slices.ContainsFunc(set, func(choice *inputs.InputValueChoice) bool {
		return c.earlier.byAddress[choice.Input.Variable.Address] == nil
	})
	origin := inputs.Generated
	if set.HasValueFromOrigin(inputs.Unexpected) {
		origin = inputs.Unexpected
	}
	return c.earlier.space.InputSetOfCaller(c.current.space.VariableValuesPassedByModuleCaller(set), origin), ok
}

// isAcceptedByEarlierConditions reports whether a caller passes the earlier revision's types, validations and preconditions.
func (c *Comparison) isAcceptedByEarlierConditions(caller inputs.InputSet) bool {
	result := c.earlier.prober.EvaluateDeclaration(nil, caller)
	return !result.Refused && !result.Undecided
}

// earlierRevisionHadNoError reports whether the whole earlier revision gives no error for a caller. It overlooks a provider's error about a
// value that was made up for a required variable, because a real caller has a suitable value there.
func (c *Comparison) earlierRevisionHadNoError(caller inputs.InputSet) bool {
	if !c.isAcceptedByEarlierConditions(caller) {
		return false
	}
	return !slices.ContainsFunc(c.earlier.errorsIn(c.earlier.Module.Program.Objects, caller), func(found issue.Issue) bool {
		isInEveryRun := slices.ContainsFunc(c.earlier.Issues, func(known issue.Issue) bool {
			return known.FaultKey == found.FaultKey && known.ByDefault && known.NoteReason == issue.GeneratedValue
		})
		return !isInEveryRun || found.Kind != finding.InvalidValue
	})
}

// errorsIn returns the errors that a caller of the module certainly gets from the given declarations.
func (r revisionUnderTest) errorsIn(declarations []*eval.Declaration, set inputs.InputSet) (found []issue.Issue) {
	for _, object := range declarations {
		if object.Kind == eval.Variable {
			continue
		}
		for _, fault := range r.prober.EvaluateAndValidateWithProvider(object, set).Faults {
			if fault.MakesTerraformFail() && !fault.Uncertain && !fault.OnlyAsRoot {
				found = append(found, issue.Issue{Fault: fault, Object: object})
			}
		}
	}
	return found
}

// minimiseInputsThatShowChange removes from a caller every value that is not needed for isAffected to stay true.
func (c *Comparison) minimiseInputsThatShowChange(caller inputs.InputSet, isAffected func(inputs.InputSet) bool) inputs.InputSet {
	smaller := c.earlier.prober.MinimiseInputSet(caller, func(candidate inputs.InputSet) bool {
		return c.isAcceptedByEarlierConditions(candidate) && isAffected(candidate)
	})
	if len(smaller) < len(caller) && c.earlierRevisionHadNoError(smaller) {
		return smaller
	}
	return caller
}
