package redact

import (
	"slices"
	"strings"
	"unicode"
)

const (
	// minWord is the length of the shortest secret that can be told from ordinary text. One that
	// is shorter than minStretch is masked only as a whole word.
	minWord = 4
	// minStretch is how many bytes in a row a text must share with a secret to be masked.
	minStretch = 8
	// densePrefix is as much of a secret as is indexed at every byte. The rest is indexed at every
	// minStretch-th, which still finds any shared stretch of twice that length.
	densePrefix = 16 << 10
)

type stretch [minStretch]byte

// index finds secrets and their stretches in a text. All its keys are folded.
type index struct {
	// wholes holds each secret, cut to densePrefix. The value says whether its parts were added too.
	wholes map[string]bool
	// lengths holds the lengths of the longer secrets, by their first stretch.
	lengths   map[stretch][]int
	stretches map[stretch]struct{}
	// words holds the short parts of secrets that do not look like words of a language.
	words map[string]struct{}
}

// fold evens out what an echo changes most often: case, and a space in a form. It keeps offsets.
func fold(text string) string {
	folded := []byte(text)
	for i, b := range folded {
		switch {
		case 'A' <= b && b <= 'Z':
			folded[i] = b - 'A' + 'a'
		case b == '+':
			folded[i] = ' '
		}
	}
	return string(folded)
}

func stretchAt(text string, start int) (s stretch) {
	copy(s[:], text[start:])
	return s
}

func wholeKey(secret string) string { return fold(secret[:min(len(secret), densePrefix)]) }

func (x *index) addWhole(secret string) {
	key := wholeKey(secret)
	if _, known := x.wholes[key]; known {
		return
	}
	if x.wholes == nil {
		x.wholes = map[string]bool{}
		x.lengths = map[stretch][]int{}
		x.stretches = map[stretch]struct{}{}
		x.words = map[string]struct{}{}
	}
	x.wholes[key] = false
	if start := stretchAt(key, 0); len(key) >= minStretch && !slices.Contains(x.lengths[start], len(key)) {
		x.lengths[start] = append(x.lengths[start], len(key))
	}
}

// addParts follows addWhole. It returns false if the parts were there already.
func (x *index) addParts(secret string) bool {
	key := wholeKey(secret)
	// Two long secrets can share a key, so those are added each time.
	if x.wholes[key] && len(secret) <= densePrefix {
		return false
	}
	x.wholes[key] = true
	folded := fold(secret)
	for start := 0; start+minStretch <= len(folded); start++ {
		// The indentation and the rules in a document are no secret, and are found in any other.
		if part := stretchAt(folded, start); (start < densePrefix || start%minStretch == 0) && slices.ContainsFunc(part[:], inWord) {
			x.stretches[part] = struct{}{}
		}
	}
	for word := range strings.FieldsFuncSeq(secret[:min(len(secret), densePrefix)], func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(word) >= minWord && len(word) < minStretch && looksRandom(word) {
			x.words[fold(word)] = struct{}{}
		}
	}
	return true
}

// looksRandom reports whether a word has a digit, or mixes its case as no sentence does.
func looksRandom(word string) bool {
	rest := word[1:]
	return strings.ContainsFunc(word, unicode.IsDigit) || strings.ContainsFunc(rest, unicode.IsUpper) && strings.ContainsFunc(word, unicode.IsLower)
}

// inWord counts every byte of a character beyond ASCII, so that none is ever cut in two.
func inWord(b byte) bool {
	return '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || b >= 0x80
}

// span is a range of bytes in a text.
type span struct{ start, end int }

// isWordOf reports whether the span neither starts nor ends in the middle of a word of the text.
func (at span) isWordOf(text string) bool {
	startsWord := at.start == 0 || !inWord(text[at.start-1])
	endsWord := at.end == len(text) || !inWord(text[at.end])
	return startsWord && endsWord
}

// find returns where a text holds a whole secret or, with parts, a part of one. Spans may overlap.
func (x *index) find(text string, parts bool) []span {
	var found []span
	text = fold(text)
	for start := range len(text) {
		if start+minStretch <= len(text) {
			head := stretchAt(text, start)
			for _, length := range x.lengths[head] {
				if _, isSecret := x.wholes[text[start:min(start+length, len(text))]]; isSecret {
					found = append(found, span{start, min(start+length, len(text))})
				}
			}
			if _, shared := x.stretches[head]; shared && parts {
				found = append(found, span{start, start + minStretch})
			}
		}
		if start > 0 && inWord(text[start-1]) {
			continue
		}
		for end := start + minWord; end < start+minStretch && end <= len(text); end++ {
			_, isSecret := x.wholes[text[start:end]]
			_, isPart := x.words[text[start:end]]
			endsWord := end == len(text) || !inWord(text[end])
			if endsWord && (isSecret || isPart && parts) {
				found = append(found, span{start, end})
			}
		}
	}
	return found
}
