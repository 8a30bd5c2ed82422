package logformat

import "strings"

// azureRMFormat reads the HTTP logs of the azurerm provider. No line marks the end of a request or response. The title
// of a response includes the request's URL:
//
//	[DEBUG] AzureRM Request:
//	PUT /subscriptions/... HTTP/1.1
//
//	[DEBUG] AzureRM Response for https://management.azure.com/subscriptions/...:
//	HTTP/2.0 200 OK
type azureRMFormat struct{}

const azureRMResponse = "AzureRM Response for "

func (azureRMFormat) OnlyForProviders() []string { return []string{"azurerm", "azurestack"} }

func (azureRMFormat) IdentifyingSubstrings() []string {
	return []string{"AzureRM Request:", azureRMResponse}
}

func (azureRMFormat) ParseHTTPFromEntry(entry Entry) (LoggedRequestOrResponse, bool) {
	record, ok := parseHTTPDump(entry.Text)
	if record.Method == "" {
		record.Target = pathAndQuery(strings.TrimSuffix(wordAfter(textBeforeHTTPDump(entry.Text), azureRMResponse), ":"))
	}
	record.Key = record.Target
	return record, ok
}
