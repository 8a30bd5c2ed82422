package explain_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/explain"
)

func entry(what string, problems []string) string {
	return `2026-03-01T10:00:00.000+0100 [WARN]  Provider "provider[\"example.com/a/b\"].west" produced an ` + what +
		` for module.m["x, y"].b_c.d, but we are tolerating it because it is using the legacy plugin SDK.` +
		"\n    The following problems may be the cause of any confusing errors from downstream operations:" +
		"\n      - " + strings.Join(problems, "\n      - ") + "\n"
}

func applied(problems ...string) string { return entry("unexpected new value", problems) }
func planned(problems ...string) string { return entry("invalid plan", problems) }

func TestClassification(t *testing.T) {
	const flip = ".a: was cty.True, but now cty.False"
	tests := []struct{ name, log, want string }{
		{"boolean", applied(flip), "warning changed a"},
		{"string emptied", applied(`.a: was cty.StringVal("x"), but now cty.StringVal("")`), "warning dropped a"},
		{"number zeroed", applied(`.a: was cty.NumberIntVal(-1), but now cty.NumberIntVal(0)`), "warning dropped a"},
		{"list gone", applied(`.a: was cty.ListVal([]cty.Value{cty.StringVal("x")}), but now null`), "warning dropped a"},
		{"key gone", applied(`.tags: element "a: b" has vanished`), "warning dropped tags[...]"},
		{"only element gone", applied(`.a: element 0 has vanished`), "warning dropped a[0]"},
		{"fewer blocks", applied(`.a: block count changed from 2 to 1`), "warning dropped a"},
		{"resource gone", applied(`Root resource was present, but now absent`), "warning dropped"},
		{"separator in a string", applied(`.a: was cty.StringVal("x\", but now y"), but now null`), "warning dropped a"},

		{"respelled", applied(`.a: was cty.StringVal("1000m"), but now cty.StringVal("1")`), "note changed a"},
		{"zero became a default", applied(`.a: was cty.NumberIntVal(0), but now cty.NumberIntVal(300)`), "note changed a"},
		{"zero spelled out", applied(`.a: was cty.StringVal("0s"), but now cty.StringVal("")`), "note dropped a"},
		{"became the word default", applied(`.a: was cty.StringVal("prod"), but now cty.StringVal("default")`), "note changed a"},
		{"became the string 0", applied(`.a: was cty.StringVal("5"), but now cty.StringVal("0")`), "note changed a"},
		{"one word for nothing became another", applied(`.a: was cty.StringVal("none"), but now cty.StringVal("default")`), "note changed a"},
		{"the word none was lost", applied(`.a: was cty.StringVal("none"), but now cty.StringVal("")`), "warning dropped a"},
		{"shorter list", applied(`.a: element 2 has vanished`), "note dropped a"},
		{"longer list", applied(`.a: new element 2 has appeared`), "note changed a"},
		{"sensitive", applied(`.a: inconsistent values for sensitive attribute`), "note changed a"},
		{"set", applied(`.a: planned set element cty.StringVal("x") does not correlate with any element in actual`), "note changed a"},
		{"block left out of the plan", planned(`.a: block count in plan (0) disagrees with count in config (1)`), "note dropped a"},
		{
			"list in another order",
			applied(".r[0].on: was cty.True, but now cty.False", ".r[1].on: was cty.False, but now cty.True"),
			"note changed r[0].on, note changed r[1].on",
		},
		{"a default", planned(".a: planned value cty.True for a non-computed attribute") + applied(flip), "note changed a"},
		{
			"a default in 0.12",
			planned(".a: planned value cty.True does not match config value cty.NullVal(cty.Bool)") + applied(flip), "note changed a",
		},
		{
			"within a default block",
			planned(".b: block count in plan (1) disagrees with count in config (0)") + applied(".b[0]"+flip), "note changed b[0].a",
		},
		{
			"a default of an earlier run",
			planned(".a: planned value cty.True for a non-computed attribute") +
				"2026-03-01T11:00:00.000Z [INFO]  OpenTofu version: 1.11.5\n" + applied(flip),
			"warning changed a",
		},

		{"null became a default", applied(`.a: was null, but now cty.StringVal("STANDARD")`), ""},
		{"empty became null", applied(`.a: was cty.MapValEmpty(cty.String), but now null`), ""},
		{"default block", applied(`.a: block count changed from 0 to 1`), ""},
		{"added key", applied(`.tags: new element "x" has appeared`), ""},
		{"same JSON", applied(`.a: was cty.StringVal("{\"a\": 1, \"b\": 2}"), but now cty.StringVal("{\"b\":2,\"a\":1}")`), ""},
		{"respelled in the plan", planned(`.a: planned value cty.StringVal("tcp") does not match config value cty.StringVal("6")`), ""},
		{"drift", "2026-03-01T10:00:00.000Z [WARN]  Provider \"b\" produced an unexpected new value for b_c.d during refresh.\n      - " + flip, ""},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			result := explained(t, explain.Options{}, test.log)
			var got []string
			for _, f := range result.Findings {
				got = append(got, strings.TrimSpace(fmt.Sprint(f.Severity, " ", f.Kind, " ", f.Path)))
				if f.Address != `module.m["x, y"].b_c.d` || f.Provider.Name != "example.com/a/b" {
					t.Errorf("found at %s of %s", f.Address, f.Provider.Name)
				}
			}
			if strings.Join(got, ", ") != test.want || len(result.Unverified) > 0 {
				t.Errorf("got %q with unverified %v, want %q", got, result.Unverified, test.want)
			}
		})
	}
}

