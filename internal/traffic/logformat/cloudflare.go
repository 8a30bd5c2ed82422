package logformat

import "strings"

// cloudflareFormat reads the HTTP logs of the cloudflare provider, version 5 and later. Each header line starts with
// ">" or "<", and a line with only that character ends the headers. The provider does not log the URL's query. Below,
// a request is on the left and a response on the right:
//
//	POST /client/v4/zones HTTP/1.1        < HTTP/2.0 200 OK
//	> content-type: application/json      < content-type: application/json
//	>                                     <
//
//	{"name":"a"}                          {"success":true}
type cloudflareFormat struct{}

func (cloudflareFormat) OnlyForProviders() []string { return []string{"cloudflare"} }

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
