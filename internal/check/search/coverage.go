package search

import (
	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// ArgumentSetOrUnsetCoverage records, for each argument and block of one resource, whether it has so far been seen set,
// null, unknown and so on. For each such outcome, it keeps the smallest combination of variable values that
// produces the outcome.
type ArgumentSetOrUnsetCoverage struct {
	// states lists the keys of the map `examples` below, in the order in which the keys were added.
	states   []argumentAndValuePresence
	examples map[argumentAndValuePresence]inputs.InputSet
	seeds    map[*eval.ExprOrBlockNode]inputs.InputSet
}

type argumentAndValuePresence struct {
	node  *eval.ExprOrBlockNode
	state eval.ValuePresence
}

// ArgumentCoverageByDeclaration maps each resource, module call, output and local value to a record of which variable
// values made each of its arguments set, null, unknown and so on.
type ArgumentCoverageByDeclaration map[*eval.Declaration]*ArgumentSetOrUnsetCoverage

// FirstInputsThatReachedArgument returns the first combination of variable values under which an argument or block was
// evaluated at all, such as values that make its resource's count 1 and not 0. Further tests of the argument start from
// that combination. The result reached is false if there was no such combination, or if node is nil.
func (c ArgumentCoverageByDeclaration) FirstInputsThatReachedArgument(node *eval.ExprOrBlockNode) (firstInputs inputs.InputSet, reached bool) {
	if node != nil && c[node.Owner] != nil {
		firstInputs, reached = c[node.Owner].seeds[node]
	}
	return firstInputs, reached
}

// SmallestInputsThatSetOrUnsetArgument returns the smallest combination of variable values that was seen to make an
// argument or block present, absent or unknown, whichever wantedPresence asks for.
func (c ArgumentCoverageByDeclaration) SmallestInputsThatSetOrUnsetArgument(node *eval.ExprOrBlockNode, wantedPresence eval.ValuePresence) (example inputs.InputSet, seen bool) {
	if coverage := c[node.Owner]; coverage != nil {
		example, seen = coverage.examples[argumentAndValuePresence{node, wantedPresence}]
	}
	return example, seen
}

// ArgumentWasEverSet reports whether an argument had a value under any of the variable values that were tried. For a
// count, a for_each or a block, it reports whether that ever produced an instance. An unknown value counts too.
func (c *ArgumentSetOrUnsetCoverage) ArgumentWasEverSet(node *eval.ExprOrBlockNode) bool {
	return c.argumentEverHadValuePresence(node, eval.Present) || c.argumentEverHadValuePresence(node, eval.Several) || c.argumentEverHadValuePresence(node, eval.Unknown)
}

func (c *ArgumentSetOrUnsetCoverage) argumentEverHadValuePresence(node *eval.ExprOrBlockNode, presence eval.ValuePresence) bool {
	_, seen := c.examples[argumentAndValuePresence{node, presence}]
	return seen
}

// shouldRecordInputsThatSetOrUnsetArgument reports whether the variable values in set should be remembered as the way
// to get one outcome for an argument, such as making the argument null. It returns true if no values are remembered for
// that outcome yet. It also returns true if the remembered values include an edge case, such as a null that the module
// never checks for, and set includes none.
func (c *ArgumentSetOrUnsetCoverage) shouldRecordInputsThatSetOrUnsetArgument(outcome argumentAndValuePresence, set inputs.InputSet) bool {
	example, seen := c.examples[outcome]
	return !seen || onlyOldInputsHaveEdgeCaseValues(set, example)
}

// recordInputsThatSetOrUnsetArgument remembers the variable values in example as the way to get one outcome for an
// argument, such as making the argument set or null. It returns true if further tests of that argument should now start
// from these values, because they are the first or the most realistic values under which the argument was evaluated.
func (c *ArgumentSetOrUnsetCoverage) recordInputsThatSetOrUnsetArgument(outcome argumentAndValuePresence, example inputs.InputSet) (isNewStartingPoint bool) {
	if !c.argumentEverHadValuePresence(outcome.node, outcome.state) {
		c.states = append(c.states, outcome)
	}
	c.examples[outcome] = example
	if seed, reached := c.seeds[outcome.node]; reached && !onlyOldInputsHaveEdgeCaseValues(example, seed) {
		return false
	}
	c.seeds[outcome.node] = example
	return true
}

// onlyOldInputsHaveEdgeCaseValues reports whether oldInputs includes an edge case, such as a null that the module
// never checks for, while newInputs includes none. Further tests should then start from newInputs, because an error
// that needs an edge case is usually reported at the lowest severity.
func onlyOldInputsHaveEdgeCaseValues(newInputs, oldInputs inputs.InputSet) bool {
	return oldInputs.HasValueFromOrigin(inputs.Unexpected) && !newInputs.HasValueFromOrigin(inputs.Unexpected)
}
