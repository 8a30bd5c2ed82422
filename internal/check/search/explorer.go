package search

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// phase is a stage of the search. Earlier phases run first, so if the budget runs out, the least useful work is
// what is skipped.
type phase int

// The phases in the order in which they run. "The search" in docs/check.md describes each.
const (
	singles phase = iota
	pairsForOneNode
	manyAtOnce
	aroundSupplied
	pairsOfStates
	allPairs
	unexpectedPairs
	triples
	phaseCount
)

// explorer decides which combinations of variable values to try for one resource or other object, and in what
// order.
//
// The first input set under which an argument is evaluated becomes its seed: the set on top of which that
// argument's own inputs are varied. This is how the search reaches arguments behind a count or inside a dynamic
// block.
type explorer struct {
	prober   *Prober
	space    *inputs.Space
	faults   *faultCollector
	coverage *Coverage

	queue  [phaseCount][]func()
	tried  map[eval.Hash]bool
	result Result
}

func newExplorer(prober *Prober, space *inputs.Space, found *faultCollector) *explorer {
	return &explorer{
		prober: prober, space: space, faults: found, tried: map[eval.Hash]bool{},
		coverage: &Coverage{examples: map[nodeState]inputs.Set{}, seeds: map[*eval.Node]inputs.Set{}},
	}
}

func (e *explorer) schedule(when phase, job func()) { e.queue[when] = append(e.queue[when], job) }

// explore tries input sets until none is left or the budget is spent. The faults go to the explorer's collector,
// so the Result that it returns has no issues yet.
func (e *explorer) explore(start inputs.Set, supplied []Supplied) Result {
	e.try(start)
	for _, values := range supplied {
		e.try(values.Inputs)
		e.schedule(manyAtOnce, func() { e.try(values.AsGenerated) })
		if values.ByUser {
			e.schedule(aroundSupplied, func() { e.varySupplied(values.Inputs) })
		}
	}
	if e.prober.Target.Schema != nil {
		e.schedule(pairsOfStates, func() { e.pairStates(0) })
		e.schedule(allPairs, e.coverPairs)
	}
	e.result.OutOfBudget = !e.runQueue()
	e.result.Coverage = e.coverage
	return e.result
}

// runQueue runs the queued jobs, those of the earliest phase first, until none is left or the budget is spent. It
// reports whether every phase before the triples was completed.
func (e *explorer) runQueue() bool {
	for {
		next := slices.IndexFunc(e.queue[:], func(jobs []func()) bool { return len(jobs) > 0 })
		if next < 0 {
			return true
		}
		job := e.queue[next][0]
		e.queue[next] = e.queue[next][1:]
		job()
		if e.prober.OutOfBudget() {
			return phase(next) == triples
		}
	}
}

// try evaluates and validates the resource under an input set, and records its faults and the state of each
// argument. It returns nil if that set was tried before.
func (e *explorer) try(set inputs.Set) *Evaluation {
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
	e.faults.addAll(result)
	// Values from variable files and examples are tested as they are, and are not used as starting points for
	// varying an argument.
	if !set.Has(inputs.Supplied) {
		for _, visit := range result.Visits {
			e.recordVisit(visit, set)
		}
	}
	return result
}

func (e *explorer) recordVisit(visit eval.Visit, set inputs.Set) {
	state := nodeState{visit.Node, visit.State}
	if !e.coverage.needsExample(state, set) {
		return
	}
	example := e.prober.Shrink(set, func(smaller inputs.Set) bool { return e.prober.Evaluate(smaller).HasState(state.node, state.state) })
	if e.coverage.add(state, example) {
		e.schedule(singles, func() { e.varyNode(state.node, example) })
	}
}
