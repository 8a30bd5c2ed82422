package cli

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tfwitness/tfwitness/internal/finding"
)

// opened prepares a run in an empty folder, as the dispatcher would.
func opened(t *testing.T, output io.Writer, what commandInfo, options ...string) *commandRun {
	t.Helper()
	t.Setenv("GITHUB_ACTIONS", "")
	t.Chdir(t.TempDir())
	a := &tfwitnessCLI{stdout: output, stderr: output}
	if err := a.newRootCommand().PersistentFlags().Parse(options); err != nil {
		t.Fatal(err)
	}
	r, err := a.newCommandRunInWorkingDir(what)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func resultWith(severity finding.Severity) finding.Result {
	return finding.Result{Findings: []finding.Finding{{Kind: finding.Changed, Severity: severity, Summary: "lost"}}}
}

func TestExitStatus(t *testing.T) {
	apply, plan, check := commandInfo{command: "apply", isEngineCommand: true}, commandInfo{command: "plan", isEngineCommand: true}, commandInfo{command: "check"}
	tests := []struct {
		task         commandInfo
		failOn       string
		severity     finding.Severity
		status, want int
	}{
		{apply, "", finding.Error, 0, 0},
		{apply, "error", finding.Error, 0, 3},
		{apply, "error", finding.Warning, 0, 0},
		{apply, "warning", finding.Error, 0, 3},
		{apply, "warning", finding.Note, 0, 0},
		{apply, "warning", finding.Error, 1, 1},
		{apply, "warning", finding.Error, 2, 2},
		{apply, "warning", finding.Error, 130, 130},
		{plan, "error", finding.Warning, 2, 2},
		{plan, "warning", finding.Warning, 2, 3},
		{check, "", finding.Error, 0, 3},
		{check, "", finding.Warning, 0, 0},
		{check, "never", finding.Error, 0, 0},
	}
	for _, test := range tests {
		t.Setenv("TFWITNESS_FAIL_ON", test.failOn)
		if got := opened(t, io.Discard, test.task).applyAcceptRulesAndPublishReport(resultWith(test.severity), test.status); got != test.want {
			t.Errorf("%+v: the status is %d", test, got)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left on device") }

func TestOurFailuresChangeOnlyOurOwnStatus(t *testing.T) {
	for what, want := range map[commandInfo]int{{command: "apply", isEngineCommand: true}: 0, {command: "check"}: 1} {
		result := resultWith(finding.Warning)
		if got := opened(t, fullDisk{}, what, "--report=r.json").applyAcceptRulesAndPublishReport(result, 0); got != want {
			t.Errorf("%s with no room for output: the status is %d", what.command, got)
		}
		if _, err := os.Stat("r.json"); err != nil {
			t.Errorf("the report was lost with the output: %v", err)
		}

		var output bytes.Buffer
		r := opened(t, &output, what, "--report=r.json")
		if err := os.Mkdir("r.json", 0o755); err != nil {
			t.Fatal(err)
		}
		if got := r.applyAcceptRulesAndPublishReport(result, 0); got != want || !strings.Contains(output.String(), "cannot write the report") {
			t.Errorf("%s with a report that cannot be written: the status is %d after %s", what.command, got, &output)
		}

		result.Scope = finding.ExaminedResourcesAndFindingKinds{Kinds: finding.Kinds(), Examined: func() []string { panic("broken") }}
		r = opened(t, &output, what)
		if err := os.WriteFile("main.tf", []byte("# tfwitness:ignore dropped\nresource \"a\" \"b\" {}\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		if got := r.applyAcceptRulesAndPublishReport(result, 0); got != want || !strings.Contains(output.String(), "internal error while reporting: broken") {
			t.Errorf("%s with a panic: the status is %d after %s", what.command, got, &output)
		}
	}
}

func TestColourFollowsTheEngine(t *testing.T) {
	tests := []struct {
		task    commandInfo
		noColor string
		want    bool
	}{
		{commandInfo{isEngineCommand: true}, "", true},
		{commandInfo{isEngineCommand: true, noColor: true}, "", false},
		{commandInfo{isEngineCommand: true}, "1", false},
		{commandInfo{}, "", false},
	}
	for _, test := range tests {
		t.Setenv("NO_COLOR", test.noColor)
		var output bytes.Buffer
		opened(t, &output, test.task).applyAcceptRulesAndPublishReport(resultWith(finding.Warning), 0)
		if got := strings.Contains(output.String(), "\x1b["); got != test.want {
			t.Errorf("%+v: %q", test, &output)
		}
	}
}

func TestReportCommand(t *testing.T) {
	t.Setenv("GITHUB_ACTIONS", "")
	t.Chdir(t.TempDir())
	const stored = `{"format_version": "1", "verified": 2, "unverified": [],
		"findings": [{"kind": "changed", "severity": "error", "fingerprint": "f", "summary": "lost"}]}`
	if err := errors.Join(
		os.MkdirAll("in/deep", 0o755), os.Mkdir("empty", 0o755), os.WriteFile("log.txt", []byte("text"), 0o644),
		os.WriteFile("in/a.json", []byte(stored), 0o644), os.WriteFile("in/deep/b.json", []byte("\ufeff"+stored), 0o644),
	); err != nil {
		t.Fatal(err)
	}
	tests := []struct {
		line, want string
		status     int
	}{
		{"report in ./in/a.json", "2 errors in 2 runs; 4 resources verified", 3},
		{"--fail-on never report -", "1 error in 1 run", 0},
		{"report in --write-baseline baseline.json", "no findings in 2 runs; 4 resources verified; 2 findings accepted", 0},
		{"report in --baseline baseline.json", "2 findings accepted", 0},
		{"report in --write-baseline log.txt", "log.txt is not a baseline", 1},
		{"report log.txt", "log.txt is not a JSON report: it is not JSON: line 1", 1},
		{"report empty", "empty holds no .json report", 1},
		{"report missing.json", "missing.json: no such file", 1},
		{"report", "needs at least one JSON report", 1},
		{"report in --report {unit}.json", "{unit} is not one of", 1},
		{"report in -notes", "unknown option -notes: did you mean --notes?", 1},
		{"-chdir=in report a.json", "-chdir=in is an option of the engine", 1},
		{"--report", "needs an argument", 1},
	}
	for _, test := range tests {
		var output bytes.Buffer
		status := Run(strings.Fields("tfwitness "+test.line), strings.NewReader(stored), &output, &output)
		if status != test.status || !strings.Contains(output.String(), test.want) {
			t.Errorf("%s: status %d after:\n%s", test.line, status, &output)
		}
	}
}

func TestEachKindHasItsPage(t *testing.T) {
	for _, kind := range finding.Kinds() {
		_, page, _ := strings.Cut(kind.DocumentationURL(), "/main/")
		if _, err := os.Stat(filepath.Join("..", "..", page)); err != nil {
			t.Error(err)
		}
	}
}

// Its init builds a table for tens of milliseconds, which every command that is passed through would pay.
func TestRunewidthIsNotLinked(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !bytes.Contains(packages, []byte("spf13/cobra")) || bytes.Contains(packages, []byte("go-runewidth")) {
		t.Errorf("%v:\n%s", err, packages)
	}
}

func TestProbeWaitsFollowTheSettleTime(t *testing.T) {
	tests := map[string]struct {
		flag, variable, file string
		short, long          time.Duration
	}{
		"unset":                {short: 2 * time.Second, long: 15 * time.Second},
		"a long flag":          {flag: "1m", short: 2 * time.Second, long: time.Minute},
		"the default of apply": {flag: "20s", short: 2 * time.Second, long: 20 * time.Second},
		"a short variable":     {variable: "500ms", short: 500 * time.Millisecond, long: 500 * time.Millisecond},
		"a key of zero":        {file: `settle_time = "0s"`},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Setenv("TFWITNESS_SETTLE_TIME", test.variable)
			file := filepath.Join(t.TempDir(), "settings.hcl")
			if err := os.WriteFile(file, []byte(test.file), 0o600); err != nil {
				t.Fatal(err)
			}
			options := []string{"--config", file}
			if test.flag != "" {
				options = append(options, "--settle-time", test.flag)
			}
			short, long := probeWaitTimesAfterWrite(opened(t, io.Discard, commandInfo{command: probeCommand}, options...).settings)
			if short != test.short || long != test.long {
				t.Errorf("the waits are %v and %v, want %v and %v", short, long, test.short, test.long)
			}
		})
	}
}
