// Package logformat finds HTTP requests and responses in providers' logs. Each Format reads the entries of one logging
// library. The Parser splits a log into entries, and pairs requests with responses. The package is used both while
// Terraform runs, and on saved log files by the explain command.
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
	// IdentifyingSubstrings returns substrings for a quick test: a log entry that contains none of them is not in this
	// format, and need not be parsed. The substrings are also searched for in undecoded JSON, so they must not contain
	// any character that JSON escapes.
	IdentifyingSubstrings() []string
	// ParseHTTPFromEntry returns the request, the response or both that a log entry shows. It returns false if the
	// entry is not in this format.
	ParseHTTPFromEntry(entry Entry) (LoggedRequestOrResponse, bool)
}

// providerSpecificFormat is a format that is tried only for the providers that use it, because another provider may log
// similar entries that mean something else. Only the formats of libraries that any provider may use are tried for all.
type providerSpecificFormat interface {
	// OnlyForProviders returns the type names of the providers that use the format, such as "keycloak".
	OnlyForProviders() []string
}

// formats lists the log formats in the order in which they are tried. The last format matches any text that contains an
// HTTP request or response, so add new formats before it.
var formats = []Format{
	pluginSDKLoggingTransportFormat{},
	awsFormat{},
	pluginSDKHTTPDumpFormat{},
	azureRMFormat{},
	azureADFormat{},
	azAPIFormat{},
	cloudflareFormat{},
	googleDCLFormat{},
	keycloakFormat{},
	restAPIFormat{},
	ociFormat{},
	databricksFormat{},
	plainHTTPDumpFormat{},
}

// Entry is one message of a provider's log.
type Entry struct {
	// Text is the message, which may have several lines. If the entry is plain text without key=value fields, Text
	// includes the logger's prefix, such as the timestamp and the level.
	Text string
	// Fields holds the key=value pairs of a structured entry. It is nil for an unstructured one.
	Fields url.Values
	EntryPosition
}

// EntryPosition locates a log entry. For a running provider it holds the time of the entry, and for a saved log file it
// holds the line number.
type EntryPosition struct {
	Time time.Time
	// Lag is how much earlier than Time the entry may really have been written, since a line can wait in a pipe.
	Lag  time.Duration
	Line int
}

// LoggedRequestOrResponse holds what one log entry shows: an HTTP request, an HTTP response, or both. Status is zero if
// there is only a request, and Method is empty if there is only a response.
type LoggedRequestOrResponse struct {
	traffic.HTTPExchange
	// Key is a text, such as a request id, that is the same for a logged request and its response. It is used to pair
	// them. Different requests that run at the same time can be paired only if their keys differ.
	Key string
	// Retry is set if the log says that this HTTP request is a retry of an earlier request.
	Retry bool
	// ResponseIsNotLogged is set for a request of a provider that never logs responses.
	ResponseIsNotLogged bool
}

// MayContainHTTPExchange reports whether a log text may contain an HTTP request or response. It is a quick test that
// rules out nearly all other text.
func MayContainHTTPExchange(text string) bool {
	return slices.ContainsFunc(formats, func(format Format) bool { return hasIdentifyingSubstring(format, text) })
}

func hasIdentifyingSubstring(format Format, text string) bool {
	return slices.ContainsFunc(format.IdentifyingSubstrings(), func(marker string) bool { return strings.Contains(text, marker) })
}

// parseEntry returns the HTTP request or response in a log entry, using the first format that recognises the entry. It
// also copies the entry's time into the result, with the resource type, RPC name and call id that the provider SDK logs
// as key=value fields.
func parseEntry(entry Entry, providerType string) (LoggedRequestOrResponse, bool) {
	for _, format := range formats {
		if owned, isOwned := format.(providerSpecificFormat); isOwned && !slices.Contains(owned.OnlyForProviders(), providerType) {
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
