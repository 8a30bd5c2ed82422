package eval

import (
	"sync"

	"github.com/tfwitness/tfwitness/internal/tf/eval/meter"
)

// maxShared limits the total size of the cached results that a program's evaluators share.
const maxShared = 10 * meter.MaxSize

// sharedResultCache is a cache through which the evaluators of one program reuse each other's results. An evaluator is
// charged the full work for a result that it finds here, so that its Work does not depend on what the others did
// first.
type sharedResultCache struct {
	mutex   sync.RWMutex
	results map[Hash]*expressionResult
	size    int
}

func (s *sharedResultCache) get(key Hash, compute func() *expressionResult) *expressionResult {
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
