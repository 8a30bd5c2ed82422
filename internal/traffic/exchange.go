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

// HTTPExchange is one HTTP request that a provider made, with its response. It may hold secrets.
type HTTPExchange struct {
	// Instance is the provider instance that made the request. It is nil for an HTTP exchange that was read from a
	// log file.
	Instance *record.ProviderProcess
	// Start and End are when the request and the response were seen.
	Start, End time.Time
	// Lag is the uncertainty of Start and End. The request and the response may have happened up to this much earlier,
	// because the provider's log lines can wait in a pipe before they are read.
	Lag time.Duration
	// Line is the line of the log file that holds the response, if the HTTP exchange was read from a file.
	Line int

	// Method is the request's HTTP method. It is empty if this HTTPExchange holds only a response. That happens when a
	// logged response cannot be matched to its request, and the request is then stored in a separate HTTPExchange whose
	// Status is 0.
	Method string
	// Target is the path and query of the request's URL.
	Target   string
	Request  HTTPMessage
	Status   int
	Response HTTPMessage

	// ResourceType, RPC and CallID identify the gRPC call from Terraform during which the provider made the request.
	// They come from the log fields tf_resource_type, tf_rpc and tf_req_id, and may be empty. Terraform does not know
	// the CallID, which the provider generates. So CallID shows only which HTTP requests belong to the same gRPC call.
	ResourceType, RPC, CallID string
	// Operation is the API's name for the request, such as AWS's CreateBucket. It is set where the method and the
	// URL do not say what the request does.
	Operation string
	// Printed is true if this HTTPExchange is not a captured request and response, but was constructed from an API
	// warning that the provider's client library printed to stderr.
	Printed bool
}

// HTTPMessage is the header and the body of a request or a response.
type HTTPMessage struct {
	Header http.Header
	Body   []byte
	// Partial is set when some or all of the body was not seen.
	Partial bool
}

// NewHTTPMessage returns a message with a copy of the body, cut to MaxBody bytes.
func NewHTTPMessage[Text string | []byte](header http.Header, body Text) HTTPMessage {
	return HTTPMessage{Header: header, Body: append([]byte(nil), body[:min(len(body), MaxBody)]...), Partial: len(body) > MaxBody}
}

// CapturedHTTPExchanges holds the HTTP exchanges that were kept from a run. The oldest are dropped when memory
// runs short.
type CapturedHTTPExchanges struct {
	Exchanges []*HTTPExchange
	// WritesSince is the time from which the record of write requests is complete: earlier ones may have been dropped
	// to save memory. ReadsSince is the corresponding time for read requests.
	WritesSince, ReadsSince time.Time
}

var (
	readMethods = []string{"", http.MethodGet, http.MethodHead, http.MethodOptions}
	// readVerbs are the first words of API operations that change nothing although they use POST, such as DescribeVpcs.
	readVerbs    = []string{"BatchGet", "Describe", "Get", "List", "Lookup", "Query", "Scan", "Search"}
	graphQLQuery = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\{\s*"query"\s*:\s*"(\s|\\[nt])*(query\b|\{)`) })
)

// IsWriteRequest reports whether the request is of a kind that changes something.
func (e *HTTPExchange) IsWriteRequest() bool {
	startsOperation := func(verb string) bool { return strings.HasPrefix(e.Operation, verb) }
	return !slices.Contains(readMethods, e.Method) && !slices.ContainsFunc(readVerbs, startsOperation) && !graphQLQuery().Match(e.Request.Body)
}

// Succeeded reports whether the response has a 2xx status.
func (e *HTTPExchange) Succeeded() bool {
	return e.Status >= http.StatusOK && e.Status < http.StatusMultipleChoices
}

// Path returns the path of the request's URL, without the query.
func (e *HTTPExchange) Path() string {
	path, _, _ := strings.Cut(e.Target, "?")
	return path
}

// Query returns the query of the request's URL, still encoded.
func (e *HTTPExchange) Query() string {
	_, query, _ := strings.Cut(e.Target, "?")
	return query
}

// MethodWithPathOrOperation returns the HTTP method followed by the API operation or the URL path, such as "POST
// CreateBucket" or "PUT /v1/jobs". If only the response was captured, it returns just the operation's name, which may
// be empty.
func (e *HTTPExchange) MethodWithPathOrOperation() string {
	if e.Method == "" {
		return e.Operation
	}
	return strings.TrimSpace(e.Method + " " + cmp.Or(e.Operation, e.Path()))
}
