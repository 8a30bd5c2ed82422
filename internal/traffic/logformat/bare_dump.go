package logformat

import "strings"

// bareDumpFormat reads requests and responses that are logged as plain HTTP text, with no id and no closing line.
// The datadog and auth0 providers log so. hcloud does too, under the title "--- Request:" or "--- Response:".
type bareDumpFormat struct{}

func (bareDumpFormat) Markers() []string { return []string{"HTTP/"} }

func (bareDumpFormat) Read(entry Entry) (ExchangePart, bool) {
	// Nothing marks hcloud's title as the start of a new entry, so it can end up at the end of the previous one.
	// Remove it.
	text := strings.TrimSpace(entry.Text)
	return parseHTTPDump(strings.TrimSuffix(strings.TrimSuffix(text, "--- Request:"), "--- Response:"))
}
