package logformat

import "strings"

// ociFormat reads the HTTP logs of oci-go-sdk, which the oci provider uses. The request line or status line follows the
// logger's prefix on the same line, and no line marks the end of an entry:
//
//	DEBUG 2026/01/02 03:04:05.000000 client.go:790: Dump Request POST /20160918/vcns HTTP/1.1
//	DEBUG 2026/01/02 03:04:05.000000 client.go:564: Dump Response HTTP/1.1 200 OK
type ociFormat struct{}

func (ociFormat) OnlyForProviders() []string { return []string{"oci"} }

func (ociFormat) IdentifyingSubstrings() []string {
	return []string{": Dump Request ", ": Dump Response "}
}

func (f ociFormat) ParseHTTPFromEntry(entry Entry) (LoggedRequestOrResponse, bool) {
	firstLine, _, _ := strings.Cut(entry.Text, "\n")
	for _, title := range f.IdentifyingSubstrings() {
		if start := strings.Index(firstLine, title); start >= 0 {
			return parseHTTPDump(entry.Text[start+len(title):])
		}
	}
	return LoggedRequestOrResponse{}, false
}
