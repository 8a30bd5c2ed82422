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

func (googleDCLFormat) OnlyForProviders() []string { return []string{"google", "google-beta"} }

func (googleDCLFormat) IdentifyingSubstrings() []string {
	return []string{"-[REQUEST]-", "-[RESPONSE]-"}
}

func (googleDCLFormat) ParseHTTPFromEntry(entry Entry) (LoggedRequestOrResponse, bool) {
	record, ok := parseHTTPDumpWithClosingLine(entry.Text, "-------[END RE")
	record.Key = strings.TrimSuffix(wordAfter(textBeforeHTTPDump(entry.Text), "(id "), ")")
	return record, ok
}
