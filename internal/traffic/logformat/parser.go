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

// maxEntry leaves room for a start line and headers before the largest body that is kept.
const maxEntry = traffic.MaxBody + 64<<10

// entryStart matches what Go's log package, hclog and providers themselves put before a message.
var entryStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d{4}[/-]\d\d[/-]\d\d[ T]\d\d:\d\d:\d\d|\[(TRACE|DEBUG|INFO|WARN|ERROR)\])`)
})

// Parser reads one provider process's log. It is not safe for concurrent use.
type Parser struct {
	providerType string
	pairs        pairer
	// open is the unstructured entry that further lines may still belong to.
	open openEntry
}

type openEntry struct {
	text  []byte
	place Place
	// hasDump is set once it has an HTTP start line. isMultipart is set if its body can hold more of them.
	hasDump, isMultipart bool
}

// NewParser returns a parser for a provider such as "aws". It hands each exchange to emit. calls may be nil.
func NewParser(providerType string, emit func(*traffic.Exchange), calls Calls) *Parser {
	return &Parser{providerType: providerType, pairs: pairer{emit: emit, calls: calls, waiting: map[string]*waiting{}}}
}

// Line takes a line of the provider's standard error. An unstructured entry has no mark at its end,
// so it is read only when the next begins.
func (p *Parser) Line(line []byte, place Place) {
	if isStructured(line) {
		p.EndEntry()
		if entry, ok := decodeStructured(line, place); ok {
			p.Entry(entry)
		}
		return
	}
	// Some libraries print a dump with nothing before it.
	isStart := isStartLine(line)
	if entryStart().Match(line) || isStart && !p.open.isMultipart && p.open.hasDump {
		p.EndEntry()
	}
	if len(p.open.text) == 0 || isStart && !p.open.hasDump {
		p.open.place = place
	}
	p.open.hasDump = p.open.hasDump || isStart
	p.open.isMultipart = p.open.isMultipart || bytes.HasPrefix(line, []byte("Content-Type: multipart/"))
	if room := maxEntry - len(p.open.text); room > 0 {
		p.open.text = append(append(p.open.text, line[:min(len(line), room)]...), '\n')
	}
}

// Entry takes a whole entry.
func (p *Parser) Entry(entry Entry) {
	p.EndEntry()
	if record, ok := read(entry, p.providerType); ok {
		p.pairs.add(record)
	}
}

// EndEntry says that no more lines of the latest entry will come.
func (p *Parser) EndEntry() {
	if open := p.open; len(open.text) > 0 {
		p.open = openEntry{text: open.text[:0]}
		p.Entry(Entry{Text: string(open.text), Place: open.place})
	}
}

// Flush ends the log, and hands over the requests that got no response.
func (p *Parser) Flush() {
	p.EndEntry()
	p.pairs.flush()
}

// isStructured tells hclog's JSON from a body that starts alike, as those of Microsoft Graph do.
func isStructured(line []byte) bool {
	return bytes.HasPrefix(line, []byte(`{"@`)) && bytes.Contains(line, []byte(`"@message":`))
}

func decodeStructured(line []byte, place Place) (Entry, bool) {
	var members map[string]json.RawMessage
	if !MayHoldExchange(string(line)) || json.Unmarshal(line, &members) != nil {
		return Entry{}, false
	}
	fields := make(url.Values, len(members))
	for key, value := range members {
		fields[key] = texts(value)
	}
	if written, err := time.Parse(time.RFC3339Nano, fields.Get("@timestamp")); err == nil {
		place.Time, place.Lag = written, 0
	}
	return Entry{Text: fields.Get("@message"), Fields: fields, Place: place}, true
}

// texts returns a JSON string, the strings of a list, or else the JSON itself.
func texts(value json.RawMessage) []string {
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
