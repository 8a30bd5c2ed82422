package logformat_test

import "testing"

func TestAzureAD(t *testing.T) {
	entry := func(part, title, dump string) string {
		return structured("============================ Begin AzureAD "+part+" ============================\n"+title+"\n\n"+dump+
			"\n============================= End AzureAD "+part+" =============================", nil)
	}
	checkSamplesOfProvider(t, "azuread", nil, map[string]sample{
		"paired by id": {
			entry("Request", "Request ID: 1", put) + entry("Request", "Request ID: 2", get) +
				entry("Response", "PUT https://graph.example.test/a\nRequest ID: 1", putReply) + entry("Response", "GET https://graph.example.test/b\nRequest ID: 2", getReply),
			[]string{wantPut, wantGet},
		},
	})
}
