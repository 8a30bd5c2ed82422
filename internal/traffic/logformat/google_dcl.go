package logformat

import "strings"

// googleDCL is the format of the google provider's resources that are built on the declarative
// client library:
//
//	[DEBUG][DCL INFO] [RequestID:aB3] Google API Request: (id xYz12)
//	-----------[REQUEST]----------
//	POST /v1/projects/p/locations/l/triggers HTTP/1.1
//	...
//	-------[END REQUEST]--------
type googleDCL struct{}

func (googleDCL) Markers() []string { return []string{"-[REQUEST]-", "-[RESPONSE]-"} }

func (googleDCL) Read(entry Entry) (Record, bool) {
	record, ok := readDumpUntil(entry.Text, "-------[END RE")
	record.Key = strings.TrimSuffix(wordAfter(beforeDump(entry.Text), "(id "), ")")
	return record, ok
}
