package report

import (
	"strconv"
	"strings"
	"unicode"
)

// EscapeControlCharacters makes text from a user or an API safe to print to a terminal or a CI log. It keeps line
// breaks and tabs, and replaces every other control character with an escape sequence. It also inserts a space into
// markers such as "::error::" and "##[", which a CI runner would execute as commands.
func EscapeControlCharacters(text string) string {
	var clean strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		isControl := unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) || r == 0xFFFE || r == 0xFFFF
		if isControl && r != '\n' && r != '\t' {
			clean.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			clean.WriteRune(r)
		}
	}
	lines := strings.Split(clean.String(), "\n")
	for i, line := range lines {
		if strings.HasPrefix(strings.TrimSpace(line), "::") && strings.Count(line, "::") > 1 {
			line = strings.Replace(line, "::", ": :", 1)
		}
		lines[i] = strings.ReplaceAll(strings.ReplaceAll(line, "##[", "## ["), "##vso[", "## vso[")
	}
	return strings.Join(lines, "\n")
}

// escapeToSingleLine is like EscapeControlCharacters, but also spells out line breaks as \n. It is
// meant for a name or a value that must not start a line of its own.
func escapeToSingleLine(text string) string {
	return EscapeControlCharacters(strings.NewReplacer("\n", `\n`, "\r", `\r`).Replace(text))
}

// itemsSharingKey is one line of a list in a report: a key, such as a reason, with the items that share it.
type itemsSharingKey struct {
	key   string
	items []string
}

// groupBy sorts items into groups by key, and drops repeated items. Groups and items stay in the order of their
// first appearance.
func groupBy[T any](all []T, split func(T) (key, item string)) []itemsSharingKey {
	var groups []itemsSharingKey
	index, seen := map[string]int{}, map[[2]string]bool{}
	for _, one := range all {
		key, item := split(one)
		if _, ok := index[key]; !ok {
			index[key] = len(groups)
			groups = append(groups, itemsSharingKey{key: key})
		}
		if !seen[[2]string{key, item}] {
			seen[[2]string{key, item}] = true
			groups[index[key]].items = append(groups[index[key]].items, item)
		}
	}
	return groups
}
