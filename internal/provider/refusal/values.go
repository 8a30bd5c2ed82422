package refusal

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	choiceCue = regexp.MustCompile(`(?i)\b(one of|any of|either|(valid|possible|supported|allowed|accepted|acceptable|available|permitted) ` +
		`(\w+(\s+(are|is|include)\b|\s*:)|\w+s\b)|options (are|include)|(can|may|must|should) (only )?be( set to)?|expected|defaults? (to|is)|e\.g\.|for example|such as)`)
	quotedWord  = regexp.MustCompile("[\"'`]([^\"'`\\s,]+)[\"'`]")
	bracketed   = regexp.MustCompile(`^[^\[.]{0,30}\[([^\]]*)\]`)
	listedWords = regexp.MustCompile(`^[\s:]*((?:[\w*+-]+(?:,\s*(?:or\s+|and\s+)?|\s+(?:or|and)\s+|\s*\|\s*))+[\w*+-]+)`)
	sentenceEnd = regexp.MustCompile(`\.(\s|$)|, got\b`)
	boundCue    = regexp.MustCompile(`(?i)\b(range|between|at least|at most|greater than|less than|larger than|minimum|maximum|one of|must be|must equal)\b`)
	wholeNumber = regexp.MustCompile(`\b\d+\b`)
	fillerWords = []string{"a", "an", "the", "or", "and", "of", "one", "set", "empty", "specified", "used", "null", "not", "string"}
)

// IsOrdinaryEnglishWord reports whether a word of an error text is plain English, and so neither a value nor a name.
func IsOrdinaryEnglishWord(word string) bool { return slices.Contains(fillerWords, word) }

// maxBound is the largest number in an error message that is treated as a limit on an argument's value, as 10 is in
// "must be at most 10".
const maxBound = 100_000

// AllowedValuesListedIn returns the allowed values that an error text or a description lists, as in
// `must be one of "a", "b"`. It keeps their order.
func AllowedValuesListedIn(errorOrDescription string) []string {
	var choices []string
	for _, cue := range choiceCue.FindAllStringIndex(errorOrDescription, -1) {
		rest := sentenceEnd.Split(errorOrDescription[cue[1]:], 2)[0]
		var words []string
		for _, match := range quotedWord.FindAllStringSubmatch(rest, -1) {
			words = append(words, match[1])
		}
		if list := cmp.Or(firstCaptureGroup(bracketed, rest), firstCaptureGroup(listedWords, rest)); len(words) == 0 {
			words = strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(", |\n\t", r) })
		}
		for _, word := range words {
			if !IsOrdinaryEnglishWord(word) && !slices.Contains(choices, word) {
				choices = append(choices, word)
			}
		}
	}
	return choices
}

// lastAlternatives matches two alternatives at the end of a sentence, as in "The type of token, service or batch".
var lastAlternatives = regexp.MustCompile("[,:(] ?[\"'`]?([\\w-]+)[\"'`]? or [\"'`]?([\\w-]+)[\"'`]?\\)?(\\.|$)")

// PairOfAllowedValuesInDescription returns the two words in a phrase "A or B" at the end of a sentence in an argument's
// description, because they may be the argument's allowed values. For example, it returns "service" and "batch" for
// "The type of token, service or batch".
func PairOfAllowedValuesInDescription(description string) []string {
	if match := lastAlternatives.FindStringSubmatch(description); match != nil {
		return match[1:3]
	}
	return nil
}

// SuggestNumbersToTryFromRangeError suggests numbers to try after an error such as "must be between 5 and 10". For each
// limit n in the message it returns n, n+1 and n-1, as far as they are positive.
func SuggestNumbersToTryFromRangeError(errorText string) []string {
	cue := boundCue.FindStringIndex(errorText)
	if cue == nil {
		return nil
	}
	var numbers []string
	for _, digits := range wholeNumber.FindAllString(sentenceEnd.Split(errorText[cue[1]:], 2)[0], 2) {
		if bound, err := strconv.Atoi(digits); err == nil && bound <= maxBound {
			for _, n := range []int{bound, bound + 1, bound - 1} {
				if n > 0 {
					numbers = append(numbers, strconv.Itoa(n))
				}
			}
		}
	}
	return numbers
}
