package logformat

import "strings"

// plainHTTPDumpFormat reads requests and responses that are logged as raw HTTP text, without a request id or a line
// that marks their end. The datadog and auth0 providers use this format. So does the hcloud provider, which first logs
// the line "--- Request:" or "--- Response:".
type plainHTTPDumpFormat struct{}

func (plainHTTPDumpFormat) IdentifyingSubstrings() []string { return []string{"HTTP/"} }

func (plainHTTPDumpFormat) ParseHTTPFromEntry(entry Entry) (LoggedRequestOrResponse, bool) {
	// Remove a trailing "--- Request:" or "--- Response:". The hcloud provider logs that line before its next request
	// or response. The line has no timestamp or level, so it is read as the end of the previous log entry.
	text := strings.TrimSpace(entry.Text)
	return parseHTTPDump(strings.TrimSuffix(strings.TrimSuffix(text, "--- Request:"), "--- Response:"))
}
