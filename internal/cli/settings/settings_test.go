package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"
)

// project writes a settings file, and returns its folder and a root module below it.
func project(t *testing.T, text string) (top, root string) {
	t.Helper()
	top = t.TempDir()
	if err := os.WriteFile(filepath.Join(top, FileName), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return top, filepath.Join(top, "live", "prod")
}

func parse(t testing.TB, args ...string) *Flags {
	t.Helper()
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags := AddFlags(set)
	if err := set.Parse(args); err != nil {
		t.Fatal(err)
	}
	return flags
}

// stored is a file as version 1 documents it. Every later release has to read it, so never edit it.
func stored(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile("testdata/version-1.hcl")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestAStoredFile(t *testing.T) {
	for name, text := range map[string]string{
		"clean":            stored(t),
		"saved on Windows": "\ufeff" + strings.ReplaceAll(stored(t), "\n", "\r\n"),
		"from a web page":  strings.ReplaceAll(stored(t), " ", "\u00a0"),
		"CR":               "# A comment.\r" + strings.ReplaceAll(stored(t), "\n", "\r"),
		"no last newline":  strings.TrimSpace(stored(t)),
	} {
		top, root := project(t, text)
		got, err := parse(t, "--config", filepath.Join(top, FileName)).LoadSettings(root)
		if err != nil || len(got.Accepts) != 1 {
			t.Fatalf("%s: %v, %+v", name, err, got)
		}
		in := func(path string) string { return filepath.Join(top, path) }
		want := &Settings{
			Engine: in("bin/tofu"), Reports: []string{in("out/{root}.json"), "{repo}/all.sarif"}, FailOn: FailOnWarning,
			Wire: WireRelay, Verify: VerifyAll, VerifyTimeout: 90 * time.Second, SettleTime: 20 * time.Second, Skip: []string{"vault_token", "aws_*"},
			ShowValues: true, Notes: true, NoColor: true, Baseline: in("baseline.json"), BugReports: in("bugs"),
			HistoryDir: in("history"), CacheDir: Off, File: in(FileName),
		}
		got.Accepts = nil
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAFlagOutranksAVariableWhichOutranksAKey(t *testing.T) {
	_, root := project(t, stored(t))
	t.Setenv("TFWITNESS_WIRE", "off")
	t.Setenv("TFWITNESS_VERIFY", "off")
	t.Setenv("TFWITNESS_SKIP", "a, b")
	t.Setenv("TFWITNESS_FAIL_ON", "")
	got, err := parse(t, "--wire=logs", "--notes=false", "--engine", "terraform").LoadSettings(root)
	if err != nil {
		t.Fatal(err)
	}
	if got.Wire != WireLogs || got.Notes || got.Engine != "terraform" || got.Verify != VerifyOff ||
		strings.Join(got.Skip, " ") != "a b" || got.FailOn != FailOnWarning {
		t.Errorf("%+v", got)
	}
	if got, err = parse(t, "--config=off").LoadSettings(root); err != nil || got.ShowValues {
		t.Errorf("with --config=off: %v, %+v", err, got)
	}
}

func TestOnlyANamedFileMayNameAProgram(t *testing.T) {
	for value, isEngineName := range map[string]bool{"tofu": true, "terraform": true, "./tools/engine": false, "/bin/sh": false, "make": false} {
		top, root := project(t, `engine = "`+value+`"`)
		if _, err := parse(t).LoadTerraformExecutableSetting(root); (err == nil) != isEngineName {
			t.Errorf("%s in a file that was found: %v", value, err)
		}
		if _, err := parse(t).LoadSettings(root); (err == nil) != isEngineName {
			t.Errorf("%s among all the settings: %v", value, err)
		}
		if _, err := parse(t, "--config", filepath.Join(top, FileName)).LoadTerraformExecutableSetting(root); err != nil {
			t.Errorf("%s in a file that was named: %v", value, err)
		}
	}
}

func TestFaultsAreLocated(t *testing.T) {
	for text, want := range map[string]string{
		"\nfailon = \"error\"":                `.tfwitness.hcl:2,1-7: Unsupported argument; An argument named "failon" is not expected here. Did you mean "fail_on"?`,
		"acept {}":                            `Did you mean "accept"?`,
		`wire = "proxy"`:                      `:1,8-15: Invalid value for wire; "proxy" is not one of logs, relay, off`,
		`wire = ["off"]`:                      "Expected a single value",
		`skip = ["a", {}]`:                    "Expected a string or a list of strings",
		`skip = "a["`:                         "is not a resource type or a pattern",
		`verify_timeout = 5`:                  "is not a duration",
		`engine = var.x`:                      ":1,10-13: Variables not allowed",
		"format_version = 2\nx=1":             "Unsupported format version",
		"x = " + strings.Repeat("[", 100_000): "deeper than the limit",
		strings.Repeat("#", 1<<20+1):          "larger than the limit of 1 MiB",
	} {
		_, root := project(t, text)
		if _, err := parse(t).LoadSettings(root); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: error is %v, want %q", text, err, want)
		}
	}
	t.Setenv("TFWITNESS_NOTES", "maybe")
	if _, err := parse(t).LoadSettings(t.TempDir()); err == nil || !strings.HasPrefix(err.Error(), "TFWITNESS_NOTES: ") {
		t.Errorf("a wrong variable: %v", err)
	}
}

func TestLoadEngineNeedsNoOtherSetting(t *testing.T) {
	t.Setenv("TFWITNESS_WIRE", "wrong")
	const fails = "(fails)"
	for text, want := range map[string]string{
		"engine = \"tofu\"\nfailon = 1":   "tofu",
		"engine = \"tofu\"\naccept {":     "tofu",
		"verify = \"wrong\"\naccept {":    "",
		"engine = tofu":                   fails,
		"report = [\nengine = \"tofu\"\n": fails,
	} {
		_, root := project(t, text)
		got, err := parse(t).LoadTerraformExecutableSetting(root)
		if err != nil {
			got = fails
		}
		if got != want {
			t.Errorf("%q: got %q (%v), want %q", text, got, err, want)
		}
	}
}

func TestTheManualHasEveryOption(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/options.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range allOptions() {
		if row := "| `" + strings.TrimSpace("--"+o.name+" "+o.argument) + "` | `" + o.envVariableName() + "` |"; !strings.Contains(string(manual), row) {
			t.Errorf("docs/options.md lacks %s", row)
		}
	}
}

func FuzzFile(f *testing.F) {
	f.Add(stored(f))
	f.Fuzz(func(t *testing.T, text string) {
		parsed := parseSettingsFile(FileName, []byte(text))
		for _, o := range allOptions() {
			if err := parsed.copyOptionIntoSettings(o, defaultSettings()); err != nil && !strings.Contains(err.Error(), FileName) {
				t.Errorf("an error without a place: %v", err)
			}
		}
	})
}