func TestValuesArePlain(t *testing.T) {
	for logged, want := range map[string]string{
		`cty.StringVal("a<b \"c\"")`:                        `"a<b \"c\""`,
		`cty.NumberFloatVal(-1.5)`:                          `-1.5`,
		`cty.MustParseNumberVal("12345678901234567890123")`: `12345678901234567890123`,
		`cty.ObjectVal(map[string]cty.Value{"a":cty.SetVal([]cty.Value{cty.True}), "b":cty.NullVal(cty.String)})`: `{"a":[true],"b":null}`,
	} {
		f := explained(t, explain.Options{ShowValues: true}, applied(".a: was "+logged+", but now null")).Findings[0]
		if string(f.Wrote) != want || f.Trail[0].Value != want || string(f.Got) != "null" {
			t.Errorf("%s is shown as %s and %v, want %s", logged, f.Wrote, f.Trail, want)
		}
	}
}

func TestSecretsStayOut(t *testing.T) {
	sensitive := []string{
		`.db_password: was cty.StringVal("marker"), but now null`,
		`.a: was cty.StringVal("marker").Mark(marks.Sensitive), but now null`,
		`.b: was cty.MapVal(map[string]cty.Value{"token":cty.StringVal("marker")}), but now null`,
		`.api_key: was cty.StringVal("marker-one"), but now cty.StringVal("other-marker")`,
		`.service[0].accessKey[1]: was cty.StringVal("marker"), but now null`,
		`.ssh_keys[0]: was cty.StringVal("marker"), but now null`,
		`.connection_string: was cty.StringVal("marker"), but now null`,
		`.settings["API-KEY"]: was cty.NumberIntVal(424242), but now null`,
		`.secrets["marker"]: was cty.StringVal("marker"), but now null`,
		`.g: was cty.ObjectVal(map[string]cty.Value{"license_key":cty.StringVal("marker"), "z":cty.True}), but now null`,
		`.h: was cty.ListVal([]cty.Value{cty.StringVal("DB_PWD=marker")}), but now null`,
		`.url: was cty.StringVal("postgres://app:marker@db/x"), but now null`,
		`.repeats: was cty.StringVal("x marker-learnt-later"), but now null`,
		`.z_token: was cty.StringVal("marker-learnt-later"), but now null`,
	}
	uncertain := []string{
		`.c: was cty.StringVal("marker"), but now cty.StringVal("marker2")`,
		`.d["marker"]: was cty.NumberIntVal(424242), but now null`,
		`.e: element "marker" has vanished`,
		`.f: planned set element cty.StringVal("marker") does not correlate with any element in actual`,
	}
	for showValues, problems := range map[bool][]string{true: sensitive, false: append(uncertain, sensitive...)} {
		result := explained(t, explain.Options{ShowValues: showValues}, applied(problems...))
		text, _ := json.Marshal(result.Findings)
		if len(result.Findings) != len(problems) || strings.Contains(string(text), "marker") || strings.Contains(string(text), "424242") {
			t.Errorf("with ShowValues %v: %s", showValues, text)
		}
	}
}
