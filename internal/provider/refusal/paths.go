package refusal

import (
	"regexp"
	"strings"

	"github.com/tfwitness/tfwitness/internal/tf/addrs"
)

var (
	// sdkPath matches the path of a nested argument as terraform-plugin-sdk writes it, such as rule.0.action.
	sdkPath = regexp.MustCompile(`\b[a-z]\w*(\.\d+\.[a-z]\w*)+`)
	// sdkSubject matches a path such as rule.0.action where the SDK's validators name the rejected argument.
	sdkSubject = regexp.MustCompile(`(?:^|: |expected |length of |argument |value for )"?([a-z0-9_]+(?:\.\d+\.[a-z0-9_]+)+)`)
	sdkIndex   = regexp.MustCompile(`\.(\d+|\*)\b`)
	// anyPath matches a name or a path as either SDK writes it, including the framework's relative form a.<.b.
	anyPath = regexp.MustCompile(`[a-z][a-z0-9_]*(?:\.<|\.[a-z0-9_*]+|\[[^\[\]]*\])*`)
)

// NestedArgumentInValidatorError returns the nested argument that an error from an SDK validator is about, without
// indexes. For "expected rule.0.action to be one of [allow deny]" that is "rule.action". It returns "" for any other
// text.
func NestedArgumentInValidatorError(text string) string {
	return withoutIndexes(firstCaptureGroup(sdkSubject, text))
}

// FirstNestedArgumentPath returns the first path such as rule.0.action anywhere in an error text, without indexes, or "".
// Unlike with NestedArgumentInValidatorError, the error may be about another argument.
func FirstNestedArgumentPath(text string) string { return withoutIndexes(sdkPath.FindString(text)) }

// PossibleArgumentPaths returns the words in an error text that may be names or paths of arguments, without indexes.
// Some are ordinary words, so the caller has to look each one up in the schema.
func PossibleArgumentPaths(text string) []string {
	var paths []string
	for _, at := range anyPath.FindAllStringIndex(text, -1) {
		path := withoutIndexes(text[at[0]:at[1]])
		path = path[strings.LastIndex(path, "<")+1:]

		// After a space, a plain word such as "name" is probably English, except in "conflicts with name" and
		// "expected name".
		before := text[:at[0]]
		isAnnounced := strings.HasSuffix(before, "with ") || strings.HasSuffix(before, "expected ")
		isEnglish := !strings.ContainsAny(path, "_.") && strings.HasSuffix(before, " ") && !isAnnounced
		if path != "" && !isEnglish {
			paths = append(paths, path)
		}
	}
	return paths
}

// withoutIndexes removes the indexes from a path in either spelling: rule[0].name or rule.0.name.
func withoutIndexes(path string) string {
	return sdkIndex.ReplaceAllString(addrs.WithoutKeys(path), "")
}

// FieldComplaint is one complaint in an error text. An API such as that of Kubernetes lists several in one error, each
// after the path of its field, as in "spec.ports[0].name: Required value".
type FieldComplaint struct {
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

// SplitIntoComplaints splits an error text into its complaints. A text without field paths is a single statement.
func SplitIntoComplaints(text string) []FieldComplaint {
	starts := statementStart.FindAllStringSubmatchIndex(text, -1)
	if len(starts) == 0 {
		return []FieldComplaint{{Text: text}}
	}
	statements := make([]FieldComplaint, len(starts))
	for i, at := range starts {
		end := len(text)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		statements[i] = FieldComplaint{Path: text[at[2]:at[3]], Text: text[at[2]:end]}
	}
	return statements
}

// MapKey returns the map key at the end of the statement's path, such as "storage" for resources[storage], or "".
func (s FieldComplaint) MapKey() string { return firstCaptureGroup(finalMapKey, s.Path) }

// FieldName returns the last name in the statement's path that is not a final map key, or "" if it has no path.
func (s FieldComplaint) FieldName() string {
	if names := Words(finalMapKey.ReplaceAllString(s.Path, "")); len(names) > 0 {
		return names[len(names)-1]
	}
	return ""
}

// TextWithoutHeadings returns the statement's text without headings such as "Invalid value", in which "value" could
// be mistaken for the name of an argument.
func (s FieldComplaint) TextWithoutHeadings() string {
	return valueHeading.ReplaceAllString(s.Text, "")
}

// Words splits a text into words. A name with underscores or hyphens, such as token_ttl, stays one word.
func Words(text string) []string { return word.FindAllString(text, -1) }
