package observe

import (
	"net/http"
	"time"
)

// Exchange is one HTTP request of a provider with its response. It holds secrets.
type Exchange struct {
	// Instance is nil for an exchange read from a log file.
	Instance *Instance
	// Start and End are when the request and the response were seen.
	Start, End time.Time

	// Method is empty when the response could not be paired with its request.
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
}

// Writes reports whether the request is of a kind that changes something.
func (e *Exchange) Writes() bool {
	return e.Method != "" && e.Method != http.MethodGet && e.Method != http.MethodHead && e.Method != http.MethodOptions
}

// Succeeded reports whether the status is in the 200s.
func (e *Exchange) Succeeded() bool {
	return e.Status >= http.StatusOK && e.Status < http.StatusMultipleChoices
}
