package search

import (
	"math/rand/v2"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

const (
	// maxTriples limits the combinations of three input values that are tried for one argument. If an argument has
	// more, none of them is tried.
	maxTriples = 300
	// randomAttempts is how many random input sets are tried to switch an argument on or off. It is nearly always
	// enough to satisfy six conditions at once.
	randomAttempts = 150
	// These are the odds that a random input set includes a candidate value. They are lower for false, because
	// most flags are off by default and need to be turned on.
	oddsOfChoice, oddsOfFalse = 0.6, 0.25
)

// tryEachChoiceAffectingNode tries each candidate input value that can affect an argument or block, and queues the
// combinations of those values for later.
func (e *inputExplorer) tryEachChoiceAffectingNode(node *eval.Node, example inputs.InputSet) {
	choices := e.space.ChoicesAffectingNode(node)
	if len(choices) == 0 {
		return
	}
	seed := e.prober.MinimiseInputSet(example, func(smaller inputs.InputSet) bool { return e.prober.Evaluate(smaller).DidEvaluateNode(node) })
	if repaired := e.prober.AddInputsUntilNodeEvaluates(seed, node); len(repaired) > len(seed) {
		seed = repaired
		e.tryInputSet(seed)
	}
	for _, choice := range choices {
		if e.prober.OutOfBudget() {
			return
		}
		set := seed.With(choice)
		if result := e.tryInputSet(set); result != nil && !choice.IsUnexpectedByModule() && scoreObstaclesToProviderValidation(result, node) > 0 {
			e.tryInputSet(e.prober.AddInputsUntilNodeEvaluates(set, node))
		}
	}
	e.scheduleCombinations(node, seed, slices.DeleteFunc(slices.Clone(choices), (*inputs.ValueChoice).IsNullThatModuleNeverTests))
}

func (e *inputExplorer) scheduleCombinations(node *eval.Node, seed inputs.InputSet, choices []*inputs.ValueChoice) {
	if !seed.HasValueFromOrigin(inputs.Unexpected) {
		expected := slices.DeleteFunc(slices.Clone(choices), (*inputs.ValueChoice).IsUnexpectedByModule)
		e.schedule(pairsForOneNode, func() { e.tryCombinations(seed, nil, expected, 2) })
	}
	e.schedule(unexpectedPairs, func() { e.tryCombinations(seed, nil, choices, 2) })
	e.schedule(manyAtOnce, func() { e.tryRandomInputsToToggleNode(node, seed, choices) })
	if n := len(choices); n*(n-1)*(n-2)/6 <= maxTriples {
		e.schedule(triples, func() { e.tryCombinations(seed, nil, choices, 3) })
	}
}

// tryCombinations tries the seed inputs with every combination of size candidate values that are compatible with
// each other.
// picked holds the values that the recursion has taken so far.
func (e *inputExplorer) tryCombinations(seed, picked inputs.InputSet, choices []*inputs.ValueChoice, size int) {
	if len(picked) == size {
		e.tryInputSet(seed.With(picked...))
		return
	}
	for i := 0; i < len(choices) && !e.prober.OutOfBudget(); i++ {
		if picked.IsCompatibleWith(choices[i]) {
			e.tryCombinations(seed, picked.With(choices[i]), choices[i+1:], size)
		}
	}
}

// tryRandomInputsToToggleNode looks for inputs that switch an argument or block on or off, where no pair of values
// did. It sets many inputs at once at random, with a fixed seed so that every run is the same.
func (e *inputExplorer) tryRandomInputsToToggleNode(node *eval.Node, seed inputs.InputSet, choices []*inputs.ValueChoice) {
	choices = slices.DeleteFunc(slices.Clone(choices), func(choice *inputs.ValueChoice) bool {
		return choice.IsUnexpectedByModule() && choice.Input.Type != cty.DynamicPseudoType
	})
	if len(choices) <= 2 {
		return
	}
	random := rand.New(rand.NewPCG(uint64(len(choices)), 0))
	for attempt := 0; attempt < randomAttempts && !e.hasSeenNodeToggled(node) && !e.prober.OutOfBudget(); attempt++ {
		set := withRandomChoices(seed, choices, random)
		for _, visit := range e.prober.Evaluate(set).Visits {
			if visit.Node == node && !e.coverage.wasSeenInState(node, visit.State) {
				e.recordNodeStateCoverage(visit, set)
				e.tryInputSet(e.coverage.examples[nodeAndValueState{node, visit.State}])
			}
		}
	}
}

// hasSeenNodeToggled reports whether the search has seen an argument set. For a count, a for_each or a dynamic
// block, it must have seen it both with and without instances.
func (e *inputExplorer) hasSeenNodeToggled(node *eval.Node) bool {
	sawUnsetIfNeeded := node.Role == eval.Argument || e.coverage.wasSeenInState(node, eval.Absent)
	return e.coverage.WasSeenWithValue(node) && sawUnsetIfNeeded
}

func withRandomChoices(set inputs.InputSet, choices []*inputs.ValueChoice, random *rand.Rand) inputs.InputSet {
	for _, i := range random.Perm(len(choices)) {
		odds := oddsOfChoice
		if choices[i].Value.RawEquals(cty.False) {
			odds = oddsOfFalse
		}
		if random.Float64() < odds {
			set = set.With(choices[i])
		}
	}
	return set
}

// tryUserInputsWithOneValueChanged tries the user's own variable values with one value changed at a time.
func (e *inputExplorer) tryUserInputsWithOneValueChanged(supplied inputs.InputSet) {
	for node := range e.prober.Target.AllNodes() {
		for _, choice := range e.space.ChoicesAffectingNode(node) {
			if !choice.IsUnexpectedByModule() && !e.prober.OutOfBudget() {
				e.tryInputSet(supplied.With(choice))
			}
		}
	}
}

// tryPairsOfArgumentStates combines the inputs that set or unset one argument with the inputs that set or unset
// another, because most provider rules concern two arguments. done is the number of recorded states that an earlier
// call has already paired.
func (e *inputExplorer) tryPairsOfArgumentStates(done int) {
	states := e.coverage.states
	// Arguments in the same block are the most likely to interact, so their pairs are tried first.
	pairAll := func(unexpected bool) {
		for _, siblings := range []bool{true, false} {
			for i := done; i < len(states) && !e.prober.OutOfBudget(); i++ {
				for _, other := range states[:i] {
					if (states[i].node.Parent == other.node.Parent) == siblings {
						e.tryTwoArgumentStatesTogether(states[i], other, unexpected)
					}
				}
			}
		}
	}
	pairAll(false)
	e.schedule(unexpectedPairs, func() { pairAll(true) })
	if len(e.coverage.states) > len(states) {
		e.schedule(pairsOfStates, func() { e.tryPairsOfArgumentStates(len(states)) })
	}
}

// stateNeedsMoreThanStartingInputs reports whether putting an argument in a state takes more inputs than just
// getting the argument evaluated. A failed state, and one that needs an unexpected null, do not count.
func (e *inputExplorer) stateNeedsMoreThanStartingInputs(state nodeAndValueState) bool {
	example := e.coverage.examples[state]
	return state.state != eval.Failed && !e.coverage.seeds[state.node].IsSupersetOf(example) &&
		!slices.ContainsFunc(example, (*inputs.ValueChoice).IsNullThatModuleNeverTests)
}

// tryTwoArgumentStatesTogether merges the input sets that put two arguments in the given states, and tries the
// result. With unexpected set, it handles only pairs that include a value which the module does not expect.
// Otherwise it handles only the other pairs.
func (e *inputExplorer) tryTwoArgumentStatesTogether(one, other nodeAndValueState, unexpected bool) {
	a := e.coverage.examples[one]
	b := e.coverage.examples[other]
	holdsUnexpected := a.HasValueFromOrigin(inputs.Unexpected) || b.HasValueFromOrigin(inputs.Unexpected)
	if one.node == other.node || holdsUnexpected != unexpected || !e.stateNeedsMoreThanStartingInputs(one) || !e.stateNeedsMoreThanStartingInputs(other) || e.prober.OutOfBudget() {
		return
	}
	set := a.With(b...)
	if !set.IsSupersetOf(a) {
		return
	}
	if result := e.tryInputSet(set); result != nil && !result.Succeeded() && !unexpected {
		e.tryInputSet(e.prober.AddInputsUntilNodeEvaluates(set, one.node))
	}
}
