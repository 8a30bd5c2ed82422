package logformat

import (
	"strconv"
	"strings"

	"github.com/tfwitness/tfwitness/internal/traffic"
)

// keycloakFormat reads the HTTP logs of the keycloak provider. Its entries are structured, and show no HTTP headers.
type keycloakFormat struct{}

const (
	keycloakRequest  = "Sending request"
	keycloakResponse = "Received response"
)

func (keycloakFormat) OnlyForProviders() []string { return []string{"keycloak"} }

func (keycloakFormat) IdentifyingSubstrings() []string {
	return []string{keycloakRequest, keycloakResponse}
}

func (keycloakFormat) ParseHTTPFromEntry(entry Entry) (LoggedRequestOrResponse, bool) {
	var record LoggedRequestOrResponse
	switch fields := entry.Fields; entry.Text {
	case keycloakRequest:
		record.Method, record.Target = fields.Get("method"), fields.Get("path")
		record.Request = traffic.NewHTTPMessage(nil, fields.Get("body"))
	case keycloakResponse:
		code, _, _ := strings.Cut(fields.Get("status"), " ")
		record.Status, _ = strconv.Atoi(code)
		record.Response = traffic.NewHTTPMessage(nil, fields.Get("body"))
	}
	return record, record.Method != "" || record.Status != 0
}
