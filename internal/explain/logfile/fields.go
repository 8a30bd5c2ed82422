package logfile

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// maxSplits is how many colons in one entry are tried as the start of its key=value pairs.
const maxSplits = 100

var firstPair = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`:\s+[@\w.-]+=`) })

// SplitMessageFromKeyValuePairs divides a structured entry of a text log into its message and its key=value pairs.
// The message may itself contain something like a pair, as HTTP headers do. So the pairs start at the first colon
// after which there are only pairs, up to the engine's timestamp.
func SplitMessageFromKeyValuePairs(text string) (message string, fields url.Values) {
	colons := firstPair().FindAllStringIndex(text, maxSplits)
	for _, colon := range colons {
		if fields, onlyPairs := readPairs(text[colon[0]+1:], true); onlyPairs {
			return text[:colon[0]], fields
		}
	}
	// No colon is followed only by pairs. That happens after pasting, or when a quoted value ends in a backslash.
	// Use the first colon, if it is on the first line.
	if len(colons) > 0 && !strings.Contains(text[:colons[0][0]], "\n") {
		return text[:colons[0][0]], ParseKeyValuePairs(text[colons[0][0]+1:])
	}
	return text, url.Values{}
}

// ParseKeyValuePairs returns the key=value pairs in a text, and skips anything else. A value may be bare, quoted, a
// list in brackets, or on lines of its own that start with "|".
func ParseKeyValuePairs(text string) url.Values {
	fields, _ := readPairs(text, false)
	return fields
}

// readPairs returns the key=value pairs in a text. If strict is set, it stops after the timestamp pair, and fails
// at anything that is not a pair.
func readPairs(text string, strict bool) (fields url.Values, ok bool) {
	fields = url.Values{}
	for text != "" {
		if strict && fields.Has("timestamp") {
			break
		}
		text = strings.TrimLeft(text, " \t\n")
		end := strings.IndexAny(text, "= \t\n")
		if end < 0 {
			return fields, text == ""
		}
		key, rest := text[:end], text[end+1:]
		switch {
		case text[end] != '=' && strict:
			return nil, false
		case text[end] != '=':
			text = rest
		case strings.HasPrefix(strings.TrimLeft(rest, " \t"), "\n"):
			fields[key], text = cutMultilineValue(strings.TrimLeft(rest, " \t")[1:])
		case strings.HasPrefix(rest, "["):
			fields[key], text = cutList(rest[1:])
		default:
			var value string
			value, text = cutValue(rest, " \t\n")
			fields[key] = []string{value}
		}
	}
	return fields, true
}

// cutValue reads one bare or quoted value from the start of text, and returns the rest too. Inside quotes, the
// logger escapes a quote but not a backslash.
func cutValue(text, separators string) (value, rest string) {
	if !strings.HasPrefix(text, `"`) {
		end := strings.IndexAny(text, separators)
		if end < 0 {
			return text, ""
		}
		return text[:end], text[end:]
	}
	for end := 1; end < len(text); end++ {
		if text[end] == '"' && text[end-1] != '\\' {
			return strings.ReplaceAll(text[1:end], `\"`, `"`), text[end+1:]
		}
	}
	return strings.ReplaceAll(text[1:], `\"`, `"`), ""
}

// cutList reads the elements of a list from text, which starts after the opening bracket. Unlike a single value,
// the elements are quoted as in Go.
func cutList(text string) (values []string, rest string) {
	for text != "" && text[0] != ']' && text[0] != '\n' {
		var value string
		if quoted, err := strconv.QuotedPrefix(text); err == nil {
			value, _ = strconv.Unquote(quoted)
			text = text[len(quoted):]
		} else {
			value, text = cutValue(text, ", ]\n")
		}
		values = append(values, value)
		text = strings.TrimLeft(text, ", ")
	}
	return values, strings.TrimPrefix(text, "]")
}

func cutMultilineValue(text string) (values []string, rest string) {
	var value strings.Builder
	for text != "" {
		line, after, _ := strings.Cut(text, "\n")
		line, barred := strings.CutPrefix(strings.TrimLeft(line, " \t"), "|")
		if !barred {
			break
		}
		// The logger writes a carriage return and indenting tabs as backslash escapes. Remove those.
		line = strings.TrimSuffix(strings.TrimPrefix(line, " "), `\r`)
		for strings.HasPrefix(line, `\t`) {
			line = line[len(`\t`):]
		}
		value.WriteString(line + "\n")
		text = after
	}
	return []string{value.String()}, text
}
