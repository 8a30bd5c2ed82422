package logformat

import "strings"

// googleDCLFormat is the format of the google provider's resources that are built on the declarative
// client library:
//
//	[DEBUG][DCL INFO] [RequestID:aB3] Google API Request: (id xYz12)
//	-----------[REQUEST]----------
//	POST /v1/projects/p/locations/l/triggers HTTP/1.1
//	...
//	-------[END REQUEST]--------
type googleDCLFormat struct{}

func (googleDCLFormat) Markers() []string { return []string{"-[REQUEST]-", "-[RESPONSE]-"} }

func (googleDCLFormat) Read(entry Entry) (ExchangePart, bool) {
	record, ok := parseHTTPDumpUntil(entry.Text, "-------[END RE")
	record.Key = strings.TrimSuffix(wordAfter(textBeforeHTTPDump(entry.Text), "(id "), ")")
	return record, ok
}
