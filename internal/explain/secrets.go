package explain

import (
	"regexp"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/body"
	"github.com/tfwitness/tfwitness/internal/traffic/warning"
)

// maxSecretBytes limits the total size of the secrets that are collected from the logs for redaction. A secret that is
// found after the limit is reached is still masked in the finding where it was found, but not in other findings.
const maxSecretBytes = 256 << 10

const (
	// minCredential is the length of the shortest string that is treated as a credential. Masking a shorter string,
	// such as the token type "Bearer", would also mask ordinary words in the output.
	minCredential = 8
	// headerAllowance is an estimate of how many bytes of credentials the headers of one HTTP request and its response
	// hold. It is counted against the limit maxSecretBytes.
	headerAllowance = 512
)

// nameInText matches each attribute name or map key in a path.
var nameInText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w-]+`) })

// pathSuggestsCredential reports whether the names in an attribute path suggest that its value is a credential.
// Names are the main hint, because a log has no schema and marks few values as sensitive.
func pathSuggestsCredential(path string) bool {
	return redact.NamesSuggestCredential(nameInText().FindAllString(path, -1)...)
}

// registerCredentialsForRedaction takes a log message about an argument whose planned and applied values differ. If the
// argument's name suggests a credential, it registers both values as secrets. They are then also masked where another
// argument or a warning from the provider's API repeats them.
func (x *TerraformLogAnalyzer) registerCredentialsForRedaction(inconsistency loggedProviderInconsistency) {
	was, now, hasValues := inconsistency.parsePlannedAndAppliedValues()
	if !hasValues {
		return
	}
	for _, leaf := range compare.PrimitiveLeaves(cty.TupleVal([]cty.Value{was, now})) {
		if text := compare.PrimitiveAsString(leaf); len(text) >= minCredential && pathSuggestsCredential(inconsistency.path) && x.tryReserveMemoryForSecrets(len(text)) {
			x.policy.Secrets.Add(text)
		}
	}
}

// tryReserveMemoryForSecrets reports whether another byteCount bytes of secrets can be stored without exceeding
// maxSecretBytes. If so, it adds byteCount to the number of bytes in use.
func (x *TerraformLogAnalyzer) tryReserveMemoryForSecrets(byteCount int) bool {
	if x.secretBytes+byteCount > maxSecretBytes {
		return false
	}
	x.secretBytes += byteCount
	return true
}

// redactMapKeysInAttributePath replaces the map keys in a path with [...]. It keeps them only under --show-values, and
// only if nothing suggests that they are secret.
func (x *TerraformLogAnalyzer) redactMapKeysInAttributePath(path string) string {
	attribute, _, _ := strings.Cut(path, `["`)
	if x.policy.AllowsShowing(redact.Uncertain) && !pathSuggestsCredential(attribute) && !x.policy.Secrets.AnySecretOrFragmentAppearsIn(path) {
		return path
	}
	return mapKey().ReplaceAllString(path, "[...]")
}

// collectSecretsFromHTTPExchange returns the secrets in one HTTP request and its response. It also adds them to the
// secrets that are masked in all output, unless that would exceed the memory limit maxSecretBytes.
func (x *TerraformLogAnalyzer) collectSecretsFromHTTPExchange(e *traffic.HTTPExchange) *redact.Secrets {
	own := &redact.Secrets{}
	warning.RegisterSecretsInExchange(e, own)
	if x.tryReserveMemoryForSecrets(len(e.Request.Body) + len(e.Response.Body) + headerAllowance) {
		warning.RegisterSecretsInExchange(e, x.policy.Secrets)
	}
	for _, secret := range likelySecretsInRequest(e) {
		own.Add(secret)
		if x.tryReserveMemoryForSecrets(len(secret)) {
			x.policy.Secrets.Add(secret)
		}
	}
	return own
}

// likelySecretsInRequest guesses which values in an HTTP request's body are sensitive, since a log has no provider
// schema that would say so. It returns the values of fields that are named like credentials. If the URL contains
// "secret", it also returns the values under fields such as "data" or "stringData".
func likelySecretsInRequest(e *traffic.HTTPExchange) (secrets []string) {
	root, _ := body.Parse(e.Request.Body[:min(len(e.Request.Body), maxSecretBytes)])
	root.ExpandEmbeddedJSONXMLAndNameValuePairs()
	storesSecret := strings.Contains(e.Target, "secret")
	for _, leaf := range root.Leaves() {
		for at := leaf; at != nil && len(leaf.Text) >= minCredential; at = at.Parent {
			isSecretData := storesSecret && strings.HasSuffix(strings.ToLower(at.Name), "data") && at.Name != "metadata"
			if redact.NameLooksSecret(at.Name) || redact.NamesSuggestCredential(at.Name) || isSecretData {
				secrets = append(secrets, leaf.Text)
				break
			}
		}
	}
	return secrets
}
