// Package refusal reads the error texts with which providers, and the APIs behind them, reject a configuration.
//
// The provider protocol has no error codes, so the wording is the only way to tell what is wrong and with which
// argument. This package knows only text. Its callers match the names that it finds against a schema.
package refusal

import (
	"regexp"
	"slices"
	"strings"
)

// Kind is the sort of problem that an error text describes.
type Kind int

const (
	// Invalid means that a value was rejected. It is also the kind of any text that is not recognised.
	Invalid Kind = iota
	// Missing means that a required argument is not set.
	Missing
	// Conflict means that some arguments cannot be set together.
	Conflict
	// NotFound means that an argument names something that does not exist.
	NotFound
)

// These match the fixed wording of the validators in terraform-plugin-sdk and terraform-plugin-framework.
var (
	sdkMissing = regexp.MustCompile(`(?i)no attribute specified|missing (required|attribute|configuration|block)|required (field|attribute) is not set` +
		`|" is required|must be specified|at least one (of|attribute)|must have a configuration value|must be configured together`)
	sdkConflict = regexp.MustCompile(`(?i)conflicts with|conflicting configuration|only one of|cannot be (specified|configured|set) (when|together|with)` +
		`|\d+ attributes specified when|invalid attribute combination|mutually exclusive`)
)

// KindOf classifies an error from a provider's validation. It recognises only the wording of the provider SDKs,
// so its answer is safe to report to the user. It never returns NotFound.
func KindOf(text string) Kind {
	switch {
	// Missing is tested first, because the SDKs also title a missing argument "Invalid Attribute Combination".
	case sdkMissing.MatchString(text):
		return Missing
	case sdkConflict.MatchString(text):
		return Conflict
	}
	return Invalid
}

// These match words that suggest a kind of problem in free prose, such as an API's error.
var (
	proseConflict = regexp.MustCompile(`(?i)conflict|only one of|more than (1|one)|mutually exclusive|\bboth\b|together|at the same time|` +
		`(cannot|can't|may not|must not) (be )?(used|set|specified|combined)|must be (empty|unset)`)
	proseMissing = regexp.MustCompile(`(?i)\brequire[sd]\b|\bmissing\b|must (also )?(be (specified|set|provided|defined)|specify|provide|set|have)|` +
		`(cannot|may not|must not) be (empty|blank)|at least one|is not set|Invalid value: ""|Unsupported value: ""`)
	proseNotFound = regexp.MustCompile(`(?i)not found|does not exist|no such|\bundefined\b`)
)

// GuessKind classifies any error text, including an API's own prose. It recognises far more than KindOf but is
// sometimes wrong, so it suits a caller for whom a wrong guess only costs another attempt.
func GuessKind(text string) Kind {
	switch {
	case proseConflict.MatchString(text):
		return Conflict
	case proseMissing.MatchString(text):
		return Missing
	case proseNotFound.MatchString(text):
		return NotFound
	}
	return Invalid
}

var conditionPhrase = regexp.MustCompile("(?i)\\b(?:only|unless|requires)\\b.*?([\\w.]+)[`'\"]? ?(?:is set to|is|==?|to be) ?[`'\"]?(\\w+)")

// ParseOnlyAllowedWhenClause returns the name and the value in a phrase such as "only allowed when spec.type is
// NodePort", which gives "type" and "NodePort". Both are empty if the text has no such phrase.
func ParseOnlyAllowedWhenClause(text string) (name, value string) {
	match := conditionPhrase.FindStringSubmatch(text)
	if match == nil {
		return "", ""
	}
	return match[1][strings.LastIndex(match[1], ".")+1:], match[2]
}

var (
	firstAllowedValue = regexp.MustCompile(`one of:? \["?([^\s"\]]+)`)
	number            = regexp.MustCompile(`\d+(\.\d+)?`)
)

// maxNumbers is how many of the numbers in an error text SuggestedValues looks at.
const maxNumbers = 8

// SuggestedValues returns values that the provider may accept, going by its error text: the first value in a list
// such as "one of [hot cold]", and any numbers other than zero, such as the bounds of "in the range (1 - 16)".
func SuggestedValues(text string) []string {
	numbers := slices.DeleteFunc(number.FindAllString(text, maxNumbers), func(found string) bool { return found == "0" })
	if allowed := firstCaptureGroup(firstAllowedValue, text); allowed != "" {
		return slices.Insert(numbers, 0, allowed)
	}
	return numbers
}

// QuotesValueAsRejected reports whether an error text gives value as the one that was rejected. In a text such as
// "expected one of [a b], got c", only what follows "got" counts, because the rest lists the allowed values.
func QuotesValueAsRejected(text, value string) bool {
	if _, got, found := strings.Cut(text, " got "); found {
		return strings.Trim(got, `"`) == value
	}
	return strings.Contains(text, `"`+value+`"`)
}

// firstCaptureGroup returns what the first capture group of pattern matches in text, or "" if there is no match.
func firstCaptureGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
