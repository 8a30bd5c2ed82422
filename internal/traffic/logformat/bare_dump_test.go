package logformat_test

import "testing"

func TestBareDump(t *testing.T) {
	both := []string{wantPut, wantGet}
	checkSamples(t, nil, map[string]sample{
		"datadog": {
			plain("\n"+put) + plain("Max retries: 3  Current retry: 0") + plain("\n"+putReply) + plain("\n"+get) + plain("\n"+getReply),
			both,
		},
		"auth0, through the SDK's logger": {structured(put, nil) + structured(putReply, nil), both[:1]},
		"a logger without a prefix":       {"[INFO] start\n\n" + put + "\n\n" + putReply + "\n\n" + get + "\n\n" + getReply, both},
		"hcloud": {
			"--- Request:\n" + put + "\n\n--- Response:\n" + putReply + "\n\n--- Request:\n" + get + "\n\n--- Response:\n" + getReply + "\n\n", both,
		},
		"hcloud, structured": {structured("--- Request:\n"+put+"\n\n", nil) + structured("--- Response:\n"+putReply+"\n\n", nil), both[:1]},
		"elasticsearch":      {structured("es request [PUT /a] dump:\n"+put, nil) + structured(sdkDumpText("", putReply), nil), both[:1]},
		"prose":              {plain("[ERROR] the server said HTTP/1.1 500"), nil},
	})
}
