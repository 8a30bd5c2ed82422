package host

import "sync"

// validationCache remembers, for one run, a provider's answers to requests to validate its own configuration. The
// engine repeats the request on every walk of the graph, and the older SDK checks all its resource schemas each
// time, which takes seconds for aws.
type validationCache struct {
	// answers maps an encoded request, as a string, to the encoded response.
	answers sync.Map
}

func (v *validationCache) cachedOrAskProvider(request []byte, provider func() ([]byte, error)) ([]byte, error) {
	if answer, known := v.answers.Load(string(request)); known {
		return answer.([]byte), nil
	}
	answer, err := provider()
	if err == nil {
		v.answers.Store(string(request), answer)
	}
	return answer, err
}
