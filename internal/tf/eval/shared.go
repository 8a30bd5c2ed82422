package eval

import (
	"sync"

	"github.com/tfwitness/tfwitness/internal/tf/eval/meter"
)

// maxShared limits the total size of the expression results in the cache that all Evaluators of one module tree share.
const maxShared = 10 * meter.MaxSize

// sharedResultCache lets the Evaluators of one module tree reuse each other's expression results. When an Evaluator
// finds a result here, it still adds the full cost of computing it to its Work counter, so that the counter does not
// depend on which Evaluator got there first.
type sharedResultCache struct {
	mutex   sync.RWMutex
	results map[Hash]*expressionResult
	size    int
}

func (s *sharedResultCache) getOrCompute(key Hash, compute func() *expressionResult) *expressionResult {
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
