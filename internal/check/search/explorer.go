package search

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// searchPhase is a stage of the search. Earlier phases run first, so if the budget runs out, the least useful work is
// what is skipped.
type searchPhase int

// The phases in the order in which they run. "The search" in docs/check.md describes each.
const (
	singles searchPhase = iota
	pairsForOneNode
	manyAtOnce
	aroundSupplied
	pairsOfStates
	allPairs
	unexpectedPairs
	triples
	phaseCount
)

// inputExplorer decides which combinations of variable values to try for one resource or other object, and in what
// order.
//
// The first input set under which an argument is evaluated becomes its seed: the set on top of which that
// argument's own inputs are varied. This is how the search reaches arguments behind a count or inside a dynamic
// block.
type inputExplorer struct {
	prober   *BudgetedEvaluator
	space    *inputs.SearchSpace
	faults   *faultCollector
	coverage *ArgumentStateCoverage

	queue  [phaseCount][]func()
	tried  map[eval.Hash]bool
	result Result
}

func newInputExplorer(prober *BudgetedEvaluator, space *inputs.SearchSpace, found *faultCollector) *inputExplorer {
	return &inputExplorer{
		prober: prober, space: space, faults: found, tried: map[eval.Hash]bool{},
		coverage: &ArgumentStateCoverage{examples: map[nodeAndValueState]inputs.InputSet{}, seeds: map[*eval.Node]inputs.InputSet{}},
	}
}

func (e *inputExplorer) schedule(when searchPhase, job func()) {
	e.queue[when] = append(e.queue[when], job)
}

// tryInputSetsWithinBudget tries input sets until none is left or the budget is spent. The faults go to the
// explorer's collector, so the Result that it returns has no issues yet.
func (e *inputExplorer) tryInputSetsWithinBudget(start inputs.InputSet, supplied []UserOrExampleInputs) Result {
	e.tryInputSet(start)
	for _, values := range supplied {
		e.tryInputSet(values.Inputs)
		e.schedule(manyAtOnce, func() { e.tryInputSet(values.AsGenerated) })
		if values.ByUser {
			e.schedule(aroundSupplied, func() { e.tryUserInputsWithOneValueChanged(values.Inputs) })
		}
	}
	if e.prober.Target.Schema != nil {
		e.schedule(pairsOfStates, func() { e.tryPairsOfArgumentStates(0) })
		e.schedule(allPairs, e.tryEveryPairOfChoices)
	}
	e.result.OutOfBudget = !e.runQueue()
	e.result.Coverage = e.coverage
	return e.result
}

// runQueue runs the queued jobs, those of the earliest phase first, until none is left or the budget is spent. It
// reports whether every phase before the triples was completed.
func (e *inputExplorer) runQueue() bool {
	for {
		next := slices.IndexFunc(e.queue[:], func(jobs []func()) bool { return len(jobs) > 0 })
		if next < 0 {
			return true
		}
		job := e.queue[next][0]
		e.queue[next] = e.queue[next][1:]
		job()
		if e.prober.OutOfBudget() {
			return searchPhase(next) == triples
		}
	}
}

// tryInputSet evaluates and validates the resource under an input set, and records its faults and the state of each
// argument. It returns nil if that set was tried before.
func (e *inputExplorer) tryInputSet(set inputs.InputSet) *ObjectEvaluation {
	hash := set.Hash()
	if e.tried[hash] {
		return nil
	}
	e.tried[hash] = true
	result := e.prober.Validate(e.prober.Target, set)
	if !result.Refused {
		e.result.Accepted = append(e.result.Accepted, hash)
	}
	e.result.HasInstance = e.result.HasInstance || result.Instances > 0
	e.result.Validated = e.result.Validated || len(result.Bodies) > 0
	e.faults.addFaultsOfEvaluation(result)
	// Values from variable files and examples are tested as they are, and are not used as starting points for
	// varying an argument.
	if !set.HasValueFromOrigin(inputs.Supplied) {
		for _, visit := range result.Visits {
			e.recordNodeStateCoverage(visit, set)
		}
	}
	return result
}

func (e *inputExplorer) recordNodeStateCoverage(visit eval.NodeResult, set inputs.InputSet) {
	state := nodeAndValueState{visit.Node, visit.State}
	if !e.coverage.wouldBeBestExampleOfState(state, set) {
		return
	}
	example := e.prober.MinimiseInputSet(set, func(smaller inputs.InputSet) bool {
		return e.prober.Evaluate(smaller).HasNodeInState(state.node, state.state)
	})
	if e.coverage.recordExampleOfState(state, example) {
		e.schedule(singles, func() { e.tryEachChoiceAffectingNode(state.node, example) })
	}
}
