package rules

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/check/issue"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// bypassedFallback finds a try or a lookup that was written for an attribute which may be missing, although the variable's
// type makes that attribute null. The mistake often arises when a variable of type `any` is given an object type.
var bypassedFallback = Rule{
	Name:     finding.RuleBypassedFallback,
	Doc:      "The fallback of a `try` or a `lookup` is not used, because an input that is left out is null and not missing.",
	rootOnly: true,
	check:    applyCheckToEachArgumentAndBlock(checkFallbackBypassedByNull),
}

func checkFallbackBypassedByNull(target RuleTarget, node *eval.ExprOrBlockNode) (issues []issue.Issue) {
	for _, bypassed := range target.Space.BypassedFallbacks(node) {
		in := bypassed.Input
		failsOnThatNull := func(found issue.Issue) bool {
			reads := target.Space.DependenciesOfArgumentsAndBlocks(found.InvolvedArgumentsAndBlocks()...).InputsRead()
			return slices.Contains(reads, in) && (found.IsCausedByNullValue() || found.Kind == finding.MissingRequired)
		}
		if target.isAlreadyReported(failsOnThatNull) {
			continue
		}
		set, matters := findInputsWhereFallbackMatters(target, node, bypassed)
		if !matters {
			continue
		}
		found := newWarningAtArgumentOrBlock(
			finding.InputIgnored, node, set,
			fmt.Sprintf("The fallback for %s is not used", in.Address()),
			fmt.Sprintf(
				"If a caller leaves out %s, it is null. Reading a null is no error, so %s returns null and not its fallback. "+
					"Make the fallback the input's default, or test the input for null.",
				in.Address(), bypassed.Function,
			),
		)
		found.Range = bypassed.Range
		found.Label = "fallback for " + in.Address()
		found.Cause = "bypassed fallbacks in " + in.Variable.Address
		if bypassed.Fallback != cty.NilVal && compare.IsNullOrZeroValue(bypassed.Fallback) {
			found.DowngradeSeverityToNote(issue.EmptyFallback)
		}
		isSame := func(other issue.Issue) bool { return other.Label == found.Label }
		if !slices.ContainsFunc(issues, isSame) {
			issues = append(issues, found)
		}
	}
	return issues
}

// findInputsWhereFallbackMatters returns variable values that leave an input out, and under which the argument would have
// another value if the fallback were used. matters is false if the expression deals with the null in some other way.
func findInputsWhereFallbackMatters(target RuleTarget, node *eval.ExprOrBlockNode, bypassed inputs.BypassedFallback) (set inputs.InputSet, matters bool) {
	in := bypassed.Input
	set, reached := target.Coverage.FirstInputsThatReachedArgument(node)
	if !reached {
		return nil, false
	}
	set = target.Space.WithEnclosingObjectGivenAndInputLeftOut(set, in)
	withFallback := target.addNonEmptyValueForInput(set, in)
	if bypassed.Fallback != cty.NilVal {
		withFallback = set.CopyWithChoicesAdded(target.Space.NewGeneratedValueChoice(in, bypassed.Fallback))
	}
	actual := target.Prober.Evaluate(set).ResultsPerInstanceOf(node)
	intended := target.Prober.Evaluate(withFallback).ResultsPerInstanceOf(node)
	if len(actual) == 0 || len(intended) == 0 || actual[0].State == eval.Failed {
		return nil, false
	}
	if bypassed.Fallback == cty.NilVal {
		// The fallback's value is not known here, so a sample stood in for it. Only a null result proves a difference.
		return set, actual[0].State == eval.Absent && intended[0].State != eval.Absent
	}
	return set, actual[0].Value.IsWhollyKnown() && actual[0].Value.Hash != intended[0].Value.Hash
}
