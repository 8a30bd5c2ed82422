package redact

import (
	"slices"
	"strings"
	"unicode"
)

const (
	// minWord is the length in bytes of the shortest secret that is searched for in ordinary text. A secret of 4 to 7
	// bytes is masked only where it appears as a whole word.
	minWord = 4
	// minFragment is the length in bytes of the shortest substring of a secret that is masked when it appears without
	// the rest of the secret.
	minFragment = 8
	// densePrefix limits the memory needed to index the substrings of a very long secret. Within the secret's first
	// densePrefix bytes, every 8-byte substring is indexed. Beyond that, only the substrings that start at a multiple
	// of 8 are indexed, which is enough to detect any excerpt of 16 bytes or more.
	densePrefix = 16 << 10
)

type secretFragment [minFragment]byte

// secretIndex finds known secrets, and fragments of them, in a text. The keys of its maps are in lower case, with each
// "+" replaced by a space.
type secretIndex struct {
	// wholes has each whole secret as a key, truncated if the secret is longer than densePrefix bytes. The map's value
	// says whether the secret's fragments have been indexed too.
	wholes map[string]bool
	// lengths maps the first minFragment bytes of a secret to the lengths of all secrets that start with those bytes.
	// Shorter secrets are not in this map.
	lengths   map[secretFragment][]int
	fragments map[secretFragment]struct{}
	// words holds the short, random-looking words that occur inside secrets, such as "x7Kq2". Such a word is masked
	// even where it appears without the rest of its secret.
	words map[string]struct{}
}

// lowercaseAndReplacePlusWithSpace converts ASCII letters to lower case and each "+" to a space. An API that echoes a
// secret often makes such changes, and the secret must still be recognised. Every byte keeps its offset.
func lowercaseAndReplacePlusWithSpace(text string) string {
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

func fixedLengthFragmentAt(text string, start int) (s secretFragment) {
	copy(s[:], text[start:])
	return s
}

func indexKeyOfWholeSecret(secret string) string {
	return lowercaseAndReplacePlusWithSpace(secret[:min(len(secret), densePrefix)])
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
	if start := fixedLengthFragmentAt(key, 0); len(key) >= minFragment && !slices.Contains(x.lengths[start], len(key)) {
		x.lengths[start] = append(x.lengths[start], len(key))
	}
}

// addSecretFragments adds the substrings of a secret to the index, so that partial quotes of the secret are found too.
// addWholeSecret must have been called for the secret first. The result is false if the substrings were already
// in the index.
func (x *secretIndex) addSecretFragments(secret string) (added bool) {
	key := indexKeyOfWholeSecret(secret)
	// Skip a secret whose substrings are already indexed. Never skip a very long secret: its map key is only its first
	// densePrefix bytes, so the map entry could belong to a different secret with the same beginning.
	if x.wholes[key] && len(secret) <= densePrefix {
		return false
	}
	x.wholes[key] = true
	folded := lowercaseAndReplacePlusWithSpace(secret)
	for start := 0; start+minFragment <= len(folded); start++ {
		// Near the start of the secret, index the substring at every offset. Further on, index only substrings that do
		// not overlap, to save memory. Also skip substrings without a letter or a digit, such as indentation or rows of
		// dashes, because those occur in many harmless texts.
		isIndexed := start < densePrefix || start%minFragment == 0
		if part := fixedLengthFragmentAt(folded, start); isIndexed && slices.ContainsFunc(part[:], isAlphanumericOrNonASCII) {
			x.fragments[part] = struct{}{}
		}
	}
	for word := range strings.FieldsFuncSeq(secret[:min(len(secret), densePrefix)], func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(word) >= minWord && len(word) < minFragment && looksRandom(word) {
			x.words[lowercaseAndReplacePlusWithSpace(word)] = struct{}{}
		}
	}
	return true
}

// looksRandom reports whether a word has a digit, or mixes upper and lower case in a way that ordinary words do not.
func looksRandom(word string) bool {
	mixesCase := strings.ContainsFunc(word[1:], unicode.IsUpper) && strings.ContainsFunc(word, unicode.IsLower)
	return mixesCase || strings.ContainsFunc(word, unicode.IsDigit)
}

// isAlphanumericOrNonASCII reports whether a byte is a letter or a digit. Every byte of a non-ASCII character counts
// too, so that masking never cuts such a character in two.
func isAlphanumericOrNonASCII(b byte) bool {
	return '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || b >= 0x80
}

// byteRange is a range of bytes in a text.
type byteRange struct{ start, end int }

// isWholeWordIn reports whether the byte range neither starts nor ends in the middle of a word of the text.
func (at byteRange) isWholeWordIn(text string) bool {
	startsWord := at.start == 0 || !isAlphanumericOrNonASCII(text[at.start-1])
	endsWord := at.end == len(text) || !isAlphanumericOrNonASCII(text[at.end])
	return startsWord && endsWord
}

// findSecretRanges returns the byte ranges of a text that hold a whole secret. If includeFragments is set, it also
// returns the ranges that hold only a part of a secret. The ranges may overlap.
func (x *secretIndex) findSecretRanges(text string, includeFragments bool) []byteRange {
	var found []byteRange
	text = lowercaseAndReplacePlusWithSpace(text)
	for start := range len(text) {
		if start+minFragment <= len(text) {
			head := fixedLengthFragmentAt(text, start)
			for _, length := range x.lengths[head] {
				if _, isSecret := x.wholes[text[start:min(start+length, len(text))]]; isSecret {
					found = append(found, byteRange{start, min(start+length, len(text))})
				}
			}
			if _, shared := x.fragments[head]; shared && includeFragments {
				found = append(found, byteRange{start, start + minFragment})
			}
		}
		if start > 0 && isAlphanumericOrNonASCII(text[start-1]) {
			continue
		}
		for end := start + minWord; end < start+minFragment && end <= len(text); end++ {
			_, isSecret := x.wholes[text[start:end]]
			_, isPart := x.words[text[start:end]]
			isWanted := isSecret || (isPart && includeFragments)
			if at := (byteRange{start, end}); isWanted && at.isWholeWordIn(text) {
				found = append(found, at)
			}
		}
	}
	return found
}
