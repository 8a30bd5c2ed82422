package trail_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/traffic/traffictest"
)

func TestFindDocumentInResponse(t *testing.T) {
	const write = `PUT /things/mail {"name": "mail", "Protocol": "HTTP", "Limit": 3} -> {}`
	for name, test := range map[string]struct {
		exchanges []string
		isFound   bool
	}{
		"the whole body":      {[]string{write, reread, `GET /things/mail -> {"name": "mail", "Protocol": "HTTP", "Limit": 2}`}, true},
		"inside a string":     {[]string{write, reread, `GET /things/mail -> {"name": "mail", "policy": "{\"Protocol\": \"HTTP\", \"Limit\": 2}"}`}, true},
		"before the write":    {[]string{`GET /things/mail -> {"name": "mail", "Protocol": "HTTP", "Limit": 2}`, write}, false},
		"a body that was cut": {[]string{write, reread, `GET /things/mail -> {"name": "mail", "Protocol": "HTTP"}…`}, false},
		"an unrelated body":   {[]string{write, reread, `GET /things/mail -> {"name": "mail"}`}, false},
	} {
		r := newRun(t, test.exchanges)
		written := traffictest.ValueFromJSON(t, `{"Protocol": "HTTP", "Limit": 3}`)
		if _, response := r.tracer().FindDocumentInResponse(r.call, r.reread, written, r.config); (response != nil) != test.isFound {
			t.Errorf("%s: got %v", name, response)
		}
	}
}

func TestUpdateOnlyMerged(t *testing.T) {
	for request, want := range map[string]bool{
		`PATCH /things/mail {"name": "mail"}`:                 true,
		`PATCH /things/mail {"name": "mail", "public": null}`: false,
		`PATCH /things/mail {"name": "mail"…`:                 false,
		`PUT /things/mail {"name": "mail"}`:                   false,
	} {
		r := newRun(t, []string{request + " -> {}"})
		if got := r.tracer().UpdateOnlyMerged(r.call, []string{"public"}); got != want {
			t.Errorf("%s: got %t", request, got)
		}
	}
}
