package wire_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"google.golang.org/protobuf/proto"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
	"github.com/tfwitness/tfwitness/internal/traffic/wire"
)

// thingProvider has one type, whose one attribute can hold anything.
func thingProvider() *record.Instance {
	attribute, _ := proto.Marshal(&pb.Attribute6{Name: "spec", Type: []byte(`"dynamic"`)})
	schema, _ := proto.Marshal(&pb.Schema{Block: &pb.Block{Attributes: [][]byte{attribute}}})
	raw, _ := proto.Marshal(&pb.SchemaResponse{Resources: map[string][]byte{"thing": schema}})
	schemas := protocol.NewSchemas(protocol.V6, raw)
	return &record.Instance{Provider: &record.Provider{Source: "example.com/acme/thing", Schemas: func() (*protocol.Schemas, error) { return schemas, nil }}}
}

func second(n int) time.Time { return time.Unix(int64(n), 0) }

// applyOf lasts from second 0 to second 100.
func applyOf(t *testing.T, instance *record.Instance, spec string) (*record.Call, cty.Value) {
	t.Helper()
	var value ctyjson.SimpleJSONValue
	if err := value.UnmarshalJSON([]byte(spec)); err != nil {
		t.Fatal(err)
	}
	call := &record.Call{Instance: instance, RPC: protocol.Apply, Type: "thing", Start: second(0), End: second(100)}
	config := cty.ObjectVal(map[string]cty.Value{"spec": value.Value})
	schema, err := call.Schema()
	if err == nil {
		call.Config, err = schema.Encode(config)
	}
	if err != nil {
		t.Fatal(err)
	}
	return call, config
}

// exchange reads "METHOD TARGET REQUEST -> RESPONSE".
func exchange(instance *record.Instance, at int, text string) *traffic.Exchange {
	sent, answered, _ := strings.Cut(text, " -> ")
	words := append(strings.SplitN(sent, " ", 3), "")
	return &traffic.Exchange{
		Instance: instance, Start: second(at), End: second(at), Method: words[0], Target: words[1],
		RequestBody: []byte(words[2]), Status: http.StatusOK, Body: []byte(answered),
	}
}

func TestWhoLostIt(t *testing.T) {
	const spec = `{"name": "mail", "use_tls": false, "region": "far-north", "rules": [{"id": "one", "on": true}, {"id": "two", "on": true}]}`
	at := cty.GetAttrPath("spec")
	tls, region, ruleOn := at.GetAttr("use_tls"), at.GetAttr("region"), at.GetAttr("rules").IndexInt(1).GetAttr("on")
	for name, test := range map[string]struct {
		path      cty.Path
		exchanges []string
		want      finding.Culprit
	}{
		"left out, camel case": {tls, []string{`POST /t {"name":"mail"} -> {"useTls":true}`}, finding.ByProvider},
		"dropped, kebab case":  {tls, []string{`POST /t <t><use-tls>false</use-tls></t>`, `GET /t -> <t name="mail"/>`}, finding.ByAPI},
		"changed, in a form":   {tls, []string{`POST / Thing.1.UseTls=False`, `GET / -> <t><UseTls>true</UseTls></t>`}, finding.ByAPI},
		"in the query":         {tls, []string{`PUT /t?use_tls=false`, `GET /t -> {"use_tls":true}`}, finding.ByAPI},
		"the answer had it":    {tls, []string{`POST /t {"use_tls":false}`, `GET /t -> {"use_tls":false}`}, finding.ByProvider},
		"no write at all":      {tls, []string{`GET /t -> {"name":"mail"}`}, finding.ByProvider},
		"under another name":   {region, []string{`POST /t {"zone":"far-north"}`, `GET /t -> {"zone":"south"}`}, finding.ByAPI},
		"nowhere in it":        {region, []string{`POST /t {"name":"mail"}`}, finding.ByProvider},
		"in the right element": {
			ruleOn, []string{`POST /t {"rules":[{"id":"one","on":true},{"id":"two"}]} -> {"rules":[{"id":"one","on":true},{"id":"two","on":false}]}`}, finding.ByProvider,
		},
		"no verdict: no exchange":      {tls, nil, ""},
		"no verdict: the name unknown": {tls, []string{`POST /t {"secure":false}`, `GET /t -> {"secure":true}`}, ""},
		"no verdict: no answer":        {tls, []string{`POST /t {"use_tls":false} -> {"id":"1"}`}, ""},
		"no verdict: unreadable":       {tls, []string{"POST /t \x00\x01", `GET /t -> {"use_tls":true}`}, ""},
		"no verdict: inside a text":    {region, []string{`POST /t {"url":"/zones/far-north"}`, `GET /t -> {"region":"south"}`}, ""},
	} {
		instance, recorder := thingProvider(), wire.NewRecorder(profile.Builtin(), &redact.Secrets{})
		call, config := applyOf(t, instance, spec)
		for i, text := range test.exchanges {
			recorder.Add(exchange(instance, i+1, text))
		}
		loss := wire.LostValue{Call: call, Config: config, Path: test.path, Written: compare.Follow(config, test.path), Stored: compare.Absent}
		if got := recorder.Follow(loss, wire.NewAttributor([]*record.Call{call})); got.LostBy != test.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestOwners(t *testing.T) {
	instance := thingProvider()
	var calls []*record.Call
	for _, spec := range []string{
		`{"name": "web", "team": "shop"}`, `{"name": "web-2", "team": "shop"}`, `{"name": "proxy", "team": "shop", "to": "web"}`,
		`{"name": "twin"}`, `{"name": "twin"}`, `{"job": "job \"batch\" { group \"g\" { task \"t\" {} } }"}`,
		`{"path": "pki"}`, `{"path": "pki/roles/ci"}`, `{"backend": "pki", "kind": "ec", "format": "pem", "ttl": "1h"}`,
	} {
		call, _ := applyOf(t, instance, spec)
		calls = append(calls, call)
	}
	attributor := wire.NewAttributor(calls)
	for text, want := range map[string][]int{
		`POST /teams/shop {"name":"web-2"}`:                                                    {1},
		`POST /teams/shop {"name":"web"}`:                                                      {0},
		`POST /teams/shop {"name":"proxy","to":"web"}`:                                         {2},
		`POST /things {"name":"twin"}`:                                                         {3, 4},
		`PUT /job/batch/plan {"Groups":[{"g":["t"]},"g"]}`:                                     {5},
		`GET /operations/7 -> {"team":"shop","targetLink":"https://example.com/things/web-2"}`: {1},
		`GET /version`: {0, 1, 2, 3, 4, 5, 6, 7, 8},
		`PUT /v1/pki/roles/ci {"any":true} -> {"kind":"ec","format":"pem"}`: {7},
	} {
		var got []int
		for _, owner := range attributor.Owners(exchange(instance, 50, text)) {
			got = append(got, slices.Index(calls, owner))
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
	if owners := attributor.Owners(exchange(instance, 101, `POST /teams/shop {"name":"web"}`)); len(owners) > 0 {
		t.Errorf("an exchange after every call has %d owners", len(owners))
	}
}
