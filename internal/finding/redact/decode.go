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

// decodedText is a text in which escapes such as %20 have been decoded. It remembers where each byte was in the
// original text, so that a secret found in the decoded text can be masked in the original.
type decodedText struct {
	text string
	// origins holds, for each byte of text, the range of the original that it came from. It is nil if nothing has
	// been decoded.
	origins []byteRange
}

// rangeInOriginalText converts a byte range of the decoded text into the matching range of the original text.
func (d decodedText) rangeInOriginalText(inDecodedText byteRange) byteRange {
	if d.origins == nil {
		return inDecodedText
	}
	return byteRange{d.origins[inDecodedText.start].start, d.origins[inDecodedText.end-1].end}
}

var escape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(
		`%[[:xdigit:]]{2}|\\u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|\\u[[:xdigit:]]{4}|\\x[[:xdigit:]]{2}|\\["'\\/nrt]|&#?\w{2,8};`,
	)
})

// decodeOneLayerOfEscapes decodes one layer of URL, JSON, Go and XML escape sequences. The standard decoders are not
// enough, because one message can mix several of these syntaxes. They also do not tell where each decoded byte came
// from, which is needed to mask a secret in the original text.
func decodeOneLayerOfEscapes(from decodedText) decodedText {
	if !strings.ContainsAny(from.text, `%\&`) {
		return from
	}
	var text strings.Builder
	origins := make([]byteRange, 0, len(from.text))
	copied := 0
	copyUntil := func(end int) {
		for ; copied < end; copied++ {
			text.WriteByte(from.text[copied])
			origins = append(origins, from.rangeInOriginalText(byteRange{copied, copied + 1}))
		}
	}
	for _, at := range escape().FindAllStringIndex(from.text, -1) {
		copyUntil(at[0])
		meant := decodeEscapeSequence(from.text[at[0]:at[1]])
		text.WriteString(meant)
		for range len(meant) {
			origins = append(origins, from.rangeInOriginalText(byteRange{at[0], at[1]}))
		}
		copied = at[1]
	}
	copyUntil(len(from.text))
	return decodedText{text.String(), origins}
}

func decodeEscapeSequence(escaped string) (meant string) {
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

// base64AndHexDecodings returns every text that a string could stand for as base64 or as hexadecimal. The encoded data
// may start in the middle of the string, so decoding is tried at offsets 0 to 3 for base64, and 0 and
// 1 for hexadecimal.
func base64AndHexDecodings(encoded string) []string {
	var texts []string
	standard := strings.NewReplacer("-", "+", "_", "/").Replace(encoded)
	for skip := range 4 {
		// Ignore the decoding error. DecodeString still returns the bytes that it decoded before the invalid input, and
		// those may contain a secret.
		bytes, _ := base64.RawStdEncoding.DecodeString(standard[skip:])
		texts = append(texts, string(bytes))
	}
	for digits := range strings.FieldsFuncSeq(encoded, func(r rune) bool { return !strings.ContainsRune("0123456789abcdefABCDEF", r) }) {
		for skip := 0; skip < 2 && len(digits)-skip >= 2*minWord; skip++ {
			bytes, _ := hex.DecodeString(digits[skip:])
			texts = append(texts, string(bytes))
		}
	}
	return texts
}
