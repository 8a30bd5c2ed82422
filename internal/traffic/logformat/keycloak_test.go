package logformat_test

import "testing"

func TestKeycloak(t *testing.T) {
	checkSamples(t, nil, map[string]sample{
		"an exchange": {
			structured("Sending request", fields{"method": "POST", "path": "/admin/realms", "body": `{"realm":"a"}`}) +
				structured("Received response", fields{"status": "201 Created", "body": "{}"}),
			[]string{`POST /admin/realms {"realm":"a"} -> 201 {}`},
		},
		"another provider's words": {structured("Sending request", nil) + structured("Received response from the server", fields{"status": "200"}), nil},
	})
}
