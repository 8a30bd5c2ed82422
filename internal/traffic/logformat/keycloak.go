package logformat

import (
	"strconv"
	"strings"

	"github.com/tfwitness/tfwitness/internal/traffic"
)

// keycloak is the format of the keycloak provider. Its entries are structured, and have no headers.
type keycloak struct{}

const (
	keycloakRequest  = "Sending request"
	keycloakResponse = "Received response"
)

func (keycloak) Owner() string { return "keycloak" }

func (keycloak) Markers() []string { return []string{keycloakRequest, keycloakResponse} }

func (keycloak) Read(entry Entry) (Record, bool) {
	var record Record
	switch fields := entry.Fields; entry.Text {
	case keycloakRequest:
		record.Method, record.Target = fields.Get("method"), fields.Get("path")
		record.Request = traffic.NewMessage(nil, fields.Get("body"))
	case keycloakResponse:
		code, _, _ := strings.Cut(fields.Get("status"), " ")
		record.Status, _ = strconv.Atoi(code)
		record.Response = traffic.NewMessage(nil, fields.Get("body"))
	}
	return record, record.Method != "" || record.Status != 0
}
