package logformat_test

import "testing"

func TestKeycloak(t *testing.T) {
	log := structured("Sending request", fields{"method": "POST", "path": "/admin/realms", "body": `{"realm":"a"}`}) +
		structured("Received response", fields{"status": "201 Created", "body": "{}"}) +
		structured("Sending request", nil) +
		structured("Received response from the server", fields{"status": "200"})

	exchanges := parseAs("keycloak", log, nil)
	if want := `POST /admin/realms {"realm":"a"} -> 201 {}`; len(exchanges) != 1 || summary(exchanges[0]) != want {
		t.Errorf("got %v, want only %s", exchanges, want)
	}
	// Other providers log the same words, with their bodies elsewhere.
	if exchanges := parseAs("restapi", log, nil); len(exchanges) > 0 {
		t.Errorf("another provider's log gave %s", summary(exchanges[0]))
	}
}
