// Package redact is the only way for a value, or for text that may quote one, to enter a finding.
// Each command feeds one Secrets. Text from outside passes through its Scrub, values through a
// Policy, and the whole result through Clear.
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

// Mask stands in for a secret.
const Mask = "(sensitive value)"

var secretName = sync.OnceValue(func() *regexp.Regexp {
	// PWD by itself is the shell's working directory.
	return regexp.MustCompile(`(?i)secret|token|passw|passphrase|credential|authorization|cookie|private|http_?auth|jwt|connection_?string|` +
		`(^|[-_.]|api|access)key(_pem|_data)?$|(^|[-_.])(pass|psk|dsn)$|[-_.]pwd$`)
})

// LooksSecret reports whether the name of a header, an environment variable or a provider's argument
// suggests a credential. No finding is about those, so it errs much further towards yes than NamesCredential.
func LooksSecret(name string) bool { return secretName().MatchString(name) }

// Secrets is the set of texts known to be secret. The zero value is ready, and safe for concurrent use.
type Secrets struct {
	mu    sync.RWMutex
	index index
	// outside holds the strings that are no secrets, but are not for reports either. See AddGiven.
	outside index
}

// Add makes a text secret, and every stretch of it too.
func (s *Secrets) Add(secret string) {
	if secret = strings.TrimSpace(secret); !s.addWhole(secret) {
		return
	}
	// The keys of a document are its API's vocabulary, and warnings name them. Its values are the secret.
	var document ctyjson.SimpleJSONValue
	if (secret[0] == '{' || secret[0] == '[') && document.UnmarshalJSON([]byte(secret)) == nil {
		for _, leaf := range compare.Leaves(document.Value) {
			s.Add(compare.Text(leaf))
		}
		return
	}
	s.mu.Lock()
	added := s.index.addParts(secret)
	s.mu.Unlock()
	if !added {
		return
	}
	if decoded := decodeEscapes(plain(secret)); decoded.text != secret {
		s.Add(decoded.text)
	}
	if decoded, err := base64.StdEncoding.DecodeString(secret); err == nil && len(secret) >= minStretch && utf8.Valid(decoded) {
		s.Add(string(decoded))
	}
}

// AddWhole makes a text secret only as a whole. It is for one whose parts are mostly public, or
// that is only suspected: masking each stretch of it would leave little of any message.
func (s *Secrets) AddWhole(secret string) { s.addWhole(strings.TrimSpace(secret)) }

// addWhole returns false for a text that cannot be a secret.
func (s *Secrets) addWhole(secret string) bool {
	if secret == "" || secret == "true" || secret == "false" {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.index.addWhole(secret)
	return true
}

// AddValue makes everything inside a value secret, the keys of its maps included.
func (s *Secrets) AddValue(value cty.Value) {
	for path, leaf := range compare.Leaves(value) {
		s.Add(compare.Text(leaf))
		for _, step := range path {
			if index, ok := step.(cty.IndexStep); ok && index.Key.Type() == cty.String && len(index.Key.AsString()) >= minStretch {
				s.AddWhole(index.Key.AsString())
			}
		}
	}
}

// AddFields adds the parts of an object that its schema calls secret. With byName, it also adds
// those whose names suggest a credential: many providers do not mark their own.
func (s *Secrets) AddFields(schema *protocol.Block, object cty.Value, byName bool) {
	_ = cty.Walk(object, func(path cty.Path, value cty.Value) (bool, error) {
		fields := schema.FieldsAlong(path)
		if len(fields) == 0 {
			return true, nil
		}
		last := compare.StepKey(path[len(path)-1])
		if fields[len(fields)-1].Secret() || byName && last.Type() == cty.String && compare.Present(last) && LooksSecret(last.AsString()) {
			s.AddValue(value)
			return false, nil
		}
		return byName || fields[len(fields)-1].Nested.HoldsSecret(), nil
	})
}

// AddHeader adds the credentials among HTTP headers.
func (s *Secrets) AddHeader(header http.Header) {
	for name, values := range header {
		if !LooksSecret(name) {
			continue
		}
		for _, value := range values {
			if scheme, credential, found := strings.Cut(value, " "); found && !strings.ContainsAny(scheme, "=;") {
				value = credential
			}
			// A signature is new for each request, and is of no use to a reader.
			if !strings.Contains(value, "Signature=") {
				s.Add(value)
			}
		}
	}
}

// AddEnviron adds the values of variables whose names suggest a credential.
func (s *Secrets) AddEnviron(environ []string) {
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		// Many such variables only say where a credential is kept.
		isPlace := strings.HasPrefix(value, "/") || strings.Contains(value, "://") && !strings.ContainsAny(value, "@?")
		switch {
		case !LooksSecret(name) || len(value) < minStretch:
		case isPlace:
			s.AddWhole(value)
		default:
			s.Add(value)
		}
	}
}
