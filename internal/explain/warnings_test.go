package explain_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tfwitness/tfwitness/internal/explain"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/redact"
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
