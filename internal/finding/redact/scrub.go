package redact

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxLayers is the greatest number of times that a text is unescaped in the search for secrets. For example, a URL
// inside JSON inside JSON has three layers of escapes.
const maxLayers = 3

// MaskSecretsInText masks the secrets in a text that came from an API or a provider. It masks whole secrets, parts of
// secrets and encoded secrets. It also masks any text that has the format of a credential, such as a private key.
func (s *Secrets) MaskSecretsInText(text string) string {
	return maskRanges(text, slices.Concat(s.findSecretRanges(text, true), s.findShortSecrets(text), findRangesLookingLikeCredentials(text)), Mask)
}

// shortValue matches a word of up to three characters that is presented as a value: in quotes, or after a colon or
// an equals sign. Anywhere else, such a short secret cannot be told from an ordinary word.
var shortValue = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?:[\"'`=]|: ?)(\\w{1,3})\\b") })

// findShortSecrets returns the byte ranges of a text that hold a known secret of up to three characters. The main
// search for secrets, findSecretRanges, skips secrets that short.
func (s *Secrets) findShortSecrets(text string) (found []byteRange) {
	for _, match := range shortValue().FindAllStringSubmatchIndex(text, -1) {
		if at := (byteRange{match[2], match[3]}); s.isKnownSecretAfterURLDecoding(text[at.start:at.end]) {
			found = append(found, at)
		}
	}
	return found
}

// AnySecretOrFragmentAppearsIn reports whether a text contains a known secret, or a fragment of one.
func (s *Secrets) AnySecretOrFragmentAppearsIn(text string) bool {
	return len(s.findSecretRanges(text, true)) > 0
}

// AnyWholeSecretAppearsIn reports whether a text contains a complete known secret. Use it for Terraform source code,
// which can harmlessly contain part of a secret. For example, the source "postgres://app:${var.password}" contains the
// start of the secret URL that it produces.
func (s *Secrets) AnyWholeSecretAppearsIn(text string) bool {
	return len(s.findSecretRanges(text, false)) > 0
}

// OmitRequestPathIfSecret makes an HTTP request's method and path, such as "PUT /v1/jobs/web", safe to print. If the
// path contains a secret of any length, or a part of a secret, it returns only the method.
func (s *Secrets) OmitRequestPathIfSecret(methodAndPath string) string {
	method, path, _ := strings.Cut(methodAndPath, " ")
	if s.AnySecretOrFragmentAppearsIn(path) || slices.ContainsFunc(strings.Split(path, "/"), s.isKnownSecretAfterURLDecoding) {
		return method
	}
	return methodAndPath
}

func (s *Secrets) isKnownSecretAfterURLDecoding(segment string) bool {
	segment, _ = url.PathUnescape(segment)
	s.mu.RLock()
	defer s.mu.RUnlock()
	_, known := s.index.wholes[lowercaseAndReplacePlusWithSpace(segment)]
	return known
}

// findSecretRanges returns the byte ranges of a text that reveal a whole secret. If includeFragments is set, it also
// returns the ranges that reveal only a part of a secret.
func (s *Secrets) findSecretRanges(text string, includeFragments bool) []byteRange {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.index.findPlainOrEncodedSecrets(text, includeFragments)
}

// findPlainOrEncodedSecrets returns the byte ranges of a text that hold a known secret, whether the secret appears
// literally, with escape sequences, or encoded in base64 or hexadecimal.
func (x *secretIndex) findPlainOrEncodedSecrets(text string, includeFragments bool) []byteRange {
	if len(x.wholes) == 0 {
		return nil
	}
	var found []byteRange
	// Do not search inside the placeholder "(sensitive value)", which the text contains if it was masked before. A
	// secret may have a substring in common with the placeholder, and masking a text again must not change it.
	offset := 0
	for piece := range strings.SplitSeq(text, Mask) {
		for _, at := range x.findSecretsInEachDecodedLayer(piece, includeFragments) {
			found = append(found, byteRange{offset + at.start, offset + at.end})
		}
		offset += len(piece) + len(Mask)
	}
	return found
}

func (x *secretIndex) findSecretsInEachDecodedLayer(text string, includeFragments bool) []byteRange {
	var found []byteRange
	layer := decodedText{text: text}
	for range maxLayers + 1 {
		for _, at := range x.findSecretRanges(layer.text, includeFragments) {
			found = append(found, layer.rangeInOriginalText(at))
		}
		for _, at := range encodedRun().FindAllStringIndex(layer.text, -1) {
			if slices.ContainsFunc(base64AndHexDecodings(layer.text[at[0]:at[1]]), func(reading string) bool { return len(x.findSecretRanges(reading, includeFragments)) > 0 }) {
				found = append(found, layer.rangeInOriginalText(byteRange{at[0], at[1]}))
			}
		}
		next := decodeOneLayerOfEscapes(layer)
		if next.text == layer.text {
			break
		}
		layer = next
	}
	return found
}

// maskRanges replaces the given byte ranges of a text, with one replacement for ranges that touch or overlap. Each
// range is first extended to whole words, so that no end of a secret is left beside the replacement.
func maskRanges(text string, spans []byteRange, replacement string) string {
	slices.SortFunc(spans, func(a, b byteRange) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	copied := 0
	for i, at := range spans {
		for at.start > copied && isAlphanumericOrNonASCII(text[at.start-1]) && isAlphanumericOrNonASCII(text[at.start]) {
			at.start--
		}
		if i == 0 || at.start > copied {
			out.WriteString(text[copied:at.start] + replacement)
		}
		copied = max(copied, at.end)
		for copied < len(text) && isAlphanumericOrNonASCII(text[copied]) && isAlphanumericOrNonASCII(text[copied-1]) {
			copied++
		}
	}
	return out.String() + text[copied:]
}
