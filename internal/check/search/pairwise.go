package search

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// tryEveryPairOfInputValues does pairwise testing of a resource: every pair of test values for two different
// variables is sent to the provider for validation at least once. Each validation sets many variables and so covers
// many pairs, which means that far fewer validations than pairs are needed.
func (e *inputCombinationExplorer) tryEveryPairOfInputValues() {
	first := slices.IndexFunc(e.prober.Target.Nodes, func(node *eval.ExprOrBlockNode) bool { _, reached := e.coverage.seeds[node]; return reached })
	if first < 0 {
		return
	}
	node := e.prober.Target.Nodes[first]
	seed := e.prober.AddInputsUntilArgumentEvaluates(e.coverage.seeds[node], node)
	table := newUntestedValuePairTable(e.choicesThatEvaluateWithoutError(seed))
	for i := range table.choices {
		for j := range i {
			if e.prober.ReachedAttemptLimit() {
				return
			}
			if table.untested[i][j] {
				table.markPairsAsTested([]int{i, j})
				table.markPairsAsTested(e.validateResourceWithCombinedChoices(seed, table.choices, table.pickChoicesCoveringMostUntestedPairs(i, j)))
			}
		}
	}
}

// choicesThatEvaluateWithoutError returns the variable values that are safe to combine when testing the resource. It
// evaluates each value separately, added to baseInputs. It drops the value if a validation rejects it, if the resource
// then has no instance, or if an expression fails.
func (e *inputCombinationExplorer) choicesThatEvaluateWithoutError(baseInputs inputs.InputSet) []*inputs.InputValueChoice {
	var choices []*inputs.InputValueChoice
	considered := map[*inputs.InputValueChoice]bool{}
	for node := range e.prober.Target.AllArgumentsAndNestedBlocks() {
		for _, choice := range e.space.InputValuesToTryForArgument(node) {
			if !considered[choice] && !e.prober.ReachedAttemptLimit() && e.prober.Evaluate(baseInputs.CopyWithChoicesAdded(choice)).Succeeded() {
				choices = append(choices, choice)
			}
			considered[choice] = true
		}
	}
	return choices
}

// validateResourceWithCombinedChoices sets several variables at once, and has the provider validate the resulting
// resource. The variable values are the elements of choices at choiceIndexes. A value is skipped if it would stop
// Terraform before the provider is asked, for example by making an expression fail. The function returns the indexes of
// the values that it used.
func (e *inputCombinationExplorer) validateResourceWithCombinedChoices(
	baseInputs inputs.InputSet,
	choices []*inputs.InputValueChoice,
	choiceIndexes []int,
) (validatedIndexes []int) {
	set := baseInputs.CopyWithChoicesAdded(choices[choiceIndexes[0]], choices[choiceIndexes[1]])
	kept := slices.Clone(choiceIndexes[:2])
	var add func(part []int)
	add = func(part []int) {
		larger := set
		for _, i := range part {
			larger = larger.CopyWithChoicesAdded(choices[i])
		}
		switch result := e.prober.Evaluate(larger); {
		case result.Succeeded():
			set = larger
			kept = append(kept, part...)
		case len(part) > 1 && !e.prober.ReachedAttemptLimit():
			add(part[:len(part)/2])
			add(part[len(part)/2:])
		default:
			e.faults.addFaultsOfEvaluation(result)
		}
	}
	if e.prober.Evaluate(set).Succeeded() {
		add(choiceIndexes[2:])
	}
	e.tryInputSet(set)
	return kept
}

// untestedValuePairTable records which pairs of variable values have not yet been tested together.
type untestedValuePairTable struct {
	choices  []*inputs.InputValueChoice
	untested [][]bool
}

// maxPaired limits how many variable values take part in the pairwise testing of one resource, because the table of
// pairs grows with the square of that number. With more values, the resource's limit on evaluations would be reached
// long before all pairs were tested.
const maxPaired = 2000

func newUntestedValuePairTable(choices []*inputs.InputValueChoice) *untestedValuePairTable {
	table := &untestedValuePairTable{choices: choices[:min(len(choices), maxPaired)]}
	for _, choice := range table.choices {
		row := make([]bool, len(table.choices))
		for j, other := range table.choices {
			row[j] = !choice.CannotBeCombinedWith(other)
		}
		table.untested = append(table.untested, row)
	}
	return table
}

// pickChoicesCoveringMostUntestedPairs picks variable values to use together in one test, and returns their indexes in
// t.choices. It starts with the two given values, which have not been tested together yet. It then keeps adding the
// value that forms the most untested pairs with the values already picked.
func (t *untestedValuePairTable) pickChoicesCoveringMostUntestedPairs(firstIndex, secondIndex int) (choiceIndexes []int) {
	const excluded = -1
	gains := make([]int, len(t.choices))
	var row []int
	add := func(i int) {
		row = append(row, i)
		for j, other := range t.choices {
			if t.choices[i].CannotBeCombinedWith(other) {
				gains[j] = excluded
			} else if gains[j] != excluded && t.untested[i][j] {
				gains[j]++
			}
		}
	}
	add(firstIndex)
	add(secondIndex)
	for best := slices.Max(gains); best > 0; best = slices.Max(gains) {
		add(slices.Index(gains, best))
	}
	return row
}

func (t *untestedValuePairTable) markPairsAsTested(choiceIndexes []int) {
	for _, i := range choiceIndexes {
		for _, j := range choiceIndexes {
			t.untested[i][j] = false
		}
	}
}
