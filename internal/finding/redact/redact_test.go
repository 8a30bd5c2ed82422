package redact_test

import (
	"net/http"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/provider/protocol"
)

func TestScrub(t *testing.T) {
	var secrets redact.Secrets
	for _, secret := range []string{`pa ss/"word"`, "test", "true", "c2VjcmV0LWJ5dGVz", `{"allow_all": "inner-value"}`, "-----BEGIN KEY-----\nMIIEvQIBADAN\n", "sensitive"} {
		secrets.Add(secret)
	}
	secrets.AddHeader(http.Header{"Authorization": {"Bearer header-token"}, "Accept": {"application/json"}})
	secrets.AddEnviron([]string{"NOMAD_TOKEN=from-the-environment", "HOME=/home/someone"})
	schema := protocol.NewBlock(&protocol.Field{Name: "data", Type: cty.Map(cty.String), Sensitive: true}, &protocol.Field{Name: "name", Type: cty.String})
	secrets.AddFields(schema, cty.ObjectVal(map[string]cty.Value{
		"name": cty.StringVal("public-name"), "data": cty.MapVal(map[string]cty.Value{"secret-key-name": cty.StringVal("map-value")}),
	}), false)

	const m = redact.Mask
	for text, want := range map[string]string{
		`as is: pa ss/"word".`:               "as is: " + m + ".",
		`in JSON: pa ss/\"word\"`:            "in JSON: " + m,
		`in a URL: pa+ss%2F%22word%22`:       "in a URL: " + m,
		`in base64: cGEgc3MvIndvcmQi`:        "in base64: " + m,
		"decoded: secret-bytes":              "decoded: " + m,
		"test, but not latest":               m + ", but not latest",
		"true is no secret":                  "true is no secret",
		"ignored allow_all = inner-value":    "ignored allow_all = " + m,
		"one line: MIIEvQIBADAN":             "one line: " + m,
		"header-token for application/json":  m + " for application/json",
		"from-the-environment /home/someone": m + " /home/someone",
		"public-name secret-key-name":        "public-name " + m,
		"overlapping: secret-bytesensitive":  "overlapping: " + m,
		"map-value":                          m,
	} {
		if got := secrets.Scrub(text); got != want {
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
		exposure   redact.Exposure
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
		got := redact.Policy{Secrets: &secrets, ShowValues: test.showValues}.Show(test.value, test.exposure, "element")
		if got.Text != test.text || string(got.JSON) != test.json {
			t.Errorf("%s: got %s and %s", name, got.Text, got.JSON)
		}
	}
}
