package explain_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfwitness/tfwitness/internal/explain"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
	"github.com/tfwitness/tfwitness/internal/traffic/profile"
)

func apiWarnings(result finding.Result) []string {
	var lines []string
	for _, f := range result.Findings {
		if f.Kind == finding.APIWarning {
			lines = append(lines, f.Address+strings.Join(f.Candidates, " or ")+": "+f.Detail)
		}
	}
	return lines
}

func TestWarningsInRealLogs(t *testing.T) {
	const violation = `: would violate PodSecurity "baseline:latest": host namespaces `
	for name, want := range map[string]string{
		"vault-warning.opentofu-1.11.5":            "vault_policy.mixed: policy name was converted to mixed-case",
		"kubernetes-warning.terraform-1.15.5":      "kubernetes_manifest.host_network" + violation + "(hostNetwork=true)",
		"kubernetes-warning.terraform-1.15.5-json": "kubernetes_deployment_v1.host_pid" + violation + "(hostPID=true)",
	} {
		for form, change := range asPeopleHaveThem() {
			result := explained(t, explain.Options{}, change(readLog(t, name)))
			if diff := cmp.Diff([]string{want}, apiWarnings(result)); diff != "" {
				t.Errorf("%s, %s (-want +got):\n%s", name, form, diff)
			}
		}
	}
}

func logged(level, text string) string {
	return "2026-03-01T10:00:00.000Z [" + level + "] " + text + "\n"
}

func begins(address string) string {
	return logged("DEBUG", address+": applying the planned Create change")
}

// exchange is a request and its response as the SDK logs them. The logger escapes quotes alone.
func exchange(provider, method, sent, responseFields string) string {
	logger := "provider.terraform-provider-" + provider + "_v1.0.0_x5: "
	return logged("DEBUG", logger+`Sending HTTP Request: tf_http_op_type=request tf_http_trans_id=1 Authorization="Bearer header-marker"`+
		` tf_http_req_method=`+method+` tf_http_req_uri=/v1/secret/path-marker tf_http_req_body="`+strings.ReplaceAll(sent, `"`, `\"`)+`"`) +
		logged("DEBUG", logger+"Received HTTP Response: tf_http_op_type=response tf_http_trans_id=1 tf_http_res_status_code=200 "+responseFields)
}

func TestWarnings(t *testing.T) {
	const header = `Warning="299 - \"careful\""`
	write := exchange("a", "POST", "{}", header)
	dumpLine := func(text string) string {
		return logged("DEBUG", "plugin.terraform-provider-vault_v2.0.0_x4: "+text)
	}
	long := `{"pad":"` + strings.Repeat("x", 64<<10-len(`{"pad":"","warn`)) + `","warnings":["careful"]}`
	tests := []struct {
		name, log string
		want      []string
	}{
		{"one resource", begins("a_b.c") + begins("other_b.c") + write + write, []string{"a_b.c: careful"}},
		{"a tie", begins("a_b.c") + begins("a_b.d") + write, []string{"a_b.c or a_b.d: careful"}},
		{
			"after the other ended",
			begins(`a_b.c["k"]`) + logged("TRACE", `vertex "a_b.c[\"k\"]": visit complete`) + begins("a_b.d") + write, []string{"a_b.d: careful"},
		},
		{"a read", begins("a_b.c") + exchange("a", "GET", "", header), []string{": careful"}},
		{"a read after the write", begins("a_b.c") + write + exchange("a", "GET", "", header), []string{"a_b.c: careful"}},
		{"several headers", exchange("a", "PUT", "", `Warning=["299 - \"one\"", "299 - \"two \\\"2\\\"\""]`), []string{": one", `: two "2"`}},
		{
			"a body on several lines",
			exchange("nomad", "PUT", "", "\n  tf_http_res_body=\n  | {\\r\n  | \\t\"Warnings\": \"one\\ntwo\"\n  | }\n   timestamp=x"), []string{": one\ntwo"},
		},
		{
			"a line that the engine broke",
			dumpLine("---[ RESPONSE ]---") + dumpLine("HTTP/1.1 200 OK") + dumpLine("") + dumpLine(long[:64<<10]) + dumpLine(long[64<<10:]) +
				dumpLine(strings.Repeat("-", 53)),
			[]string{": careful"},
		},
		{
			"printed and logged",
			logged("WARN", `unexpected data: example.com/a/a:stderr="W0301 10:00:00.0 7 warnings.go:70] careful"`) + begins("a_b.c") + write, []string{"a_b.c: careful"},
		},
		{
			"printed by the client",
			logged("WARN", `unexpected data: registry.opentofu.org/hashicorp/kubernetes:stderr="W0301 10:00:00.0 7 warnings.go:70] be \"careful\""`),
			[]string{`: be "careful"`},
		},
		{
			"shown by the provider",
			write + logged("WARN", `provider.terraform-provider-a_v1: Response contains warning diagnostic: diagnostic_detail="It said: careful"`), nil,
		},
	}
	for _, test := range tests {
		if diff := cmp.Diff(test.want, apiWarnings(explained(t, explain.Options{}, test.log))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", test.name, diff)
		}
	}
}

func TestAWarningEchoesNoSecret(t *testing.T) {
	secrets := &redact.Secrets{}
	secrets.Add("variable-marker")
	log := exchange("a", "POST", `{"password": "named-marker", "data": {"any": "stored-marker"}}`,
		`Warning="299 - \"got header-marker named-marker stored-marker variable%2Dmarker later-marker\""`) +
		applied(`.api_key: was cty.StringVal("later-marker"), but now null`)
	result := explained(t, explain.Options{Secrets: secrets}, log)
	if text, _ := json.Marshal(result.Findings); len(result.Findings) != 2 || strings.Contains(string(text), "marker") {
		t.Errorf("%s", text)
	}
}

