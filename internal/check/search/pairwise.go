package search

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// tryEveryPairOfChoices does pairwise testing of a resource: it has the provider validate every pair of candidate input
// values together at least once. Each input set covers many pairs, so far fewer sets than pairs are needed.
func (e *inputExplorer) tryEveryPairOfChoices() {
	first := slices.IndexFunc(e.prober.Target.Nodes, func(node *eval.Node) bool { _, reached := e.coverage.seeds[node]; return reached })
	if first < 0 {
		return
	}
	node := e.prober.Target.Nodes[first]
	seed := e.prober.AddInputsUntilNodeEvaluates(e.coverage.seeds[node], node)
	table := newUntestedPairTable(e.choicesThatEvaluateWithoutError(seed))
	for i := range table.choices {
		for j := range i {
			if e.prober.OutOfBudget() {
				return
			}
			if table.untested[i][j] {
				table.markPairsAsTested([]int{i, j})
				table.markPairsAsTested(e.validateChoicesTogether(seed, table.choices, table.pickChoicesCoveringMostPairs(i, j)))
			}
		}
	}
}

// choicesThatEvaluateWithoutError returns the candidate input values for the resource, leaving out any that by
// itself removes the resource or makes an expression fail.
func (e *inputExplorer) choicesThatEvaluateWithoutError(seed inputs.InputSet) []*inputs.ValueChoice {
	var choices []*inputs.ValueChoice
	considered := map[*inputs.ValueChoice]bool{}
	for node := range e.prober.Target.AllNodes() {
		for _, choice := range e.space.ChoicesAffectingNode(node) {
			if !considered[choice] && !e.prober.OutOfBudget() && e.prober.Evaluate(seed.With(choice)).Succeeded() {
				choices = append(choices, choice)
			}
			considered[choice] = true
		}
	}
	return choices
}

// validateChoicesTogether validates the resource with the candidate values whose indexes are in row. It drops the
// values that would keep the resource from reaching the provider, and returns the indexes of the rest.
func (e *inputExplorer) validateChoicesTogether(seed inputs.InputSet, choices []*inputs.ValueChoice, row []int) []int {
	set := seed.With(choices[row[0]], choices[row[1]])
	kept := slices.Clone(row[:2])
	var add func(part []int)
	add = func(part []int) {
		larger := set
		for _, i := range part {
			larger = larger.With(choices[i])
		}
		switch result := e.prober.Evaluate(larger); {
		case result.Succeeded():
			set = larger
			kept = append(kept, part...)
		case len(part) > 1 && !e.prober.OutOfBudget():
			add(part[:len(part)/2])
			add(part[len(part)/2:])
		default:
			e.faults.addFaultsOfEvaluation(result)
		}
	}
	if e.prober.Evaluate(set).Succeeded() {
		add(row[2:])
	}
	e.tryInputSet(set)
	return kept
}

// untestedPairTable records which pairs of candidate input values have not yet been tested together.
type untestedPairTable struct {
	choices  []*inputs.ValueChoice
	untested [][]bool
}

// maxPaired limits how many candidate values go into the table of pairs, whose size is their square. A resource
// with more values would run out of budget long before their pairs were tested.
const maxPaired = 2000

func newUntestedPairTable(choices []*inputs.ValueChoice) *untestedPairTable {
	table := &untestedPairTable{choices: choices[:min(len(choices), maxPaired)]}
	for _, choice := range table.choices {
		row := make([]bool, len(table.choices))
		for j, other := range table.choices {
			row[j] = !choice.ConflictsWith(other)
		}
		table.untested = append(table.untested, row)
	}
	return table
}

// pickChoicesCoveringMostPairs returns the indexes of candidate values to test together. It starts from one
// untested pair, and keeps adding the value that forms the most untested pairs with those already taken.
func (t *untestedPairTable) pickChoicesCoveringMostPairs(first, second int) []int {
	const excluded = -1
	gains := make([]int, len(t.choices))
	var row []int
	add := func(i int) {
		row = append(row, i)
		for j, other := range t.choices {
			if t.choices[i].ConflictsWith(other) {
				gains[j] = excluded
			} else if gains[j] != excluded && t.untested[i][j] {
				gains[j]++
			}
		}
	}
	add(first)
	add(second)
	for best := slices.Max(gains); best > 0; best = slices.Max(gains) {
		add(slices.Index(gains, best))
	}
	return row
}

func (t *untestedPairTable) markPairsAsTested(row []int) {
	for _, i := range row {
		for _, j := range row {
			t.untested[i][j] = false
		}
	}
}
