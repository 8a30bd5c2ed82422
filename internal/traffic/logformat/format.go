// Package logformat finds HTTP exchanges in what providers log. Each Format reads the entries of
// one logging library, and the Parser splits a stream into entries and pairs requests with responses.
// The tap and explain both use it.
package logformat

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tfwitness/tfwitness/internal/traffic"
)

// Format reads the log entries of one provider or library.
type Format interface {
	// Markers returns strings of which every entry in the format has at least one. They spare
	// parsing the rest of the log, and must hold no character that JSON escapes.
	Markers() []string
	// Read returns what an entry shows of an exchange, or false if the entry is not in the format.
	Read(entry Entry) (Record, bool)
}

// ownedFormat is a format whose entries look like anybody's, so that it holds only for its own provider.
type ownedFormat interface {
	// Owner is that provider's type.
	Owner() string
}

// formats are tried in order. The last takes any dump, so a new one goes before it.
var formats = []Format{
	sdkTransport{},
	aws{},
	sdkDump{},
	azureRM{},
	azureAD{},
	azAPI{},
	cloudflare{},
	googleDCL{},
	keycloak{},
	databricks{},
	bareDump{},
}

// Entry is one message of a provider's log.
type Entry struct {
	// Text may have several lines. That of an unstructured entry includes the logger's prefix.
	Text string
	// Fields is nil for an unstructured entry.
	Fields url.Values
	Place
}

// Place says when an entry was written, or where it is in a log file.
type Place struct {
	Time time.Time
	// Lag is how much earlier than Time it may really have been written.
	Lag  time.Duration
	Line int
}

// Record is what one entry shows: a request, which has no Status, a response, which has no Method, or both.
type Record struct {
	traffic.Exchange
	// Key is the same for a request and its response. The more it tells them from others, the more
	// of those that overlap can be paired.
	Key string
	// Retry is set on a request that repeats an earlier one with the same Key.
	Retry bool
}

// MayHoldExchange is a quick test that is false for nearly all text that no format reads.
func MayHoldExchange(text string) bool {
	return slices.ContainsFunc(formats, func(format Format) bool { return hasMarker(format, text) })
}

func hasMarker(format Format, text string) bool {
	return slices.ContainsFunc(format.Markers(), func(marker string) bool { return strings.Contains(text, marker) })
}

// read tries each format on an entry, and adds what the SDK puts into every structured entry.
func read(entry Entry, providerType string) (Record, bool) {
	for _, format := range formats {
		if owned, isOwned := format.(ownedFormat); isOwned && owned.Owner() != providerType {
			continue
		}
		if !hasMarker(format, entry.Text) {
			continue
		}
		if record, ok := format.Read(entry); ok {
			record.Start = entry.Time
			record.End = entry.Time
			record.Lag = entry.Lag
			record.Line = entry.Line
			record.ResourceType, record.RPC, record.CallID = entry.Fields.Get("tf_resource_type"), entry.Fields.Get("tf_rpc"), entry.Fields.Get("tf_req_id")
			record.Key = record.CallID + " " + record.Key
			return record, true
		}
	}
	return Record{}, false
}

// targetOf returns the path and query of a URL.
func targetOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.RequestURI()
}
