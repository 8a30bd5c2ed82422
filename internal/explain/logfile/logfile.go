// Package logfile splits a TF_LOG file into the entries that Terraform wrote. It undoes what a terminal, a CI system or
// pasting may have done to the file. Its memory use does not grow with the file's size.
package logfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

// MaxEntry is the most bytes of one log entry that are kept.
const MaxEntry = 4 << 20

// Entry is one message of the log. Its byte slices are reused, so they are valid only until the next entry is read.
type Entry struct {
	// Line is the number of the line in the log file at which the entry starts.
	Line int
	// Level is the entry's log level in upper case, such as WARN. It is empty for any text before the first entry.
	Level string
	// Text is the message, which may have several lines. Unless the log is in JSON format, Text starts with the name of
	// the logger.
	Text []byte
	// Logger is the name of the logger that wrote the entry. JSON is the whole entry as a JSON object. Both fields are
	// set only if the log is in JSON format.
	Logger string
	JSON   []byte
	// Cut is true if the entry's text was truncated because it was longer than MaxEntry bytes.
	Cut bool
}

// Read splits a log into entries, and calls visit for each.
func Read(r io.Reader, visit func(*Entry)) error {
	var lines lineSplitter
	scanner := bufio.NewScanner(textfile.NewUTF8Reader(r))
	scanner.Buffer(make([]byte, 64<<10), MaxEntry)
	scanner.Split(lines.split)
	s := &logEntryAssembler{visit: visit}
	for number := 1; scanner.Scan(); number++ {
		s.addLine(number, stripColourCodesAndNonBreakingSpaces(scanner.Bytes()))
		s.entry.Cut = s.entry.Cut || lines.skipping
	}
	s.flush()
	return scanner.Err()
}

type logEntryAssembler struct {
	visit func(*Entry)
	entry Entry
	// prefix is what a CI system put before Terraform's text on the entry's first line. It is removed from the entry's
	// further lines too.
	prefix []byte
}

func (s *logEntryAssembler) addLine(lineNumber int, line []byte) {
	if at := bytes.Index(line[:min(len(line), maxPrefix)], []byte(`{"@`)); at >= 0 && !hasEntryHeader(line[:at]) && s.addJSONEntry(lineNumber, line[at:]) {
		return
	}
	if h, ok := findEntryHeader(line); ok {
		s.flush()
		s.entry.Line, s.entry.Level = lineNumber, h.level
		s.entry.Text = append(s.entry.Text, line[h.message:]...)
		s.prefix = append(s.prefix[:0], line[:h.start]...)
		return
	}
	line = trimCILinePrefix(line, s.prefix)
	if s.entry.Cut || len(s.entry.Text)+len(line) > MaxEntry {
		s.entry.Cut = true
		return
	}
	if s.entry.Line == 0 {
		s.entry.Line = lineNumber
	} else {
		s.entry.Text = append(s.entry.Text, '\n')
	}
	s.entry.Text = append(s.entry.Text, line...)
}

func (s *logEntryAssembler) addJSONEntry(lineNumber int, object []byte) (isLogEntry bool) {
	var fields struct {
		Level   string `json:"@level"`
		Message string `json:"@message"`
		Module  string `json:"@module"`
	}
	// Reject the lines that `terraform apply -json` prints. They have the same keys as JSON log entries, but their
	// "@module" ends in ".ui".
	if json.Unmarshal(object, &fields) != nil || fields.Level == "" || strings.HasSuffix(fields.Module, ".ui") {
		return false
	}
	s.flush()
	s.entry = Entry{
		Line: lineNumber, Level: strings.ToUpper(fields.Level), Logger: fields.Module,
		Text: append(s.entry.Text, fields.Message...), JSON: object,
	}
	s.flush()
	return true
}

func (s *logEntryAssembler) flush() {
	if s.entry.Line > 0 {
		s.visit(&s.entry)
	}
	s.entry = Entry{Text: s.entry.Text[:0]}
}
