package refusal

import (
	"regexp"
	"strings"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

var (
	// sdkPath matches the path of a nested argument as terraform-plugin-sdk writes it, such as rule.0.action.
	sdkPath = regexp.MustCompile(`\b[a-z]\w*(\.\d+\.[a-z]\w*)+`)
	// sdkSubject matches an argument path such as rule.0.action, but only at the places in an error message where the
	// validators of terraform-plugin-sdk name the argument that they reject.
	sdkSubject = regexp.MustCompile(`(?:^|: |expected |length of |argument |value for )"?([a-z0-9_]+(?:\.\d+\.[a-z0-9_]+)+)`)
	sdkIndex   = regexp.MustCompile(`\.(\d+|\*)\b`)
	// anyPath matches an argument's name or path as terraform-plugin-sdk or terraform-plugin-framework writes it. That
	// includes the framework's relative paths such as a.<.b, in which "<" means the parent.
	anyPath = regexp.MustCompile(`[a-z][a-z0-9_]*(?:\.<|\.[a-z0-9_*]+|\[[^\[\]]*\])*`)
)

// NestedArgumentPathInSDKError returns the nested argument that an error from an SDK validator is about, without
// indexes. For "expected rule.0.action to be one of [allow deny]" that is "rule.action". It returns "" for any
// other text.
func NestedArgumentPathInSDKError(errorText string) string {
	return attributePathWithoutIndexes(firstCaptureGroup(sdkSubject, errorText))
}

// FirstNestedArgumentPath returns the first path of a nested argument in an error text, without its indexes. For
// example, it returns "rule.action" for a text that contains rule.0.action. It returns "" if there is no such path.
// Unlike NestedArgumentPathInSDKError, it does not check that the path names the argument that was rejected.
func FirstNestedArgumentPath(errorText string) string {
	return attributePathWithoutIndexes(sdkPath.FindString(errorText))
}

// PossibleArgumentPaths returns the words in an error text that may be names or paths of arguments, without indexes.
// Some are ordinary words, so the caller has to look each one up in the schema.
func PossibleArgumentPaths(errorText string) []string {
	var paths []string
	for _, at := range anyPath.FindAllStringIndex(errorText, -1) {
		path := attributePathWithoutIndexes(errorText[at[0]:at[1]])
		path = path[strings.LastIndex(path, "<")+1:]

		// Take the text before the matched word, to decide whether the word is an argument's name or ordinary English.
		// A simple word in the middle of a sentence, such as "name", is treated as an argument only after "with" or
		// "expected", as in "conflicts with name".
		before := errorText[:at[0]]
		isAnnounced := strings.HasSuffix(before, "with ") || strings.HasSuffix(before, "expected ")
		isEnglish := !strings.ContainsAny(path, "_.") && strings.HasSuffix(before, " ") && !isAnnounced
		if path != "" && !isEnglish {
			paths = append(paths, path)
		}
	}
	return paths
}

// attributePathWithoutIndexes removes the indexes from a path in either spelling: rule[0].name or rule.0.name.
func attributePathWithoutIndexes(path string) string {
	return sdkIndex.ReplaceAllString(addrs.WithoutIndexesAndKeys(path), "")
}

// APIFieldError is the part of an error message that is about one field. An API such as that of Kubernetes lists
// several in one message, each starting with the field's path, as in "spec.ports[0].name: Required value".
type APIFieldError struct {
	// Path is the API's own path for the field, or "" if the text gives none.
	Path string
	Text string
}

var (
	statementStart = regexp.MustCompile(`(?:^|[\s\[])([a-zA-Z][\w-]*(?:\[[^\]\s]*\]|\.[\w-]+)+): [A-Z]`)
	finalMapKey    = regexp.MustCompile(`\[([a-zA-Z][^\]]*)\]$`)
	word           = regexp.MustCompile(`[A-Za-z][\w-]*`)
	// valueHeading matches a heading such as "Invalid value", which an API puts between a path and the reason.
	valueHeading = regexp.MustCompile(`\b[A-Z][a-z]+ value\b`)
)

// SplitIntoFieldErrors splits an API's error message into one part for each field that it complains about. A message
// without field paths is returned as a single part.
func SplitIntoFieldErrors(errorText string) []APIFieldError {
	starts := statementStart.FindAllStringSubmatchIndex(errorText, -1)
	if len(starts) == 0 {
		return []APIFieldError{{Text: errorText}}
	}
	statements := make([]APIFieldError, len(starts))
	for i, at := range starts {
		end := len(errorText)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		statements[i] = APIFieldError{Path: errorText[at[2]:at[3]], Text: errorText[at[2]:end]}
	}
	return statements
}

// MapKeyAtEndOfPath returns the map key at the end of the field's path, such as "storage" for resources[storage]. It
// returns "" if the path does not end in a map key.
func (s APIFieldError) MapKeyAtEndOfPath() string { return firstCaptureGroup(finalMapKey, s.Path) }

// FieldName returns the last name in the field's path, ignoring a map key at the end. For spec.resources[storage] it
// returns "resources". It returns "" if the error has no path.
func (s APIFieldError) FieldName() string {
	if names := SplitIntoWords(finalMapKey.ReplaceAllString(s.Path, "")); len(names) > 0 {
		return names[len(names)-1]
	}
	return ""
}

// TextWithoutInvalidValuePrefix returns the error's text without phrases such as "Invalid value" or "Required value".
// The word "value" in them could be mistaken for the name of an argument.
func (s APIFieldError) TextWithoutInvalidValuePrefix() string {
	return valueHeading.ReplaceAllString(s.Text, "")
}

// SplitIntoWords splits a text into words. A name with underscores or hyphens, such as token_ttl, stays one word.
func SplitIntoWords(text string) []string { return word.FindAllString(text, -1) }
