package argument

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxChoices bounds the words that are taken from one text.
	maxChoices = 6
	// maxBound is the largest number that is taken from a text.
	maxBound = 100_000
)

var (
	choiceCue = regexp.MustCompile(`(?i)\b(one of|any of|either|(valid|possible|supported|allowed|accepted|acceptable|available|permitted) ` +
		`(\w+(\s+(are|is|include)\b|\s*:)|\w+s\b)|options (are|include)|(can|may|must|should) (only )?be( set to)?|expected|defaults? (to|is)|e\.g\.|for example|such as)`)
	// A word with a dot could be a host, so it is not plain.
	plainWord   = regexp.MustCompile(`^[A-Za-z0-9*][\w:*+-]{0,39}$`)
	quotedWord  = regexp.MustCompile("[\"'`]([^\"'`\\s,]+)[\"'`]")
	bracketed   = regexp.MustCompile(`^[^\[.]{0,30}\[([^\]]*)\]`)
	listedWords = regexp.MustCompile(`^[\s:]*((?:[\w*+-]+(?:,\s*(?:or\s+|and\s+)?|\s+(?:or|and)\s+|\s*\|\s*))+[\w*+-]+)`)
	sentenceEnd = regexp.MustCompile(`\.(\s|$)|, got\b`)
	boundCue    = regexp.MustCompile(`(?i)\b(range|between|at least|at most|greater than|less than|larger than|minimum|maximum|one of|must be|must equal)\b`)
	wholeNumber = regexp.MustCompile(`\b\d+\b`)
	fillerWords = []string{"a", "an", "the", "or", "and", "of", "one", "set", "empty", "specified", "used", "null", "not", "string"}
)

// choicesIn returns the words that a description or a refusal offers as an argument's values, in its order.
func (t *Tree) choicesIn(text string, a *Argument) []string {
	var choices []string
	for _, cue := range choiceCue.FindAllStringIndex(text, -1) {
		rest := sentenceEnd.Split(text[cue[1]:], 2)[0]
		var words []string
		for _, match := range quotedWord.FindAllStringSubmatch(rest, -1) {
			words = append(words, match[1])
		}
		if list := cmp.Or(group(bracketed, rest), group(listedWords, rest)); len(words) == 0 {
			words = strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(", |\n\t", r) })
		}
		for _, word := range words {
			if (plainWord.MatchString(word) || a.selectsField() && t.isFieldPath(word)) && !slices.Contains(fillerWords, word) && !slices.Contains(choices, word) && !strings.HasPrefix(word, Prefix) {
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

// selectsField reports whether the name of an argument, or of its block, says that it points at a
// field. Only such an argument gets a field's path, which any other could take for a host.
func (a *Argument) selectsField() bool {
	return fieldName.MatchString(a.Field.Name) || a.Parent != nil && fieldName.MatchString(a.Parent.Field.Name)
}

// isFieldPath reports whether a word leads into a block or a map of the resource itself, as
// "limits.cpu" does.
func (t *Tree) isFieldPath(word string) bool {
	first := group(twoSteps, word)
	return slices.ContainsFunc(t.All, func(a *Argument) bool { return a.Field.Name == first && (a.IsNested() || a.Field.Type.IsMapType()) })
}

var fieldCue = regexp.MustCompile(`(?i)\bfield[ _]?(path|selector|label)\b`)

// fieldPathsFor returns the path of the resource's own name, if a text asks an argument for the path of a field.
func (t *Tree) fieldPathsFor(text string, a *Argument) []string {
	if a.selectsField() && fieldCue.MatchString(text) {
		for _, block := range t.Top {
			if name := t.Named(block.Name + ".name"); name != nil && !block.IsOptional() {
				return []string{name.Name}
			}
		}
	}
	return nil
}

// lastAlternatives matches the end of "The type of token, service or batch".
var lastAlternatives = regexp.MustCompile("[,:(] ?[\"'`]?([\\w-]+)[\"'`]? or [\"'`]?([\\w-]+)[\"'`]?\\)?(\\.|$)")

// alternativesIn returns two words that a description sets side by side, without calling them values.
func alternativesIn(description string) []string {
	if match := lastAlternatives.FindStringSubmatch(description); match != nil {
		return match[1:3]
	}
	return nil
}

func group(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// boundsIn returns numbers at and beside the bounds that a refusal names, the first bound first.
func boundsIn(text string) []string {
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
