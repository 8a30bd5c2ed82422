package trail_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/match"
	"github.com/tfwitness/tfwitness/internal/traffic/traffictest"
	"github.com/tfwitness/tfwitness/internal/traffic/trail"
)

const spec = `{
	"name": "mail", "use_tls": false, "region": "far-north", "max_size": 45, "ttl": "1h", "memo": "", "acl": "own",
	"http_rate": 7, "sqs_http_rate": null, "tags": {"Team": "ops"}, "groups": ["a", "b"],
	"rules": [{"id": "one", "on": true}, {"id": "two", "on": true}],
	"plugins": [{"type": "copy-file", "quiet": true}],
	"policy": "{\"Protocol\": \"HTTP\", \"Limit\": 3}"
}`

// reread separates the exchanges of the apply from those of the read that follows it.
const reread = "reread"

// run is one resource's apply and read, with their exchanges.
type run struct {
	call, reread *record.Call
	config       cty.Value
	others       []*record.Call
	capture      traffic.CapturedHTTPExchanges
}

func newRun(t *testing.T, exchanges []string) *run {
	instance, r := traffictest.FakeProviderInstance(), &run{}
	r.call, r.config = traffictest.FakeUpdateCall(t, instance, spec)
	r.reread = &record.Call{
		Instance: instance,
		RPC:      protocol.Read,
		Type:     "thing",
		Start:    traffictest.UnixTimeFromSeconds(200),
		End:      traffictest.UnixTimeFromSeconds(300),
	}
	second := 1
	for _, text := range exchanges {
		second++
		if text == reread {
			second = 200
			continue
		}
		r.capture.Exchanges = append(r.capture.Exchanges, traffictest.ExchangeFromText(instance, second, text))
	}
	return r
}

func (r *run) tracer() *trail.HTTPValueTracer {
	return trail.New(match.New(append(r.others, r.call, r.reread), r.capture))
}

func pathOf(text string) cty.Path {
	path := cty.GetAttrPath("spec")
	for step := range strings.SplitSeq(text, ".") {
		if step[0] <= '9' {
			path = path.IndexInt(int(step[0] - '0'))
		} else {
			path = path.GetAttr(step)
		}
	}
	return path
}

// follow returns "SENT ANSWERED VERDICT", with a dash for each that is not known.
func (r *run) follow(t *testing.T, path, stored string) string {
	loss := trail.ConfiguredValueLostInApply{Call: r.call, Reread: r.reread, Config: r.config, Path: pathOf(path), Stored: compare.Absent}
	loss.Written = compare.ValueAtPath(r.config, loss.Path)
	if stored != "" {
		loss.Stored = traffictest.ValueFromJSON(t, stored)
	}
	got := r.tracer().TraceLostValue(loss)
	verdict := string(got.LostBy)
	switch {
	case got.Overwritten:
		verdict += "overwritten"
	case got.NoWrite:
		verdict += ", no write"
	case verdict == "":
		verdict = "-"
	}
	return fmt.Sprint(describe(got.Sent), " ", describe(got.Answered), " ", verdict)
}

func describe(found trail.ValueInHTTPMessage) string {
	text := []string{"-", "absent", "same", "other"}[found.Presence]
	if !found.Value.IsNull() {
		text += "=" + compare.PrimitiveAsString(found.Value)
	}
	return text
}

