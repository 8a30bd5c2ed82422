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

// MaxBody is the most bytes of an HTTP body that are kept.
const MaxBody = 4 << 20

// Exchange is one HTTP request that a provider made, with its response. It may hold secrets.
type Exchange struct {
	// Instance is the provider instance that made the request. It is nil for an exchange that was read from a log
	// file.
	Instance *record.ProviderProcess
	// Start and End are when the request and the response were seen.
	Start, End time.Time
	// Lag is how much earlier than Start and End the request and the response may really have happened, since a
	// log line can wait in a pipe.
	Lag time.Duration
	// Line is the line of the log file that holds the response, if the exchange was read from a file.
	Line int

	// Method is the request's HTTP method. A request and a response that could not be paired become two exchanges:
	// one without a Status, and one without a Method.
	Method string
	// Target is the path and query of the request's URL.
	Target   string
	Request  Message
	Status   int
	Response Message

	// ResourceType, RPC and CallID are what the provider logged about the engine's call that it was serving, if
	// anything. The provider makes up CallID, so it only shows which exchanges belong to the same call.
	ResourceType, RPC, CallID string
	// Operation is the API's name for the request, such as AWS's CreateBucket. It is set where the method and the
	// URL do not say what the request does.
	Operation string
	// Printed is set if no real exchange was seen, but only a warning that the provider's client library printed.
	Printed bool
}

// Message is the header and the body of a request or a response.
type Message struct {
	Header http.Header
	Body   []byte
	// Partial is set when some or all of the body was not seen.
	Partial bool
}

// NewMessage returns a message with a copy of the body, cut to MaxBody bytes.
func NewMessage[Text string | []byte](header http.Header, body Text) Message {
	return Message{Header: header, Body: append([]byte(nil), body[:min(len(body), MaxBody)]...), Partial: len(body) > MaxBody}
}

// CapturedExchanges holds the HTTP exchanges that were kept from a run. The oldest are dropped when memory runs short.
type CapturedExchanges struct {
	Exchanges []*Exchange
	// WritesSince is the time after which no write request was dropped to save memory. ReadsSince is the same for
	// reads.
	WritesSince, ReadsSince time.Time
}

var (
	readMethods = []string{"", http.MethodGet, http.MethodHead, http.MethodOptions}
	// readVerbs are the first words of API operations that change nothing although they use POST, such as
	// DescribeVpcs.
	readVerbs    = []string{"BatchGet", "Describe", "Get", "List", "Lookup", "Query", "Scan", "Search"}
	graphQLQuery = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\{\s*"query"\s*:\s*"(\s|\\[nt])*(query\b|\{)`) })
)

// IsWriteRequest reports whether the request is of a kind that changes something.
func (e *Exchange) IsWriteRequest() bool {
	startsOperation := func(verb string) bool { return strings.HasPrefix(e.Operation, verb) }
	return !slices.Contains(readMethods, e.Method) && !slices.ContainsFunc(readVerbs, startsOperation) && !graphQLQuery().Match(e.Request.Body)
}

// Succeeded reports whether the response has a 2xx status.
func (e *Exchange) Succeeded() bool {
	return e.Status >= http.StatusOK && e.Status < http.StatusMultipleChoices
}

// Path returns the path of the request's URL, without the query.
func (e *Exchange) Path() string {
	path, _, _ := strings.Cut(e.Target, "?")
	return path
}

// Query returns the query of the request's URL, still encoded.
func (e *Exchange) Query() string {
	_, query, _ := strings.Cut(e.Target, "?")
	return query
}

// RequestLabel returns a label for the request, such as "PUT /v1/jobs" or "POST CreateBucket". For a response without its
// request, it returns only the operation, which may be empty.
func (e *Exchange) RequestLabel() string {
	if e.Method == "" {
		return e.Operation
	}
	return strings.TrimSpace(e.Method + " " + cmp.Or(e.Operation, e.Path()))
}
