package search

import (
	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// Coverage records the states that each node of an object was seen in, and the smallest inputs for each.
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

func newCoverage() *Coverage {
	return &Coverage{examples: map[nodeState]inputs.Set{}, seeds: map[*eval.Node]inputs.Set{}}
}

// Coverages holds the coverage of each object that was searched.
type Coverages map[*eval.Object]*Coverage

// Seed returns the inputs from which the search varied a node: the first that reached it. The node may be nil.
func (c Coverages) Seed(node *eval.Node) (seed inputs.Set, reached bool) {
	if node != nil && c[node.Owner] != nil {
		seed, reached = c[node.Owner].seeds[node]
	}
	return seed, reached
}

// Example returns the smallest inputs that were seen to put a node in a state.
func (c Coverages) Example(node *eval.Node, state eval.State) (example inputs.Set, seen bool) {
	if coverage := c[node.Owner]; coverage != nil {
		example, seen = coverage.examples[nodeState{node, state}]
	}
	return example, seen
}

func (c *Coverage) has(node *eval.Node, state eval.State) bool {
	_, seen := c.examples[nodeState{node, state}]
	return seen
}

// wants reports whether a set would be the first example of a state, or a better one.
func (c *Coverage) wants(state nodeState, set inputs.Set) bool {
	example, seen := c.examples[state]
	return !seen || isBetterSeed(set, example)
}

// add records an example, and reports whether it became the node's seed.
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

// isBetterSeed prefers a seed without unexpected choices, since a fault that needs one is usually a note.
func isBetterSeed(set, old inputs.Set) bool {
	return old.Has(inputs.Unexpected) && !set.Has(inputs.Unexpected)
}
