package redact

import (
	"slices"
	"strings"
	"unicode"
)

const (
	// minWord is the length of the shortest secret that can be told from ordinary text. A secret that is shorter
	// than minFragment is masked only where it is a whole word.
	minWord = 4
	// minFragment is how many bytes in a row a text must share with a secret for those bytes to be masked.
	minFragment = 8
	// densePrefix is how many bytes at the start of a secret are indexed at every offset. The rest is indexed only
	// at every minFragment-th offset, which saves memory and still finds any shared run of twice that length.
	densePrefix = 16 << 10
)

type secretFragment [minFragment]byte

// secretIndex finds known secrets, and fragments of them, in a text. All its keys have been through foldCaseAndPlusSigns.
type secretIndex struct {
	// wholes holds each secret, cut to densePrefix bytes. The value says whether the secret's fragments were
	// indexed too.
	wholes map[string]bool
	// lengths holds the lengths of the secrets that start with a given fragment. It covers secrets of at least
	// minFragment bytes.
	lengths   map[secretFragment][]int
	fragments map[secretFragment]struct{}
	// words holds the short words inside secrets that look random, such as "x7Kq2". They are masked on their own
	// too.
	words map[string]struct{}
}

// foldCaseAndPlusSigns lowers ASCII letters and turns "+" into a space, because an API that repeats a secret often changes
// those. Every byte keeps its offset.
func foldCaseAndPlusSigns(text string) string {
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

func fragmentAt(text string, start int) (s secretFragment) {
	copy(s[:], text[start:])
	return s
}

func indexKeyOfWholeSecret(secret string) string {
	return foldCaseAndPlusSigns(secret[:min(len(secret), densePrefix)])
}

func (x *secretIndex) addWholeSecret(secret string) {
	key := indexKeyOfWholeSecret(secret)
	if _, known := x.wholes[key]; known {
		return
	}
	if x.wholes == nil {
		*x = secretIndex{
			wholes:    map[string]bool{},
			lengths:   map[secretFragment][]int{},
			fragments: map[secretFragment]struct{}{},
			words:     map[string]struct{}{},
		}
	}
	x.wholes[key] = false
	if start := fragmentAt(key, 0); len(key) >= minFragment && !slices.Contains(x.lengths[start], len(key)) {
		x.lengths[start] = append(x.lengths[start], len(key))
	}
}

// addSecretFragments indexes the fragments of a secret that addWhole has already added. It returns false if they were
// indexed before.
func (x *secretIndex) addSecretFragments(secret string) bool {
	key := indexKeyOfWholeSecret(secret)
	// Two very long secrets can have the same key, so their fragments are indexed every time.
	if x.wholes[key] && len(secret) <= densePrefix {
		return false
	}
	x.wholes[key] = true
	folded := foldCaseAndPlusSigns(secret)
	for start := 0; start+minFragment <= len(folded); start++ {
		// Skip fragments without a letter or a digit. Indentation and rows of dashes are no secret, and occur in
		// many other texts.
		isIndexed := start < densePrefix || start%minFragment == 0
		if part := fragmentAt(folded, start); isIndexed && slices.ContainsFunc(part[:], isWordByte) {
			x.fragments[part] = struct{}{}
		}
	}
	for word := range strings.FieldsFuncSeq(secret[:min(len(secret), densePrefix)], func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(word) >= minWord && len(word) < minFragment && looksRandom(word) {
			x.words[foldCaseAndPlusSigns(word)] = struct{}{}
		}
	}
	return true
}

// looksRandom reports whether a word has a digit, or mixes upper and lower case in a way that ordinary words do
// not.
func looksRandom(word string) bool {
	mixesCase := strings.ContainsFunc(word[1:], unicode.IsUpper) && strings.ContainsFunc(word, unicode.IsLower)
	return mixesCase || strings.ContainsFunc(word, unicode.IsDigit)
}

// isWordByte reports whether a byte is a letter or a digit. Every byte of a non-ASCII character counts too, so
// that masking never cuts such a character in two.
func isWordByte(b byte) bool {
	return '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || b >= 0x80
}

// byteRange is a range of bytes in a text.
type byteRange struct{ start, end int }

// isWholeWordIn reports whether the span neither starts nor ends in the middle of a word of the text.
func (at byteRange) isWholeWordIn(text string) bool {
	startsWord := at.start == 0 || !isWordByte(text[at.start-1])
	endsWord := at.end == len(text) || !isWordByte(text[at.end])
	return startsWord && endsWord
}

// findSecretRanges returns the byte ranges of a text that hold a whole secret. If parts is set, it also returns those that
// hold a fragment of one. The ranges may overlap.
func (x *secretIndex) findSecretRanges(text string, parts bool) []byteRange {
	var found []byteRange
	text = foldCaseAndPlusSigns(text)
	for start := range len(text) {
		if start+minFragment <= len(text) {
			head := fragmentAt(text, start)
			for _, length := range x.lengths[head] {
				if _, isSecret := x.wholes[text[start:min(start+length, len(text))]]; isSecret {
					found = append(found, byteRange{start, min(start+length, len(text))})
				}
			}
			if _, shared := x.fragments[head]; shared && parts {
				found = append(found, byteRange{start, start + minFragment})
			}
		}
		if start > 0 && isWordByte(text[start-1]) {
			continue
		}
		for end := start + minWord; end < start+minFragment && end <= len(text); end++ {
			_, isSecret := x.wholes[text[start:end]]
			_, isPart := x.words[text[start:end]]
			isWanted := isSecret || (isPart && parts)
			if at := (byteRange{start, end}); isWanted && at.isWholeWordIn(text) {
				found = append(found, at)
			}
		}
	}
	return found
}
