package tap

import (
	"bytes"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tfwitness/tfwitness/internal/traffic"
)

const (
	dumpEnd = "-----------------------------------------------------"
	// maxDumpLines ends a dump whose closing line was lost.
	maxDumpLines  = 1 << 20
	maxHeaders    = 200
	uuidInBracket = len("[00000000-0000-0000-0000-000000000000]")
)

type dumpPart int

const (
	outside dumpPart = iota
	startLine
	headers
	body
)

// dump is a request or a response that a provider prints over many lines:
//
//	[DEBUG] [uuid] Vault API Request Details:
//	---[ REQUEST ]---------------------------------------
//	PUT /v1/sys/policies/acl/app HTTP/1.1
//
// The SDK indents JSON bodies, so the stated lengths are wrong and net/http cannot read it.
type dump struct {
	part      dumpPart
	key       string
	isRequest bool
	first     string
	header    http.Header
	body      []byte
	lines     int
	// glue is set after the size line of a chunk, which can fall anywhere in the body's text.
	glue bool
}

func (d *dump) open() bool { return d.part != outside }

func (p *Parser) dumpLine(line []byte, at time.Time, lag time.Duration) Role {
	d := &p.dump
	switch isRequest := bytes.HasPrefix(line, []byte("---[ REQUEST")); {
	case isRequest || bytes.HasPrefix(line, []byte("---[ RESPONSE")):
		*d = dump{part: startLine, key: d.key, isRequest: isRequest, header: http.Header{}}
	case !d.open():
		if !bytes.HasSuffix(bytes.TrimSpace(line), []byte(" Details:")) {
			return Unrelated
		}
		d.key = uuidIn(string(line))
	case string(line) == dumpEnd || d.lines > maxDumpLines:
		p.finishDump(at, lag)
	case d.part == startLine:
		d.first, d.part = string(line), headers
	case d.part == headers:
		if name, value, found := strings.Cut(string(line), ":"); !found {
			d.part = body
		} else if len(d.header) < maxHeaders {
			d.header.Add(name, strings.TrimSpace(value))
		}
		d.lines++
	default:
		d.addToBody(line)
		return Body
	}
	return Head
}

func uuidIn(title string) string {
	for word := range strings.FieldsSeq(title) {
		if len(word) == uuidInBracket && word[0] == '[' {
			return word
		}
	}
	return ""
}

func (d *dump) addToBody(line []byte) {
	d.lines++
	if d.header.Get("Transfer-Encoding") == "chunked" && !d.glue {
		if _, err := strconv.ParseUint(string(line), 16, 32); err == nil {
			d.glue = true
			return
		}
	}
	if len(d.body) > 0 && !d.glue && len(d.body) < MaxBody {
		d.body = append(d.body, '\n')
	}
	d.body, d.glue = append(d.body, line[:min(len(line), MaxBody-len(d.body))]...), false
}

func (p *Parser) finishDump(at time.Time, lag time.Duration) {
	d := p.dump
	p.dump = dump{}
	words := strings.Fields(d.first)
	if len(words) < 2 {
		return
	}
	e := &traffic.Exchange{Start: at, End: at, Lag: lag}
	if d.isRequest {
		e.Method, e.Target, e.RequestHeader, e.RequestBody = words[0], words[1], d.header, bytes.TrimSpace(d.body)
		p.request(d.key, e)
	} else if status, err := strconv.Atoi(words[1]); err == nil {
		e.Status, e.Header, e.Body = status, d.header, bytes.TrimSpace(d.body)
		p.response(d.key, e)
	}
}
