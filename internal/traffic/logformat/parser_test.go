package logformat_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/logformat"
)

// sample is a provider's standard error, with the summaries of the exchanges in it.
type sample struct {
	log  string
	want []string
}

// summary gives "NAME REQUEST -> STATUS WARNING RESPONSE". A body that was not seen whole ends in "…".
func summary(e *traffic.HTTPExchange) string {
	text := func(m traffic.HTTPMessage) string {
		if m.Partial {
			return string(m.Body) + "…"
		}
		return string(m.Body)
	}
	line := fmt.Sprint(
		e.MethodWithPathOrOperation(),
		" ",
		text(e.Request),
		" -> ",
		e.Status,
		" ",
		strings.Join(e.Response.Header["Warning"], ","),
		" ",
		text(e.Response),
	)
	return strings.Join(strings.Fields(line), " ")
}

// parse gives line n the time of second n.
func parse(log string, calls logformat.CountRunningProviderCallsFunc) []*traffic.HTTPExchange {
	return parseAs("acme", log, calls)
}

// parseAs reads the log of a provider of that type.
func parseAs(providerType, log string, calls logformat.CountRunningProviderCallsFunc) []*traffic.HTTPExchange {
	var exchanges []*traffic.HTTPExchange
	parser := logformat.NewParser(providerType, func(e *traffic.HTTPExchange) { exchanges = append(exchanges, e) }, calls)
	for i, line := range strings.Split(log, "\n") {
		parser.AddLine([]byte(strings.TrimSuffix(line, "\r")), logformat.EntryPosition{Time: time.Unix(int64(i), 0)})
	}
	parser.Flush()
	return exchanges
}

func checkSamples(t *testing.T, calls logformat.CountRunningProviderCallsFunc, samples map[string]sample) {
	t.Helper()
	checkSamplesOfProvider(t, "acme", calls, samples)
}

func checkSamplesOfProvider(t *testing.T, providerType string, calls logformat.CountRunningProviderCallsFunc, samples map[string]sample) {
	t.Helper()
	for name, test := range samples {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, e := range parseAs(providerType, test.log, calls) {
				got = append(got, summary(e))
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

type fields map[string]any

// structured returns an entry as hclog writes it.
func structured(message string, more fields) string {
	entry := fields{"@level": "debug", "@message": message}
	maps.Copy(entry, more)
	line, _ := json.Marshal(entry)
	return string(line) + "\n"
}

// plain returns an entry as Go's log package writes it.
func plain(message string) string { return "2026/03/01 10:00:00 " + message + "\n" }

const (
	put      = "PUT /a?v=1 HTTP/1.1\r\nHost: api.example.test\r\nContent-Length: 7\r\n\r\n{\"n\":1}"
	get      = "GET /b HTTP/1.1\r\nHost: api.example.test\r\n\r\n"
	putReply = "HTTP/2.0 201 Created\r\nWarning: careful\r\n\r\n{\"n\":2}"
	getReply = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n[]"

	wantPut = `PUT /a {"n":1} -> 201 careful {"n":2}`
	wantGet = `GET /b -> 200 []`
)

func TestEntries(t *testing.T) {
	checkSamples(t, nil, map[string]sample{
		"other entries in between": {
			plain("[INFO] starting") + plain("\n"+put) + structured("Received request", nil) + "[WARN] slow\nvery\n" + plain("\n"+putReply), []string{wantPut},
		},
		"a body that starts like an entry": {plain("\nHTTP/1.1 200 OK\n\n" + `{"@odata.context":"c"}`), []string{`-> 200 {"@odata.context":"c"}`}},
		"a batch holds no exchanges of its own": {
			plain("\nPOST /batch HTTP/1.1\nContent-Type: multipart/mixed\n\n--x\n\nGET /b HTTP/1.1"), []string{"POST /batch --x GET /b HTTP/1.1 -> 0"},
		},
		"broken JSON": {`{"@message":"HTTP Request Sent` + "\n", nil},
		"chunks":      {plain("\nHTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n7\n{\"a\": 1\n2\n2}\n0\n"), []string{`-> 200 {"a": 12}`}},
	})
}

func TestALongBodyIsCutAndSaysSo(t *testing.T) {
	for length, want := range map[int]bool{traffic.MaxBody: false, traffic.MaxBody + 1: true, 2 * traffic.MaxBody: true} {
		got := parse(plain("\nHTTP/1.1 200 OK\n\n"+strings.Repeat("x", length)), nil)[0].Response
		if got.Partial != want || len(got.Body) != traffic.MaxBody {
			t.Errorf("of %d bytes, %d are kept, and Partial is %t", length, len(got.Body), got.Partial)
		}
	}
}

func TestAnEntrysOwnTimeAndCallAreKept(t *testing.T) {
	e := parse(structured(put, fields{"@timestamp": "2026-03-01T10:00:00.5Z", "tf_resource_type": "a_b", "tf_rpc": "ReadResource", "tf_req_id": "7"}), nil)[0]
	if got := fmt.Sprint(e.Start.UTC(), " ", e.ResourceType, " ", e.RPC, " ", e.CallID); got != "2026-03-01 10:00:00.5 +0000 UTC a_b ReadResource 7" {
		t.Errorf("got %s", got)
	}
}

func FuzzParser(f *testing.F) {
	f.Add(sdkDump("", put) + sdkDump("", putReply))
	f.Add(structured("GET /a\n> * A: b\n< HTTP/1.1 200 OK\n< {}", nil) + structured("\n< HTTP/1.1 200 OK\n<\n\n{}", nil))
	f.Add(structured("HTTP Request Sent", fields{"http.method": "PUT", "http.request.body": "<?xml?><a>\n[truncated...]"}))
	f.Fuzz(func(t *testing.T, log string) {
		for _, e := range parse(log, nil) {
			// JSON can spell a byte that is not UTF-8 as three.
			if len(e.Response.Body)+len(e.Request.Body) > 3*len(log) {
				t.Errorf("an exchange is larger than the log: %+v", e)
			}
		}
	})
}