func TestEndlessFindingsAreCounted(t *testing.T) {
	var log strings.Builder
	for i := range 5001 {
		log.WriteString(applied(fmt.Sprintf(".a%d: block count changed from 1 to 0", i)))
	}
	if result := explained(t, explain.Options{}, log.String()); len(result.Findings) != 5000 || len(result.Unverified) != 1 {
		t.Errorf("%d findings, unverified %v", len(result.Findings), result.Unverified)
	}
}

// engineLog returns a provider's entries as an engine logs them: with hclog, as go-plugin does.
func engineLog(provider string, asJSON bool, entries []providerEntry) string {
	var log strings.Builder
	core := hclog.New(&hclog.LoggerOptions{Level: hclog.Trace, Output: &log, JSONFormat: asJSON})
	core.Debug(provider + "_thing.a: applying the planned Create change")
	logger := core.Named("provider.terraform-provider-" + provider + "_v1.0.0_x5")
	for _, entry := range entries {
		if entry.isStructured {
			logger.Debug(entry.text, append(entry.pairs, "@module", provider, "tf_req_id", "1", "timestamp", "2026-03-01T10:00:00.000Z")...)
			continue
		}
		for line := range strings.Lines(entry.text) {
			logger.Debug(strings.TrimRight(line, "\r\n"))
		}
	}
	return log.String()
}

type providerEntry struct {
	text         string
	isStructured bool
	pairs        []any
}

func TestEveryFormatInAnEnginesLog(t *testing.T) {
	const (
		put   = "PUT /a HTTP/1.1\r\nCookie: a=b\r\n\r\n{}"
		reply = "HTTP/2.0 200 OK\r\nStrict-Transport-Security: max-age=1\r\nWarning: 299 - \"careful\"\r\n\r\n{}"
		rule  = "============================="
	)
	plain := func(text string) providerEntry { return providerEntry{text: text} }
	structured := func(text string, pairs ...any) providerEntry { return providerEntry{text, true, pairs} }
	profiles, diags := profile.BuiltinCatalog().WithProfilesFromHCLBlocks(parseBlocks(t, "warning \"w\" {\n paths = [\"notes\"]\n}"))
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	for provider, entries := range map[string][]providerEntry{
		"azurerm": {plain("[DEBUG] AzureRM Request: \n" + put), plain("[DEBUG] AzureRM Response for https://h/a: \n" + reply)},
		"azuread": {
			structured(rule + " Begin AzureAD Request ===\nRequest ID: 7\n\n" + put + "\n" + rule + " End AzureAD Request ==="),
			structured(rule + " Begin AzureAD Response ===\nRequest ID: 7\n\n" + reply + "\n" + rule + " End AzureAD Response ==="),
		},
		"azapi": {plain(`[DEBUG] Live traffic: {"request":{"method":"PUT","url":"https://h/a"},"response":{"statusCode":200,"headers":{"Azure-Deprecating":"careful"}}}`)},
		"cloudflare": {
			structured("\nPUT /a HTTP/1.1\n> cookie: a=b\n>\n\n{}\n\n"),
			structured("\n< HTTP/2.0 200 OK\n< set-cookie: a=b; Path=/\n<\n\n" + `{"success":true,"messages":[{"code":1,"message":"careful"}]}` + "\n\n"),
		},
		"google": {
			plain("[DEBUG][DCL INFO] Google API Request: (id x)\n-----------[REQUEST]----------\n" + put + "\n-------[END REQUEST]--------"),
			plain("[DEBUG][DCL INFO] Google API Response: (id x) \n-----------[RESPONSE]----------\n" + reply + "\n-------[END RESPONSE]--------"),
		},
		"datadog": {plain("2026/03/01 10:00:00 \n" + put), plain("2026/03/01 10:00:00 \n" + reply)},
		"auth0":   {structured(put), structured(reply)},
		"hcloud":  {plain("--- Request:\n" + put + "\n\n"), plain("--- Response:\n" + reply + "\n\n")},
		"keycloak": {
			structured("Sending request", "method", "PUT", "path", "/a"), structured("Received response", "status", "200 OK", "body", `{"notes":["careful"]}`),
		},
		"databricks": {structured("PUT /a\n> {}\n< HTTP/2.0 200 OK\n< {\n<   \"notes\": [\"careful\"]\n< }")},
		"aws": {
			structured("HTTP Request Sent", "rpc.method", "S/Put", "http.method", "POST", "http.request.body", "{}\n"),
			structured("HTTP Response Received", "rpc.method", "S/Put", "http.status_code", 200, "http.response.body", "{\"notes\":[\"careful\"]}\n"),
		},
	} {
		for _, asJSON := range []bool{false, true} {
			for form, change := range asPeopleHaveThem() {
				result := explained(t, explain.Options{Profiles: profiles}, change(engineLog(provider, asJSON, entries)))
				if diff := cmp.Diff([]string{provider + "_thing.a: careful"}, apiWarnings(result)); diff != "" {
					t.Errorf("%s, JSON %t, %s (-want +got):\n%s", provider, asJSON, form, diff)
				}
			}
		}
	}
}

func parseBlocks(t *testing.T, source string) hcl.Blocks {
	t.Helper()
	file, _ := hclsyntax.ParseConfig([]byte(source), "", hcl.InitialPos)
	content, diags := file.Body.Content(&hcl.BodySchema{Blocks: profile.BlockSchemas})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return content.Blocks
}