func TestFollow(t *testing.T) {
	for name, test := range map[string]struct {
		path, stored string
		exchanges    []string
		want         string
	}{
		"left out, camel case": {"use_tls", "true", []string{`POST /t {"name":"mail"} -> {"useTls":true}`}, "absent other=true provider"},
		"dropped, kebab case":  {"use_tls", "", []string{`POST /t <t><use-tls>false</use-tls></t>`, `GET /t -> <t name="mail"/>`}, "same absent api"},
		"changed, in a form":   {"use_tls", "true", []string{`POST / Thing.1.UseTls=False`, `GET / -> <t><UseTls>true</UseTls></t>`}, "same other=true api"},
		"in the query":         {"use_tls", "true", []string{`PUT /t?use_tls=false`, `GET /t -> {"use_tls":true}`}, "same other=true api"},
		"in a patch":           {"max_size", "9", []string{`PATCH /t [{"op":"add","path":"/maxSize","value":45}] -> {"maxSize":9}`}, "same other=9 api"},
		"in a wrapper":         {"max_size", "9", []string{`POST / MaxSize.Value=45`, `GET / -> <a><maxSize><value>9</value></maxSize></a>`}, "same other=9 api"},
		"the answer had it":    {"use_tls", "true", []string{`POST /t {"use_tls":false}`, `GET /t -> {"use_tls":false}`}, "same same provider"},
		"another value sent":   {"max_size", "4", []string{`POST /t {"max_size":4} -> {"max_size":4}`}, "other=4 other=4 provider"},
		"no write at all":      {"use_tls", "", []string{`GET /t -> {"name":"mail"}`}, "- - provider, no write"},
		"nowhere in it":        {"region", "", []string{`POST /t {"name":"mail"}`}, "absent - provider"},
		"under another name":   {"region", `"south"`, []string{`POST /t {"zone":"far-north"}`, `GET /t -> {"zone":"south"}`}, "same other=south api"},
		"under a like name":    {"max_size", "9", []string{`POST /t {"MaximumSize":45}`, `GET /t -> {"MaximumSize":"9"}`}, "same other=9 api"},
		"an emptied value":     {"memo", `"old"`, []string{`PUT /t {"name":"mail"}`, `GET /t -> {"memo":"old"}`}, "absent other=old provider"},
		"an element of a list": {"groups.1", "", []string{`PUT /t {"groups":["a","b"]}`, `GET /t -> {"groups":["a"]}`}, "same other api"},
		"the right element": {
			"rules.1.on", "false", []string{`POST /t {"rules":[{"id":"one","on":true},{"id":"two"}]} -> {"rules":[{"id":"one","on":true},{"id":"two","on":false}]}`},
			"absent other=false provider",
		},

		"a request of its own": {
			"max_size", "0", []string{
				`POST:CreateThing / Name=mail`, `POST:SetAttributes / AttributeName=MaxSize&AttributeValue=45`, `POST:TagThing / Name=mail`,
				`POST:GetAttributes / Name=mail -> <a><entry><key>Name</key><value>mail</value></entry></a>`,
			}, "same absent api",
		},
		"one word of its name elsewhere": {"max_size", "", []string{`PUT /t {"max_size":45}`, `GET /t -> {"page":{"size":1}}`}, "same absent api"},
		"no verdict: one word has it":    {"max_size", "", []string{`PUT /t {"max_size":45}`, `GET /t -> {"max":{"size":45}}`}, "same - -"},
		"a tag as a pair": {
			"tags.Team", "", []string{`POST:Tag / Tag.1.Key=Team&Tag.1.Value=ops`, `POST:ListTags / A=b -> {"Tags":[{"Key":"Team","Value":"ops"}]}`}, "same same provider",
		},
		"a default, then the value": {"max_size", "9", []string{`POST /t {"max_size":9}`, `PUT /t {"max_size":45}`, `GET /t -> {"max_size":9}`}, "same other=9 api"},
		"polled until it is there":  {"max_size", "", []string{`PUT /t {"max_size":45}`, `GET /t -> {"max_size":9}`, `GET /t -> {"max_size":45}`}, "same same provider"},
		"an echo that no read has":  {"max_size", "", []string{`PUT /t {"max_size":45} -> {"max_size":45}`, `GET /t -> {"a":1}`, reread, `GET /t -> {"a":1}`}, "same absent api"},
		"changed after the apply":   {"max_size", "9", []string{`PUT /t {"max_size":45}`, `GET /t -> {"max_size":45}`, reread, `GET /t -> {"max_size":9}`}, "same other=9 overwritten"},
		"seen before the cut":       {"max_size", "9", []string{`PUT /t {"max_size":45,"a…`, `GET /t -> <t><MaxSize>9</MaxSize><a…`}, "same other=9 api"},

		"sent in another spelling":  {"ttl", `"1m"`, []string{`PUT /t {"ttl":3600}`, `GET /t -> {"ttl":60}`}, "same=3600 other=60 api"},
		"respelled by the API":      {"ttl", `"60m"`, []string{`PUT /t {"ttl":"1h"}`, `GET /t -> {"ttl":"60m"}`}, "same same=60m api"},
		"respelled by the provider": {"ttl", `"60m"`, []string{`PUT /t {"ttl":"60m"}`, `GET /t -> {"ttl":"60m"}`}, "same=60m same=60m provider"},

		"a block that the API dropped": {"plugins", "[]", []string{`PUT /t <t><step type="copy-file"/></t>`, `GET /t -> <t/>`}, "same absent api"},
		"a part that was never sent":   {"plugins", `[{"quiet":true}]`, []string{`PUT /t {"plugins":[{"quiet":true}]}`}, "other - provider"},
		"a member of a document":       {"policy", `"{\"Protocol\":\"HTTP\"}"`, []string{`PUT /t {"Protocol":"HTTP","Limit":3}`, `GET /t -> {"Protocol":"HTTP"}`}, "same other api"},
		"a respelled member": {
			"policy", `"{\"Protocol\":\"http\",\"Limit\":3}"`, []string{`PUT /t {"Protocol":"HTTP","Limit":3}`, `GET /t -> {"Protocol":"http","Limit":3}`}, "same same api",
		},

		"no verdict: no exchange":                {"use_tls", "", nil, "- - -"},
		"no verdict: the name unknown":           {"use_tls", "true", []string{`POST /t {"secure":false}`, `GET /t -> {"secure":true}`}, "- - -"},
		"no verdict: no answer":                  {"use_tls", "", []string{`POST /t {"use_tls":false} -> {"id":"1"}`}, "same - -"},
		"no verdict: unreadable":                 {"use_tls", "true", []string{"POST /t \x00\x01", `GET /t -> {"use_tls":true}`}, "- other=true -"},
		"no verdict: inside a text":              {"region", `"south"`, []string{`POST /t {"url":"/zones/far-north"}`, `GET /t -> {"region":"south"}`}, "- other=south -"},
		"no verdict: the request was cut":        {"region", `"south"`, []string{`POST /t {"name":"mail"}…`, `GET /t -> {"region":"south"}`}, "- other=south -"},
		"no verdict: one of the answers was cut": {"max_size", "", []string{`POST /t {"max_size":45}`, `GET /t -> {"a":1}`, `GET /u -> <a><b>…`}, "same - -"},
		"no verdict: the value was masked":       {"region", "", []string{`POST /t {"zone":"far-********"}`}, "- - -"},
		"no verdict: the name was masked":        {"region", "", []string{`POST /t Regi********rth`}, "- - -"},
		"no verdict: the field was redacted":     {"max_size", "", []string{`POST /t {"max_size":"**REDACTED**"}`, `GET /t -> {"a":1}`}, "- - -"},
		"no verdict: the API refused it":         {"region", "", []string{`POST /t {"region":"far-north"} -> 400`, `POST /t {"name":"mail"}`}, "- - -"},
		"no verdict: a list of objects":          {"max_size", "9", []string{`POST /t {"max_size":45}`, `GET /t -> [{"max_size":45},{"max_size":9}]`}, "same - -"},
		"no verdict: reads that disagree":        {"max_size", "9", []string{`POST /t {"max_size":45}`, `GET /t -> {"max_size":45}`, `GET /u -> {"max_size":9}`}, "same - -"},
		"no verdict: a namesake":                 {"max_size", "9", []string{`POST /t {"max_size":45}`, `GET /quota -> {"max_size":1000}`}, "same - -"},
		"no verdict: a translation":              {"max_size", "9", []string{`POST /t {"max_size":46080}`, `GET /t -> {"max_size":9}`}, "other=46080 other=9 -"},
		"no verdict: another argument's field":   {"http_rate", "", []string{`POST /t {"SqsHttpRate":7}`, `GET /t -> {"a":1}`}, "- - -"},
		"no verdict: an omitted zero":            {"use_tls", "true", []string{`POST /t {"use_tls":false}`, `GET /t -> {"name":"mail"}`}, "same - -"},
		"no verdict: perhaps a write's receipt":  {"max_size", "", []string{`POST /t {"max_size":45} -> 0`, `-> {"id":"1"}`}, "same - -"},
		"no verdict: only a surplus":             {"groups", `["a","b","c"]`, []string{`POST /t {"groups":["a","b"]} -> {"groups":["a","b","c"]}`}, "- - -"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := newRun(t, test.exchanges).follow(t, test.path, test.stored); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestFollowWithIncompleteEvidence(t *testing.T) {
	for name, test := range map[string]struct {
		path      string
		exchanges []string
		change    func(*run)
		want      string
	}{
		"a value in a header": {
			"acl", []string{`PUT /t`, `GET /t -> {"a":1}`}, func(r *run) { r.capture.Exchanges[0].Request.Header.Set("X-Amz-Acl", "own") }, "same absent api",
		},
		"writes were dropped": {"region", []string{`POST /t {}`}, func(r *run) { r.capture.WritesSince = traffictest.UnixTimeFromSeconds(1) }, "- - -"},
		"reads were dropped": {
			"region", []string{`POST /t {"region":"far-north"}`, `GET /t -> {}`}, func(r *run) { r.capture.ReadsSince = traffictest.UnixTimeFromSeconds(1) }, "same - -",
		},
		"a create through a client that logs nothing": {"use_tls", []string{`GET /t -> {"name":"mail"}`}, func(r *run) { r.call.Prior = nil }, "- - -"},
		"a write that may be a twin's": {
			"region", []string{`POST /t {}`, `POST /t {"region":"far-north"}`}, func(r *run) {
				twin, _ := traffictest.FakeUpdateCall(t, r.call.Instance, spec)
				twin.Start, r.others = traffictest.UnixTimeFromSeconds(3), []*record.Call{twin}
			}, "- - -",
		},
	} {
		r := newRun(t, test.exchanges)
		test.change(r)
		if got := r.follow(t, test.path, ""); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAltered(t *testing.T) {
	for name, test := range map[string]struct{ sent, answered, want string }{
		"a capped number":        {`{"max_size":45}`, `{"max_size":10}`, "max_size other=10"},
		"a capped lifetime":      {`{"ttl":"1h"}`, `{"ttl":600}`, "ttl other=600"},
		"a flipped flag":         {`{"useTls":false}`, `{"useTls":true}`, "use_tls other=true"},
		"another word":           {`{"region":"far-north"}`, `{"region":"south"}`, "region other=south"},
		"another spelling":       {`{"ttl":"1h"}`, `{"ttl":3600}`, ""},
		"a lifetime that runs":   {`{"ttl":"1h"}`, `{"ttl":3590}`, ""},
		"a qualified name":       {`{"region":"far-north"}`, `{"region":"https://example.com/regions/far-north"}`, ""},
		"a value that is hidden": {`{"region":"far-north"}`, `{"region":""}`, ""},
		"a name that was unused": {`{"zone":"far-north"}`, `{"region":"south"}`, ""},
		"a value that is absent": {`{"max_size":45}`, `{}`, ""},
	} {
		r := newRun(t, []string{"PUT /t " + test.sent, reread, "GET /t -> " + test.answered})
		got := ""
		for _, alteration := range r.tracer().FindValuesAlteredByAPI(r.call, r.reread) {
			got += compare.StepKey(alteration.Path[1]).AsString() + " " + describe(alteration.Trail.Answered)
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestALifetimeCountsDownByTheTimeThatPassed(t *testing.T) {
	for left, isAltered := range map[int]bool{105: false, 103: false, 107: false, 102: true, 60: true} {
		r := newRun(t, []string{`PUT /t {"ttl":"1h"}`, reread, fmt.Sprintf(`GET /t -> {"ttl":%d}`, left)})
		write, answer := r.capture.Exchanges[0], r.capture.Exchanges[1]
		answer.Start = write.End.Add((3600 - 105) * time.Second)
		answer.End = answer.Start
		r.reread.End = answer.End
		if got := r.tracer().FindValuesAlteredByAPI(r.call, r.reread); (len(got) > 0) != isAltered {
			t.Errorf("with %d seconds left: got %+v", left, got)
		}
	}
}

func TestAResponseWithoutItsRequestMayBeAWrite(t *testing.T) {
	const read = `GET /things/mail -> {"max_size":10}`
	for wantNoWrite, exchanges := range map[bool][]string{true: {read}, false: {read, `-> {"acknowledged":true}`}} {
		r := newRun(t, exchanges)
		loss := trail.ConfiguredValueLostInApply{
			Call:    r.call,
			Config:  r.config,
			Path:    pathOf("max_size"),
			Written: cty.NumberIntVal(45),
			Stored:  cty.NumberIntVal(10),
		}
		if got := r.tracer().TraceLostValue(loss).NoWrite; got != wantNoWrite {
			t.Errorf("%q: got %v", exchanges, got)
		}
	}
}

func TestAbsenceIsCitedFromTheResourcesOwnRead(t *testing.T) {
	r := newRun(t, []string{
		`PUT /things/mail {"max_size":45}`, `GET /things/mail -> {"a":1}`, `GET /agent -> {"version":"1.2.3","peers":["x","y"]}`,
	})
	loss := trail.ConfiguredValueLostInApply{Call: r.call, Config: r.config, Path: pathOf("max_size"), Written: cty.NumberIntVal(45), Stored: compare.Absent}
	if got := r.tracer().TraceLostValue(loss).Answered; got.Presence != trail.Absent || got.Exchange.Target != "/things/mail" {
		t.Errorf("answered %v by %+v, want absent by /things/mail", got.Presence, got.Exchange)
	}
}

func TestAnotherObjectsValueIsNoAlteration(t *testing.T) {
	r := newRun(t, []string{`PUT /things/mail {"max_size":45}`, reread, `GET /groups/all -> {"max_size":10}`})
	if got := r.tracer().FindValuesAlteredByAPI(r.call, r.reread); len(got) > 0 {
		t.Errorf("got %+v", got)
	}
}
