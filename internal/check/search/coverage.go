package search

import (
	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Coverage records the states, such as set, null or unknown, in which the search has seen each argument and block
// of one resource. For each state it keeps the smallest input set that produces it.
type Coverage struct {
	// states holds the keys of examples, in the order in which they were first seen.
	states   []nodeState
	examples map[nodeState]inputs.Set
	seeds    map[*eval.Node]inputs.Set
}

type nodeState struct {
	node  *eval.Node
	state eval.State
}

// Coverages holds what the search has seen of each resource, output and other object.
type Coverages map[*eval.Object]*Coverage

// Seed returns the first input set under which an argument or block was evaluated at all. The search starts from
// that set when it varies the argument. The node may be nil.
func (c Coverages) Seed(node *eval.Node) (seed inputs.Set, reached bool) {
	if node != nil && c[node.Owner] != nil {
		seed, reached = c[node.Owner].seeds[node]
	}
	return seed, reached
}

// Example returns the smallest input set that was seen to put an argument or block in a state, such as present or
// absent.
func (c Coverages) Example(node *eval.Node, state eval.State) (example inputs.Set, seen bool) {
	if coverage := c[node.Owner]; coverage != nil {
		example, seen = coverage.examples[nodeState{node, state}]
	}
	return example, seen
}

// SawSet reports whether an argument was seen with a value, or a count, for_each or block with instances. An
// unknown value counts too.
func (c *Coverage) SawSet(node *eval.Node) bool {
	return c.has(node, eval.Present) || c.has(node, eval.Several) || c.has(node, eval.Unknown)
}

func (c *Coverage) has(node *eval.Node, state eval.State) bool {
	_, seen := c.examples[nodeState{node, state}]
	return seen
}

// needsExample reports whether an input set is worth recording for an argument's state, because there is no
// example of that state yet or this one is better.
func (c *Coverage) needsExample(state nodeState, set inputs.Set) bool {
	example, seen := c.examples[state]
	return !seen || isBetterSeed(set, example)
}

// add records an input set that puts an argument in a state. It reports whether that set is now the one from which
// the search should vary the argument.
func (c *Coverage) add(state nodeState, example inputs.Set) bool {
	if !c.has(state.node, state.state) {
		c.states = append(c.states, state)
	}
	c.examples[state] = example
	if seed, reached := c.seeds[state.node]; reached && !isBetterSeed(example, seed) {
		return false
	}
	c.seeds[state.node] = example
	return true
}

// isBetterSeed reports whether set is a better starting point than old for varying an argument. It is if only old
// has values that the module does not expect, since a fault that needs such a value is usually just a note.
func isBetterSeed(set, old inputs.Set) bool {
	return old.Has(inputs.Unexpected) && !set.Has(inputs.Unexpected)
}
