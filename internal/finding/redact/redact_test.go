package redact_test

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/protocol"
)

func TestScrub(t *testing.T) {
	var secrets redact.Secrets
	for _, secret := range []string{`pa ss/"word"`, "test", "true", "c2VjcmV0LWJ5dGVz", `{"allow_all": "inner-value"}`, "-----BEGIN KEY-----\nMIIEvQIBADAN\n", "sensitive", "user:x7Kq"} {
		secrets.Add(secret)
	}
	secrets.AddSecretWithoutMaskingSubstrings("https://host.invalid/old")
	secrets.AddFromHTTPHeaders(http.Header{"Authorization": {"Bearer header-token"}, "Accept": {"application/json"}})
	secrets.AddFromEnvironment([]string{"NOMAD_TOKEN=from-the-environment", "HOME=/home/someone"})
	schema := protocol.NewBlockSchema(
		&protocol.AttributeOrBlockSchema{Name: "data", Type: cty.Map(cty.String), Sensitive: true},
		&protocol.AttributeOrBlockSchema{Name: "name", Type: cty.String},
	)
	secrets.AddSensitiveAttributes(schema, cty.ObjectVal(map[string]cty.Value{
		"name": cty.StringVal("public-name"), "data": cty.MapVal(map[string]cty.Value{"secret-key-name": cty.StringVal("map-value")}),
	}), false)

	const m = redact.Mask
	for text, want := range map[string]string{
		`as is: pa ss/"word".`:                                             "as is: " + m + ".",
		`in JSON: pa ss/\"word\"`:                                          "in JSON: " + m,
		`in a URL: pa+ss%2F%22word%22`:                                     "in a URL: " + m,
		`in base64: cGEgc3MvIndvcmQi`:                                      "in base64: " + m,
		"decoded: secret-bytes":                                            "decoded: " + m,
		"test, but not latest":                                             m + ", but not latest",
		"true is no secret":                                                "true is no secret",
		"ignored allow_all = inner-value":                                  "ignored allow_all = " + m,
		"one line: MIIEvQIBADAN":                                           "one line: " + m,
		"header-token for application/json":                                m + " for application/json",
		"from-the-environment /home/someone":                               m + " /home/someone",
		"public-name secret-key-name":                                      "public-name " + m,
		"overlapping: secret-bytesensitive":                                "overlapping: " + m,
		"cut short: from-the-envi...":                                      "cut short: " + m + "...",
		"IN CAPITALS: HEADER-TOKEN":                                        "IN CAPITALS: " + m,
		"twice in a URL: pa%2520ss%252F%2522word%2522":                     "twice in a URL: " + m,
		"in XML: pa ss/&quot;word&#34;":                                    "in XML: " + m,
		`as code points: map\u002dvalue`:                                   "as code points: " + m,
		"inside base64: dXNlcjpoZWFkZXItdG9rZW4=":                          "inside base64: " + m + "=",
		"in hex: 6d61702d76616c7565":                                       "in hex: " + m,
		"a short part: x7Kq, and a plain word: user":                       "a short part: " + m + ", and a plain word: user",
		"whole: https://host.invalid/old, parts: https://host.invalid/new": "whole: " + m + ", parts: https://host.invalid/new",
		"masked already: " + m:                                             "masked already: " + m,
		"map-value":                                                        m,
	} {
		if got := secrets.MaskSecretsInText(text); got != want {
			t.Errorf("Scrub(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestShow(t *testing.T) {
	var secrets redact.Secrets
	secrets.Add("known-secret")
	two := cty.ListVal([]cty.Value{cty.StringVal("a"), cty.StringVal("known-secret")})
	for name, test := range map[string]struct {
		value      cty.Value
		exposure   redact.ValueConfidentiality
		showValues bool
		text, json string
	}{
		"a literal":                   {cty.StringVal("a<b"), redact.Literal, false, `"a<b"`, `"a<b"`},
		"a string from elsewhere":     {cty.StringVal("x"), redact.Uncertain, false, redact.Hidden, ""},
		"a number from elsewhere":     {cty.NumberIntVal(7), redact.Uncertain, false, redact.Hidden, ""},
		"a boolean from elsewhere":    {cty.False, redact.Uncertain, false, "false", "false"},
		"a list from elsewhere":       {two, redact.Uncertain, false, "2 elements", ""},
		"asked for":                   {cty.StringVal("x"), redact.Uncertain, true, `"x"`, `"x"`},
		"asked for, but sensitive":    {cty.True, redact.Sensitive, true, redact.Mask, ""},
		"asked for, with a secret in": {cty.StringVal("is known-secret"), redact.Uncertain, true, redact.Mask, ""},
		"a list with a secret in":     {two, redact.Literal, false, "2 elements", ""},
		"null":                        {cty.NullVal(cty.String), redact.Sensitive, false, "(absent)", "null"},
	} {
		got := redact.ValueDisplayPolicy{Secrets: &secrets, ShowValues: test.showValues}.FormatValueForDisplay(test.value, test.exposure, "element")
		if got.Text != test.text || string(got.JSON) != test.json {
			t.Errorf("%s: got %s and %s", name, got.Text, got.JSON)
		}
	}
}

func TestScrubRequest(t *testing.T) {
	var secrets redact.Secrets
	secrets.Add("hook/T0123456789")
	secrets.Add("p w")
	for name, test := range map[string]struct{ request, want string }{
		"no secret":            {"PUT /v1/jobs/web", "PUT /v1/jobs/web"},
		"a part of a secret":   {"POST /T0123456789/things", "POST"},
		"a very short secret":  {"GET /users/p%20w", "GET"},
		"an operation by name": {"POST CreateQueue", "POST CreateQueue"},
	} {
		if got := secrets.OmitRequestPathIfSecret(test.request); got != test.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestClear(t *testing.T) {
	var secrets redact.Secrets
	secrets.Add("learnt-late")
	secrets.Add("value")
	result := finding.Result{
		Findings: []finding.Finding{{
			Detail: "This value is learnt-late.", Wrote: []byte(`"learnt-late"`), Got: []byte(`"other"`),
			Trail:   []finding.AttributeValueAtApplyStage{{Value: `"learnt-late"`, Via: "PUT /learnt-late"}},
			Snippet: &finding.Snippet{Code: `note = "learnt-late"`}, Inputs: map[string]json.RawMessage{"v": []byte(`["learnt-late"]`)},
		}},
		Unverified: []finding.Unverified{{Reason: "refused: learnt-late"}},
	}
	secrets.MaskSecretsInResult(&result)
	encoded, err := json.Marshal([]any{result.Findings, result.Unverified})
	if f := result.Findings[0]; err != nil || strings.Contains(string(encoded), "learnt") || f.Detail != "This value is "+redact.Mask+"." || f.Got == nil {
		t.Errorf("got %s, %v", encoded, err)
	}
}

func TestNoStretchOfASecretSurvives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	encodings := []func(string) string{
		strings.ToUpper, url.QueryEscape, url.PathEscape, strconv.Quote, strconv.QuoteToASCII, html.EscapeString,
		func(text string) string { return base64.URLEncoding.EncodeToString([]byte("x" + text)) },
		func(text string) string { return url.QueryEscape(strconv.Quote(text)) },
	}
	const alphabet = `abcdefghijkLMNOPQRS0123456789/:&<>"@ `
	for range 500 {
		secret := make([]byte, 40)
		for i := range secret {
			secret[i] = alphabet[random.IntN(len(alphabet))]
		}
		var secrets redact.Secrets
		secrets.Add("a" + string(secret) + "z")
		start := random.IntN(20)
		echo := encodings[random.IntN(len(encodings))](string(secret[start : start+12+random.IntN(8)]))
		if left := strings.ReplaceAll(secrets.MaskSecretsInText("~ "+echo+" ~"), redact.Mask, ""); len(strings.Trim(left, `~ "=%2`)) > 0 {
			t.Fatalf("of %q in %q, %q is left", echo, secret, left)
		}
	}
}

func TestLooksSecret(t *testing.T) {
	for name, want := range map[string]bool{
		"db_password": true, "db_pass": true, "MYSQL_PWD": true, "sentry_dsn": true, "ConnectionString": true, "tunnel_psk": true, "X-Api-Key": true,
		"PWD": false, "OLDPWD": false, "bypass": false, "pass_through": false, "key_prefix": false,
	} {
		if got := redact.NameLooksSecret(name); got != want {
			t.Errorf("LooksSecret(%q) = %v, want %v", name, got, want)
		}
	}
}
