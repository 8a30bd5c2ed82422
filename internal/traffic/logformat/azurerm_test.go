package logformat_test

import "testing"

func TestAzureRM(t *testing.T) {
	request := func(dump string) string {
		return "[DEBUG] AzureRM Request: \n" + dump + "\n[DEBUG] PUT https://arm.example.test/\n"
	}
	response := func(target, dump string) string {
		return "[DEBUG] AzureRM Response for https://arm.example.test" + target + ": \n" + dump + "\n"
	}
	checkSamplesOfProvider(t, "azurerm", nil, map[string]sample{
		"paired by URL": {request(put) + request(get) + response("/a?v=1", putReply) + response("/b", getReply), []string{wantPut, wantGet}},
		"no dump":       {"[DEBUG] AzureRM Request: PUT to https://arm.example.test/a\n", nil},
	})
}
