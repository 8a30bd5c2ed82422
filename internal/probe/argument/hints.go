package argument

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxChoices is the most candidate values to take from one description or error message.
	maxChoices = 6
	// maxBound is the largest number from an error message that is tried as a value.
	maxBound = 100_000
)

var (
	choiceCue = regexp.MustCompile(`(?i)\b(one of|any of|either|(valid|possible|supported|allowed|accepted|acceptable|available|permitted) ` +
		`(\w+(\s+(are|is|include)\b|\s*:)|\w+s\b)|options (are|include)|(can|may|must|should) (only )?be( set to)?|expected|defaults? (to|is)|e\.g\.|for example|such as)`)
	// plainWord matches a short word that is safe to try as a value. It allows no dot, because a word with a dot
	// could be a real host name.
	plainWord   = regexp.MustCompile(`^[A-Za-z0-9*][\w:*+-]{0,39}$`)
	quotedWord  = regexp.MustCompile("[\"'`]([^\"'`\\s,]+)[\"'`]")
	bracketed   = regexp.MustCompile(`^[^\[.]{0,30}\[([^\]]*)\]`)
	listedWords = regexp.MustCompile(`^[\s:]*((?:[\w*+-]+(?:,\s*(?:or\s+|and\s+)?|\s+(?:or|and)\s+|\s*\|\s*))+[\w*+-]+)`)
	sentenceEnd = regexp.MustCompile(`\.(\s|$)|, got\b`)
	boundCue    = regexp.MustCompile(`(?i)\b(range|between|at least|at most|greater than|less than|larger than|minimum|maximum|one of|must be|must equal)\b`)
	wholeNumber = regexp.MustCompile(`\b\d+\b`)
	fillerWords = []string{"a", "an", "the", "or", "and", "of", "one", "set", "empty", "specified", "used", "null", "not", "string"}
)

// allowedValuesListedIn extracts the allowed values that a description or an error message lists, as in `must be one of "a",
// "b"`. It keeps their order.
func (t *Tree) allowedValuesListedIn(text string, a *Argument) []string {
	var choices []string
	for _, cue := range choiceCue.FindAllStringIndex(text, -1) {
		rest := sentenceEnd.Split(text[cue[1]:], 2)[0]
		var words []string
		for _, match := range quotedWord.FindAllStringSubmatch(rest, -1) {
			words = append(words, match[1])
		}
		if list := cmp.Or(firstCaptureGroup(bracketed, rest), firstCaptureGroup(listedWords, rest)); len(words) == 0 {
			words = strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(", |\n\t", r) })
		}
		for _, word := range words {
			isPath := a.mayTakeFieldPathAsValue() && t.isDottedPathIntoResource(word)
			isUsable := isPath || plainWord.MatchString(word)
			if isUsable && !slices.Contains(fillerWords, word) && !slices.Contains(choices, word) && !strings.HasPrefix(word, Prefix) {
				choices = append(choices, word)
			}
		}
	}
	return choices[:min(len(choices), maxChoices)]
}

var (
	twoSteps  = regexp.MustCompile(`^([a-z]+)\.[a-z-]+$`)
	fieldName = regexp.MustCompile(`(^|_)fields?(_|$)`)
)

// mayTakeFieldPathAsValue reports whether the name of an argument or of its block contains "field", as in field_ref. Only
// such arguments are given dotted paths as values, because any other might treat one as a host name.
func (a *Argument) mayTakeFieldPathAsValue() bool {
	blockSaysSo := a.Parent != nil && fieldName.MatchString(a.Parent.Field.Name)
	return blockSaysSo || fieldName.MatchString(a.Field.Name)
}

// isDottedPathIntoResource reports whether a word like "limits.cpu" starts with the name of a block or a map in this resource
// type.
func (t *Tree) isDottedPathIntoResource(word string) bool {
	first := firstCaptureGroup(twoSteps, word)
	return slices.ContainsFunc(t.All, func(a *Argument) bool {
		hasFields := a.HasNestedArguments() || a.Field.Type.IsMapType()
		return hasFields && a.Field.Name == first
	})
}

var fieldCue = regexp.MustCompile(`(?i)\bfield[ _]?(path|selector|label)\b`)

// suggestFieldPathValues suggests a value such as "metadata.name" if the text says that an argument needs a field path.
func (t *Tree) suggestFieldPathValues(text string, a *Argument) []string {
	if a.mayTakeFieldPathAsValue() && fieldCue.MatchString(text) {
		for _, block := range t.Top {
			if name := t.ArgumentNamed(block.Name + ".name"); name != nil && !block.IsOptional() {
				return []string{name.Name}
			}
		}
	}
	return nil
}

// lastAlternatives matches two alternatives at the end of a sentence, as in "The type of token, service or batch".
var lastAlternatives = regexp.MustCompile("[,:(] ?[\"'`]?([\\w-]+)[\"'`]? or [\"'`]?([\\w-]+)[\"'`]?\\)?(\\.|$)")

// eitherOrWordsIn returns the two words of a description that ends in "x or y". They may be the argument's allowed
// values.
func eitherOrWordsIn(description string) []string {
	if match := lastAlternatives.FindStringSubmatch(description); match != nil {
		return match[1:3]
	}
	return nil
}

func firstCaptureGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// numbersNearBoundsInError suggests numbers to try after an error such as "must be between 5 and 10". It returns each
// bound in the message, and its two neighbours.
func numbersNearBoundsInError(text string) []string {
	cue := boundCue.FindStringIndex(text)
	if cue == nil {
		return nil
	}
	var numbers []string
	for _, digits := range wholeNumber.FindAllString(sentenceEnd.Split(text[cue[1]:], 2)[0], 2) {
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
