package logformat

import "strings"

// cloudflareFormat is the format of the cloudflare provider from version 5. Headers have an arrow before
// them, and a line with the arrow alone ends them. The query is left out.
//
//	POST /client/v4/zones HTTP/1.1        < HTTP/2.0 200 OK
//	> content-type: application/json      < content-type: application/json
//	>                                     <
//
//	{"name":"a"}                          {"success":true}
type cloudflareFormat struct{}

func (cloudflareFormat) IdentifyingSubstrings() []string { return []string{" HTTP/"} }

func (cloudflareFormat) ParseHTTPFromEntry(entry Entry) (LoggedRequestOrResponse, bool) {
	first, rest, _ := strings.Cut(strings.TrimSpace(entry.Text), "\n")
	first, isResponse := strings.CutPrefix(first, "< ")
	arrow := ">"
	if isResponse {
		arrow = "<"
	}
	if !strings.HasPrefix(rest, arrow) || !startLine().MatchString(first) {
		return LoggedRequestOrResponse{}, false
	}
	head := []string{first}
	for strings.HasPrefix(rest, arrow) {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		if line = strings.TrimSpace(line[len(arrow):]); line == "" {
			break
		}
		head = append(head, line)
	}
	return parseHTTPDump(strings.Join(head, "\n") + "\n\n" + rest)
}
