package traffic

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tfwitness/tfwitness/internal/provider/record"
)

// MaxBody is as much of a body as is kept.
const MaxBody = 4 << 20

// Exchange is one HTTP request of a provider with its response. It holds secrets.
type Exchange struct {
	// Instance is nil for an exchange read from a log file.
	Instance *record.Instance
	// Start and End are when the request and the response were seen.
	Start, End time.Time
	// Lag is how much earlier they may really have happened.
	Lag time.Duration
	// Line is where a log file has the response.
	Line int

	// A request and a response that could not be paired arrive as two exchanges: one without a
	// Status, and one without a Method.
	Method string
	// Target is the path and query.
	Target   string
	Request  Message
	Status   int
	Response Message

	// ResourceType, RPC and CallID are the provider's own word on the call that it was serving, if it
	// gave one. The provider invents the id, so it only tells which exchanges belong together.
	ResourceType, RPC, CallID string
	// Operation names the request where the method and the target do not, as with AWS.
	Operation string
	// Printed is set when all that was seen is a warning that the provider's client library printed.
	Printed bool
}

// Message is the header and the body of a request or a response.
type Message struct {
	Header http.Header
	Body   []byte
	// Partial is set when some or all of the body was not seen.
	Partial bool
}

// NewMessage keeps up to MaxBody bytes of a body, in a copy.
func NewMessage[Text string | []byte](header http.Header, body Text) Message {
	return Message{Header: header, Body: append([]byte(nil), body[:min(len(body), MaxBody)]...), Partial: len(body) > MaxBody}
}

// Capture is what was kept of a run's exchanges.
type Capture struct {
	Exchanges []*Exchange
	// WritesSince and ReadsSince are the times from which no write, and no read, was dropped for want of memory.
	WritesSince, ReadsSince time.Time
}

var (
	readMethods = []string{"", http.MethodGet, http.MethodHead, http.MethodOptions}
	// readVerbs start the names of the operations that change nothing, although they are sent with POST.
	readVerbs    = []string{"BatchGet", "Describe", "Get", "List", "Lookup", "Query", "Scan", "Search"}
	graphQLQuery = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\{\s*"query"\s*:\s*"(\s|\\[nt])*(query\b|\{)`) })
)

// Writes reports whether the request is of a kind that changes something.
func (e *Exchange) Writes() bool {
	startsOperation := func(verb string) bool { return strings.HasPrefix(e.Operation, verb) }
	return !slices.Contains(readMethods, e.Method) && !slices.ContainsFunc(readVerbs, startsOperation) && !graphQLQuery().Match(e.Request.Body)
}

// Succeeded reports whether the status is in the 200s.
func (e *Exchange) Succeeded() bool {
	return e.Status >= http.StatusOK && e.Status < http.StatusMultipleChoices
}

// Path is the target without its query.
func (e *Exchange) Path() string {
	path, _, _ := strings.Cut(e.Target, "?")
	return path
}

// Query is the target's query, still encoded.
func (e *Exchange) Query() string {
	_, query, _ := strings.Cut(e.Target, "?")
	return query
}

// Name is the method with the operation or the path. A response alone has at most an operation.
func (e *Exchange) Name() string {
	if e.Method == "" {
		return e.Operation
	}
	return strings.TrimSpace(e.Method + " " + cmp.Or(e.Operation, e.Path()))
}
