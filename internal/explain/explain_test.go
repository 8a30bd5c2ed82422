package explain_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/tfwitness/tfwitness/internal/explain"
	"github.com/tfwitness/tfwitness/internal/finding"
)

// The logs in testdata were written by the engines in their names, with the real providers.
func readLog(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name+".log"))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func explained(t testing.TB, options explain.Options, log string) finding.Result {
	t.Helper()
	x := explain.New(options)
	if err := x.AnalyzeLogFile("apply.log", strings.NewReader(log)); err != nil {
		t.Fatal(err)
	}
	return x.Result()
}

// aboveNote lists the warnings and errors as "KIND ADDRESS PATH".
func aboveNote(result finding.Result) []string {
	var lines []string
	for _, f := range result.Findings {
		if f.Severity != finding.Note {
			lines = append(lines, strings.TrimSpace(fmt.Sprint(f.Kind, " ", f.Address, " ", f.Path)))
		}
	}
	slices.Sort(lines)
	return lines
}

func eachLine(change func(number int, line string) string) func(string) string {
	return func(log string) string {
		lines := strings.Split(strings.TrimSuffix(log, "\n"), "\n")
		for i, line := range lines {
			lines[i] = change(i, line)
		}
		return strings.Join(lines, "\n") + "\n"
	}
}

// asPeopleHaveThem changes a log in the ways that must not change what it shows.
func asPeopleHaveThem() map[string]func(string) string {
	return map[string]func(string) string{
		"as written":       func(log string) string { return log },
		"no last newline":  func(log string) string { return strings.TrimRight(log, "\n") },
		"byte order mark":  func(log string) string { return "\ufeff" + log },
		"CRLF":             eachLine(func(_ int, line string) string { return line + "\r" }),
		"CR":               func(log string) string { return strings.ReplaceAll(log, "\n", "\r") },
		"trailing spaces":  eachLine(func(_ int, line string) string { return line + "  " }),
		"colour":           eachLine(func(_ int, line string) string { return "\x1b[0m\x1b[1;33m" + line + "\x1b[0K" }),
		"indentation lost": eachLine(func(_ int, line string) string { return strings.TrimSpace(line) }),
		"quoted in a mail": eachLine(func(_ int, line string) string { return "> " + line }),
		"GitHub Actions": eachLine(func(i int, line string) string {
			return fmt.Sprintf("2026-03-01T10:00:%02d.%07dZ %s", i%60, i, line)
		}),
		"Jenkins": eachLine(func(i int, line string) string { return fmt.Sprintf("[10:%d:%02d]  %s", i/60, i%60, line) }),
		"Terragrunt": eachLine(func(i int, line string) string {
			return fmt.Sprintf("10:00:00.%03d \x1b[31mSTDERR\x1b[0m [live/app] tofu: %s", i%1000, line)
		}),
		"web page": eachLine(func(_ int, line string) string { return strings.ReplaceAll(line, "  ", "\u00a0\u00a0") }),
		"PowerShell": func(log string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(log)
			return encoded
		},
	}
}

func TestRealLogs(t *testing.T) {
	want := map[string][]string{
		"rancher": {"changed rancher2_notifier.mail smtp_config[0].tls"},
		"rundeck": {"dropped rundeck_job.node_step command[0].node_step_plugin", "dropped rundeck_job.step command[0].step_plugin"},
	}
	logs := []string{"kubernetes-clean.opentofu-1.11.5", "vault-clean.opentofu-1.11.5", "moto-clean.opentofu-1.11.5"}
	for _, engine := range []string{"terraform-0.12.31", "terraform-1.15.5", "terraform-1.15.5-json", "opentofu-1.11.5"} {
		logs = append(logs, "rancher."+engine, "rundeck."+engine)
	}
	for _, name := range logs {
		for form, change := range asPeopleHaveThem() {
			t.Run(name+"/"+form, func(t *testing.T) {
				result := explained(t, explain.Options{ShowValues: true}, change(readLog(t, name)))
				fault, _, _ := strings.Cut(name, ".")
				if diff := cmp.Diff(want[fault], aboveNote(result)); diff != "" {
					t.Errorf("findings (-want +got):\n%s", diff)
				}
				if len(result.Unverified) > 0 {
					t.Errorf("not everything was understood: %v", result.Unverified)
				}
				if !regexp.MustCompile(`[1-9]\d* harmless`).MatchString(strings.Join(result.Closing, " ")) {
					t.Errorf("the noise was not read: %v", result.Closing)
				}
				if text, _ := json.Marshal(result.Findings); bytes.Contains(text, []byte("cty.")) {
					t.Errorf("Go syntax in %s", text)
				}
			})
		}
	}
}

func TestALogCutAnywhereShowsNothingFalse(t *testing.T) {
	for _, name := range []string{"rancher.opentofu-1.11.5", "rancher.terraform-0.12.31"} {
		log := readLog(t, name)
		whole := aboveNote(explained(t, explain.Options{}, log))
		for at := range len(log) {
			for _, part := range []string{log[:at], log[at:]} {
				x := explain.New(explain.Options{})
				if err := x.AnalyzeLogFile("part", strings.NewReader(part)); err != nil && !errors.Is(err, explain.ErrNoLog) {
					t.Fatal(err)
				}
				for _, found := range aboveNote(x.Result()) {
					if !slices.Contains(whole, found) {
						t.Fatalf("%s cut at byte %d shows %s", name, at, found)
					}
				}
			}
		}
	}
}

func TestALogCutShortSaysSo(t *testing.T) {
	log := readLog(t, "rancher.opentofu-1.11.5")
	for name, part := range map[string]string{
		"in a value":      log[:strings.Index(log, "but now cty.True")+len("but now cty.Tr")],
		"before the list": log[:strings.LastIndex(log, "    The following")],
		"at its head":     log[strings.LastIndex(log, "    The following"):] + log[:strings.Index(log, "\n")],
	} {
		if result := explained(t, explain.Options{}, part); len(result.Unverified) != 1 {
			t.Errorf("cut %s: unverified is %v", name, result.Unverified)
		}
	}
}

func TestAFileWithoutLogLines(t *testing.T) {
	for _, text := range []string{
		"", "Apply complete! Resources: 1 added, 0 changed, 0 destroyed.\n", "\x00\x01\xff",
		`{"@level":"info","@message":"Terraform 1.15.5","@module":"terraform.ui","type":"version"}`,
	} {
		if err := explain.New(explain.Options{}).AnalyzeLogFile("x", strings.NewReader(text)); !errors.Is(err, explain.ErrNoLog) {
			t.Errorf("%q: error is %v", text, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"rancher.terraform-0.12.31", "rancher.terraform-1.15.5-json"} {
		f.Add(readLog(f, name))
	}
	f.Add(exchange("vault", "PUT", `{"token":"abcdefgh"}`, "A=[\"b\", c]\n  tf_http_res_body=\n  | {\"warnings\":[\"w\"]}"))
	f.Add(applied(`.a["k"]: was cty.MapVal(map[string]cty.Value{"a":cty.NumberIntVal(-1)}), but now cty.ListVal([]cty.Value{cty.True})`))
	f.Fuzz(func(t *testing.T, log string) {
		x := explain.New(explain.Options{ShowValues: true})
		if err := x.AnalyzeLogFile("x", strings.NewReader(log)); err != nil && !errors.Is(err, explain.ErrNoLog) {
			t.Fatal(err)
		}
		if _, err := json.Marshal(x.Result().Findings); err != nil {
			t.Fatal(err)
		}
	})
}
