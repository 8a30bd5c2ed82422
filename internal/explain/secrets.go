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

// maxSecretBytes is how many bytes of secrets are remembered from the logs, which can hold any number. Past this
// limit, a secret is still masked in the finding that it came with, but not in others.
const maxSecretBytes = 256 << 10

const (
	// minCredential is the length of the shortest string that is treated as a credential. A shorter one, such as a
	// token's type, would mask ordinary words.
	minCredential = 8
	// headerAllowance is roughly how many bytes of credentials an exchange's headers hold.
	headerAllowance = 512
)

// nameInText matches each attribute name or map key in a path.
var nameInText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w-]+`) })

// pathSuggestsCredential reports whether the names in an attribute path suggest that its value is a credential.
// Names are the main hint, because a log has no schema and marks few values as sensitive.
func pathSuggestsCredential(path string) bool {
	return redact.NamesSuggestCredential(nameInText().FindAllString(path, -1)...)
}

// rememberCredentials marks a problem's values as secret if its argument is named like a credential. Another
// argument or an API's warning may repeat them.
func (x *LogExplainer) rememberCredentials(p loggedInconsistency) {
	was, now, hasValues := p.parseWasAndNowValues()
	if !hasValues {
		return
	}
	for _, leaf := range compare.Leaves(cty.TupleVal([]cty.Value{was, now})) {
		if text := compare.Text(leaf); len(text) >= minCredential && pathSuggestsCredential(p.path) && x.reserveSecretBytes(len(text)) {
			x.policy.Secrets.Add(text)
		}
	}
}

// reserveSecretBytes reports whether size more bytes of secrets fit under maxSecretBytes, and counts them if they
// do.
func (x *LogExplainer) reserveSecretBytes(size int) bool {
	if x.secretBytes+size > maxSecretBytes {
		return false
	}
	x.secretBytes += size
	return true
}

// withoutSecretKeys replaces the map keys in a path with [...]. It keeps them only under --show-values, and only
// if nothing suggests that they are secret.
func (x *LogExplainer) withoutSecretKeys(path string) string {
	attribute, _, _ := strings.Cut(path, `["`)
	if x.policy.Allows(redact.Uncertain) && !pathSuggestsCredential(attribute) && !x.policy.Secrets.AppearIn(path) {
		return path
	}
	return mapKey().ReplaceAllString(path, "[...]")
}

// secretsOfExchange returns the secrets in one HTTP exchange. It also adds them to the secrets of the whole run,
// as long as maxSecretBytes allows.
func (x *LogExplainer) secretsOfExchange(e *traffic.Exchange) *redact.Secrets {
	own := &redact.Secrets{}
	warning.RegisterSecretsInExchange(e, own)
	if x.reserveSecretBytes(len(e.Request.Body) + len(e.Response.Body) + headerAllowance) {
		warning.RegisterSecretsInExchange(e, x.policy.Secrets)
	}
	for _, secret := range likelySecretsInRequest(e) {
		own.Add(secret)
		if x.reserveSecretBytes(len(secret)) {
			x.policy.Secrets.Add(secret)
		}
	}
	return own
}

// likelySecretsInRequest guesses which values in an HTTP request are sensitive, since a log has no schema to say so. It
// returns those named like a credential and, if the URL contains "secret", those in a data field.
func likelySecretsInRequest(e *traffic.Exchange) (secrets []string) {
	root, _ := body.Parse(e.Request.Body[:min(len(e.Request.Body), maxSecretBytes)])
	root.UnpackEmbeddedFields()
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
