package host

import "sync"

// validationCache remembers, for one run, a provider's answers to requests to validate its own configuration. The
// engine repeats the request on every walk of the graph, and the older SDK checks all its resource schemas each
// time, which takes seconds for aws.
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
