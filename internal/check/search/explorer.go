package search

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// searchPhase is a stage in the search for variable values that break a resource. The most useful phases run first, so
// that if the evaluation budget runs out, only the least useful work is skipped.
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

// inputCombinationExplorer decides which combinations of variable values to try for one resource or other object, and
// in what order.
//
// For each argument, it remembers the first combination under which that argument was evaluated. It then varies the
// argument's own variables on top of that combination. This is how it reaches arguments in a resource that a count
// turns off by default, or inside a dynamic block.
type inputCombinationExplorer struct {
	prober   *BudgetedEvaluator
	space    *inputs.SearchSpace
	faults   *faultCollector
	coverage *ArgumentStateCoverage

	queue  [phaseCount][]func()
	tried  map[eval.Hash]bool
	result Result
}

func newInputCombinationExplorer(evaluator *BudgetedEvaluator, space *inputs.SearchSpace, faults *faultCollector) *inputCombinationExplorer {
	return &inputCombinationExplorer{
		prober: evaluator, space: space, faults: faults, tried: map[eval.Hash]bool{},
		coverage: &ArgumentStateCoverage{examples: map[nodeAndValueState]inputs.InputSet{}, seeds: map[*eval.ExprOrBlockNode]inputs.InputSet{}},
	}
}

func (e *inputCombinationExplorer) schedule(phase searchPhase, job func()) {
	e.queue[phase] = append(e.queue[phase], job)
}

// tryInputSetsWithinBudget tries combinations of variable values until none is left or the evaluation budget is spent.
// The faults that it finds are stored in e.faults, so the Issues field of the returned Result is still empty.
func (e *inputCombinationExplorer) tryInputSetsWithinBudget(start inputs.InputSet, supplied []UserOrExampleInputs) Result {
	e.tryInputSet(start)
	for _, values := range supplied {
		e.tryInputSet(values.Inputs)
		e.schedule(manyAtOnce, func() { e.tryInputSet(values.AsGenerated) })
		if values.ByUser {
			e.schedule(aroundSupplied, func() { e.tryUserInputsWithOneValueChanged(values.Inputs) })
		}
	}
	if e.prober.Target.Schema != nil {
		e.schedule(pairsOfStates, func() { e.tryArgumentPairsSetAndUnset(0) })
		e.schedule(allPairs, e.tryEveryPairOfCandidateValues)
	}
	e.result.OutOfBudget = !e.runScheduledJobsWithinBudget()
	e.result.Coverage = e.coverage
	return e.result
}

// runScheduledJobsWithinBudget runs the queued jobs, those of the earliest phase first, until none is left or the evaluation budget is
// spent. It reports whether all phases were completed, not counting the optional last phase, which tries combinations
// of three values.
func (e *inputCombinationExplorer) runScheduledJobsWithinBudget() (essentialJobsFinished bool) {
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

// tryInputSet evaluates the resource with one combination of variable values, and has the provider validate it. It
// records the faults that occur and the state of each argument, such as set or null. It returns nil if the same
// combination was tried before.
func (e *inputCombinationExplorer) tryInputSet(set inputs.InputSet) *ObjectEvaluation {
	hash := set.Hash()
	if e.tried[hash] {
		return nil
	}
	e.tried[hash] = true
	result := e.prober.EvaluateAndValidateWithProvider(e.prober.Target, set)
	if !result.Refused {
		e.result.Accepted = append(e.result.Accepted, hash)
	}
	e.result.HasInstance = e.result.HasInstance || result.Instances > 0
	e.result.Validated = e.result.Validated || len(result.Bodies) > 0
	e.faults.addFaultsOfEvaluation(result)
	// Values from the user's variable files and from the module's examples are only tested for faults here. They are
	// not recorded as starting points on top of which other values for an argument are tried.
	if !set.HasValueFromOrigin(inputs.Supplied) {
		for _, visit := range result.Visits {
			e.recordArgumentStateCoverage(visit, set)
		}
	}
	return result
}

func (e *inputCombinationExplorer) recordArgumentStateCoverage(argumentResult eval.ExprOrBlockResult, set inputs.InputSet) {
	state := nodeAndValueState{argumentResult.Node, argumentResult.State}
	if !e.coverage.areInputsWorthRecordingForState(state, set) {
		return
	}
	example := e.prober.MinimiseInputSet(set, func(smaller inputs.InputSet) bool {
		return e.prober.Evaluate(smaller).HasNodeInState(state.node, state.state)
	})
	if e.coverage.recordInputsThatProduceState(state, example) {
		e.schedule(singles, func() { e.tryEachValueAffectingArgument(state.node, example) })
	}
}
