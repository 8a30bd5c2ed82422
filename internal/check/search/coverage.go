package search

import (
	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// ArgumentStateCoverage records the states, such as set, null or unknown, in which each argument and block of one
// resource has been seen so far. For each state it keeps the smallest combination of variable values that
// produces that state.
type ArgumentStateCoverage struct {
	// states lists the keys of the map `examples` below, in the order in which the keys were added.
	states   []nodeAndValueState
	examples map[nodeAndValueState]inputs.InputSet
	seeds    map[*eval.ExprOrBlockNode]inputs.InputSet
}

type nodeAndValueState struct {
	node  *eval.ExprOrBlockNode
	state eval.ValuePresence
}

// CoverageByObject records, for each resource, output and other object, the states (such as set or null) in which its
// arguments have been seen, and the variable values that produced those states.
type CoverageByObject map[*eval.DeclaredObject]*ArgumentStateCoverage

// FirstInputsThatReachedArgument returns the first combination of variable values under which an argument or block was
// evaluated at all. Other values for the argument are tried on top of that combination. The node may be nil.
func (c CoverageByObject) FirstInputsThatReachedArgument(node *eval.ExprOrBlockNode) (firstInputs inputs.InputSet, reached bool) {
	if node != nil && c[node.Owner] != nil {
		firstInputs, reached = c[node.Owner].seeds[node]
	}
	return firstInputs, reached
}

// SmallestInputsProducingValueState returns the smallest input set that was seen to put an argument or block in a state,
// such as present or absent.
func (c CoverageByObject) SmallestInputsProducingValueState(node *eval.ExprOrBlockNode, state eval.ValuePresence) (example inputs.InputSet, seen bool) {
	if coverage := c[node.Owner]; coverage != nil {
		example, seen = coverage.examples[nodeAndValueState{node, state}]
	}
	return example, seen
}

// ArgumentWasEverSet reports whether an argument had a value under any of the variable values that were tried. For a
// count, a for_each or a block, it reports whether that ever produced an instance. An unknown value counts too.
func (c *ArgumentStateCoverage) ArgumentWasEverSet(node *eval.ExprOrBlockNode) bool {
	return c.argumentWasEverInState(node, eval.Present) || c.argumentWasEverInState(node, eval.Several) || c.argumentWasEverInState(node, eval.Unknown)
}

func (c *ArgumentStateCoverage) argumentWasEverInState(node *eval.ExprOrBlockNode, state eval.ValuePresence) bool {
	_, seen := c.examples[nodeAndValueState{node, state}]
	return seen
}

// areInputsWorthRecordingForState reports whether set should be recorded as the variable values that put an argument in a
// state, such as null. It should if no values are recorded for that state yet, or if only the recorded ones include a
// value that the module shows no sign of handling.
func (c *ArgumentStateCoverage) areInputsWorthRecordingForState(state nodeAndValueState, set inputs.InputSet) bool {
	example, seen := c.examples[state]
	return !seen || onlyOldInputsHaveUnexpectedValues(set, example)
}

// recordInputsThatProduceState records variable values that put an argument in a state, such as set or null. It reports whether
// those values have also become the starting point on top of which other values for the argument are tried.
func (c *ArgumentStateCoverage) recordInputsThatProduceState(state nodeAndValueState, example inputs.InputSet) (isNewStartingPoint bool) {
	if !c.argumentWasEverInState(state.node, state.state) {
		c.states = append(c.states, state)
	}
	c.examples[state] = example
	if seed, reached := c.seeds[state.node]; reached && !onlyOldInputsHaveUnexpectedValues(example, seed) {
		return false
	}
	c.seeds[state.node] = example
	return true
}

// onlyOldInputsHaveUnexpectedValues reports whether oldInputs includes a value that the module shows no sign of handling, such
// as an unchecked null, while newInputs includes none. newInputs is then the better starting point for trying further
// values, because a fault that needs such a value is usually reported at the lowest severity.
func onlyOldInputsHaveUnexpectedValues(newInputs, oldInputs inputs.InputSet) bool {
	return oldInputs.HasValueFromOrigin(inputs.Unexpected) && !newInputs.HasValueFromOrigin(inputs.Unexpected)
}
