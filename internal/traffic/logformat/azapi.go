package logformat

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/tfwitness/tfwitness/internal/traffic"
)

// azAPIFormat reads the HTTP logs of the azapi provider: a request and its response as JSON, after "Live traffic:
// ". Current releases replace every body with the word REDACTED.
type azAPIFormat struct{}

const azAPITitle = "Live traffic: "

type azAPIMessage struct {
	Method, URL, Body string
	StatusCode        int
	Headers           map[string]string
}

func (azAPIFormat) Markers() []string { return []string{azAPITitle} }

func (azAPIFormat) Read(entry Entry) (ExchangePart, bool) {
	_, text, _ := strings.Cut(entry.Text, azAPITitle)
	var logged struct{ Request, Response azAPIMessage }
	if json.NewDecoder(strings.NewReader(text)).Decode(&logged) != nil || logged.Request.Method == "" {
		return ExchangePart{}, false
	}
	return ExchangePart{Exchange: traffic.Exchange{
		Method: logged.Request.Method, Target: pathAndQuery(logged.Request.URL), Request: logged.Request.message(),
		Status: logged.Response.StatusCode, Response: logged.Response.message(),
	}}, true
}

func (m azAPIMessage) message() traffic.Message {
	header := http.Header{}
	for name, value := range m.Headers {
		header.Set(name, value)
	}
	if m.Body == "REDACTED" {
		return traffic.Message{Header: header, Partial: true}
	}
	return traffic.NewMessage(header, m.Body)
}
