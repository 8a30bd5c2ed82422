package search

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// searchPhase is a stage in the search for variable values that break a resource. Only a limited number of evaluations
// is allowed for each resource. The most useful phases run first, so that if the limit is reached, only the least
// useful work is skipped.
type searchPhase int

// These are the phases of testing a resource with different variable values, in the order in which they run. The
// section "The search" in docs/check.md describes each phase.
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

// inputCombinationExplorer decides which combinations of variable values to test for one resource, module call, output
// or local value, and in what order.
//
// Some arguments are not evaluated with the default values, because a count is 0 or a dynamic block is empty. So for
// each argument, the explorer remembers the first combination of values under which that argument was evaluated. It
// keeps those values while it varies the variables that the argument reads.
type inputCombinationExplorer struct {
	prober   *EvaluatorWithAttemptLimit
	space    *inputs.SearchSpace
	faults   *faultCollector
	coverage *ArgumentSetOrUnsetCoverage

	queue  [phaseCount][]func()
	tried  map[eval.Hash]bool
	result Result
}

func newInputCombinationExplorer(evaluator *EvaluatorWithAttemptLimit, space *inputs.SearchSpace, faults *faultCollector) *inputCombinationExplorer {
	return &inputCombinationExplorer{
		prober: evaluator, space: space, faults: faults, tried: map[eval.Hash]bool{},
		coverage: &ArgumentSetOrUnsetCoverage{examples: map[argumentSetOrUnsetOutcome]inputs.InputSet{}, seeds: map[*eval.ExprOrBlockNode]inputs.InputSet{}},
	}
}

func (e *inputCombinationExplorer) schedule(phase searchPhase, job func()) {
	e.queue[phase] = append(e.queue[phase], job)
}

// tryInputSetsUntilAttemptLimit tests a resource with one combination of variable values after another, until none is
// left or the limit on evaluations is reached. It collects the errors in e.faults. The returned Result says only how
// complete the testing was, and the caller has to add the errors to it.
func (e *inputCombinationExplorer) tryInputSetsUntilAttemptLimit(start inputs.InputSet, supplied []UserOrExampleInputs) Result {
	e.tryInputSet(start)
	for _, values := range supplied {
		e.tryInputSet(values.Inputs)
		e.schedule(manyAtOnce, func() { e.tryInputSet(values.AsGenerated) })
		if values.ByUser {
			e.schedule(aroundSupplied, func() { e.tryUserInputsWithOneValueChanged(values.Inputs) })
		}
	}
	if e.prober.Target.Schema != nil {
		e.schedule(pairsOfStates, func() { e.testSetAndUnsetForEachArgumentPair(0) })
		e.schedule(allPairs, e.tryEveryPairOfInputValues)
	}
	e.result.OutOfBudget = !e.runScheduledJobsUntilAttemptLimit()
	e.result.Coverage = e.coverage
	return e.result
}

// runScheduledJobsUntilAttemptLimit runs the queued tests of variable values in order of priority, until the queue is
// empty or the limit on evaluations is reached. It reports whether all the essential tests were run. The tests of the
// lowest priority, which vary three values at a time, are not essential.
func (e *inputCombinationExplorer) runScheduledJobsUntilAttemptLimit() (essentialJobsFinished bool) {
	for {
		next := slices.IndexFunc(e.queue[:], func(jobs []func()) bool { return len(jobs) > 0 })
		if next < 0 {
			return true
		}
		job := e.queue[next][0]
		e.queue[next] = e.queue[next][1:]
		job()
		if e.prober.ReachedAttemptLimit() {
			return searchPhase(next) == triples
		}
	}
}

// tryInputSet evaluates the resource with one combination of variable values, and has the provider validate the result.
// It records the errors that occur, and whether each argument was set, null or unknown. It returns nil if the same
// combination was tried before.
func (e *inputCombinationExplorer) tryInputSet(set inputs.InputSet) *DeclarationEvaluationResult {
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
	// Record which arguments were set in this test, so that later tests of each argument can start from the same
	// variable values. Values from the user's variable files or the module's examples are not recorded in this way.
	// They are only checked for errors here.
	if !set.HasValueFromOrigin(inputs.Supplied) {
		for _, visit := range result.Visits {
			e.recordWhetherArgumentWasSet(visit, set)
		}
	}
	return result
}

func (e *inputCombinationExplorer) recordWhetherArgumentWasSet(argumentResult eval.ExprOrBlockResult, set inputs.InputSet) {
	state := argumentSetOrUnsetOutcome{argumentResult.Node, argumentResult.State}
	if !e.coverage.shouldRecordInputsThatSetOrUnsetArgument(state, set) {
		return
	}
	example := e.prober.MinimiseInputSet(set, func(smaller inputs.InputSet) bool {
		return e.prober.Evaluate(smaller).AnyInstanceOfArgumentHasPresence(state.node, state.state)
	})
	if e.coverage.recordInputsThatSetOrUnsetArgument(state, example) {
		e.schedule(singles, func() { e.tryEachValueAffectingArgument(state.node, example) })
	}
}
