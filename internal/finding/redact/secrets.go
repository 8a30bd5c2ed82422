// Package redact keeps secrets out of findings. Every value, and every text that may quote one, must pass through
// it. Each command collects the secrets that it sees in one Secrets. That masks them in messages of APIs and
// providers, and once more in the whole result. A Policy decides which values may be shown.
package redact

import (
	"encoding/base64"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Mask is the text that is printed in place of a secret.
const Mask = "(sensitive value)"

var secretName = sync.OnceValue(func() *regexp.Regexp {
	// "pwd" counts only as a suffix, because PWD by itself is the shell's working directory.
	return regexp.MustCompile(`(?i)secret|token|passw|passphrase|credential|authorization|cookie|private|http_?auth|jwt|connection_?string|` +
		`(^|[-_.]|api|access)key(_pem|_data)?$|(^|[-_.])(pass|psk|dsn)$|[-_.]pwd$`)
})

// NameLooksSecret reports whether the name of a header, an environment variable or a provider's argument suggests a
// credential. It says yes much more readily than NamesSuggestCredential, because no finding needs to show such values.
func NameLooksSecret(name string) bool { return secretName().MatchString(name) }

// Secrets is the set of texts known to be secret. The zero value is ready, and safe for concurrent use.
type Secrets struct {
	mu    sync.RWMutex
	index secretIndex
	// outside holds the strings from variable files and the like. They are not secret, but are kept out of report
	// files.
	outside secretIndex
}

// Add marks a text as secret. From then on it is masked, and so is any fragment of it that is at least minFragment
// bytes long.
func (s *Secrets) Add(secret string) {
	secret = strings.TrimSpace(secret)
	if !s.indexWholeSecret(secret) {
		return
	}
	// In a JSON document, only the values are masked on their own. Its keys are the API's field names, which
	// warnings need to mention.
	var document ctyjson.SimpleJSONValue
	if strings.ContainsAny(secret[:1], "{[") && document.UnmarshalJSON([]byte(secret)) == nil {
		for _, leaf := range compare.Leaves(document.Value) {
			s.Add(compare.Text(leaf))
		}
		return
	}
	s.mu.Lock()
	added := s.index.addSecretFragments(secret)
	s.mu.Unlock()
	if !added {
		return
	}
	if unescaped := decodeEscapes(decodedText{text: secret}).text; unescaped != secret {
		s.Add(unescaped)
	}
	if decoded, err := base64.StdEncoding.DecodeString(secret); err == nil && len(secret) >= minFragment && utf8.Valid(decoded) {
		s.Add(string(decoded))
	}
}

// AddWithoutFragments marks a text as secret, but not its fragments. Use it for a text whose parts are mostly public,
// or that is only suspected: masking every fragment would leave little of any message.
func (s *Secrets) AddWithoutFragments(secret string) { s.indexWholeSecret(strings.TrimSpace(secret)) }

// indexWholeSecret adds a secret to the index. It returns false, and adds nothing, for "", "true" and "false".
func (s *Secrets) indexWholeSecret(secret string) bool {
	if secret == "" || secret == "true" || secret == "false" {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.index.addWholeSecret(secret)
	return true
}

// AddValue makes everything inside a value secret, the keys of its maps included.
func (s *Secrets) AddValue(value cty.Value) {
	for path, leaf := range compare.Leaves(value) {
		s.Add(compare.Text(leaf))
		for _, step := range path {
			if index, ok := step.(cty.IndexStep); ok && index.Key.Type() == cty.String && len(index.Key.AsString()) >= minFragment {
				s.AddWithoutFragments(index.Key.AsString())
			}
		}
	}
}

// AddSensitiveAttributes marks as secret the attributes of an object that its schema calls secret. With byName, it also
// marks those whose names suggest a credential, because many providers do not flag their own credentials.
func (s *Secrets) AddSensitiveAttributes(schema *protocol.Block, object cty.Value, byName bool) {
	_ = cty.Walk(object, func(path cty.Path, value cty.Value) (bool, error) {
		fields := schema.FieldsAlongPath(path)
		if len(fields) == 0 {
			return true, nil
		}
		last := compare.StepKey(path[len(path)-1])
		hasSecretName := byName && last.Type() == cty.String && compare.IsKnownNonNull(last) && NameLooksSecret(last.AsString())
		if fields[len(fields)-1].IsSecret() || hasSecretName {
			s.AddValue(value)
			return false, nil
		}
		return byName || fields[len(fields)-1].Nested.HasSecretField(), nil
	})
}

// AddFromHTTPHeaders marks as secret the values of the HTTP headers whose names suggest a credential.
func (s *Secrets) AddFromHTTPHeaders(header http.Header) {
	for name, values := range header {
		if !NameLooksSecret(name) {
			continue
		}
		for _, value := range values {
			if scheme, credential, found := strings.Cut(value, " "); found && !strings.ContainsAny(scheme, "=;") {
				value = credential
			}
			// Skip request signatures, such as AWS's. Each request has a new one, and it gives a reader no access.
			if !strings.Contains(value, "Signature=") {
				s.Add(value)
			}
		}
	}
}

// AddFromEnvironment marks as secret the values of the environment variables whose names suggest a credential.
func (s *Secrets) AddFromEnvironment(environ []string) {
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		// Many such variables hold only the path or URL of a credential. Those are masked only as a whole.
		isPlainURL := strings.Contains(value, "://") && !strings.ContainsAny(value, "@?")
		switch {
		case !NameLooksSecret(name) || len(value) < minFragment:
		case strings.HasPrefix(value, "/"), isPlainURL:
			s.AddWithoutFragments(value)
		default:
			s.Add(value)
		}
	}
}
