package probe

import (
	"math"
	"slices"
	"sync"
	"time"

	"github.com/tfwitness/tfwitness/internal/protocol"
)

// timeBudget shares the time that --budget allows evenly among the resource types. It is safe for concurrent use.
type timeBudget struct {
	parallelism int

	mu sync.Mutex
	// end is the zero time if there is no limit.
	end time.Time
	// shareEnds holds, for each type that has been started, when its share of the time is used up.
	shareEnds map[*protocol.BlockSchema]time.Time
	// waitingTypes counts the types that have not been started yet.
	waitingTypes int
}

func (b *timeBudget) start(limit time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.shareEnds = map[*protocol.BlockSchema]time.Time{}
	if limit > 0 {
		b.end = time.Now().Add(limit)
	}
}

func (b *timeBudget) timeLeft() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.end.IsZero() {
		return math.MaxInt64
	}
	return time.Until(b.end)
}

func (b *timeBudget) isSpent() bool { return b.timeLeft() <= 0 }

// assignTimeShareTo gives the type of a resource that is starting its share of the time that is left. It returns a function that
// reports whether the type has to stop, or nil if there is no limit. A type may go on past its share once no other type
// is waiting, so that no time is left unused.
func (b *timeBudget) assignTimeShareTo(r *resource, queue *resourceProbeQueue) (isOutOfTime func() bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.end.IsZero() || !r.probed {
		return nil
	}
	now := time.Now()
	waiting, busy := map[*protocol.BlockSchema]bool{}, 0
	for _, other := range queue.waiting {
		if _, isStarted := b.shareEnds[other.Schema]; other.probed && other.Schema != r.Schema && !isStarted {
			waiting[other.Schema] = true
		}
	}
	for _, other := range queue.running {
		if other != r && b.shareEnds[other.Schema].After(now) {
			busy++
		}
	}
	b.waitingTypes = len(waiting)
	if _, isStarted := b.shareEnds[r.Schema]; !isStarted {
		b.shareEnds[r.Schema] = now.Add(evenShareOfTime(b.end.Sub(now), 1+busy+len(waiting), b.parallelism, 1+depthOfProbedDependencies(r, map[*resource]int{})))
	}
	return func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		return time.Now().After(b.end) || b.waitingTypes > 0 && time.Now().After(b.shareEnds[r.Schema])
	}
}

// evenShareOfTime returns the time that each of several types gets, if a number of them can be probed at once. inSequence
// is the length of the longest chain of them that can only be probed one after the other.
func evenShareOfTime(left time.Duration, types, parallelism, inSequence int) time.Duration {
	rounds := max((types+parallelism-1)/parallelism, inSequence)
	return left / time.Duration(rounds)
}

// depthOfProbedDependencies returns the length of the longest chain of probed resources that r depends on. Each of them has
// to wait until the one before it is finished.
func depthOfProbedDependencies(r *resource, known map[*resource]int) int {
	if _, isKnown := known[r]; !isKnown {
		depths := []int{0}
		for _, need := range r.needs {
			depth := depthOfProbedDependencies(need, known)
			if need.probed && need.Schema != r.Schema {
				depth++
			}
			depths = append(depths, depth)
		}
		known[r] = slices.Max(depths)
	}
	return known[r]
}
