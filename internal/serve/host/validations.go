package host

import "sync"

// validations remembers, for one run, a provider's answers about its own configuration. The engine
// asks again on every walk of the graph, and each time the older SDK first tests the schemas of all
// its resources, which takes aws seconds.
type validations struct {
	mu      sync.Mutex
	answers map[string][]byte
}

func (v *validations) ask(request []byte, provider func() ([]byte, error)) ([]byte, error) {
	v.mu.Lock()
	answer, known := v.answers[string(request)]
	v.mu.Unlock()
	if known {
		return answer, nil
	}
	answer, err := provider()
	if err == nil {
		v.mu.Lock()
		defer v.mu.Unlock()
		if v.answers == nil {
			v.answers = map[string][]byte{}
		}
		v.answers[string(request)] = answer
	}
	return answer, err
}
