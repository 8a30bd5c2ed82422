package logformat

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/tfwitness/tfwitness/internal/traffic"
)

// azAPIFormat reads the HTTP logs of the azapi provider. Each entry has the words "Live traffic:", followed by a
// request and its response as JSON. Current releases of the provider replace every body with the word REDACTED.
type azAPIFormat struct{}

const azAPITitle = "Live traffic: "

type azAPIMessage struct {
	Method, URL, Body string
	StatusCode        int
	Headers           map[string]string
}

func (azAPIFormat) OnlyForProviders() []string { return []string{"azapi"} }

func (azAPIFormat) IdentifyingSubstrings() []string { return []string{azAPITitle} }

func (azAPIFormat) ParseHTTPFromEntry(entry Entry) (LoggedRequestOrResponse, bool) {
	_, text, _ := strings.Cut(entry.Text, azAPITitle)
	var logged struct{ Request, Response azAPIMessage }
	if json.NewDecoder(strings.NewReader(text)).Decode(&logged) != nil || logged.Request.Method == "" {
		return LoggedRequestOrResponse{}, false
	}
	return LoggedRequestOrResponse{HTTPExchange: traffic.HTTPExchange{
		Method: logged.Request.Method, Target: pathAndQuery(logged.Request.URL), Request: logged.Request.toHTTPMessage(),
		Status: logged.Response.StatusCode, Response: logged.Response.toHTTPMessage(),
	}}, true
}

func (m azAPIMessage) toHTTPMessage() traffic.HTTPMessage {
	header := http.Header{}
	for name, value := range m.Headers {
		header.Set(name, value)
	}
	if m.Body == "REDACTED" {
		return traffic.HTTPMessage{Header: header, Partial: true}
	}
	return traffic.NewHTTPMessage(header, m.Body)
}
