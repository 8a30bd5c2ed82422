package eval

import (
	"sync"

	"github.com/tfwitness/tfwitness/internal/tf/eval/meter"
)

// maxShared limits the total size of the expression results in the cache that all Evaluators of one module tree share.
const maxShared = 10 * meter.MaxSize

// sharedExpressionResultCache lets the Evaluators of one module tree reuse each other's expression results. Each
// Evaluator counts how much computation it has done, in Evaluator.Work. A result from this cache is counted as if the
// Evaluator had computed the result itself, so that the count does not depend on the timing of the other Evaluators.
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
