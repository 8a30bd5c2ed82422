package logformat

import "strings"

// azureRM is the format of the azurerm provider. It has no closing line, and a response names its URL:
//
//	[DEBUG] AzureRM Request:
//	PUT /subscriptions/... HTTP/1.1
//
//	[DEBUG] AzureRM Response for https://management.azure.com/subscriptions/...:
//	HTTP/2.0 200 OK
type azureRM struct{}

const azureRMResponse = "AzureRM Response for "

func (azureRM) Markers() []string { return []string{"AzureRM Request:", azureRMResponse} }

func (azureRM) Read(entry Entry) (Record, bool) {
	record, ok := readDump(entry.Text)
	if record.Method == "" {
		record.Target = targetOf(strings.TrimSuffix(wordAfter(beforeDump(entry.Text), azureRMResponse), ":"))
	}
	record.Key = record.Target
	return record, ok
}
