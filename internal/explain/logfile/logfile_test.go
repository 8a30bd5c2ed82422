package logfile

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
)

func entries(t testing.TB, log io.Reader) []string {
	t.Helper()
	var all []string
	if err := Read(log, func(e *Entry) { all = append(all, fmt.Sprintf("%d %s %.20q %v", e.Line, e.Level, e.Text, e.Cut)) }); err != nil {
		t.Fatal(err)
	}
	return all
}

func TestLongLinesAndEntriesAreCut(t *testing.T) {
	const head = "2020/02/21 17:02:17 [WARN] "
	log := head + "long" + strings.Repeat("x", 2*MaxEntry) + "\r\n" +
		head + "tall" + strings.Repeat("\n"+strings.Repeat("y", 1<<20), 5) + "\n" +
		head + "next\r\n\r\n  more"
	want := []string{`1 WARN "longxxxxxxxxxxxxxxxx" true`, `2 WARN "tall\nyyyyyyyyyyyyyyy" true`, `8 WARN "next\n\n  more" false`}
	if diff := cmp.Diff(want, entries(t, strings.NewReader(log))); diff != "" {
		t.Error(diff)
	}
}

func FuzzEntriesDoNotDependOnHowTheLogArrives(f *testing.F) {
	f.Add("x\r\n[10:00] 2026-03-01T10:00:00.000Z [INFO]  a\r[10:01] b\n\n{\"@level\":\"warn\",\"@message\":\"c\"}\r\n")
	f.Fuzz(func(t *testing.T, log string) {
		if diff := cmp.Diff(entries(t, strings.NewReader(log)), entries(t, iotest.OneByteReader(strings.NewReader(log)))); diff != "" {
			t.Error(diff)
		}
		ParseKeyValuePairs(log)
	})
}

func TestSplitMessage(t *testing.T) {
	for name, test := range map[string]struct{ text, message, fields string }{
		"bare and quoted values": {`Sent: a=1 b="x \"y\"" timestamp=t`, "Sent", `map[a:[1] b:[x "y"] timestamp:[t]]`},
		"a list":                 {`Sent: a=["x y", z] timestamp=t`, "Sent", "map[a:[x y z] timestamp:[t]]"},
		"barred lines":           {"Sent:\n  a=\n  | x\\r\n  | \\ty\n   timestamp=t", "Sent", "map[a:[x\ny\n] timestamp:[t]]"},
		"a header like a pair":   {"GET /\nCookie: a=b\nHost: h\n: c=1 timestamp=t", "GET /\nCookie: a=b\nHost: h\n", "map[c:[1] timestamp:[t]]"},
		"other output after it":  {"Sent: timestamp=t\na.b: Creating...", "Sent", "map[timestamp:[t]]"},
		"a stray word":           {"Sent: a=1 stray b=2", "Sent", "map[a:[1] b:[2]]"},
		"no pairs":               {"Sent: nothing", "Sent: nothing", "map[]"},
	} {
		if message, fields := SplitMessageFromKeyValuePairs(test.text); message != test.message || fmt.Sprint(fields) != test.fields {
			t.Errorf("%s: got %q and %q", name, message, fields)
		}
	}
}

func TestEntriesAsPeopleHaveThem(t *testing.T) {
	const want = `1 WARN "a\n  b" false`
	for name, log := range map[string]string{
		"colour":      "\x1b[33m2026-03-01T10:00:00.000Z [WARN] a\x1b[0m\n  b",
		"a CI prefix": "10:00:01 job: 2026-03-01T10:00:00.000Z [WARN] a\n10:00:02 job:   b",
		"a web page":  "[WARN] a\n\u00a0\u00a0b",
		"JSON":        `{"@level":"warn","@message":"a\n  b"}`,
	} {
		if got := entries(t, strings.NewReader(log)); len(got) != 1 || got[0] != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
