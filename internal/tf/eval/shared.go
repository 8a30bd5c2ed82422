package eval

import (
	"sync"

	"github.com/tfwitness/tfwitness/internal/tf/eval/meter"
)

// maxShared limits the total size of the expression results in the cache that all Evaluators of one module tree share.
const maxShared = 10 * meter.MaxSize

// sharedExpressionResultCache lets the concurrent Evaluators of one module tree reuse each other's expression results.
// A result from this cache adds as much to an Evaluator's cost counter, Evaluator.Work, as computing the result would.
// The counter therefore does not depend on which Evaluator happened to compute a result first.
type sharedExpressionResultCache struct {
	mutex   sync.RWMutex
	results map[Hash]*expressionResult
	size    int
}

func (s *sharedExpressionResultCache) getOrCompute(key Hash, compute func() *expressionResult) *expressionResult {
	s.mutex.RLock()
	known := s.results[key]
	s.mutex.RUnlock()
	if known != nil {
		return known
	}
	known = compute()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.size += known.value.size
	if s.results == nil || s.size > maxShared {
		s.results, s.size = map[Hash]*expressionResult{}, known.value.size
	}
	s.results[key] = known
	return known
}
