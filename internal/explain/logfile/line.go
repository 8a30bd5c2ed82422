package logfile

import (
	"bytes"
)

// maxPrefix bounds what a CI system or Terragrunt may have put before the engine's own text.
const maxPrefix = 300

const escape = 0x1b

// lineSplitter ends a line at LF, CRLF or CR, and gives only the start of one that is too long.
type lineSplitter struct {
	// skipping is set while the rest of such a line is passed over.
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
		end := lineEnd(rest)
		switch {
		case end < 0 && l.skipping:
			return len(data), nil, nil
		case end < 0 && len(rest) > 0 && (atEOF || len(rest) == MaxEntry):
			l.skipping = !atEOF
			return len(data), rest, nil
		case end < 0:
			return start, nil, nil
		}
		l.afterCR, start = rest[end] == '\r', start+end+1
		if !l.skipping {
			return start, rest[:end], nil
		}
		l.skipping = false
	}
	return start, nil, nil
}

func lineEnd(text []byte) int {
	end := bytes.IndexByte(text, '\n')
	if end >= 0 {
		text = text[:end]
	}
	if cr := bytes.IndexByte(text, '\r'); cr >= 0 {
		return cr
	}
	return end
}

// clean takes away a line's colour codes, and the spaces of a web page.
func clean(line []byte) []byte {
	if bytes.IndexByte(line, escape) >= 0 {
		line = withoutColor(line)
	}
	if noBreak := []byte("\u00a0"); bytes.Contains(line, noBreak) {
		line = bytes.ReplaceAll(line, noBreak, []byte(" "))
	}
	return line
}

// withoutColor drops control sequences, in place. Each ends with a byte from @ to ~.
func withoutColor(line []byte) []byte {
	kept := line[:0]
	for i := 0; i < len(line); i++ {
		if line[i] != escape || i+1 == len(line) || line[i+1] != '[' {
			kept = append(kept, line[i])
			continue
		}
		for i += 2; i < len(line) && (line[i] < '@' || line[i] > '~'); {
			i++
		}
	}
	return kept
}

// header is the start of an entry: the engine's time, then a level in brackets.
type header struct {
	level string
	// start and message are the offsets of the time and of the text after the level.
	start, message int
}

func hasHeader(line []byte) bool {
	_, ok := findHeader(line)
	return ok
}

func findHeader(line []byte) (header, bool) {
	head := line[:min(len(line), maxPrefix)]
	for at := 0; ; at++ {
		next := bytes.IndexByte(head[at:], '[')
		if next < 0 {
			return header{}, false
		}
		at += next
		level := levelAt(line[at+1:])
		if level == "" {
			continue
		}
		message := bytes.TrimLeft(line[at+len(level)+len("[]"):], " \t")
		start, timed := timeBefore(line[:at])
		// People who paste an excerpt often leave out the time.
		if timed || len(bytes.TrimSpace(line[:at])) == 0 || bytes.HasPrefix(message, []byte("Provider ")) {
			return header{level: level, start: start, message: len(line) - len(message)}, true
		}
	}
}

func levelAt(text []byte) string {
	for _, level := range [...]string{"TRACE", "DEBUG", "INFO", "WARN", "ERROR"} {
		if len(text) > len(level) && text[len(level)] == ']' && string(text[:len(level)]) == level {
			return level
		}
	}
	return ""
}

// timeBefore finds the time at the end of text: 2020/02/21 17:02:17 until Terraform 0.14, and
// 2026-01-02T15:04:05.000Z or with an offset since. Without one it returns the end of text.
func timeBefore(text []byte) (start int, ok bool) {
	const old, iso, longest = "0000/00/00 00:00:00", "0000-00-00T00:00:00", len("0000-00-00T00:00:00.000000000+00:00")
	trimmed := bytes.TrimRight(text, " \t")
	for start = len(trimmed) - len(old); start >= max(0, len(trimmed)-longest); start-- {
		if hasShape(trimmed[start:], old) || hasShape(trimmed[start:], iso) {
			return start, true
		}
	}
	return len(text), false
}

// hasShape reports whether text starts like shape, in which 0 stands for any digit.
func hasShape(text []byte, shape string) bool {
	for i := range len(shape) {
		if text[i] != shape[i] && (shape[i] != '0' || !isDigit(text[i])) {
			return false
		}
	}
	return true
}

// withoutPrefix drops the start of line if it is prefix again, but for its numbers and the width
// of its spaces.
func withoutPrefix(line, prefix []byte) []byte {
	rest := line
	for prefix = bytes.TrimRight(prefix, " \t"); len(prefix) > 0; {
		switch {
		case len(rest) == 0:
			return line
		case isDigit(prefix[0]) && isDigit(rest[0]):
			prefix = bytes.TrimLeft(prefix, "0123456789")
			rest = bytes.TrimLeft(rest, "0123456789")
		case prefix[0] == ' ' && rest[0] == ' ':
			prefix = bytes.TrimLeft(prefix, " ")
			rest = bytes.TrimLeft(rest, " ")
		case prefix[0] == rest[0]:
			prefix, rest = prefix[1:], rest[1:]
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
