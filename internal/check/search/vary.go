package search

import (
	"math/rand/v2"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

const (
	// maxTriples limits how many combinations of three input values are tried for one argument. If an argument has more
	// such combinations than this, none of them is tried.
	maxTriples = 300
	// randomAttempts is how many random combinations of variable values are tried for one argument or block, when
	// simpler tests have never made the argument non-null or have never switched the block on or off. This many
	// attempts nearly always succeed, even if the argument depends on six conditions at once.
	randomAttempts = 150
	// When a random combination of variable values is built, each possible value is included with the probability
	// oddsOfChoice. The value false is included with the lower probability oddsOfFalse, because most flags are off by
	// default and need to be turned on.
	oddsOfChoice, oddsOfFalse = 0.6, 0.25
)

// tryEachValueAffectingArgument tests the resource with each variable value that can affect an argument or block, one
// value at a time. It also queues jobs that will later test combinations of those values.
func (e *inputCombinationExplorer) tryEachValueAffectingArgument(node *eval.ExprOrBlockNode, inputsReachingArgument inputs.InputSet) {
	choices := e.space.InputValuesToTryForArgument(node)
	if len(choices) == 0 {
		return
	}
	seed := e.prober.MinimiseInputSet(inputsReachingArgument, func(smaller inputs.InputSet) bool { return e.prober.Evaluate(smaller).DidEvaluateNode(node) })
	if repaired := e.prober.AddInputsUntilArgumentEvaluates(seed, node); len(repaired) > len(seed) {
		seed = repaired
		e.tryInputSet(seed)
	}
	for _, choice := range choices {
		if e.prober.ReachedAttemptLimit() {
			return
		}
		set := seed.CopyWithChoicesAdded(choice)
		if result := e.tryInputSet(set); result != nil && !choice.IsEdgeCaseModuleNeverChecksFor() && weightedCountOfEvaluationErrors(result, node) > 0 {
			e.tryInputSet(e.prober.AddInputsUntilArgumentEvaluates(set, node))
		}
	}
	e.scheduleTryingValueCombinations(node, seed, slices.DeleteFunc(slices.Clone(choices), (*inputs.InputValueChoice).IsNullThatModuleNeverChecksFor))
}

func (e *inputCombinationExplorer) scheduleTryingValueCombinations(node *eval.ExprOrBlockNode, baseInputs inputs.InputSet, choices []*inputs.InputValueChoice) {
	if !baseInputs.HasValueFromOrigin(inputs.Unexpected) {
		expected := slices.DeleteFunc(slices.Clone(choices), (*inputs.InputValueChoice).IsEdgeCaseModuleNeverChecksFor)
		e.schedule(pairsForOneNode, func() { e.tryValueCombinationsOfSize(baseInputs, nil, expected, 2) })
	}
	e.schedule(unexpectedPairs, func() { e.tryValueCombinationsOfSize(baseInputs, nil, choices, 2) })
	e.schedule(manyAtOnce, func() { e.tryRandomInputsToSetOrUnsetArgument(node, baseInputs, choices) })
	if n := len(choices); n*(n-1)*(n-2)/6 <= maxTriples {
		e.schedule(triples, func() { e.tryValueCombinationsOfSize(baseInputs, nil, choices, 3) })
	}
}

// tryValueCombinationsOfSize tries every way of adding a fixed number of compatible values from choices to baseInputs.
// The parameter size is that number, and pickedSoFar holds the values that the outer recursive calls
// have already taken.
func (e *inputCombinationExplorer) tryValueCombinationsOfSize(baseInputs, pickedSoFar inputs.InputSet, choices []*inputs.InputValueChoice, size int) {
	if len(pickedSoFar) == size {
		e.tryInputSet(baseInputs.CopyWithChoicesAdded(pickedSoFar...))
		return
	}
	for i := 0; i < len(choices) && !e.prober.ReachedAttemptLimit(); i++ {
		if pickedSoFar.IsCompatibleWith(choices[i]) {
			e.tryValueCombinationsOfSize(baseInputs, pickedSoFar.CopyWithChoicesAdded(choices[i]), choices[i+1:], size)
		}
	}
}

// tryRandomInputsToSetOrUnsetArgument looks for variable values that get an argument set, or a block turned on or off,
// when trying pairs of values did not achieve that. It sets many variables at once at random. The random generator has
// a fixed seed, so that every run gives the same result.
func (e *inputCombinationExplorer) tryRandomInputsToSetOrUnsetArgument(node *eval.ExprOrBlockNode, baseInputs inputs.InputSet, choices []*inputs.InputValueChoice) {
	choices = slices.DeleteFunc(slices.Clone(choices), func(choice *inputs.InputValueChoice) bool {
		return choice.IsEdgeCaseModuleNeverChecksFor() && choice.Input.Type != cty.DynamicPseudoType
	})
	if len(choices) <= 2 {
		return
	}
	random := rand.New(rand.NewPCG(uint64(len(choices)), 0))
	for attempt := 0; attempt < randomAttempts && !e.hasSeenArgumentSetOrBlockToggled(node) && !e.prober.ReachedAttemptLimit(); attempt++ {
		set := addRandomSubsetOfChoices(baseInputs, choices, random)
		for _, visit := range e.prober.Evaluate(set).Visits {
			if visit.Node == node && !e.coverage.argumentEverHadValuePresence(node, visit.State) {
				e.recordWhetherArgumentWasSet(visit, set)
				e.tryInputSet(e.coverage.examples[argumentSetOrUnsetOutcome{node, visit.State}])
			}
		}
	}
}

// hasSeenArgumentSetOrBlockToggled reports whether the tests so far have exercised an argument or block. For an
// ordinary argument, it returns true if some test gave the argument a value. For a count, a for_each or a dynamic
// block, it returns true if one test produced instances and another test produced none.
func (e *inputCombinationExplorer) hasSeenArgumentSetOrBlockToggled(node *eval.ExprOrBlockNode) bool {
	sawUnsetIfNeeded := node.Role == eval.Argument || e.coverage.argumentEverHadValuePresence(node, eval.Absent)
	return e.coverage.ArgumentWasEverSet(node) && sawUnsetIfNeeded
}

func addRandomSubsetOfChoices(set inputs.InputSet, choices []*inputs.InputValueChoice, random *rand.Rand) inputs.InputSet {
	for _, i := range random.Perm(len(choices)) {
		odds := oddsOfChoice
		if choices[i].Value.RawEquals(cty.False) {
			odds = oddsOfFalse
		}
		if random.Float64() < odds {
			set = set.CopyWithChoicesAdded(choices[i])
		}
	}
	return set
}

// tryUserInputsWithOneValueChanged tries the user's own variable values with one value changed at a time.
func (e *inputCombinationExplorer) tryUserInputsWithOneValueChanged(supplied inputs.InputSet) {
	for node := range e.prober.Target.AllArgumentsAndNestedBlocks() {
		for _, choice := range e.space.InputValuesToTryForArgument(node) {
			if !choice.IsEdgeCaseModuleNeverChecksFor() && !e.prober.ReachedAttemptLimit() {
				e.tryInputSet(supplied.CopyWithChoicesAdded(choice))
			}
		}
	}
}

// testSetAndUnsetForEachArgumentPair tests the arguments of a resource two at a time, because most of a provider's
// validation rules concern two arguments. Earlier tests have found variable values for outcomes such as "argument x is
// set" and "argument y is null". This method combines the values for every two such outcomes.
//
// The list of outcomes grows during testing, so the method may be called again. outcomesAlreadyPaired is the number of
// outcomes that an earlier call has already combined with each other.
func (e *inputCombinationExplorer) testSetAndUnsetForEachArgumentPair(outcomesAlreadyPaired int) {
	states := e.coverage.states
	// pairAll tests every pair of arguments. It starts with the pairs whose two arguments are in the same block,
	// because those are the most likely to conflict with or require each other.
	pairAll := func(unexpected bool) {
		for _, siblings := range []bool{true, false} {
			for i := outcomesAlreadyPaired; i < len(states) && !e.prober.ReachedAttemptLimit(); i++ {
				for _, other := range states[:i] {
					if (states[i].node.Parent == other.node.Parent) == siblings {
						e.tryMergedInputsForTwoArguments(states[i], other, unexpected)
					}
				}
			}
		}
	}
	pairAll(false)
	e.schedule(unexpectedPairs, func() { pairAll(true) })
	if len(e.coverage.states) > len(states) {
		e.schedule(pairsOfStates, func() { e.testSetAndUnsetForEachArgumentPair(len(states)) })
	}
}

// needsExtraInputsToSetOrUnsetArgument takes an outcome such as "argument x is null". It reports whether producing that
// outcome takes more variable values than are needed just to have the argument evaluated. Two kinds of outcome are not
// worth testing further and always give false: an evaluation error, and an outcome that needs a null which the module
// never checks for.
func (e *inputCombinationExplorer) needsExtraInputsToSetOrUnsetArgument(outcome argumentSetOrUnsetOutcome) bool {
	example := e.coverage.examples[outcome]
	return outcome.state != eval.Failed && !e.coverage.seeds[outcome.node].IsSupersetOf(example) &&
		!slices.ContainsFunc(example, (*inputs.InputValueChoice).IsNullThatModuleNeverChecksFor)
}

// tryMergedInputsForTwoArguments tests a resource with variable values that should produce two outcomes at once, such
// as "argument x is set" and "argument y is null". It merges the values that are known to produce each outcome.
//
// Some outcomes need an edge case, such as a null that the module never checks for. If onlyEdgeCases is true, the
// method tests only pairs with such an outcome, and otherwise it skips those pairs. This lets the caller
// test them last.
func (e *inputCombinationExplorer) tryMergedInputsForTwoArguments(one, other argumentSetOrUnsetOutcome, onlyEdgeCases bool) {
	a := e.coverage.examples[one]
	b := e.coverage.examples[other]
	holdsUnexpected := a.HasValueFromOrigin(inputs.Unexpected) || b.HasValueFromOrigin(inputs.Unexpected)
	if one.node == other.node || holdsUnexpected != onlyEdgeCases || !e.needsExtraInputsToSetOrUnsetArgument(one) ||
		!e.needsExtraInputsToSetOrUnsetArgument(other) ||
		e.prober.ReachedAttemptLimit() {
		return
	}
	set := a.CopyWithChoicesAdded(b...)
	if !set.IsSupersetOf(a) {
		return
	}
	if result := e.tryInputSet(set); result != nil && !result.Succeeded() && !onlyEdgeCases {
		e.tryInputSet(e.prober.AddInputsUntilArgumentEvaluates(set, one.node))
	}
}
