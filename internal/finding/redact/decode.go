package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// decoded is a text with some escapes undone, which still knows where each byte came from.
type decoded struct {
	text string
	// origins holds the span of the original behind each byte. It is nil for the original itself.
	origins []span
}

func plain(text string) decoded { return decoded{text: text} }

// inOriginal translates a span of the decoded text.
func (d decoded) inOriginal(s span) span {
	if d.origins == nil {
		return s
	}
	return span{d.origins[s.start].start, d.origins[s.end-1].end}
}

var escape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`%[[:xdigit:]]{2}|\\u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|\\u[[:xdigit:]]{4}|\\x[[:xdigit:]]{2}|\\["'\\/nrt]|&#?\w{2,8};`)
})

// decodeEscapes undoes one layer of the escapes of URLs, JSON, Go and XML. No decoder for one of
// those forms will do: a message mixes them, and the original must be masked in the right place.
func decodeEscapes(from decoded) decoded {
	if !strings.ContainsAny(from.text, `%\&`) {
		return from
	}
	var text strings.Builder
	origins := make([]span, 0, len(from.text))
	copied := 0
	copyUntil := func(end int) {
		for ; copied < end; copied++ {
			text.WriteByte(from.text[copied])
			origins = append(origins, from.inOriginal(span{copied, copied + 1}))
		}
	}
	for _, at := range escape().FindAllStringIndex(from.text, -1) {
		copyUntil(at[0])
		meant := unescape(from.text[at[0]:at[1]])
		text.WriteString(meant)
		for range len(meant) {
			origins = append(origins, from.inOriginal(span{at[0], at[1]}))
		}
		copied = at[1]
	}
	copyUntil(len(from.text))
	return decoded{text.String(), origins}
}

func unescape(escaped string) (meant string) {
	switch {
	case escaped[0] == '%':
		meant, _ = url.PathUnescape(escaped)
	case escaped[0] == '&':
		meant = html.UnescapeString(escaped)
	case escaped[1] == '\'':
		meant = "'"
	case escaped[1] == 'x':
		meant, _ = strconv.Unquote(`"` + escaped + `"`)
	default:
		_ = json.Unmarshal([]byte(`"`+escaped+`"`), &meant)
	}
	return meant
}

var encodedRun = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Za-z0-9+/_-]{6,}`) })

// readings returns what a run of characters says if it is base64 or hexadecimal. The encoded part
// may start anywhere in the run, so each alignment is tried.
func readings(run string) []string {
	var texts []string
	standard := strings.NewReplacer("-", "+", "_", "/").Replace(run)
	for skip := range 4 {
		// On an error the bytes before it are still returned.
		bytes, _ := base64.RawStdEncoding.DecodeString(standard[skip:])
		texts = append(texts, string(bytes))
	}
	for digits := range strings.FieldsFuncSeq(run, func(r rune) bool { return !strings.ContainsRune("0123456789abcdefABCDEF", r) }) {
		for skip := 0; skip < 2 && len(digits)-skip >= 2*minWord; skip++ {
			bytes, _ := hex.DecodeString(digits[skip:])
			texts = append(texts, string(bytes))
		}
	}
	return texts
}
