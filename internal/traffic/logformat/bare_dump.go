package logformat

import "strings"

// plainHTTPDumpFormat reads requests and responses that are logged as raw HTTP text, without a request id or a line
// that marks their end. The datadog and auth0 providers use this format. So does the hcloud provider, which first logs
// the line "--- Request:" or "--- Response:".
type plainHTTPDumpFormat struct{}

func (plainHTTPDumpFormat) IdentifyingSubstrings() []string { return []string{"HTTP/"} }

func (plainHTTPDumpFormat) ParseHTTPFromEntry(entry Entry) (LoggedRequestOrResponse, bool) {
	// The hcloud provider logs the line "--- Request:" or "--- Response:" before each HTTP message. That line has no
	// timestamp or level, so the log parser appends it to the previous log entry. Remove the line from the end of this
	// entry, so that it is not taken for part of the HTTP body.
	text := strings.TrimSpace(entry.Text)
	return parseHTTPDump(strings.TrimSuffix(strings.TrimSuffix(text, "--- Request:"), "--- Response:"))
}
