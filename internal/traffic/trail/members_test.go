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

func TestAnotherDocumentOfTheObjectIsNotTakenForACopy(t *testing.T) {
	const (
		write   = `PUT /things/mail {"name": "mail", "trust": "{\"Effect\": \"Allow\", \"Action\": \"assume\"}"} -> {}`
		trust   = `GET /things/mail -> {"name": "mail", "trust": "{\"Effect\": \"Allow\", \"Action\": \"assume\"}"}`
		altered = `GET /things/mail -> {"name": "mail", "trust": "{\"Effect\": \"Allow\", \"Action\": \"altered\"}"}`
		alike   = `GET /things/mail/older -> {"name": "mail", "trust": "{\"Effect\": \"Allow\", \"Action\": \"log\"}"}`
		inline  = `GET /things/mail/inline -> {"name": "mail", "inline": "{\"Effect\": \"Allow\", \"Action\": \"log\"}"}`
	)
	for name, test := range map[string]struct {
		answers []string
		action  string
	}{
		"a later answer with a document that looks alike": {[]string{trust, alike}, "assume"},
		"only a field of another name":                    {[]string{inline}, ""},
		"a later answer to the same request":              {[]string{trust, altered}, "altered"},
	} {
		r := newRun(t, append([]string{write, reread}, test.answers...))
		written := traffictest.ValueFromJSON(t, `{"Effect": "Allow", "Action": "assume"}`)
		action := ""
		if held, response := r.tracer().FindDocumentInResponse(r.call, r.reread, written, r.config); response != nil {
			action = held.GetAttr("Action").AsString()
		}
		if action != test.action {
			t.Errorf("%s: got %q", name, action)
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
		if got := r.tracer().APIMergedUpdateIntoOldDocument(r.call, []string{"public"}); got != want {
			t.Errorf("%s: got %t", request, got)
		}
	}
}
