package tap_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tfwitness/tfwitness/internal/traffic/tap"
)

func structured(level, message string, at time.Time) string {
	return `{"@level":"` + level + `","@message":"` + message + `","@timestamp":"` + at.Format("2006-01-02T15:04:05.000000Z07:00") + `"}`
}

// markers lists the words of a log that start with "m-", each with its entry's level.
func markers(log string) string {
	var found []string
	for _, match := range regexp.MustCompile(`(?m)^\S+ \[(\w+)\].*?m-(\w+)`).FindAllStringSubmatch(log, -1) {
		found = append(found, match[2]+":"+strings.ToLower(match[1]))
	}
	return strings.Join(found, " ")
}

func TestUserLogLevels(t *testing.T) {
	stderr := []string{
		structured("trace", "m-trace", time.Now()), structured("info", "m-info", time.Now()),
		"[ERROR] m-tagged", "2026/01/01 00:00:00 [TRACE] m-dated", `{"other": "m-object"}`,
		structured("error", "m-long"+strings.Repeat(" ", 64<<10), time.Now()), "panic: m-panic", "m-stack",
	}
	const (
		atInfo  = "info:info tagged:error panic:error stack:error"
		atDebug = "info:info tagged:error dated:debug object:debug long:debug panic:error stack:error"
	)
	for name, test := range map[string]struct{ env, want string }{
		"no log":                  {"", ""},
		"error":                   {"TF_LOG=error", "tagged:error panic:error stack:error"},
		"info":                    {"TF_LOG=INFO", atInfo + " printed:warn"},
		"debug":                   {"TF_LOG=debug", atDebug + " printed:warn"},
		"an unknown word":         {"TF_LOG=1", "trace:trace " + atDebug + " printed:warn"},
		"providers alone":         {"TF_LOG_PROVIDER=debug", atDebug},
		"the engine alone":        {"TF_LOG_CORE=debug", "printed:warn"},
		"providers' level wins":   {"TF_LOG=debug TF_LOG_PROVIDER=info", atInfo + " printed:warn"},
		"providers off":           {"TF_LOG=debug TF_LOG_PROVIDER=off", "printed:warn"},
		"TF_LOG wins over CORE":   {"TF_LOG=error TF_LOG_CORE=debug TF_LOG_PROVIDER=off", ""},
		"JSON only by the engine": {"TF_LOG_PROVIDER=json", "trace:trace " + atDebug},
	} {
		t.Run(name, func(t *testing.T) {
			var log bytes.Buffer
			logTap := tap.OpenTFLogOutput(strings.Fields(test.env), &log).NewProviderOutputReader("example.com/a/b", "program", nil)
			for _, line := range stderr {
				logTap.HandleLogLine([]byte(line))
			}
			logTap.HandleStdoutLine([]byte("m-printed"))
			if diff := cmp.Diff(test.want, markers(log.String())); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestUserLogAsJSONInAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	writeFile(t, path, "earlier\n")
	var stderr bytes.Buffer
	user := tap.OpenTFLogOutput([]string{"TF_LOG_CORE=json", "TF_LOG_PATH=" + path}, &stderr)
	user.NewProviderOutputReader("example.com/a/b", "program", nil).HandleStderrLine([]byte("printed "))
	user.Close()

	written, _ := os.ReadFile(path)
	var entry map[string]string
	if err := json.Unmarshal(bytes.TrimPrefix(written, []byte("earlier\n")), &entry); err != nil || stderr.Len() > 0 {
		t.Fatalf("%v: the file holds %q, and stderr %q", err, written, &stderr)
	}
	if entry["@message"] != "unexpected data" || entry["example.com/a/b:stderr"] != "printed" {
		t.Errorf("got %v", entry)
	}
}

func TestUserLogEndsWithTheEngine(t *testing.T) {
	before, after := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	for name, test := range map[string]struct {
		early string
		late  []string
		want  string
	}{
		"lines that waited in the pipe are kept": {
			early: structured("trace", "call", before),
			late:  []string{"m-waited", structured("debug", "m-stamped", before), structured("trace", "our call", after), "m-ours", structured("debug", "m-ours", after)},
			want:  "waited:debug stamped:debug",
		},
		"without the SDK's trace, reading time counts": {early: "m-early", late: []string{"m-ours"}, want: "early:debug"},
	} {
		t.Run(name, func(t *testing.T) {
			var log bytes.Buffer
			user := tap.OpenTFLogOutput([]string{"TF_LOG=debug"}, &log)
			logTap := user.NewProviderOutputReader("example.com/a/b", "program", nil)
			logTap.HandleLogLine([]byte(test.early))
			user.StopForwardingProviderLogs()
			for _, line := range test.late {
				logTap.HandleLogLine([]byte(line))
			}
			logTap.HandleStderrLine([]byte("m-printed"))
			if got := markers(log.String()); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
