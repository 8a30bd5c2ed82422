package logfile

import (
	"net/url"
	"strconv"
	"strings"
)

// Fields reads the key=value pairs that follow a message in a text log. A value is bare, quoted,
// a list in brackets, or on lines of its own that start with a bar. Whatever is no pair is passed over.
func Fields(text string) url.Values {
	fields := url.Values{}
	for text != "" {
		text = strings.TrimLeft(text, " \t\n")
		end := strings.IndexAny(text, "= \t\n")
		if end < 0 {
			break
		}
		key, rest := text[:end], text[end+1:]
		switch {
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
	return fields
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
		values, text = append(values, value), strings.TrimLeft(text, ", ")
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
