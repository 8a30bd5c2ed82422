// Package logfile splits a TF_LOG file into entries, as the engine wrote them, whatever a
// terminal, a CI system or a clipboard did to it since. Its memory does not grow with the file.
package logfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"strings"

	"github.com/tfwitness/tfwitness/internal/base/textfile"
)

// MaxEntry is the size in bytes at which an entry is cut.
const MaxEntry = 4 << 20

// Entry is one message of the log. Its slices are valid only until the next entry.
type Entry struct {
	// Line is where the entry starts in the file.
	Line int
	// Level is in upper case, such as WARN. It is empty for the text before the first entry.
	Level string
	// Text is the message with its further lines. In a text log it starts with the logger's name.
	Text []byte
	// Logger and JSON are set for an entry of a JSON log. JSON is its whole object.
	Logger string
	JSON   []byte
	// Cut is set when the entry was longer than MaxEntry.
	Cut bool
}

// Read calls visit for each entry.
func Read(r io.Reader, visit func(*Entry)) error {
	var lines lineSplitter
	scanner := bufio.NewScanner(textfile.NewReader(r))
	scanner.Buffer(make([]byte, 64<<10), MaxEntry)
	scanner.Split(lines.split)
	s := &splitter{visit: visit}
	for number := 1; scanner.Scan(); number++ {
		s.add(number, clean(scanner.Bytes()))
		s.entry.Cut = s.entry.Cut || lines.skipping
	}
	s.flush()
	return scanner.Err()
}

type splitter struct {
	visit func(*Entry)
	entry Entry
	// prefix is what stood before the engine's own text on the entry's first line.
	prefix []byte
}

func (s *splitter) add(number int, line []byte) {
	if at := bytes.Index(line[:min(len(line), maxPrefix)], []byte(`{"@`)); at >= 0 && !hasHeader(line[:at]) && s.addJSON(number, line[at:]) {
		return
	}
	if h, ok := findHeader(line); ok {
		s.flush()
		s.entry.Line, s.entry.Level = number, h.level
		s.entry.Text = append(s.entry.Text, line[h.message:]...)
		s.prefix = append(s.prefix[:0], line[:h.start]...)
		return
	}
	line = withoutPrefix(line, s.prefix)
	if s.entry.Cut || len(s.entry.Text)+len(line) > MaxEntry {
		s.entry.Cut = true
		return
	}
	if s.entry.Line == 0 {
		s.entry.Line = number
	} else {
		s.entry.Text = append(s.entry.Text, '\n')
	}
	s.entry.Text = append(s.entry.Text, line...)
}

func (s *splitter) addJSON(number int, object []byte) bool {
	var fields struct {
		Level   string `json:"@level"`
		Message string `json:"@message"`
		Module  string `json:"@module"`
	}
	// The output of `apply -json` has the same keys, but it is no log.
	if json.Unmarshal(object, &fields) != nil || fields.Level == "" || strings.HasSuffix(fields.Module, ".ui") {
		return false
	}
	s.flush()
	s.entry = Entry{
		Line: number, Level: strings.ToUpper(fields.Level), Logger: fields.Module,
		Text: append(s.entry.Text, fields.Message...), JSON: object,
	}
	s.flush()
	return true
}

func (s *splitter) flush() {
	if s.entry.Line > 0 {
		s.visit(&s.entry)
	}
	s.entry = Entry{Text: s.entry.Text[:0]}
}
