package logfile

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// maxSplits bounds the places in one entry at which its pairs may be thought to start.
const maxSplits = 100

var firstPair = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`:\s+[@\w.-]+=`) })

// SplitMessage divides a structured entry of a text log into its message and its key=value pairs.
// A message can hold something like a pair, as a dump's headers do, so the pairs start at the first
// colon that is followed by nothing else up to the engine's timestamp.
func SplitMessage(text string) (message string, fields url.Values) {
	colons := firstPair().FindAllStringIndex(text, maxSplits)
	for _, colon := range colons {
		if fields, onlyPairs := readPairs(text[colon[0]+1:], true); onlyPairs {
			return text[:colon[0]], fields
		}
	}
	// A value with a backslash before its last quote, or a clipboard, has left something that is no pair.
	if len(colons) > 0 && !strings.Contains(text[:colons[0][0]], "\n") {
		return text[:colons[0][0]], Fields(text[colons[0][0]+1:])
	}
	return text, url.Values{}
}

// Fields reads the key=value pairs in a text. A value is bare, quoted, a list in brackets, or on
// lines of its own that start with a bar. Whatever is no pair is passed over.
func Fields(text string) url.Values {
	fields, _ := readPairs(text, false)
	return fields
}

// readPairs is Fields. If strict, it stops at the timestamp, and fails at anything that is no pair.
func readPairs(text string, strict bool) (fields url.Values, ok bool) {
	fields = url.Values{}
	for text != "" && (!strict || !fields.Has("timestamp")) {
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
			fields[key], text = barredLines(strings.TrimLeft(rest, " \t")[1:])
		case strings.HasPrefix(rest, "["):
			fields[key], text = list(rest[1:])
		default:
			var value string
			value, text = single(rest, " \t\n")
			fields[key] = []string{value}
		}
	}
	return fields, true
}

// single reads one value. Within quotes the logger escapes a quote, but not a backslash.
func single(text, separators string) (value, rest string) {
	if !strings.HasPrefix(text, `"`) {
		end := strings.IndexAny(text, separators)
		if end < 0 {
			end = len(text)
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

// list reads the elements after an opening bracket. Unlike a single value, they are quoted as in Go.
func list(text string) (values []string, rest string) {
	for text != "" && text[0] != ']' && text[0] != '\n' {
		var value string
		if quoted, err := strconv.QuotedPrefix(text); err == nil {
			value, _ = strconv.Unquote(quoted)
			text = text[len(quoted):]
		} else {
			value, text = single(text, ", ]\n")
		}
		values = append(values, value)
		text = strings.TrimLeft(text, ", ")
	}
	return values, strings.TrimPrefix(text, "]")
}

func barredLines(text string) (values []string, rest string) {
	var value strings.Builder
	for text != "" {
		line, after, _ := strings.Cut(text, "\n")
		line, barred := strings.CutPrefix(strings.TrimLeft(line, " \t"), "|")
		if !barred {
			break
		}
		// The logger spells out a carriage return and the tabs of indentation.
		line = strings.TrimSuffix(strings.TrimPrefix(line, " "), `\r`)
		for strings.HasPrefix(line, `\t`) {
			line = line[len(`\t`):]
		}
		value.WriteString(line + "\n")
		text = after
	}
	return []string{value.String()}, text
}
