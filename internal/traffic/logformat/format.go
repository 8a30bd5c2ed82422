// Package logformat finds HTTP exchanges in providers' logs. Each Format reads the entries of one logging library.
// The Parser splits a log into entries, and pairs requests with responses. It serves both live runs and the
// explain command.
package logformat

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tfwitness/tfwitness/internal/traffic"
)

// Format recognises HTTP requests and responses in the log entries of one provider or logging library.
type Format interface {
	// IdentifyingSubstrings returns strings of which every entry in this format contains at least one, so that other
	// entries need not be parsed. They must not contain any character that JSON escapes.
	IdentifyingSubstrings() []string
	// ParseHTTPFromEntry returns the request, the response or both that a log entry shows. It returns false if the
	// entry is not in this format.
	ParseHTTPFromEntry(entry Entry) (LoggedRequestOrResponse, bool)
}

// singleProviderFormat is a format that is tried only for one provider, because other providers log similar
// entries that mean something else.
type singleProviderFormat interface {
	// OnlyForProvider returns the type name of the one provider that uses the format, such as "keycloak".
	OnlyForProvider() string
}

// formats lists the log formats in the order in which they are tried. The last accepts any HTTP text, so a new
// format must go before it.
var formats = []Format{
	sdkTransportFormat{},
	awsFormat{},
	sdkDumpFormat{},
	azureRMFormat{},
	azureADFormat{},
	azAPIFormat{},
	cloudflareFormat{},
	googleDCLFormat{},
	keycloakFormat{},
	databricksFormat{},
	plainHTTPDumpFormat{},
}

// Entry is one message of a provider's log.
type Entry struct {
	// Text is the message, which may have several lines. In an unstructured entry it includes the logger's prefix.
	Text string
	// Fields holds the key=value pairs of a structured entry. It is nil for an unstructured one.
	Fields url.Values
	EntryPosition
}

// EntryPosition says when a log entry was written or, in a log file, on which line it is.
type EntryPosition struct {
	Time time.Time
	// Lag is how much earlier than Time the entry may really have been written, since a line can wait in a pipe.
	Lag  time.Duration
	Line int
}

// LoggedRequestOrResponse is the part of an HTTP exchange that one log entry shows: a request, which has no Status, a
// response, which has no Method, or both.
type LoggedRequestOrResponse struct {
	traffic.Exchange
	// Key pairs a request with its response: both have the same one. The more specific it is, the more concurrent
	// requests can be paired.
	Key string
	// Retry is set on a request that repeats an earlier one with the same Key.
	Retry bool
}

// MayContainHTTPExchange reports whether a log text may contain an HTTP request or response. It is a quick test that
// rules out nearly all other text.
func MayContainHTTPExchange(text string) bool {
	return slices.ContainsFunc(formats, func(format Format) bool { return hasIdentifyingSubstring(format, text) })
}

func hasIdentifyingSubstring(format Format, text string) bool {
	return slices.ContainsFunc(format.IdentifyingSubstrings(), func(marker string) bool { return strings.Contains(text, marker) })
}

// parseEntry returns the request or response in a log entry, from the first format that recognises it. It adds the
// entry's time, and the resource type and call that the SDK logs with every structured entry.
func parseEntry(entry Entry, providerType string) (LoggedRequestOrResponse, bool) {
	for _, format := range formats {
		if owned, isOwned := format.(singleProviderFormat); isOwned && owned.OnlyForProvider() != providerType {
			continue
		}
		if !hasIdentifyingSubstring(format, entry.Text) {
			continue
		}
		if record, ok := format.ParseHTTPFromEntry(entry); ok {
			record.Start = entry.Time
			record.End = entry.Time
			record.Lag = entry.Lag
			record.Line = entry.Line
			record.ResourceType, record.RPC, record.CallID = entry.Fields.Get("tf_resource_type"), entry.Fields.Get("tf_rpc"), entry.Fields.Get("tf_req_id")
			record.Key = record.CallID + " " + record.Key
			return record, true
		}
	}
	return LoggedRequestOrResponse{}, false
}

// pathAndQuery returns the path and query of a URL.
func pathAndQuery(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.RequestURI()
}
