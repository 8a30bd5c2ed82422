package inputs

import (
	"regexp"
	"slices"
	"strings"
)

const (
	quotedValue = "`[^`\\s]+`|\"[^\"\\s]+\"|'[^'\\s]+'"
	bareValue   = `[A-Za-z0-9](?:[\w./:-]*\w)?`
	aside       = `(?:\s*\([^()]*\))?`
	separator   = `(?:\s*[,;|/]\s*(?:(?:or|and)\s+)?|\s+(?:or|and)\s+|\s*\n\s*[-*]\s+)`
)

var (
	// announcement matches the words with which a variable's description introduces its allowed values, such as
	// "Valid values are".
	announcement = regexp.MustCompile(`(?i)\b(?:(?:valid|possible|allowed|accepted|acceptable|supported|available|permitted)\s+` +
		`(?:values?|options?|choices?|settings?|types?|modes?)(?:\s+(?:are|is|includes?))?|one\s+of(?:\s+the\s+following(?:\s+values)?)?|either|` +
		`(?:can|may|must)\s+be(?:\s+set\s+to)?|options(?:\s+are|\s*:)|values\s*:)\s*[:=]?\s*[\[(]?\s*(?:[-*]\s+)?`)
	quotedList = regexp.MustCompile(`(?:` + quotedValue + `)` + aside + `(?:` + separator + `(?:` + quotedValue + `)` + aside + `)*`)
	// bareList matches a list of unquoted values. The list must end its sentence, since otherwise any ordinary
	// phrase could match.
	bareList = regexp.MustCompile(`^(` + bareValue + aside + `(?:` + separator + bareValue + aside + `)+)\s*(?:[.\])]\s|[.\])]?$|\n)`)
	// setOffList matches a list of unquoted values in parentheses or after a colon, such as "(hot, cold)".
	setOffList = regexp.MustCompile(`[(:]\s*(` + bareValue + `(?:` + separator + bareValue + `)+)\s*(?:\)|\.\s|\.?$)`)
	asides     = regexp.MustCompile(`\([^()]*\)`)
	quotedItem = regexp.MustCompile(quotedValue)
	bareItem   = regexp.MustCompile(bareValue)
	// formatMarker matches text that describes a format instead of giving a value, such as <name> or 1-100.
	formatMarker = regexp.MustCompile(`[<>{}$\[\]]|\.\.\.|^\d+-\d+$`)
)

// allowedValuesInDescription returns the values that a variable's description lists as allowed. A list counts if
// words such as "valid values" introduce it, or if it includes the variable's default.
func allowedValuesInDescription(description, defaultValue string) []string {
	var values []string
	add := func(items []string) {
		for _, item := range items {
			if item != "" && !formatMarker.MatchString(item) && !slices.Contains(values, item) {
				values = append(values, item)
			}
		}
	}
	for _, at := range announcement.FindAllStringIndex(description, -1) {
		rest := description[at[1]:]
		if list := quotedList.FindStringIndex(rest); list != nil && list[0] == 0 {
			add(parseListOfQuotedValues(rest[:list[1]]))
		} else if list := bareList.FindStringSubmatch(rest); list != nil {
			// An unquoted list with an ordinary lowercase word in it may just be prose, as in "Can be empty or
			// omitted". Such a list counts as allowed values only if the word "value" introduces it, or if it includes
			// the variable's default.
			items := parseListOfUnquotedValues(list[1])
			if lead := strings.ToLower(description[at[0]:at[1]]); strings.Contains(lead, "value") ||
				slices.Contains(items, defaultValue) || !slices.ContainsFunc(items, hasOnlyLowercaseLetters) {
				add(items)
			}
		}
	}
	for _, list := range quotedList.FindAllString(description, -1) {
		if items := parseListOfQuotedValues(list); len(items) > 1 && slices.Contains(items, defaultValue) {
			add(items)
		}
	}
	for _, list := range setOffList.FindAllStringSubmatch(description, -1) {
		if items := parseListOfUnquotedValues(list[1]); slices.Contains(items, defaultValue) {
			add(items)
		}
	}
	return values
}

func parseListOfQuotedValues(list string) []string {
	items := quotedItem.FindAllString(asides.ReplaceAllString(list, ""), -1)
	for i, item := range items {
		items[i] = strings.Trim(item, "`\"'")
	}
	return items
}

func parseListOfUnquotedValues(list string) []string {
	return slices.DeleteFunc(bareItem.FindAllString(asides.ReplaceAllString(list, ""), -1), func(word string) bool {
		return word == "or" || word == "and" || word == "etc"
	})
}

func hasOnlyLowercaseLetters(word string) bool {
	return strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") == ""
}
