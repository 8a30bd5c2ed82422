package logformat

import "github.com/tfwitness/tfwitness/internal/traffic"

// restAPIFormat reads the HTTP logs of the restapi provider, version 3 and later. Its entries are structured. They show
// each request without its headers, and no response.
type restAPIFormat struct{}

const restAPIRequest = "Sending request"

func (restAPIFormat) OnlyForProviders() []string { return []string{"restapi"} }

func (restAPIFormat) IdentifyingSubstrings() []string { return []string{restAPIRequest} }

func (restAPIFormat) ParseHTTPFromEntry(entry Entry) (LoggedRequestOrResponse, bool) {
	record := LoggedRequestOrResponse{ResponseIsNotLogged: true}
	record.Method = entry.Fields.Get("method")
	record.Target = pathAndQuery(entry.Fields.Get("fullURI"))
	record.Request = traffic.NewHTTPMessage(nil, entry.Fields.Get("data"))
	return record, entry.Text == restAPIRequest && record.Method != "" && entry.Fields.Has("data")
}
