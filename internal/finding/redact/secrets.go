// Package redact is the only way for a value, or for text that may quote one, to enter a finding.
package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Mask stands in for a secret.
const Mask = "(sensitive value)"

const (
	// A shorter secret cannot be told from ordinary text.
	minSecret = 4
	// A shorter secret is masked only as a whole word, and its encodings and parts not at all.
	minAnywhere = 8
	// Of a longer secret, only the start and the parts are looked for.
	maxSecret = 16 << 10
)

var secretName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)secret|token|passw|passphrase|credential|authorization|cookie|private|http_?auth|jwt|(^|[-_.]|api|access)key(_pem|_data)?$`)
})

// LooksSecret reports whether a name, such as a header's or a variable's, suggests a credential.
func LooksSecret(name string) bool { return secretName().MatchString(name) }

// Secrets is the set of texts known to be secret. The zero value is ready, and safe for concurrent use.
type Secrets struct {
	mu    sync.Mutex
	known map[string]bool
	// lengths holds, for the first minAnywhere bytes of the longer secrets, how long they are.
	lengths map[string][]int
}

// Add makes a text secret, along with the forms in which an API is likely to echo it.
func (s *Secrets) Add(secret string) {
	secret = strings.TrimSpace(secret)
	if len(secret) < minSecret || secret == "true" || secret == "false" || !s.insert(secret[:min(len(secret), maxSecret)]) {
		return
	}
	if len(secret) < minAnywhere {
		return
	}
	forms := strings.FieldsFunc(secret, func(r rune) bool { return r == '\n' || r == '\r' })
	if len(secret) <= maxSecret {
		inJSON, _ := json.Marshal(secret)
		quoted := strconv.Quote(secret)
		forms = append(forms, string(inJSON[1:len(inJSON)-1]), quoted[1:len(quoted)-1], url.QueryEscape(secret), url.PathEscape(secret),
			base64.RawStdEncoding.EncodeToString([]byte(secret)), strings.ToLower(secret), strings.ToUpper(secret))
		if decoded, err := base64.StdEncoding.DecodeString(secret); err == nil && utf8.Valid(decoded) {
			forms = append(forms, string(decoded))
		}
	}
	// The keys of a document are its API's vocabulary, and warnings name them; its values are the secret.
	var document ctyjson.SimpleJSONValue
	if (secret[0] == '{' || secret[0] == '[') && document.UnmarshalJSON([]byte(secret)) == nil {
		for _, leaf := range compare.Leaves(document.Value) {
			s.Add(compare.Text(leaf))
		}
	}
	for _, form := range forms {
		if form = strings.TrimSpace(form); len(form) >= minAnywhere && len(form) <= maxSecret {
			s.insert(form)
		}
	}
}

func (s *Secrets) insert(text string) (added bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known[text] {
		return false
	}
	if s.known == nil {
		s.known, s.lengths = map[string]bool{}, map[string][]int{}
	}
	s.known[text] = true
	if start := text[:min(len(text), minAnywhere)]; len(text) >= minAnywhere && !slices.Contains(s.lengths[start], len(text)) {
		s.lengths[start] = append(s.lengths[start], len(text))
	}
	return true
}

// AddValue makes everything inside a value secret, the keys of its maps included.
func (s *Secrets) AddValue(value cty.Value) {
	for path, leaf := range compare.Leaves(value) {
		s.Add(compare.Text(leaf))
		for _, step := range path {
			if index, ok := step.(cty.IndexStep); ok && index.Key.Type() == cty.String && len(index.Key.AsString()) >= minAnywhere {
				s.Add(index.Key.AsString())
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
		if name, value, _ := strings.Cut(entry, "="); LooksSecret(name) && len(value) >= minAnywhere {
			s.Add(value)
		}
	}
}
