package logformat

// azureAD is the format of the azuread provider:
//
//	============================ Begin AzureAD Request ============================
//	Request ID: 11111111-2222-3333-4444-555555555555
//
//	POST /v1.0/groups HTTP/1.1
//	...
//	============================= End AzureAD Request =============================
type azureAD struct{}

func (azureAD) Markers() []string { return []string{"= Begin AzureAD Re"} }

func (azureAD) Read(entry Entry) (Record, bool) {
	record, ok := readDumpUntil(entry.Text, "============================= End AzureAD Re")
	record.Key = wordAfter(beforeDump(entry.Text), "Request ID:")
	return record, ok
}
