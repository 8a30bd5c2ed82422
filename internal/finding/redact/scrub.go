package redact

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxLayers is how often a text is decoded: a URL inside JSON inside JSON has three layers of escapes.
const maxLayers = 3

// Scrub returns a text from outside without any stretch that it shares with a secret, as it
// stands or once decoded, and without anything that has the shape of a credential.
func (s *Secrets) Scrub(text string) string {
	return mask(text, slices.Concat(s.find(text, true), s.findShort(text), shapedCredentials(text)), Mask)
}

// shortValue matches a word of under minWord characters that a text sets off as a value: in quotes,
// or after a colon or an equals sign. Elsewhere so short a secret cannot be told from an ordinary word.
var shortValue = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?:[\"'`=]|: ?)(\\w{1,3})\\b") })

// findShort returns the spans of the secrets that are too short for find.
func (s *Secrets) findShort(text string) (found []span) {
	for _, match := range shortValue().FindAllStringSubmatchIndex(text, -1) {
		if at := (span{match[2], match[3]}); s.isSecret(text[at.start:at.end]) {
			found = append(found, at)
		}
	}
	return found
}

// Holds reports whether Scrub would change a text.
func (s *Secrets) Holds(text string) bool { return len(s.find(text, true)) > 0 }

// HoldsWhole reports whether a text holds a whole secret. It is for the user's own source, which
// is rightly full of the public parts of values that are made from secrets.
func (s *Secrets) HoldsWhole(text string) bool { return len(s.find(text, false)) > 0 }

// ScrubRequest takes a request's name, such as "PUT /v1/jobs/web". It returns the method alone if
// the path holds anything of a secret, however short: a path has no prose to mistake for one.
func (s *Secrets) ScrubRequest(name string) string {
	method, path, _ := strings.Cut(name, " ")
	if s.Holds(path) || slices.ContainsFunc(strings.Split(path, "/"), s.isSecret) {
		return method
	}
	return name
}

func (s *Secrets) isSecret(segment string) bool {
	segment, _ = url.PathUnescape(segment)
	s.mu.RLock()
	defer s.mu.RUnlock()
	_, known := s.index.wholes[fold(segment)]
	return known
}

// find returns the spans of the text that give away a whole secret or, with parts, a part of one.
func (s *Secrets) find(text string, parts bool) []span {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.index.findIn(text, parts)
}

// findIn is like find, and also looks at the text as it is once decoded.
func (x *index) findIn(text string, parts bool) []span {
	if len(x.wholes) == 0 {
		return nil
	}
	var found []span
	// A secret may share a stretch with the mask itself, and scrubbing twice must change nothing.
	offset := 0
	for piece := range strings.SplitSeq(text, Mask) {
		for _, at := range x.findDecoding(piece, parts) {
			found = append(found, span{offset + at.start, offset + at.end})
		}
		offset += len(piece) + len(Mask)
	}
	return found
}

func (x *index) findDecoding(text string, parts bool) []span {
	var found []span
	layer := plain(text)
	for range maxLayers + 1 {
		for _, at := range x.find(layer.text, parts) {
			found = append(found, layer.inOriginal(at))
		}
		for _, at := range encodedRun().FindAllStringIndex(layer.text, -1) {
			if slices.ContainsFunc(readings(layer.text[at[0]:at[1]]), func(reading string) bool { return len(x.find(reading, parts)) > 0 }) {
				found = append(found, layer.inOriginal(span{at[0], at[1]}))
			}
		}
		next := decodeEscapes(layer)
		if next.text == layer.text {
			break
		}
		layer = next
	}
	return found
}

// mask puts the replacement once in the place of each run of spans. A span grows to whole words, so that no
// end of a secret is left beside it.
func mask(text string, spans []span, replacement string) string {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	copied := 0
	for i, at := range spans {
		for at.start > copied && inWord(text[at.start-1]) && inWord(text[at.start]) {
			at.start--
		}
		if i == 0 || at.start > copied {
			out.WriteString(text[copied:at.start] + replacement)
		}
		copied = max(copied, at.end)
		for copied < len(text) && inWord(text[copied]) && inWord(text[copied-1]) {
			copied++
		}
	}
	return out.String() + text[copied:]
}
