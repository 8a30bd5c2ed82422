package logformat

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/tfwitness/tfwitness/internal/traffic"
)

// databricksFormat reads the HTTP logs of databricks-sdk-go, which puts a request and its response in one log entry.
// Header lines are marked with "*", and appear only if header logging is switched on. The logger truncates long
// strings and lists.
//
//	POST /api/2.2/jobs/create
//	> {
//	>   "name": "a"
//	> }
//	< HTTP/2.0 200 OK
//	< * Content-Type: application/json
//	< {}
type databricksFormat struct{}

var (
	databricksRequest = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([A-Z]{3,7}) (/.*)\n`) })
	databricksCut     = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\.\.\. \(\d+ (more bytes|additional elements)\)`)
	})
)

func (databricksFormat) OnlyForProviders() []string { return []string{"databricks"} }

func (databricksFormat) IdentifyingSubstrings() []string { return []string{" HTTP/"} }

func (databricksFormat) ParseHTTPFromEntry(entry Entry) (LoggedRequestOrResponse, bool) {
	request := databricksRequest().FindStringSubmatch(entry.Text)
	sent, answered, found := strings.Cut(entry.Text, "\n< HTTP/")
	if request == nil || !found {
		return LoggedRequestOrResponse{}, false
	}
	statusLine, answered, _ := strings.Cut(answered, "\n")
	status, err := strconv.Atoi(wordAfter(statusLine, " "))
	return LoggedRequestOrResponse{HTTPExchange: traffic.HTTPExchange{
		Method: strings.Clone(request[1]), Target: strings.Clone(strings.TrimSpace(request[2])), Request: parseDatabricksHTTPMessage(sent, "> "),
		Status: status, Response: parseDatabricksHTTPMessage(answered, "< "),
	}}, err == nil
}

func parseDatabricksHTTPMessage(text, linePrefix string) traffic.HTTPMessage {
	header := http.Header{}
	var body strings.Builder
	for line := range strings.Lines(text) {
		if field, isHeader := strings.CutPrefix(line, linePrefix+"* "); isHeader {
			name, value, _ := strings.Cut(field, ":")
			header.Add(name, strings.TrimSpace(value))
		} else if part, isBody := strings.CutPrefix(line, linePrefix); isBody {
			body.WriteString(part)
		}
	}
	message := traffic.NewHTTPMessage(header, strings.TrimSpace(body.String()))
	message.Partial = message.Partial || databricksCut().Match(message.Body)
	return message
}
