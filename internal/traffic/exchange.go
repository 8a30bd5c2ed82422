package traffic

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tfwitness/tfwitness/internal/provider/record"
)

// Exchange is one HTTP request of a provider with its response. It holds secrets.
type Exchange struct {
	// Instance is nil for an exchange read from a log file.
	Instance *record.Instance
	// Start and End are when the request and the response were seen.
	Start, End time.Time
	// Lag is how much earlier they may really have happened.
	Lag time.Duration

	// A request and a response that could not be paired arrive as two exchanges: one without a
	// Status, and one without a Method.
	Method string
	// Target is the path and query.
	Target        string
	RequestHeader http.Header
	RequestBody   []byte

	Status int
	Header http.Header
	Body   []byte

	// ResourceType and RPC are the provider's own word on the call that it was serving, if it gave one.
	ResourceType, RPC string
	// Operation names the request where the method and the target do not, as with AWS.
	Operation string
}

// Writes reports whether the request is of a kind that changes something.
func (e *Exchange) Writes() bool {
	reads := func(verb string) bool { return strings.HasPrefix(e.Operation, verb) }
	return !slices.Contains([]string{"", http.MethodGet, http.MethodHead, http.MethodOptions}, e.Method) &&
		!slices.ContainsFunc([]string{"Describe", "Get", "List"}, reads)
}

// Succeeded reports whether the status is in the 200s.
func (e *Exchange) Succeeded() bool {
	return e.Status >= http.StatusOK && e.Status < http.StatusMultipleChoices
}

// Name is the method and the path, without the query, or "" for a response alone.
func (e *Exchange) Name() string {
	path, _, _ := strings.Cut(e.Target, "?")
	return strings.TrimSpace(e.Method + " " + cmp.Or(e.Operation, path))
}
