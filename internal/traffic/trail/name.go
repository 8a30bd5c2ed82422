package trail

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
)

// maxExtraWords is how many words a name may have beyond another that means the same, as in
// "enable_dns_support" and "DnsSupport", or "acl" and "X-Amz-Acl".
const maxExtraWords = 2

var separators = strings.NewReplacer("_", "", "-", "")

// normaliseFieldName returns a field name in a form that is the same for snake_case, camelCase and kebab-case, and for
// singular and plural.
func normaliseFieldName(name string) string {
	return phrase.Singular(separators.Replace(strings.ToLower(name)))
}

// splitNameIntoWords splits a name in snake, camel or kebab case into lower-case words: "SQSSuccessRate" gives sqs, success
// and rate.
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

// mayNameSameField reports whether two names, given as words, may name the same field. Every word of the shorter
// must be in the longer, perhaps abbreviated or inflected, and few may be left over.
func mayNameSameField(a, b []string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	isInLonger := func(word string) bool {
		return slices.ContainsFunc(b, func(other string) bool { return isSameOrAbbreviatedWord(word, other) })
	}
	return len(a) > 0 && len(b)-len(a) <= maxExtraWords && !slices.ContainsFunc(a, func(word string) bool { return !isInLonger(word) })
}

// isSameOrAbbreviatedWord reports whether two words are equal, or one is the start of the other, as with "max" and
// "maximum".
func isSameOrAbbreviatedWord(a, b string) bool {
	const minStem = 3
	if min(len(a), len(b)) < minStem {
		return a == b
	}
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}
