package tap_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tfwitness/tfwitness/internal/traffic"
	"github.com/tfwitness/tfwitness/internal/traffic/tap"
)

func dump(title, part, text string) string {
	return fmt.Sprintf("[DEBUG] %s API Details:\n---[ %s ]---\n%s\n%s\n", title, part, text, strings.Repeat("-", 53))
}

func request(title, path string) string {
	return dump(title, "REQUEST", "PUT "+path+" HTTP/1.1\nX-Token: t\n\n{\n \"a\": \"request-body\"\n}")
}

func response(title, body string) string {
	return dump(title, "RESPONSE", "HTTP/1.1 200 OK\nWarning: careful\n\n"+body)
}

const (
	uuidA = "[aaaaaaaa-0000-0000-0000-000000000000]"
	uuidB = "[bbbbbbbb-0000-0000-0000-000000000000]"
)

var logs = map[string]struct {
	text string
	want []string
}{
	"dumps paired by id": {
		request(uuidA, "/a") + request(uuidB, "/b") + response(uuidB, "second") + response(uuidA, "first"),
		[]string{"PUT /b 200 careful second", "PUT /a 200 careful first"},
	},
	"overlapping dumps without ids are not paired": {
		request("X", "/a") + request("X", "/b") + response("X", "one") + response("X", "two") + request("X", "/c") + response("X", "three"),
		[]string{"PUT /a 0  ", "PUT /b 0  ", " 200 careful one", " 200 careful two", "PUT /c 200 careful three"},
	},
	"chunks": {
		request("X", "/a") + dump("X", "RESPONSE", "HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n7\n{\"a\": 1\n2\n2}\n0\n"),
		[]string{`PUT /a 200  {"a": 12}`},
	},
	"a dump inside an entry": {
		fmt.Sprintf(`{"@level":"debug","@message":%q}`, response("X", "inside")), []string{" 200 careful inside"},
	},
	"the structured transport": {
		`{"@message":"Sending HTTP Request","tf_http_op_type":"request","tf_http_trans_id":"1","tf_http_req_method":"POST","tf_http_req_uri":"/a?b=c"}
{"@message":"Received HTTP Response","tf_http_op_type":"response","tf_http_trans_id":"1","tf_http_res_status_code":201,"Warning":["x","y"],"tf_http_res_body":"{}"}`,
		[]string{"POST /a 201 x,y {}"},
	},
	"aws": {
		`{"@message":"HTTP Request Sent","tf_req_id":"1","aws.operation":"CreateQueue","http.method":"POST","http.url":"http://127.0.0.1/"}
{"@message":"HTTP Response Received","tf_req_id":"1","aws.operation":"CreateQueue","http.status_code":200,"http.response.header.warning":"x","http.response.body":"<a/>"}`,
		[]string{"POST CreateQueue 200 x <a/>"},
	},
	"a request that got no response": {request("X", "/a") + "noise\n{\"@ broken HTTP Request\n", []string{"PUT /a 0  "}},
}

func parse(text string) []*traffic.Exchange {
	var exchanges []*traffic.Exchange
	parser := tap.NewParser(func(e *traffic.Exchange) { exchanges = append(exchanges, e) })
	for line := range strings.SplitSeq(text, "\n") {
		parser.Line([]byte(line), time.Time{})
	}
	parser.Flush()
	return exchanges
}

func TestParser(t *testing.T) {
	for name, test := range logs {
		var got []string
		for _, e := range parse(test.text) {
			got = append(got, fmt.Sprintf("%s %d %s %s", e.Name(), e.Status, strings.Join(e.Header["Warning"], ","), e.Body))
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func FuzzParser(f *testing.F) {
	for _, test := range logs {
		f.Add(test.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, e := range parse(text) {
			// JSON can spell a byte that is not UTF-8 as three.
			if len(e.Body)+len(e.RequestBody) > 3*len(text) {
				t.Errorf("an exchange is larger than the log: %+v", e)
			}
		}
	})
}
