package trail

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
)

// maxExtraWords is the largest difference in word count at which an argument's name and an API's field name may still
// mean the same field. For example, "enable_dns_support" has one word more than "DnsSupport", and "X-Amz-Acl" has two
// words more than "acl".
const maxExtraWords = 2

var separators = strings.NewReplacer("_", "", "-", "")

// normaliseFieldName returns a field name in a form that is the same for snake_case, camelCase and kebab-case, and for
// singular and plural.
func normaliseFieldName(name string) string {
	return phrase.Singular(separators.Replace(strings.ToLower(name)))
}

// splitNameIntoWords splits a name in snake, camel or kebab case into lower-case words: "SQSSuccessRate" gives sqs,
// success and rate.
func splitNameIntoWords(name string) []string {
	var spaced strings.Builder
	letters := []rune(name)
	for i, r := range letters {
		afterLower := i > 0 && unicode.IsLower(letters[i-1])
		endsAcronym := i > 0 && i+1 < len(letters) && unicode.IsLower(letters[i+1])
		if unicode.IsUpper(r) && (afterLower || endsAcronym) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return splitAtPunctuation(spaced.String())
}

// splitAtPunctuation returns the runs of letters and digits in a text.
func splitAtPunctuation(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// mayBeNamesOfSameField reports whether two field names, each split into words, may refer to the same field. Each word
// of the shorter name must appear in the longer name, possibly abbreviated or with another ending. The longer name may
// have at most maxExtraWords more words.
func mayBeNamesOfSameField(wordsA, wordsB []string) bool {
	if len(wordsA) > len(wordsB) {
		wordsA, wordsB = wordsB, wordsA
	}
	isInLonger := func(word string) bool {
		return slices.ContainsFunc(wordsB, func(other string) bool { return isSameOrAbbreviatedWord(word, other) })
	}
	return len(wordsA) > 0 && len(wordsB)-len(wordsA) <= maxExtraWords && !slices.ContainsFunc(wordsA, func(word string) bool { return !isInLonger(word) })
}

// isSameOrAbbreviatedWord reports whether two words are equal, or one is the start of the other, as with "max"
// and "maximum".
func isSameOrAbbreviatedWord(a, b string) bool {
	const minStem = 3
	if min(len(a), len(b)) < minStem {
		return a == b
	}
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}
