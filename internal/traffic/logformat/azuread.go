package logformat

// azureADFormat is the format of the azuread provider:
//
//	============================ Begin AzureAD Request ============================
//	Request ID: 11111111-2222-3333-4444-555555555555
//
//	POST /v1.0/groups HTTP/1.1
//	...
//	============================= End AzureAD Request =============================
type azureADFormat struct{}

func (azureADFormat) OnlyForProviders() []string { return []string{"azuread"} }

func (azureADFormat) IdentifyingSubstrings() []string { return []string{"= Begin AzureAD Re"} }

func (azureADFormat) ParseHTTPFromEntry(entry Entry) (LoggedRequestOrResponse, bool) {
	record, ok := parseHTTPDumpWithClosingLine(entry.Text, "============================= End AzureAD Re")
	record.Key = wordAfter(textBeforeHTTPDump(entry.Text), "Request ID:")
	return record, ok
}
