package logformat

import "strings"

// bareDump is a dump with no id and no closing line, as the clients of datadog and auth0 print it.
// That of hcloud has the title "--- Request:" or "--- Response:".
type bareDump struct{}

func (bareDump) Markers() []string { return []string{"HTTP/"} }

func (bareDump) Read(entry Entry) (Record, bool) {
	// Nothing marks a title as the start of an entry, so it can end up after the dump before it.
	text := strings.TrimSpace(entry.Text)
	return readDump(strings.TrimSuffix(strings.TrimSuffix(text, "--- Request:"), "--- Response:"))
}
