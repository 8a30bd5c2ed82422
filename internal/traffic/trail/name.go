package trail

import (
	"slices"
	"strings"
	"unicode"
)

// maxExtraWords is how many words a name may have beyond another that means the same, as in
// "enable_dns_support" and "DnsSupport", or "acl" and "X-Amz-Acl".
const maxExtraWords = 2

var separators = strings.NewReplacer("_", "", "-", "")

// normalise makes snake_case, camelCase and kebab-case the same, and singular the same as plural.
func normalise(name string) string {
	name = separators.Replace(strings.ToLower(name))
	if stem, found := strings.CutSuffix(name, "ies"); found {
		return stem + "y"
	}
	return strings.TrimSuffix(name, "s")
}

// wordsOf splits a name in any of those cases: "SQSSuccessRate" gives sqs, success and rate.
func wordsOf(name string) []string {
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
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// areRelated reports whether two names may be of one field: all the words of one are in the other,
// perhaps abbreviated or inflected, and few are left over.
func areRelated(a, b []string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	isInLonger := func(word string) bool {
		return slices.ContainsFunc(b, func(other string) bool { return isSameWord(word, other) })
	}
	return len(a) > 0 && len(b)-len(a) <= maxExtraWords && !slices.ContainsFunc(a, func(word string) bool { return !isInLonger(word) })
}

// isSameWord takes "max" for "maximum" and "enable" for "enabled".
func isSameWord(a, b string) bool {
	const minStem = 3
	return a == b || min(len(a), len(b)) >= minStem && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a))
}
