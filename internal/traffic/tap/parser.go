// Package tap turns a provider's debug log, and the traffic through a relay, into exchanges.
package tap

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tfwitness/tfwitness/internal/traffic"
)

const (
	// MaxBody is as much of a body as is kept.
	MaxBody = 4 << 20
	// maxWaiting bounds the requests that never got a response.
	maxWaiting = 256
	// pipeLag allows for a line that waited in the pipe before we read it.
	pipeLag = 250 * time.Millisecond
)

// Role says what a log line is to an exchange.
type Role int

// The roles.
const (
	Unrelated Role = iota
	// Head is part of an exchange, but not of a body.
	Head
	// Body holds a body, or a part of one.
	Body
)

// Parser reads one provider process's log. It knows the SDK's two logging transports, and the
// entries of the AWS provider. It is not safe for concurrent use.
type Parser struct {
	emit    func(*traffic.Exchange)
	dump    dump
	waiting map[string]*waiting
}

// waiting holds the requests with one pairing key that have had no response.
type waiting struct {
	count int
	// request is nil when there have been several at once, so that pairing would be a guess.
	request *traffic.Exchange
}

// NewParser returns a parser that hands each exchange to emit.
func NewParser(emit func(*traffic.Exchange)) *Parser {
	return &Parser{emit: emit, waiting: map[string]*waiting{}}
}

// Line takes a line of the provider's standard error, seen at the given time.
func (p *Parser) Line(line []byte, seen time.Time) Role {
	if !bytes.HasPrefix(line, []byte(`{"@`)) || p.dump.open() {
		return p.dumpLine(line, seen, pipeLag)
	}
	if !bytes.Contains(line, []byte("HTTP Re")) && !bytes.Contains(line, []byte("---[ RE")) {
		return Unrelated
	}
	var raw map[string]json.RawMessage
	if json.Unmarshal(line, &raw) != nil {
		return Unrelated
	}
	fields := make(url.Values, len(raw))
	for key, value := range raw {
		fields[key] = texts(value)
	}
	if logged, err := time.Parse(time.RFC3339Nano, fields.Get("@timestamp")); err == nil {
		seen = logged
	}
	return p.Entry(fields.Get("@message"), fields, seen)
}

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

// Entry takes a structured log entry that was written at the given time.
func (p *Parser) Entry(message string, fields url.Values, at time.Time) Role {
	e := &traffic.Exchange{
		Start: at, End: at,
		ResourceType: fields.Get("tf_resource_type"), RPC: fields.Get("tf_rpc"), Operation: cmp.Or(fields.Get("aws.operation"), fields.Get("rpc.method")),
	}
	awsKey := fields.Get("tf_req_id") + e.Operation
	switch {
	case fields.Get("tf_http_op_type") == "request":
		e.Method, e.Target, e.RequestBody = fields.Get("tf_http_req_method"), fields.Get("tf_http_req_uri"), clip(fields.Get("tf_http_req_body"))
		e.RequestHeader = headerIn(fields, "")
		p.request(fields.Get("tf_http_trans_id"), e)
	case fields.Get("tf_http_op_type") == "response":
		e.Status, _ = strconv.Atoi(fields.Get("tf_http_res_status_code"))
		e.Header, e.Body = headerIn(fields, ""), clip(fields.Get("tf_http_res_body"))
		p.response(fields.Get("tf_http_trans_id"), e)
	case message == "HTTP Request Sent":
		e.Method, e.RequestBody, e.RequestHeader = fields.Get("http.method"), clip(fields.Get("http.request.body")), headerIn(fields, "http.request.header.")
		if address, err := url.Parse(fields.Get("http.url")); err == nil {
			e.Target = address.RequestURI()
		}
		p.request(awsKey, e)
	case message == "HTTP Response Received":
		e.Status, _ = strconv.Atoi(fields.Get("http.status_code"))
		e.Header, e.Body = headerIn(fields, "http.response.header."), clip(fields.Get("http.response.body"))
		p.response(awsKey, e)
	case strings.Contains(message, "---[ RE"):
		for line := range strings.Lines(message) {
			p.dumpLine([]byte(strings.TrimRight(line, "\r\n")), at, 0)
		}
		p.dump = dump{}
	default:
		return Unrelated
	}
	return Body
}

func clip(body string) []byte { return []byte(body[:min(len(body), MaxBody)]) }

// headerIn picks the headers out of an entry's fields. The SDK gives them no prefix, but they are
// the only fields that start with a capital.
func headerIn(fields url.Values, prefix string) http.Header {
	header := http.Header{}
	for key, values := range fields {
		if name, found := strings.CutPrefix(key, prefix); found && name != "" && (prefix != "" || 'A' <= name[0] && name[0] <= 'Z') {
			header[http.CanonicalHeaderKey(strings.ReplaceAll(name, "_", "-"))] = values
		}
	}
	return header
}

func (p *Parser) request(key string, request *traffic.Exchange) {
	if len(p.waiting) >= maxWaiting {
		p.Flush()
	}
	others := p.waiting[key]
	if others == nil {
		p.waiting[key] = &waiting{count: 1, request: request}
		return
	}
	if others.request != nil {
		p.emit(others.request)
	}
	others.count, others.request = others.count+1, nil
	p.emit(request)
}

func (p *Parser) response(key string, response *traffic.Exchange) {
	if open := p.waiting[key]; open != nil {
		if open.count--; open.count == 0 {
			delete(p.waiting, key)
		}
		if request := open.request; request != nil {
			request.End, request.Status, request.Header, request.Body = response.End, response.Status, response.Header, response.Body
			response = request
		}
	}
	p.emit(response)
}

// Flush hands over the requests that are still waiting for a response.
func (p *Parser) Flush() {
	for _, open := range p.waiting {
		if open.request != nil {
			p.emit(open.request)
		}
	}
	clear(p.waiting)
}
