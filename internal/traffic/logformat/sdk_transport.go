package logformat

import (
	"net/http"
	"net/url"
	"strconv"

	"github.com/tfwitness/tfwitness/internal/traffic"
)

// pluginSDKLoggingTransportFormat is the format of the SDK's logging.NewLoggingHTTPTransport, which kubernetes, gitlab
// and okta use. Its entries are structured, with a field for each header.
type pluginSDKLoggingTransportFormat struct{}

func (pluginSDKLoggingTransportFormat) IdentifyingSubstrings() []string {
	return []string{"Sending HTTP Request", "Received HTTP Response"}
}

func (pluginSDKLoggingTransportFormat) ParseHTTPFromEntry(entry Entry) (LoggedRequestOrResponse, bool) {
	fields := entry.Fields
	record := LoggedRequestOrResponse{Key: fields.Get("tf_http_trans_id")}
	switch fields.Get("tf_http_op_type") {
	case "request":
		record.Method, record.Target = fields.Get("tf_http_req_method"), fields.Get("tf_http_req_uri")
		record.Request = traffic.NewHTTPMessage(httpHeadersFromLogFields(fields), fields.Get("tf_http_req_body"))
	case "response":
		record.Status, _ = strconv.Atoi(fields.Get("tf_http_res_status_code"))
		record.Response = traffic.NewHTTPMessage(httpHeadersFromLogFields(fields), fields.Get("tf_http_res_body"))
	default:
		return LoggedRequestOrResponse{}, false
	}
	return record, true
}

// httpHeadersFromLogFields returns the HTTP headers among a log entry's fields. They are the only fields whose names
// start with a capital.
func httpHeadersFromLogFields(fields url.Values) http.Header {
	header := http.Header{}
	for name, values := range fields {
		if name != "" && 'A' <= name[0] && name[0] <= 'Z' {
			header[http.CanonicalHeaderKey(name)] = values
		}
	}
	return header
}
