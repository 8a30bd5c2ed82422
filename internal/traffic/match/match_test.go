package match_test

import (
	"slices"
	"testing"
	"time"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/match"
	"github.com/tfwitness/tfwitness/internal/traffic/traffictest"
)

func updates(t *testing.T, instance *record.ProviderProcess, specs ...string) (calls []*record.Call) {
	for _, spec := range specs {
		call, _ := traffictest.FakeUpdateCall(t, instance, spec)
		calls = append(calls, call)
	}
	return calls
}

func indices(owners, calls []*record.Call) (got []int) {
	for _, owner := range owners {
		got = append(got, slices.Index(calls, owner))
	}
	slices.Sort(got)
	return got
}

func TestOwnersByValues(t *testing.T) {
	instance := traffictest.FakeProviderInstance()
	calls := updates(t, instance,
		`{"name": "web", "team": "shop"}`, `{"name": "web-2", "team": "shop"}`, `{"name": "proxy", "team": "shop", "to": "web"}`,
		`{"name": "twin"}`, `{"name": "twin"}`, `{"job": "job \"batch\" { group \"g\" { task \"t\" {} } }"}`,
		`{"path": "pki"}`, `{"path": "pki/roles/ci"}`, `{"backend": "pki", "kind": "ec", "format": "pem", "ttl": "1h"}`,
	)
	everyCall := []int{0, 1, 2, 3, 4, 5, 6, 7, 8}
	for name, test := range map[string]struct {
		exchange string
		want     []int
	}{
		"by name":                     {`POST /teams/shop {"name":"web-2"}`, []int{1}},
		"not the one that refers":     {`POST /teams/shop {"name":"web"}`, []int{0}},
		"the one that refers":         {`POST /teams/shop {"name":"proxy","to":"web"}`, []int{2}},
		"twins":                       {`POST /things {"name":"twin"}`, []int{3, 4}},
		"three strings of a document": {`PUT /job/batch/plan {"Groups":[{"g":["t"]},"g"]}`, []int{5}},
		"two strings are chance":      {`PUT /job/batch/plan {"Groups":["g"]}`, everyCall},
		"a polled operation":          {`GET /operations/7 -> {"team":"shop","targetLink":"https://example.com/things/web-2"}`, []int{1}},
		"nothing to go by":            {`GET /version`, everyCall},
		"the longer path":             {`PUT /v1/pki/roles/ci {"any":true} -> {"kind":"ec","format":"pem"}`, []int{7}},
	} {
		owners := match.New(calls, traffic.CapturedHTTPExchanges{}).CallsThatMayHaveSentRequest(traffictest.ExchangeFromText(instance, 50, test.exchange))
		if got := indices(owners, calls); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestOwnersByTimeAndLabels(t *testing.T) {
	instance := traffictest.FakeProviderInstance()
	calls := updates(t, instance, `{}`, `{}`)
	calls[1].Start, calls[1].End, calls[1].RPC = traffictest.UnixTimeFromSeconds(90), traffictest.UnixTimeFromSeconds(200), protocol.Plan
	for name, test := range map[string]struct {
		second int
		change func(*traffic.HTTPExchange)
		want   []int
	}{
		"during one":      {50, func(*traffic.HTTPExchange) {}, []int{0}},
		"during both":     {95, func(*traffic.HTTPExchange) {}, []int{0, 1}},
		"after both":      {201, func(*traffic.HTTPExchange) {}, nil},
		"read late":       {201, func(e *traffic.HTTPExchange) { e.Lag = time.Second }, []int{1}},
		"another process": {50, func(e *traffic.HTTPExchange) { e.Instance = traffictest.FakeProviderInstance() }, nil},
		"its RPC":         {95, func(e *traffic.HTTPExchange) { e.ResourceType, e.RPC = "thing", "PlanResourceChange" }, []int{1}},
		"another type":    {95, func(e *traffic.HTTPExchange) { e.ResourceType = "other" }, nil},
	} {
		e := traffictest.ExchangeFromText(instance, test.second, "GET /version")
		test.change(e)
		if got := indices(match.New(calls, traffic.CapturedHTTPExchanges{}).CallsThatMayHaveSentRequest(e), calls); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestTrafficOf(t *testing.T) {
	for name, test := range map[string]struct {
		callID         string
		own, ambiguous int
	}{
		"each exchange by itself":        {"", 1, 1},
		"one exchange speaks for its id": {"7", 2, 0},
	} {
		instance := traffictest.FakeProviderInstance()
		calls := updates(t, instance, `{"name": "a"}`, `{"name": "b"}`)
		var capture traffic.CapturedHTTPExchanges
		for i, text := range []string{`POST / {"Size":1}`, `POST / {"Name":"a"}`} {
			e := traffictest.ExchangeFromText(instance, 50-i, text)
			e.ResourceType, e.CallID = "thing", test.callID
			capture.Exchanges = append(capture.Exchanges, e)
		}
		capture.Exchanges = append(capture.Exchanges, traffictest.ExchangeFromText(instance, 101, `POST / {"Name":"a"}`))
		if got := match.New(calls, capture).HTTPExchangesOfCall(calls[0]); len(got.Own) != test.own || len(got.Ambiguous) != test.ambiguous {
			t.Errorf("%s: %d own and %d ambiguous", name, len(got.Own), len(got.Ambiguous))
		}
	}
}

func TestRivalOfAnotherKindOfCall(t *testing.T) {
	for name, test := range map[string]struct {
		rival    protocol.RPC
		exchange string
		own      int
	}{
		"a plan reads nothing":  {protocol.Plan, "GET /version", 1},
		"a read may have asked": {protocol.ReadDataSource, "GET /version", 0},
		"a read writes nothing": {protocol.ReadDataSource, "PUT /version", 1},
	} {
		instance := traffictest.FakeProviderInstance()
		calls := updates(t, instance, `{}`, `{}`)
		calls[1].RPC = test.rival
		capture := traffic.CapturedHTTPExchanges{Exchanges: []*traffic.HTTPExchange{traffictest.ExchangeFromText(instance, 50, test.exchange)}}
		if got := match.New(calls, capture).HTTPExchangesOfCall(calls[0]); len(got.Own) != test.own || len(got.Ambiguous) != 1-test.own {
			t.Errorf("%s: %d own and %d ambiguous", name, len(got.Own), len(got.Ambiguous))
		}
	}
}
