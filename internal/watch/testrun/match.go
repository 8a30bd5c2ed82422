package testrun

import (
	"math"
	"slices"

	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/addrs"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

// A provider is never told which run block it is working for. The runs that the provider calls show are therefore matched
// to the run blocks in order. Where several ways are possible, those that need the fewest unusual events win. These are
// the costs of such events.
const (
	// costOfAbandonedFile is for the rest of a file being skipped, as it is after a run has failed with an error.
	costOfAbandonedFile = 1
	// costOfCallsWithoutBlock is for calls that looked like a run and changed nothing, such as the clean-up after a mocked run.
	costOfCallsWithoutBlock = 1
	// costOfOddity is for a run block that called no provider although it should have, or for objects that outlive their file.
	costOfOddity = 3
	// costOfContradiction is for a run block that cannot have made the calls.
	costOfContradiction = 100
	impossible          = math.MaxInt / 4
)

// testProgress says whether further runs may follow those that have been observed.
type testProgress bool

const (
	testIsGoingOn testProgress = false
	testHasEnded  testProgress = true
)

// matchRunsToBlocks returns, for each observed run, the run blocks that it is in the cheapest ways of matching them all.
func matchRunsToBlocks(runs []*observedRun, blocks []*config.TestRun, progress testProgress) [][]*config.TestRun {
	m := newRunMatcher(runs, blocks)
	// costSoFar[r][b] is the least cost of matching the first r runs within the first b blocks, using block b-1 last.
	// costOfRest[r][b] is the least cost of matching the other runs from there.
	costSoFar, costOfRest := m.newCostTable(), m.newCostTable()
	costSoFar[0][0] = 0
	for r := range runs {
		m.forEachStep(r, func(from, to, cost int) { costSoFar[r+1][to] = min(costSoFar[r+1][to], costSoFar[r][from]+cost) })
	}
	for b := range costOfRest[len(runs)] {
		costOfRest[len(runs)][b] = 0
		if progress == testHasEnded {
			costOfRest[len(runs)][b] = m.costOfSkipping[b][len(blocks)]
		}
	}
	for r := len(runs) - 1; r >= 0; r-- {
		m.forEachStep(r, func(from, to, cost int) { costOfRest[r][from] = min(costOfRest[r][from], cost+costOfRest[r+1][to]) })
	}

	matches := make([][]*config.TestRun, len(runs))
	for r := range runs {
		isMatch := make([]bool, len(blocks))
		m.forEachStep(r, func(from, to, cost int) {
			total := costSoFar[r][from] + cost + costOfRest[r+1][to]
			if to > from && total == costOfRest[0][0] && total < impossible {
				isMatch[to-1] = true
			}
		})
		for b, block := range blocks {
			if isMatch[b] {
				matches[r] = append(matches[r], block)
			}
		}
	}
	return matches
}

type runMatcher struct {
	runs   []*observedRun
	blocks []*config.TestRun
	uses   []realProviderUse
	// costOfSkipping[a][b] is the cost of no run having been observed for blocks[a:b], when blocks[b] is the next that was.
	costOfSkipping [][]int
}

func newRunMatcher(runs []*observedRun, blocks []*config.TestRun) *runMatcher {
	m := &runMatcher{runs: runs, blocks: blocks}
	for _, block := range blocks {
		m.uses = append(m.uses, realProviderUseOf(block))
	}
	for from := range len(blocks) + 1 {
		costs := make([]int, len(blocks)+1)
		earlierFiles, skippedInFile := 0, 0
		for to := from + 1; to <= len(blocks); to++ {
			if m.uses[to-1] == alwaysCallsProvider {
				skippedInFile++
			}
			if endsFile := to == len(blocks) || blocks[to].File != blocks[to-1].File; endsFile {
				earlierFiles += min(skippedInFile, 1) * costOfAbandonedFile
				skippedInFile = 0
			}
			costs[to] = earlierFiles + skippedInFile*costOfOddity
		}
		m.costOfSkipping = append(m.costOfSkipping, costs)
	}
	return m
}

func (m *runMatcher) newCostTable() [][]int {
	table := make([][]int, len(m.runs)+1)
	for r := range table {
		table[r] = slices.Repeat([]int{impossible}, len(m.blocks)+1)
	}
	return table
}

// forEachStep calls visit with each way to account for one observed run. from and to are the numbers of blocks that have
// been used up before and after it. They are equal if the run is matched to no block.
func (m *runMatcher) forEachStep(r int, visit func(from, to, cost int)) {
	run := m.runs[r]
	for b, block := range m.blocks {
		costOfBlock := 0
		if m.uses[b] == neverCallsProvider || len(run.writes) > 0 && (!block.Applies || !run.fits(block.Tree)) {
			costOfBlock = costOfContradiction
		}
		for from := range b + 1 {
			cost := costOfBlock + m.costOfSkipping[from][b]
			if run.continuesFile && from > 0 && m.blocks[from-1].File != block.File {
				cost += costOfOddity
			}
			if r > 0 && m.runs[r-1].hasFailed && from > 0 && m.blocks[from-1].File == block.File {
				cost += costOfContradiction
			}
			visit(from, b+1, cost)
		}
	}
	if len(run.writes) == 0 {
		for from := range len(m.blocks) + 1 {
			visit(from, from, costOfCallsWithoutBlock)
		}
	}
}

// fits reports whether a module has a resource block for each object that the run created or updated.
func (r *observedRun) fits(tree *config.ModuleTree) bool {
	if _, isKnown := r.fitsModule[tree]; !isKnown {
		r.fitsModule[tree] = !slices.ContainsFunc(r.writes, func(write *record.Call) bool { return !hasBlockFor(tree, write) })
	}
	return r.fitsModule[tree]
}

func hasBlockFor(tree *config.ModuleTree, write *record.Call) bool {
	values, err := write.DecodeValues()
	for module := range tree.Root.SelfAndDescendants() {
		for _, block := range module.Resources {
			if block.Mode != addrs.Managed || block.Type != write.Type {
				continue
			}
			// In an update, ignore_changes may have put old values in the place of those that the block sets.
			if err != nil || !write.CreatesObject() || block.CouldEvaluateTo(values.Schema, values.Config) {
				return true
			}
		}
	}
	return false
}
