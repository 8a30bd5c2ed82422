package host

import "sync"

// providerConfigValidationCache caches a provider's responses to ValidateProviderConfig for one run. Terraform repeats
// that request on every graph walk. Each time, the legacy SDK checks all of the provider's resource schemas, which
// takes seconds for the aws provider.
type providerConfigValidationCache struct {
	// answers maps an encoded request, as a string, to the encoded response.
	answers sync.Map
}

func (v *providerConfigValidationCache) cachedResponseOrCallProvider(request []byte, callProvider func() ([]byte, error)) ([]byte, error) {
	if answer, known := v.answers.Load(string(request)); known {
		return answer.([]byte), nil
	}
	answer, err := callProvider()
	if err == nil {
		v.answers.Store(string(request), answer)
	}
	return answer, err
}
