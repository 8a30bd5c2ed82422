package search

import (
	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// ArgumentSetOrUnsetCoverage records, for each argument and block of one resource, whether it has so far been seen set,
// null, unknown and so on. For each such outcome, it keeps the smallest combination of variable values that
// produces the outcome.
type ArgumentSetOrUnsetCoverage struct {
	// states lists each outcome seen so far, such as "argument x was null", in the order in which the outcomes were
	// first seen. These outcomes are the keys of the map `examples` below.
	states   []argumentSetOrUnsetOutcome
	examples map[argumentSetOrUnsetOutcome]inputs.InputSet
	seeds    map[*eval.ExprOrBlockNode]inputs.InputSet
}

type argumentSetOrUnsetOutcome struct {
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
		example, seen = coverage.examples[argumentSetOrUnsetOutcome{node, wantedPresence}]
	}
	return example, seen
}

// ArgumentWasEverSet reports whether an argument had a value under any of the variable values that were tried. For a
// count, a for_each or a block, it reports whether that ever produced an instance. An unknown value counts too.
func (c *ArgumentSetOrUnsetCoverage) ArgumentWasEverSet(node *eval.ExprOrBlockNode) bool {
	return c.argumentEverHadValuePresence(node, eval.Present) || c.argumentEverHadValuePresence(node, eval.Several) || c.argumentEverHadValuePresence(node, eval.Unknown)
}

func (c *ArgumentSetOrUnsetCoverage) argumentEverHadValuePresence(node *eval.ExprOrBlockNode, presence eval.ValuePresence) bool {
	_, seen := c.examples[argumentSetOrUnsetOutcome{node, presence}]
	return seen
}

// shouldRecordInputsThatSetOrUnsetArgument reports whether the given variable values should be saved as the example of
// how to produce one outcome, such as "argument x is null". It returns true if that outcome has no example yet. It also
// returns true if the new values are more realistic, because only the saved example needs an edge case, such as a null
// that the module never checks for.
func (c *ArgumentSetOrUnsetCoverage) shouldRecordInputsThatSetOrUnsetArgument(outcome argumentSetOrUnsetOutcome, set inputs.InputSet) bool {
	example, seen := c.examples[outcome]
	return !seen || newInputsAreMoreRealisticThanOld(set, example)
}

// recordInputsThatSetOrUnsetArgument saves variable values as the example of how to produce one outcome, such as
// "argument x is null". Later tests of an argument all start from one combination of values under which the argument is
// evaluated. The method returns true if example has become that starting point, because it is the first such
// combination or is more realistic than the previous one.
func (c *ArgumentSetOrUnsetCoverage) recordInputsThatSetOrUnsetArgument(outcome argumentSetOrUnsetOutcome, example inputs.InputSet) (isNewStartingPoint bool) {
	if !c.argumentEverHadValuePresence(outcome.node, outcome.state) {
		c.states = append(c.states, outcome)
	}
	c.examples[outcome] = example
	if seed, reached := c.seeds[outcome.node]; reached && !newInputsAreMoreRealisticThanOld(example, seed) {
		return false
	}
	c.seeds[outcome.node] = example
	return true
}

// newInputsAreMoreRealisticThanOld reports whether oldInputs includes an edge case, such as a null that the module
// never checks for, while newInputs includes none. Further tests should then start from newInputs, because an error
// that needs an edge case is usually reported at the lowest severity.
func newInputsAreMoreRealisticThanOld(newInputs, oldInputs inputs.InputSet) bool {
	return oldInputs.HasValueFromOrigin(inputs.Unexpected) && !newInputs.HasValueFromOrigin(inputs.Unexpected)
}
