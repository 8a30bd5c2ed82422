// Package redact keeps secrets out of tfwitness's output. Every value, and every text that may quote a value, must pass
// through this package before it is printed. Each command collects the secrets that it sees in one value of the type
// Secrets. These secrets are masked in each message from an API or a provider, and once more in the command's final
// result. The type ValueDisplayPolicy decides which other values may be shown.
package redact

import (
	"encoding/base64"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/document"
)

// Mask is the text that is printed in place of a secret.
const Mask = "(sensitive value)"

var secretName = sync.OnceValue(func() *regexp.Regexp {
	// In the pattern for names of credentials, match "pwd" only as a suffix, as in MYSQL_PWD. The environment variable
	// PWD is the shell's working directory.
	return regexp.MustCompile(`(?i)secret|token|passw|passphrase|credential|authorization|cookie|private|http_?auth|jwt|connection_?string|` +
		`(^|[-_.]|api|access)key(_pem|_data)?$|(^|[-_.])(pass|psk|dsn)$|[-_.]pwd$`)
})

// NameLooksSecret reports whether the name of an HTTP header, an environment variable or an argument of a provider
// block suggests a credential. It deliberately matches many more names than NamesSuggestCredential, the check for
// resource arguments. Hiding too many of these values does little harm, because reports never need to show them.
func NameLooksSecret(name string) bool { return secretName().MatchString(name) }

// Secrets is the set of texts known to be secret. The zero value is ready, and safe for concurrent use.
type Secrets struct {
	mu    sync.RWMutex
	index secretIndex
	// outside holds the strings that were set outside the .tf files, such as in a .tfvars file. They are not secret, so
	// the terminal may show them, but they are masked in report files.
	outside secretIndex
}

// Add marks a text as secret. From then on it is masked, and so is any fragment of it that is at least minFragment
// bytes long.
func (s *Secrets) Add(secret string) {
	s.AddExceptPublicMembers(secret, func(string) bool { return false })
}

// AddExceptPublicMembers is like Add. If the secret is a JSON or YAML document, each of its values becomes a secret too,
// unless isPublic returns true for it. Its keys never do, because they have to stay readable in the API's warnings.
func (s *Secrets) AddExceptPublicMembers(secret string, isPublic func(member string) bool) {
	texts, isDocument := textsInDocument(secret)
	secret = strings.TrimSpace(secret)
	if !s.indexWholeSecret(secret) {
		return
	}
	if isDocument {
		for _, text := range texts {
			if !isPublic(text) {
				s.AddExceptPublicMembers(text, isPublic)
			}
		}
		if parsed, isParsed := document.Parse(cty.StringVal(secret + "\n")); isParsed {
			s.AddCredentialsFoundInValue(parsed.Value)
		}
		return
	}
	s.mu.Lock()
	added := s.index.addSecretFragments(secret)
	s.mu.Unlock()
	if !added {
		return
	}
	if unescaped := decodeOneLayerOfEscapes(decodedText{text: secret}).text; unescaped != secret {
		s.Add(unescaped)
	}
	if decoded, err := base64.StdEncoding.DecodeString(secret); err == nil && len(secret) >= minFragment && utf8.Valid(decoded) {
		s.Add(string(decoded))
	}
}

// AddSecretWithoutMaskingSubstrings marks a text as secret, so that it is masked where it appears whole. Its substrings
// are not masked. Use this for a text whose parts are mostly public, such as a URL, or that is only suspected of being
// secret. Masking every substring of such a text would make messages unreadable.
func (s *Secrets) AddSecretWithoutMaskingSubstrings(secret string) {
	s.indexWholeSecret(strings.TrimSpace(secret))
}

// indexWholeSecret adds a secret to the index. It returns false, and adds nothing, for "", "true" and "false".
func (s *Secrets) indexWholeSecret(secret string) (added bool) {
	if secret == "" || secret == "true" || secret == "false" {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.index.addWholeSecret(secret)
	return true
}

// AddAllValuesAndMapKeysAsSecrets makes everything inside a value secret, the keys of its maps included.
func (s *Secrets) AddAllValuesAndMapKeysAsSecrets(value cty.Value) {
	s.addValuesAndMapKeys(value, func(string) bool { return false })
}

func (s *Secrets) addValuesAndMapKeys(value cty.Value, isPublic func(member string) bool) {
	for path, leaf := range compare.PrimitiveLeaves(value) {
		s.AddExceptPublicMembers(compare.PrimitiveAsString(leaf), isPublic)
		for _, step := range path {
			if index, ok := step.(cty.IndexStep); ok && index.Key.Type() == cty.String && len(index.Key.AsString()) >= minFragment {
				s.AddSecretWithoutMaskingSubstrings(index.Key.AsString())
			}
		}
	}
}

// AddSensitiveAttributes marks as secret the attributes of an object that the schema declares sensitive or write-only.
// If alsoGuessByName is set, it also marks the attributes whose names suggest a credential, because many providers do
// not declare their own credentials sensitive.
//
// A value inside a sensitive JSON or YAML document is not marked if an attribute that is not sensitive holds it too.
// That attribute may be in the object itself, or in otherVersions of it, such as its state after the same call.
func (s *Secrets) AddSensitiveAttributes(schema *protocol.BlockSchema, object cty.Value, alsoGuessByName bool, otherVersions ...cty.Value) {
	isPublic := NewPublicTextFunc(schema, append(otherVersions, object)...)
	if alsoGuessByName {
		isPublic = func(string) bool { return false }
	}
	_ = cty.Walk(object, func(path cty.Path, value cty.Value) (bool, error) {
		fields := schema.FieldsAlongPath(path)
		if len(fields) == 0 {
			return true, nil
		}
		last := compare.StepKey(path[len(path)-1])
		hasSecretName := alsoGuessByName && last.Type() == cty.String && compare.IsKnownNonNull(last) && NameLooksSecret(last.AsString())
		if fields[len(fields)-1].IsSecret() || hasSecretName {
			s.addValuesAndMapKeys(value, isPublic)
			return false, nil
		}
		return alsoGuessByName || fields[len(fields)-1].Nested.HasSecretField(), nil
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
		// An environment variable that is named like a credential often holds only the path or URL where the credential
		// is kept. Mask a path or URL only where it appears whole, because its substrings are not secret.
		isPlainURL := strings.Contains(value, "://") && !strings.ContainsAny(value, "@?")
		switch {
		case !NameLooksSecret(name) || len(value) < minFragment:
		case strings.HasPrefix(value, "/"), isPlainURL:
			s.AddSecretWithoutMaskingSubstrings(value)
		default:
			s.Add(value)
		}
	}
}
