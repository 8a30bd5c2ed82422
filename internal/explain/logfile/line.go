package logfile

import (
	"bytes"
	"regexp"
	"sync"
)

// maxPrefix is the length in bytes of the longest prefix that is recognised before Terraform's own text on a log line.
// CI systems and Terragrunt add such prefixes.
const maxPrefix = 300

const escape = 0x1b

// lineSplitter splits a log into lines at LF, CRLF or CR. It truncates a line that is longer than MaxEntry bytes.
type lineSplitter struct {
	// skipping is set while the rest of a line that is too long is being discarded.
	skipping bool
	afterCR  bool
}

func (l *lineSplitter) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	start := 0
	for start < len(data) {
		if l.afterCR && data[start] == '\n' {
			start++
		}
		l.afterCR = false
		rest := data[start:]
		end := indexOfFirstLineBreak(rest)
		switch {
		case end < 0 && l.skipping:
			return len(data), nil, nil
		case end < 0 && len(rest) > 0 && (atEOF || len(rest) == MaxEntry):
			l.skipping = !atEOF
			return len(data), rest, nil
		case end < 0:
			return start, nil, nil
		}
		l.afterCR = rest[end] == '\r'
		start += end + 1
		if !l.skipping {
			return start, rest[:end], nil
		}
		l.skipping = false
	}
	return start, nil, nil
}

func indexOfFirstLineBreak(text []byte) int {
	end := bytes.IndexByte(text, '\n')
	if end >= 0 {
		text = text[:end]
	}
	if cr := bytes.IndexByte(text, '\r'); cr >= 0 {
		return cr
	}
	return end
}

// stripColourCodesAndNonBreakingSpaces removes a line's colour codes, and replaces the non-breaking spaces that
// copying from a web page leaves.
func stripColourCodesAndNonBreakingSpaces(line []byte) []byte {
	if bytes.IndexByte(line, escape) >= 0 {
		line = ansiSequence().ReplaceAll(line, nil)
	}
	if noBreak := []byte("\u00a0"); bytes.Contains(line, noBreak) {
		line = bytes.ReplaceAll(line, noBreak, []byte(" "))
	}
	return line
}

// ansiSequence matches an ANSI escape sequence, such as a colour code. Each ends with a byte from @ to ~.
var ansiSequence = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[^@-~]*[@-~]?`) })

// entryHeader describes the start of a log entry: a timestamp, and then a level such as [WARN].
type entryHeader struct {
	level string
	// start is the offset of the timestamp in the line. message is the offset of the text after the level.
	start, message int
}

func hasEntryHeader(line []byte) bool {
	_, ok := findEntryHeader(line)
	return ok
}

func findEntryHeader(line []byte) (entryHeader, bool) {
	head := line[:min(len(line), maxPrefix)]
	for at := 0; ; at++ {
		next := bytes.IndexByte(head[at:], '[')
		if next < 0 {
			return entryHeader{}, false
		}
		at += next
		level := leadingLogLevel(line[at+1:])
		if level == "" {
			continue
		}
		message := bytes.TrimLeft(line[at+len(level)+len("[]"):], " \t")
		start, timed := findTrailingTimestamp(line[:at])
		// Also accept a line that starts with a log level such as [WARN] but has no timestamp. People often leave out
		// the timestamps when they paste an excerpt of a log.
		if timed || len(bytes.TrimSpace(line[:at])) == 0 || bytes.HasPrefix(message, []byte("Provider ")) {
			return entryHeader{level: level, start: start, message: len(line) - len(message)}, true
		}
	}
}

func leadingLogLevel(text []byte) string {
	for _, level := range [...]string{"TRACE", "DEBUG", "INFO", "WARN", "ERROR"} {
		if len(text) > len(level) && text[len(level)] == ']' && string(text[:len(level)]) == level {
			return level
		}
	}
	return ""
}

// findTrailingTimestamp returns the offset of the timestamp at the end of text, or len(text) if there is none. Up to
// Terraform 0.14 a timestamp looks like 2020/02/21 17:02:17. In later versions it looks like 2026-01-02T15:04:05.000Z,
// or has a time zone offset in place of the Z.
func findTrailingTimestamp(text []byte) (start int, ok bool) {
	const old, iso, longest = "0000/00/00 00:00:00", "0000-00-00T00:00:00", len("0000-00-00T00:00:00.000000000+00:00")
	trimmed := bytes.TrimRight(text, " \t")
	for start = len(trimmed) - len(old); start >= max(0, len(trimmed)-longest); start-- {
		if startsWithDigitPattern(trimmed[start:], old) || startsWithDigitPattern(trimmed[start:], iso) {
			return start, true
		}
	}
	return len(text), false
}

// startsWithDigitPattern reports whether text starts with a pattern such as "0000-00-00", in which 0 stands for
// any digit.
func startsWithDigitPattern(text []byte, pattern string) bool {
	for i := range len(pattern) {
		isWantedDigit := pattern[i] == '0' && isDigit(text[i])
		if text[i] != pattern[i] && !isWantedDigit {
			return false
		}
	}
	return true
}

// trimCILinePrefix removes from a log line the prefix, such as a timestamp, that a CI system added. prefixOfEarlierLine
// is the prefix that was seen on an earlier line. Digits and runs of spaces need not match it exactly, so an earlier
// prefix of "12:00:01" also removes "12:00:02".
func trimCILinePrefix(line, prefixOfEarlierLine []byte) []byte {
	rest := line
	for prefixOfEarlierLine = bytes.TrimRight(prefixOfEarlierLine, " \t"); len(prefixOfEarlierLine) > 0; {
		switch {
		case len(rest) == 0:
			return line
		case isDigit(prefixOfEarlierLine[0]) && isDigit(rest[0]):
			prefixOfEarlierLine = bytes.TrimLeft(prefixOfEarlierLine, "0123456789")
			rest = bytes.TrimLeft(rest, "0123456789")
		case prefixOfEarlierLine[0] == ' ' && rest[0] == ' ':
			prefixOfEarlierLine = bytes.TrimLeft(prefixOfEarlierLine, " ")
			rest = bytes.TrimLeft(rest, " ")
		case prefixOfEarlierLine[0] == rest[0]:
			prefixOfEarlierLine, rest = prefixOfEarlierLine[1:], rest[1:]
		default:
			return line
		}
	}
	if len(rest) < len(line) {
		rest = bytes.TrimPrefix(rest, []byte(" "))
	}
	return rest
}

func isDigit(c byte) bool {
	return '0' <= c && c <= '9'
}
