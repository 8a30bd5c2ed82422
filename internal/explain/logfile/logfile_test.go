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
		Fields(log)
	})
}
