package search

import (
	"slices"

	"github.com/tfwitness/tfwitness/internal/check/inputs"
	"github.com/tfwitness/tfwitness/internal/tf/eval"
)

// phase orders the work, so that a budget that runs out cuts the least useful part.
type phase int

// The phases, as "The search" in docs/check.md lists them.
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

// explorer decides which sets of inputs to try, and in what order.
//
// The first inputs to reach a node become the seed for varying the inputs of that node, which is
// how the search gets behind counts and dynamic blocks.
type explorer struct {
	prober     *Prober
	space      *inputs.Space
	candidates *candidates
	coverage   *Coverage

	queue  [phaseCount][]func()
	tried  map[eval.Hash]bool
	result Result
}

func newExplorer(prober *Prober, space *inputs.Space, found *candidates) *explorer {
	return &explorer{prober: prober, space: space, candidates: found, coverage: newCoverage(), tried: map[eval.Hash]bool{}}
}

func (e *explorer) schedule(when phase, job func()) { e.queue[when] = append(e.queue[when], job) }

// explore runs until nothing is left to try or the budget is spent. The result has no issues yet.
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

// runQueue always runs a job of the earliest phase, and reports whether all the pairs were tried.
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

// try validates the target under a set, and records its faults and coverage. It returns nil for a set that was tried before.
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
	e.candidates.addAll(result)
	// Inputs from tfvars and examples are tested as given, and do not seed further variations.
	if !set.Has(inputs.Supplied) {
		for _, visit := range result.Visits {
			e.recordVisit(visit, set)
		}
	}
	return result
}

func (e *explorer) recordVisit(visit eval.Visit, set inputs.Set) {
	state := nodeState{visit.Node, visit.State}
	if !e.coverage.wants(state, set) {
		return
	}
	example := e.prober.Shrink(set, func(smaller inputs.Set) bool { return e.prober.Evaluate(smaller).Shows(state.node, state.state) })
	if e.coverage.add(state, example) {
		e.schedule(singles, func() { e.varyNode(state.node, example) })
	}
}
