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

// startLine matches the first line of an HTTP request or response. For "PUT /a HTTP/1.1" it captures the method and the
// path. For "HTTP/2.0 200 OK" it captures the status code.
var startLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:([A-Z]{3,9}) (/\S*) HTTP/\d(?:\.\d)?\s*$|HTTP/\d(?:\.\d)? ([1-5]\d\d)\b)`)
})

// doubleSpaced matches an HTTP header that has an empty line before and after it. Such a header shows that every line
// break in the log was doubled, as can happen when a tool converts CRLF line endings.
var doubleSpaced = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\n[A-Z][\w-]*: .*\n\n`) })

func isHTTPStartLine(line []byte) bool {
	return len(line) > 0 && 'A' <= line[0] && line[0] <= 'Z' && startLine().Match(line)
}

// parseHTTPDump parses an HTTP request or response in the form that net/http/httputil prints. It skips any text before
// the request line or status line. The parser of net/http cannot be used, because logs indent bodies and lose carriage
// returns, which makes Content-Length wrong.
func parseHTTPDump(text string) (LoggedRequestOrResponse, bool) {
	var start []string
	for start == nil && text != "" {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		start = startLine().FindStringSubmatch(line)
	}
	if start == nil {
		return LoggedRequestOrResponse{}, false
	}
	// Undo doubled line breaks. HTTP lines end in CRLF, and a tool that converts the log file's line endings may turn
	// each CRLF into two line breaks.
	if doubleSpaced().MatchString(text) {
		text = strings.ReplaceAll(text[1:], "\n\n", "\n")
	}
	record := LoggedRequestOrResponse{HTTPExchange: traffic.HTTPExchange{Method: strings.Clone(start[1]), Target: strings.Clone(start[2])}}
	if record.Method != "" {
		record.Request = parseHeadersAndBody(text, false)
	} else {
		record.Status, _ = strconv.Atoi(start[3])
		record.Response = parseHeadersAndBody(text, record.Status != http.StatusNoContent)
	}
	return record, true
}

// parseHTTPDumpWithClosingLine is like parseHTTPDump for a log format that ends each request or response with a closing
// line. If that line is missing, the body is marked as partial.
func parseHTTPDumpWithClosingLine(text, closingLine string) (LoggedRequestOrResponse, bool) {
	end := strings.LastIndex(text, "\n"+closingLine)
	if end >= 0 {
		return parseHTTPDump(text[:end])
	}
	record, ok := parseHTTPDump(text)
	record.Request.Partial, record.Response.Partial = record.Method != "", record.Method == ""
	return record, ok
}

// parseHeadersAndBody parses HTTP headers and the body after them. It marks the message as partial if the headers
// indicate a body but the log has none. If contentTypeImpliesBody is true, a Content-Type header alone indicates a
// body. That is meant for responses, which need not have a Content-Length.
func parseHeadersAndBody(text string, contentTypeImpliesBody bool) traffic.HTTPMessage {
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
		text = decodeChunkedBody(text)
	}
	message := traffic.NewHTTPMessage(header, strings.TrimSpace(text))
	length := header.Get("Content-Length")
	hasBodyByType := contentTypeImpliesBody && header.Get("Content-Type") != ""
	announcesBody := length != "" || isChunked || hasBodyByType
	if announcesBody && length != "0" && isLeftOut {
		message.Partial = true
	}
	return message
}

// decodeChunkedBody decodes a body in chunked transfer encoding, by dropping the lines that give each chunk's size. A
// chunk can end in the middle of a line of the body.
func decodeChunkedBody(text string) string {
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

// textBeforeHTTPDump returns the text of a log entry before its HTTP request line or status line. Some formats put a
// request id there.
func textBeforeHTTPDump(text string) string {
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
