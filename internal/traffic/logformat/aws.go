package logformat

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/tfwitness/tfwitness/internal/traffic"
)

// awsFormat reads the HTTP logs of aws-sdk-go-base, which the aws provider uses. Its entries are structured, and
// name the API operation.
type awsFormat struct{}

const (
	awsRequest  = "HTTP Request Sent"
	awsResponse = "HTTP Response Received"
)

func (awsFormat) OnlyForProviders() []string { return []string{"aws", "awscc"} }

func (awsFormat) IdentifyingSubstrings() []string { return []string{awsRequest, awsResponse} }

func (awsFormat) ParseHTTPFromEntry(entry Entry) (LoggedRequestOrResponse, bool) {
	fields := entry.Fields
	// Read the name of the AWS API operation. From version 6 of the aws provider, it is logged in the field rpc.method,
	// in the form "Service/Operation".
	name := cmp.Or(fields.Get("aws.operation"), fields.Get("rpc.method"))
	record := LoggedRequestOrResponse{Key: name, Retry: fields.Has("http.resend_count")}
	record.Operation = name[strings.LastIndexByte(name, '/')+1:]
	switch entry.Text {
	case awsRequest:
		record.Method, record.Target = fields.Get("http.method"), pathAndQuery(fields.Get("http.url"))
		record.Request = httpMessageFromAWSFields(fields, "http.request.")
	case awsResponse:
		record.Status, _ = strconv.Atoi(fields.Get("http.status_code"))
		record.Response = httpMessageFromAWSFields(fields, "http.response.")
	default:
		return LoggedRequestOrResponse{}, false
	}
	return record, true
}

func httpMessageFromAWSFields(fields url.Values, prefix string) traffic.HTTPMessage {
	header := http.Header{}
	for key, values := range fields {
		if name, isHeader := strings.CutPrefix(key, prefix+"header."); isHeader {
			header[http.CanonicalHeaderKey(strings.ReplaceAll(name, "_", "-"))] = values
		}
	}
	body, truncated := strings.CutSuffix(strings.TrimSpace(fields.Get(prefix+"body")), "[truncated...]")
	if strings.HasPrefix(body, "[Redacted: ") {
		return traffic.HTTPMessage{Header: header, Partial: true}
	}
	message := traffic.NewHTTPMessage(header, strings.TrimSpace(body))
	isCut := truncated && !isCompleteBody(string(message.Body))
	message.Partial = message.Partial || isCut
	return message
}

// isCompleteBody reports whether an HTTP body that the aws provider's log marks as truncated is in fact complete. The
// logger cuts a body only at the end of a line. So a long body on a single line is logged in full, but is still
// marked "[truncated...]".
func isCompleteBody(body string) bool {
	switch {
	case strings.HasPrefix(body, "{"), strings.HasPrefix(body, "["):
		return json.Valid([]byte(body))
	case strings.HasPrefix(body, "<"):
		if _, afterDeclaration, declared := strings.Cut(body, "?>"); declared {
			body = strings.TrimSpace(afterDeclaration)
		}
		root := strings.TrimPrefix(body[:max(0, strings.IndexAny(body, " >\n"))], "<")
		return strings.HasSuffix(body, "</"+root+">")
	default:
		return strings.HasPrefix(body, "Action=") && !strings.Contains(body, "\n")
	}
}
