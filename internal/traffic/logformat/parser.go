package logformat

import (
	"bytes"
	"encoding/json"
	"net/url"
	"regexp"
	"sync"
	"time"

	"github.com/tfwitness/tfwitness/internal/traffic"
)

// maxEntry is the most bytes of one log entry that are kept: the largest body, plus room for the HTTP headers.
const maxEntry = traffic.MaxBody + 64<<10

// entryStart matches the timestamp or the level, such as [DEBUG], with which a new log entry begins.
var entryStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^((DEBUG |INFO |VERBOSE )?\d{4}[/-]\d\d[/-]\d\d[ T]\d\d:\d\d:\d\d|\[(TRACE|DEBUG|INFO|WARN|ERROR)\])`)
})

// Parser finds the HTTP exchanges in one provider process's log. It is not safe for concurrent use.
type Parser struct {
	providerType string
	pairs        requestResponsePairer
	// open is the plain-text log entry that is being read. The next lines of the log may still belong to it.
	open unfinishedLogEntry
}

type unfinishedLogEntry struct {
	text  []byte
	place EntryPosition
	// hasDump is true once the log entry contains an HTTP request line or status line. isMultipart is true if the HTTP
	// body is multipart, in which case the body may contain further request lines or status lines.
	hasDump, isMultipart bool
}

// NewParser returns a parser for the log of a provider such as "aws". The parser calls emit with each HTTP exchange
// that it finds. countRunningCalls tells the parser how many gRPC calls the provider was handling at a given time. Pass
// nil if that is not known, as for a saved log file.
func NewParser(providerType string, emit func(*traffic.HTTPExchange), countRunningCalls CountRunningProviderCallsFunc) *Parser {
	return &Parser{
		providerType: providerType,
		pairs:        requestResponsePairer{emit: emit, calls: countRunningCalls, waiting: map[string]*requestsAwaitingResponse{}},
	}
}

// AddLine reads one line of the provider's standard error. A plain-text log entry can span several lines and has no end
// marker, so it is parsed only when the next entry begins.
func (p *Parser) AddLine(line []byte, position EntryPosition) {
	if isJSONLogLine(line) {
		p.FinishCurrentEntry()
		if entry, ok := decodeJSONLogLine(line, position); ok {
			p.AddEntry(entry)
		}
		return
	}
	// If the current log entry already has an HTTP request line or status line, another such line starts a new entry.
	// Some libraries log requests and responses without a timestamp or level before them.
	isStart := isHTTPStartLine(line)
	startsSecondDump := isStart && p.open.hasDump && !p.open.isMultipart
	if entryStart().Match(line) || startsSecondDump {
		p.FinishCurrentEntry()
	}
	startsFirstDump := isStart && !p.open.hasDump
	if len(p.open.text) == 0 || startsFirstDump {
		p.open.place = position
	}
	p.open.hasDump = p.open.hasDump || isStart
	p.open.isMultipart = p.open.isMultipart || bytes.HasPrefix(line, []byte("Content-Type: multipart/"))
	if room := maxEntry - len(p.open.text); room > 0 {
		p.open.text = append(append(p.open.text, line[:min(len(line), room)]...), '\n')
	}
}

// AddEntry reads one complete log entry. If the entry holds an HTTP response, that response is emitted, together with
// its request if the request is known.
func (p *Parser) AddEntry(entry Entry) {
	p.FinishCurrentEntry()
	if record, ok := parseEntry(entry, p.providerType); ok {
		p.pairs.add(record)
	}
}

// FinishCurrentEntry parses the plain-text log entry whose lines have been collected so far. Call it when no more lines
// of that entry will come.
func (p *Parser) FinishCurrentEntry() {
	if open := p.open; len(open.text) > 0 {
		p.open = unfinishedLogEntry{text: open.text[:0]}
		p.AddEntry(Entry{Text: string(open.text), EntryPosition: open.place})
	}
}

// Flush is called at the end of the log. It parses the last entry, and emits the requests that never got a response.
func (p *Parser) Flush() {
	p.FinishCurrentEntry()
	p.pairs.flush()
}

// isJSONLogLine reports whether a line is a JSON log entry of hclog. It requires an "@message" key, because a line of
// an HTTP body can also start with {"@, as the responses of Microsoft Graph do.
func isJSONLogLine(line []byte) bool {
	return bytes.HasPrefix(line, []byte(`{"@`)) && bytes.Contains(line, []byte(`"@message":`))
}

func decodeJSONLogLine(line []byte, position EntryPosition) (Entry, bool) {
	var members map[string]json.RawMessage
	if !MayContainHTTPExchange(string(line)) || json.Unmarshal(line, &members) != nil {
		return Entry{}, false
	}
	fields := make(url.Values, len(members))
	for key, value := range members {
		fields[key] = jsonToStrings(value)
	}
	if written, err := time.Parse(time.RFC3339Nano, fields.Get("@timestamp")); err == nil {
		position.Time, position.Lag = written, 0
	}
	return Entry{Text: fields.Get("@message"), Fields: fields, EntryPosition: position}, true
}

// jsonToStrings returns the string in a JSON value, or the strings in a JSON list. For any other value it returns
// the JSON text itself.
func jsonToStrings(value json.RawMessage) []string {
	var one string
	if json.Unmarshal(value, &one) == nil {
		return []string{one}
	}
	var many []string
	if json.Unmarshal(value, &many) == nil {
		return many
	}
	return []string{string(value)}
}
