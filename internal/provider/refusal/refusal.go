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

// ErrorKind is the sort of problem that an error text describes.
type ErrorKind int

const (
	// Invalid means that a value was rejected. It is also the kind of any text that is not recognised.
	Invalid ErrorKind = iota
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

// ClassifySDKValidationError classifies an error message from a provider's validation. It recognises only the fixed
// wording of the provider SDKs, so the result is reliable enough to show to the user. It never returns the
// kind NotFound.
func ClassifySDKValidationError(errorText string) ErrorKind {
	switch {
	// Test for a missing argument before testing for a conflict. The SDKs use the summary "Invalid Attribute
	// Combination" for both problems.
	case sdkMissing.MatchString(errorText):
		return Missing
	case sdkConflict.MatchString(errorText):
		return Conflict
	}
	return Invalid
}

// These match words that suggest a kind of problem in free prose, such as an API's error.
var (
	proseConflict = regexp.MustCompile(`(?i)conflict|only one of|more than (1|one)|mutually exclusive|\bboth\b|together|at the same time|` +
		`(cannot|can't|may not|must not) (be )?(used|set|specified|combined)|must be (empty|unset)`)
	proseMissing = regexp.MustCompile(`(?i)\brequire[sd]\b|\bmissing\b|must (also )?(be (specified|set|provided|defined)|specify|provide|set|have)|` +
		`(cannot|may not|must not) be (empty|blank)|at least (one|1 (and|element|item|block))|is not set|Invalid value: ""|Unsupported value: ""`)
	proseNotFound = regexp.MustCompile(`(?i)not found|does not exist|no such|\bundefined\b`)
)

// GuessErrorKindFromWording classifies any error message, including free text from an API. It recognises far more
// wordings than ClassifySDKValidationError, but is sometimes wrong. Use it only where a wrong guess costs no more than
// a retry.
func GuessErrorKindFromWording(errorText string) ErrorKind {
	switch {
	case proseConflict.MatchString(errorText) && ClassifySDKValidationError(errorText) != Missing:
		return Conflict
	case proseMissing.MatchString(errorText):
		return Missing
	case proseNotFound.MatchString(errorText):
		return NotFound
	}
	return Invalid
}

var conditionPhrase = regexp.MustCompile("(?i)\\b(?:only|unless|requires)\\b.*?([\\w.]+)[`'\"]? ?(?:is set to|is|==?|to be) ?[`'\"]?(\\w+)")

// ParseOnlyAllowedWhenClause returns the name and the value in a phrase such as "only allowed when spec.type is
// NodePort", which gives "type" and "NodePort". Both are empty if the text has no such phrase.
func ParseOnlyAllowedWhenClause(errorText string) (argumentName, requiredValue string) {
	match := conditionPhrase.FindStringSubmatch(errorText)
	if match == nil {
		return "", ""
	}
	return match[1][strings.LastIndex(match[1], ".")+1:], match[2]
}

var (
	firstAllowedValue = regexp.MustCompile(`one of:? \["?([^\s"\]]+)`)
	number            = regexp.MustCompile(`\d+(\.\d+)?`)
)

// maxNumbers limits how many numbers are taken from one error message as candidates for a valid value.
const maxNumbers = 8

// ValuesSuggestedByError returns values that the provider may accept, going by its error text: the first value in a
// list such as "one of [hot cold]", and any numbers other than zero, such as the bounds of "in the range (1 - 16)".
func ValuesSuggestedByError(errorText string) []string {
	numbers := slices.DeleteFunc(number.FindAllString(errorText, maxNumbers), func(found string) bool { return found == "0" })
	if allowed := firstCaptureGroup(firstAllowedValue, errorText); allowed != "" {
		return slices.Insert(numbers, 0, allowed)
	}
	return numbers
}

// ErrorSaysValueWasRejected reports whether an error text gives value as the one that was rejected. In a text such as
// "expected one of [a b], got c", only what follows "got" counts, because the rest lists the allowed values.
func ErrorSaysValueWasRejected(errorText, value string) bool {
	if _, got, found := strings.Cut(errorText, " got "); found {
		return strings.Trim(got, `"`) == value
	}
	return strings.Contains(errorText, `"`+value+`"`)
}

// firstCaptureGroup returns what the first capture group of pattern matches in text, or "" if there is no match.
func firstCaptureGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
