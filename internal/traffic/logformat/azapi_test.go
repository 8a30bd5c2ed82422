package logformat_test

import "testing"

func TestAzAPI(t *testing.T) {
	entry := func(body string) string {
		return plain(`[DEBUG] Live traffic: {"request":{"headers":{},"method":"PUT","url":"https://arm.example.test/x?v=1","body":"` + body +
			`"},"response":{"statusCode":200,"headers":{"warning":"careful"},"body":"` + body + `"}}`)
	}
	checkSamplesOfProvider(t, "azapi", nil, map[string]sample{
		"bodies redacted": {entry("REDACTED"), []string{"PUT /x … -> 200 careful …"}},
		"with bodies":     {entry("{}"), []string{"PUT /x {} -> 200 careful {}"}},
		"cut short":       {plain(`[DEBUG] Live traffic: {"request":`), nil},
	})
}
