package logformat

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/tfwitness/tfwitness/internal/traffic"
)

const maxHeaders = 200

// startLine matches "PUT /a HTTP/1.1", with the method and target as groups, or "HTTP/2.0 200 OK", with the status.
var startLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:([A-Z]{3,9}) (/\S*) HTTP/\d(?:\.\d)?\s*$|HTTP/\d(?:\.\d)? ([1-5]\d\d)\b)`)
})

// doubleSpaced matches an empty line, a header and another empty line.
var doubleSpaced = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\n[A-Z][\w-]*: .*\n\n`) })

func isStartLine(line []byte) bool {
	return len(line) > 0 && 'A' <= line[0] && line[0] <= 'Z' && startLine().Match(line)
}

// readDump reads a request or a response as net/http/httputil prints it, from the first start line
// in a text. net/http cannot read it back: logs indent bodies and lose carriage returns, which makes
// the stated lengths wrong.
func readDump(text string) (Record, bool) {
	var start []string
	for start == nil && text != "" {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		start = startLine().FindStringSubmatch(line)
	}
	if start == nil {
		return Record{}, false
	}
	// A dump's lines end in CRLF, which becomes two line ends if its log file is converted again.
	if doubleSpaced().MatchString(text) {
		text = strings.ReplaceAll(text[1:], "\n\n", "\n")
	}
	var record Record
	record.Method = strings.Clone(start[1])
	record.Target = strings.Clone(start[2])
	if record.Method != "" {
		record.Request = readMessage(text, false)
	} else {
		record.Status, _ = strconv.Atoi(start[3])
		record.Response = readMessage(text, record.Status != http.StatusNoContent)
	}
	return record, true
}

// readDumpUntil is readDump for a format with a closing line. Without that line, the entry was cut short.
func readDumpUntil(text, closing string) (Record, bool) {
	end := strings.LastIndex(text, "\n"+closing)
	if end >= 0 {
		return readDump(text[:end])
	}
	record, ok := readDump(text)
	record.Request.Partial, record.Response.Partial = record.Method != "", record.Method == ""
	return record, ok
}

// readMessage reads headers and a body. typeMeansBody is for responses, which need not state a length.
func readMessage(text string, typeMeansBody bool) traffic.Message {
	header := http.Header{}
	for text != "" {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		name, value, isHeader := strings.Cut(line, ":")
		if !isHeader {
			break
		}
		if len(header) < maxHeaders {
			header.Add(strings.Clone(name), strings.Clone(strings.TrimSpace(value)))
		}
	}
	isChunked := header.Get("Transfer-Encoding") == "chunked"
	isLeftOut := strings.TrimSpace(text) == ""
	if isChunked {
		text = joinChunks(text)
	}
	message := traffic.NewMessage(header, strings.TrimSpace(text))
	length := header.Get("Content-Length")
	hasBody := length != "0" && (length != "" || isChunked || typeMeansBody && header.Get("Content-Type") != "")
	message.Partial = message.Partial || hasBody && isLeftOut
	return message
}

// joinChunks drops the lines that give a chunk's size. A chunk can end anywhere in a line of the body.
func joinChunks(text string) string {
	var body strings.Builder
	afterSize := false
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if _, err := strconv.ParseUint(line, 16, 32); err == nil && !afterSize {
			afterSize = true
			continue
		}
		if body.Len() > 0 && !afterSize {
			body.WriteByte('\n')
		}
		body.WriteString(line)
		afterSize = false
	}
	return body.String()
}

// beforeDump returns the text before the start line: the title, where formats put their ids.
func beforeDump(text string) string {
	end := 0
	for line := range strings.Lines(text) {
		if startLine().MatchString(line) {
			break
		}
		end += len(line)
	}
	return text[:end]
}

// wordAfter returns the word that follows a label, or "".
func wordAfter(text, label string) string {
	_, rest, _ := strings.Cut(text, label)
	for word := range strings.FieldsSeq(rest) {
		return strings.Clone(word)
	}
	return ""
}
