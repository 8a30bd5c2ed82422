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
	seeds    map[*eval.Node]inputs.InputSet
}

type nodeAndValueState struct {
	node  *eval.Node
	state eval.ValueState
}

// CoverageByObject records, for each resource, output and other object, the states (such as set or null) in which its
// arguments have been seen, and the variable values that produced those states.
type CoverageByObject map[*eval.Object]*ArgumentStateCoverage

// FirstInputsThatEvaluateNode returns the first combination of variable values under which an argument or block was
// evaluated at all. Other values for the argument are tried on top of that combination. The node may be nil.
func (c CoverageByObject) FirstInputsThatEvaluateNode(node *eval.Node) (firstInputs inputs.InputSet, reached bool) {
	if node != nil && c[node.Owner] != nil {
		firstInputs, reached = c[node.Owner].seeds[node]
	}
	return firstInputs, reached
}

// SmallestInputsGivingState returns the smallest input set that was seen to put an argument or block in a state,
// such as present or absent.
func (c CoverageByObject) SmallestInputsGivingState(node *eval.Node, state eval.ValueState) (example inputs.InputSet, seen bool) {
	if coverage := c[node.Owner]; coverage != nil {
		example, seen = coverage.examples[nodeAndValueState{node, state}]
	}
	return example, seen
}

// WasSeenWithValue reports whether an argument had a value under any of the variable values that were tried. For a
// count, a for_each or a block, it reports whether that ever produced an instance. An unknown value counts too.
func (c *ArgumentStateCoverage) WasSeenWithValue(node *eval.Node) bool {
	return c.wasSeenInState(node, eval.Present) || c.wasSeenInState(node, eval.Several) || c.wasSeenInState(node, eval.Unknown)
}

func (c *ArgumentStateCoverage) wasSeenInState(node *eval.Node, state eval.ValueState) bool {
	_, seen := c.examples[nodeAndValueState{node, state}]
	return seen
}

// wouldBeBestExampleOfState reports whether set should be recorded as the variable values that put an argument in a
// state, such as null. It should if no values are recorded for that state yet, or if only the recorded ones include a
// value that the module shows no sign of handling.
func (c *ArgumentStateCoverage) wouldBeBestExampleOfState(state nodeAndValueState, set inputs.InputSet) bool {
	example, seen := c.examples[state]
	return !seen || isBetterStartingInputSet(set, example)
}

// recordExampleOfState records variable values that put an argument in a state, such as set or null. It reports whether
// those values have also become the starting point on top of which other values for the argument are tried.
func (c *ArgumentStateCoverage) recordExampleOfState(state nodeAndValueState, example inputs.InputSet) (isNewStartingPoint bool) {
	if !c.wasSeenInState(state.node, state.state) {
		c.states = append(c.states, state)
	}
	c.examples[state] = example
	if seed, reached := c.seeds[state.node]; reached && !isBetterStartingInputSet(example, seed) {
		return false
	}
	c.seeds[state.node] = example
	return true
}

// isBetterStartingInputSet reports whether oldInputs includes a value that the module shows no sign of handling, such
// as an unchecked null, while newInputs includes none. newInputs is then the better starting point for trying further
// values, because a fault that needs such a value is usually reported at the lowest severity.
func isBetterStartingInputSet(newInputs, oldInputs inputs.InputSet) bool {
	return oldInputs.HasValueFromOrigin(inputs.Unexpected) && !newInputs.HasValueFromOrigin(inputs.Unexpected)
}
