package logformat_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/traffic/logformat"
)

func TestReadPrinted(t *testing.T) {
	for name, test := range map[string]struct{ line, want string }{
		"an older release": {`W0301 10:00:00.000000       7 warnings.go:70] "v1" is old`, `299 - "\"v1\" is old"`},
		"a newer release":  {`I0301 10:00:00.000000    1031 warnings.go:110] "Warning: unknown field \"a\"" logger="x"`, `299 - "unknown field \"a\""`},
		"another line":     {`I0301 10:00:00.000000    1031 request.go:700] Waited for 1s`, ""},
		"only the words":   {`see warnings.go:70] for more`, ""},
	} {
		got := ""
		if e, ok := logformat.ParseClientGoWarning(test.line, logformat.EntryPosition{}); ok {
			got = e.Response.Header.Get("Warning")
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
