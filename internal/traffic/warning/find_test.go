package warning_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
	"github.com/tfwitness/tfwitness/internal/traffic/warning"
)

var answers = map[string]struct {
	provider, request, header, body string
	want                            []string
}{
	"nomad":      {provider: "nomad", body: `{"Warnings": "1 warning:\n\n* slow\n"}`, want: []string{"1 warning:\n\n* slow"}},
	"nomad none": {provider: "nomad", body: `{"Warnings": "", "Job": {"Meta": {"Warnings": "a user's key"}}}`},
	"vault":      {provider: "vault", body: `{"warnings": ["a", "b", "a"]}`, want: []string{"a", "b"}},
	"vault data": {provider: "vault", body: `{"warnings": null, "data": {"warnings": ["a user's secret"]}}`},
	"not vault":  {provider: "aws", body: `{"warnings": ["a"]}`},
	"299": {
		header: `Warning: 299 - "no \"latest\", please", 110 - "stale", 299 OpenSearch-2 "old" "Mon, 01 Jan 2024 00:00:00 GMT"`,
		want:   []string{`no "latest", please`, "old"},
	},
	"deprecation": {header: "Deprecation: @1735689600", want: []string{"This endpoint is deprecated. Deprecation: @1735689600"}},
	"sunset":      {header: "Sunset: soon", want: []string{"This endpoint will be withdrawn. Sunset: soon"}},
	"graphql": {
		request: `{"query":"mutation { a }"}`,
		body:    `{"data": {}, "errors": [{"message": "partial", "path": ["a"]}]}`,
		want:    []string{"partial"},
	},
	"not graphql": {request: `{"query":"select 1"}`, body: `{"errors": [{"message": "a stored value"}]}`},
	"gcp": {
		provider: "google",
		body:     `{"kind": "compute#operation", "warnings": [{"code": "C", "message": "small disk"}]}`,
		want:     []string{"small disk"},
	},
	"gcp, no op": {provider: "google", body: `{"kind": "compute#image", "warnings": [{"message": "m"}]}`},
	"rundeck in JSON": {
		provider: "rundeck",
		body:     `{"failed": [{"name": "j", "error": "bad"}], "skipped": []}`,
		want:     []string{"The import of this job failed: j: bad"},
	},
	"rundeck in XML": {
		provider: "rundeck", body: `<result><failed count="0"/><skipped count="1"><job index="1"><name>j</name></job></skipped></result>`,
		want: []string{"The import of this job was skipped: j"},
	},
	"azure": {header: "azure-deprecating: This API version will retire", want: []string{"This API version will retire"}},
	"cloudflare": {
		provider: "cloudflare",
		body:     `{"success": true, "messages": [{"code": 1, "message": "m"}], "result": {"messages": ["a user's"]}}`,
		want:     []string{"m"},
	},
	"cloudflare, failed": {provider: "cloudflare", body: `{"success": false, "messages": [{"message": "m"}]}`},
	"datadog": {
		provider: "datadog", body: `{"data": [{"attributes": {"meta": {"warnings": [{"instance-location": "/contacts/0", "message": "does not match"}]}}}]}`,
		want: []string{"/contacts/0: does not match"},
	},
	"cut short": {provider: "vault", body: `{"warnings": ["a`},
	"too deep":  {provider: "rundeck", body: strings.Repeat("<failed>", 500)},
	"a form":    {provider: "vault", body: "warnings.1=a&warnings[2]=b", want: []string{"a", "b"}},
}

func TestFind(t *testing.T) {
	profiles := profile.BuiltinCatalog()
	for name, test := range answers {
		e := &traffic.HTTPExchange{Status: http.StatusOK, Request: traffic.NewHTTPMessage(nil, test.request), Response: traffic.NewHTTPMessage(http.Header{}, test.body)}
		if key, value, found := strings.Cut(test.header, ": "); found {
			e.Response.Header.Set(key, value)
		}
		if diff := cmp.Diff(test.want, warning.FindInHTTPResponse(profiles.WarningRulesFor(test.provider), e)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		e.Status = http.StatusNotFound
		if warning.FindInHTTPResponse(profiles.WarningRulesFor(test.provider), e) != nil {
			t.Errorf("%s: a failed request is the provider's to report", name)
		}
	}
}

func FuzzWarnings(f *testing.F) {
	for _, test := range answers {
		f.Add(test.body)
	}
	profiles := profile.BuiltinCatalog()
	rules := append(profiles.WarningRulesFor("vault"), profiles.WarningRulesFor("rundeck")...)
	f.Fuzz(func(t *testing.T, body string) {
		for _, text := range warning.FindInHTTPResponse(rules, &traffic.HTTPExchange{Status: http.StatusOK, Response: traffic.NewHTTPMessage(nil, body)}) {
			if strings.TrimSpace(text) == "" {
				t.Errorf("an empty warning in %q", body)
			}
		}
	})
}

func TestShapeHoldsNoValue(t *testing.T) {
	if got := warning.StripNumbersAndQuotedText(`TTL of "9000h" exceeds 768 for [a b] (role x)`); got != "TTL of exceeds for" {
		t.Errorf("got %q", got)
	}
}
