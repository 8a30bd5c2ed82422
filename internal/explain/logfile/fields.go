package logfile

import (
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// maxSplits limits the search for the colon that separates a log entry's message from its key=value pairs. At most this
// many colons are tried.
const maxSplits = 100

var firstPair = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`:\s+[@\w.-]+=`) })

// SplitMessageFromKeyValuePairs splits a log entry of the form "message: key=value key=value". The message may itself
// contain colons and equals signs, as HTTP headers do. So the split is at the first colon that is followed by nothing
// but key=value pairs, up to the final timestamp=... pair.
func SplitMessageFromKeyValuePairs(text string) (message string, fields url.Values) {
	colons := firstPair().FindAllStringIndex(text, maxSplits)
	for _, colon := range colons {
		if fields, onlyPairs := readKeyValuePairs(text[colon[0]+1:], true); onlyPairs {
			return text[:colon[0]], fields
		}
	}
	// No colon in the entry is followed by well-formed key=value pairs alone. That happens if copying and pasting
	// damaged the log, or if a quoted value ends in a backslash. Split at the first colon instead, provided that it is
	// on the entry's first line.
	if len(colons) > 0 && !strings.Contains(text[:colons[0][0]], "\n") {
		return text[:colons[0][0]], ParseKeyValuePairs(text[colons[0][0]+1:])
	}
	return text, url.Values{}
}

// ParseKeyValuePairs returns the key=value pairs in a text, and skips anything else. A value may be bare, quoted, a
// list in brackets, or on lines of its own that start with "|".
func ParseKeyValuePairs(text string) url.Values {
	fields, _ := readKeyValuePairs(text, false)
	return fields
}

// readKeyValuePairs returns the key=value pairs in a text. If rejectOtherText is true, it returns false on meeting any
// text that is not a key=value pair. In that mode it also stops reading after the timestamp=... pair, which Terraform
// writes last in a log entry.
func readKeyValuePairs(text string, rejectOtherText bool) (fields url.Values, ok bool) {
	fields = url.Values{}
	for text != "" {
		if rejectOtherText && fields.Has("timestamp") {
			break
		}
		text = strings.TrimLeft(text, " \t\n")
		end := strings.IndexAny(text, "= \t\n")
		if end < 0 {
			return fields, text == ""
		}
		key, rest := text[:end], text[end+1:]
		switch {
		case text[end] != '=' && rejectOtherText:
			return nil, false
		case text[end] != '=':
			text = rest
		case strings.HasPrefix(strings.TrimLeft(rest, " \t"), "\n"):
			fields[key], text = cutMultilineValue(strings.TrimLeft(rest, " \t")[1:])
		case strings.HasPrefix(rest, "["):
			fields[key], text = cutLeadingListValue(rest[1:])
		default:
			var value string
			value, text = cutLeadingBareOrQuotedValue(rest, " \t\n")
			fields[key] = []string{value}
		}
	}
	return fields, true
}

// cutLeadingBareOrQuotedValue reads one value, with or without quotes, from the start of text, and also returns the
// remaining text. In a quoted value, Terraform's logger writes a quote as \" but leaves a backslash as it is.
func cutLeadingBareOrQuotedValue(text, separators string) (value, rest string) {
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

// cutLeadingListValue reads a logged list such as ["a", "b"]. text starts just after the opening bracket. The logger
// quotes the elements of a list with Go's string syntax, which it does not use for values outside lists.
func cutLeadingListValue(text string) (values []string, rest string) {
	for text != "" && text[0] != ']' && text[0] != '\n' {
		var value string
		if quoted, err := strconv.QuotedPrefix(text); err == nil {
			value, _ = strconv.Unquote(quoted)
			text = text[len(quoted):]
		} else {
			value, text = cutLeadingBareOrQuotedValue(text, ", ]\n")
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
		// In a multi-line value, Terraform's logger writes a carriage return as the two characters \r, and an indenting
		// tab as \t. Remove those escapes from the line.
		line = strings.TrimSuffix(strings.TrimPrefix(line, " "), `\r`)
		for strings.HasPrefix(line, `\t`) {
			line = line[len(`\t`):]
		}
		value.WriteString(line + "\n")
		text = after
	}
	return []string{value.String()}, text
}
