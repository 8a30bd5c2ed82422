package tap_test

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/tap"
)

func TestTapEmitsLoggedAndPrinted(t *testing.T) {
	var got []string
	logTap := tap.OpenTFLogOutput(nil, io.Discard).NewProviderOutputReader("example.com/a/b", "program", func(e *traffic.HTTPExchange) {
		got = append(got, e.MethodWithPathOrOperation()+e.Response.Header.Get("Warning"))
	})
	const printed = "W0301 10:00:00.000000 7 warnings.go:70] careful"
	logTap.HandleStdoutLine([]byte(printed))
	logTap.HandleStderrLine([]byte(printed))
	logTap.HandleLogLine([]byte("GET /a HTTP/1.1"))
	logTap.Flush()
	if want := `299 - "careful", GET /a`; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestARequestOfAnEndedCallUnpairsNothing(t *testing.T) {
	var paired []string
	logTap := tap.OpenTFLogOutput(nil, io.Discard).NewProviderOutputReader("example.com/a/b", "program", func(e *traffic.HTTPExchange) {
		if e.Method != "" && e.Status != 0 {
			paired = append(paired, e.MethodWithPathOrOperation())
		}
	})
	before, after := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	logTap.RecordCallStart()()
	logTap.HandleLogLine([]byte(structured("debug", "PUT /lost HTTP/1.1", before)))
	defer logTap.RecordCallStart()()
	logTap.HandleLogLine([]byte(structured("debug", "GET /next HTTP/1.1", after)))
	logTap.HandleLogLine([]byte(structured("debug", "HTTP/1.1 200 OK", after)))
	if len(paired) != 1 || paired[0] != "GET /next" {
		t.Errorf("paired %q", paired)
	}
}
