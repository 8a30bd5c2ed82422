package logformat

import "strings"

// plainHTTPDumpFormat reads requests and responses that are logged as plain HTTP text, with no id and no closing line.
// The datadog and auth0 providers log so. hcloud does too, under the title "--- Request:" or "--- Response:".
type plainHTTPDumpFormat struct{}

func (plainHTTPDumpFormat) IdentifyingSubstrings() []string { return []string{"HTTP/"} }

func (plainHTTPDumpFormat) ParseHTTPFromEntry(entry Entry) (LoggedRequestOrResponse, bool) {
	// Nothing marks hcloud's title as the start of a new entry, so it can end up at the end of the previous one.
	// Remove it.
	text := strings.TrimSpace(entry.Text)
	return parseHTTPDump(strings.TrimSuffix(strings.TrimSuffix(text, "--- Request:"), "--- Response:"))
}
