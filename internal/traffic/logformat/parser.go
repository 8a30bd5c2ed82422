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
	return regexp.MustCompile(`^(\d{4}[/-]\d\d[/-]\d\d[ T]\d\d:\d\d:\d\d|\[(TRACE|DEBUG|INFO|WARN|ERROR)\])`)
})

// Parser finds the HTTP exchanges in one provider process's log. It is not safe for concurrent use.
type Parser struct {
	providerType string
	pairs        requestResponsePairer
	// open is the unstructured entry that is being read. Further lines may still belong to it.
	open unfinishedLogEntry
}

type unfinishedLogEntry struct {
	text  []byte
	place EntryPosition
	// hasDump is set once the entry has an HTTP request line or status line. isMultipart is set if the body is
	// multipart, and so may contain more such lines.
	hasDump, isMultipart bool
}

// NewParser returns a parser for the log of a provider such as "aws". It calls emit with each HTTP exchange that
// it finds. calls may be nil.
func NewParser(providerType string, emit func(*traffic.Exchange), calls RunningProviderCallsFunc) *Parser {
	return &Parser{providerType: providerType, pairs: requestResponsePairer{emit: emit, calls: calls, waiting: map[string]*requestsAwaitingResponse{}}}
}

// AddLine takes one line of the provider's standard error. Nothing marks the end of an unstructured entry, so it
// is parsed only when the next entry begins.
func (p *Parser) AddLine(line []byte, place EntryPosition) {
	if isJSONLogLine(line) {
		p.FinishCurrentEntry()
		if entry, ok := decodeJSONLogLine(line, place); ok {
			p.AddEntry(entry)
		}
		return
	}
	// A second HTTP request line or status line also begins a new entry, because some libraries log those without
	// any prefix.
	isStart := isHTTPStartLine(line)
	startsSecondDump := isStart && p.open.hasDump && !p.open.isMultipart
	if entryStart().Match(line) || startsSecondDump {
		p.FinishCurrentEntry()
	}
	startsFirstDump := isStart && !p.open.hasDump
	if len(p.open.text) == 0 || startsFirstDump {
		p.open.place = place
	}
	p.open.hasDump = p.open.hasDump || isStart
	p.open.isMultipart = p.open.isMultipart || bytes.HasPrefix(line, []byte("Content-Type: multipart/"))
	if room := maxEntry - len(p.open.text); room > 0 {
		p.open.text = append(append(p.open.text, line[:min(len(line), room)]...), '\n')
	}
}

// AddEntry takes a complete log entry, and emits the HTTP exchange that it completes, if any.
func (p *Parser) AddEntry(entry Entry) {
	p.FinishCurrentEntry()
	if record, ok := parseEntry(entry, p.providerType); ok {
		p.pairs.add(record)
	}
}

// FinishCurrentEntry parses the unstructured entry that is being read. Call it when no more of that entry's lines will
// come.
func (p *Parser) FinishCurrentEntry() {
	if open := p.open; len(open.text) > 0 {
		p.open = unfinishedLogEntry{text: open.text[:0]}
		p.AddEntry(Entry{Text: string(open.text), EntryPosition: open.place})
	}
}

// Flush is called at the end of the log. It parses the last entry, and emits the requests that never got a
// response.
func (p *Parser) Flush() {
	p.FinishCurrentEntry()
	p.pairs.flush()
}

// isJSONLogLine reports whether a line is a JSON log entry of hclog. An HTTP body can start the same way, as those
// of Microsoft Graph do.
func isJSONLogLine(line []byte) bool {
	return bytes.HasPrefix(line, []byte(`{"@`)) && bytes.Contains(line, []byte(`"@message":`))
}

func decodeJSONLogLine(line []byte, place EntryPosition) (Entry, bool) {
	var members map[string]json.RawMessage
	if !MayContainHTTPExchange(string(line)) || json.Unmarshal(line, &members) != nil {
		return Entry{}, false
	}
	fields := make(url.Values, len(members))
	for key, value := range members {
		fields[key] = jsonToStrings(value)
	}
	if written, err := time.Parse(time.RFC3339Nano, fields.Get("@timestamp")); err == nil {
		place.Time, place.Lag = written, 0
	}
	return Entry{Text: fields.Get("@message"), Fields: fields, EntryPosition: place}, true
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
