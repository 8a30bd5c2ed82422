package logformat

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/tfwitness/tfwitness/internal/traffic"
)

// azAPI is the format of the azapi provider: a whole exchange as JSON, after "Live traffic: ".
// Current releases put the word REDACTED in the place of every body.
type azAPI struct{}

const azAPITitle = "Live traffic: "

type azAPIMessage struct {
	Method, URL, Body string
	StatusCode        int
	Headers           map[string]string
}

func (azAPI) Markers() []string { return []string{azAPITitle} }

func (azAPI) Read(entry Entry) (Record, bool) {
	_, text, _ := strings.Cut(entry.Text, azAPITitle)
	var logged struct{ Request, Response azAPIMessage }
	if json.NewDecoder(strings.NewReader(text)).Decode(&logged) != nil || logged.Request.Method == "" {
		return Record{}, false
	}
	return Record{Exchange: traffic.Exchange{
		Method: logged.Request.Method, Target: targetOf(logged.Request.URL), Request: logged.Request.message(),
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
