package search

import (
	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// ArgumentStateCoverage records the states, such as set, null or unknown, in which the search has seen each
// argument and block of one resource. For each state it keeps the smallest input set that produces it.
type ArgumentStateCoverage struct {
	// states holds the keys of examples, in the order in which they were first seen.
	states   []nodeAndValueState
	examples map[nodeAndValueState]inputs.InputSet
	seeds    map[*eval.Node]inputs.InputSet
}

type nodeAndValueState struct {
	node  *eval.Node
	state eval.ValueState
}

// CoverageByObject holds what the search has seen of each resource, output and other object.
type CoverageByObject map[*eval.Object]*ArgumentStateCoverage

// FirstInputsThatEvaluateNode returns the first input set under which an argument or block was evaluated at all.
// The search starts from that set when it varies the argument. The node may be nil.
func (c CoverageByObject) FirstInputsThatEvaluateNode(node *eval.Node) (seed inputs.InputSet, reached bool) {
	if node != nil && c[node.Owner] != nil {
		seed, reached = c[node.Owner].seeds[node]
	}
	return seed, reached
}

// SmallestInputsGivingState returns the smallest input set that was seen to put an argument or block in a state,
// such as present or absent.
func (c CoverageByObject) SmallestInputsGivingState(node *eval.Node, state eval.ValueState) (example inputs.InputSet, seen bool) {
	if coverage := c[node.Owner]; coverage != nil {
		example, seen = coverage.examples[nodeAndValueState{node, state}]
	}
	return example, seen
}

// WasSeenWithValue reports whether an argument was seen with a value, or a count, for_each or block with instances. An
// unknown value counts too.
func (c *ArgumentStateCoverage) WasSeenWithValue(node *eval.Node) bool {
	return c.wasSeenInState(node, eval.Present) || c.wasSeenInState(node, eval.Several) || c.wasSeenInState(node, eval.Unknown)
}

func (c *ArgumentStateCoverage) wasSeenInState(node *eval.Node, state eval.ValueState) bool {
	_, seen := c.examples[nodeAndValueState{node, state}]
	return seen
}

// wouldBeBestExampleOfState reports whether an input set is worth recording for an argument's state, because there
// is no example of that state yet or this one is better.
func (c *ArgumentStateCoverage) wouldBeBestExampleOfState(state nodeAndValueState, set inputs.InputSet) bool {
	example, seen := c.examples[state]
	return !seen || isBetterStartingInputSet(set, example)
}

// recordExampleOfState records an input set that puts an argument in a state. It reports whether that set is now
// the one from which the search should vary the argument.
func (c *ArgumentStateCoverage) recordExampleOfState(state nodeAndValueState, example inputs.InputSet) bool {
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

// isBetterStartingInputSet reports whether set is a better starting point than old for varying an argument. It is
// if only old has values that the module does not expect, since a fault that needs such a value is usually just a
// note.
func isBetterStartingInputSet(set, old inputs.InputSet) bool {
	return old.HasValueFromOrigin(inputs.Unexpected) && !set.HasValueFromOrigin(inputs.Unexpected)
}
