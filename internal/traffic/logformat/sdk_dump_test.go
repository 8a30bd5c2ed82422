package logformat_test

import (
	"fmt"
	"strings"
	"testing"
)

func sdkDumpText(id, dump string) string {
	part := "REQUEST"
	if strings.HasPrefix(dump, "HTTP/") {
		part = "RESPONSE"
	}
	return fmt.Sprintf("%s Acme API Details:\n---[ %s ]---\n%s\n%s", id, part, dump, strings.Repeat("-", 53))
}

func sdkDump(id, dump string) string { return "[DEBUG] " + sdkDumpText(id, dump) + "\n" }

func TestSDKDump(t *testing.T) {
	const a, b = "[aaaaaaaa-0000-0000-0000-000000000000]", "[bbbbbbbb-0000-0000-0000-000000000000]"
	checkSamples(t, nil, map[string]sample{
		"paired by id":    {sdkDump(a, put) + sdkDump(b, get) + sdkDump(b, getReply) + sdkDump(a, putReply), []string{wantGet, wantPut}},
		"inside an entry": {structured(sdkDumpText("", put), nil) + structured(sdkDumpText("", putReply), nil), []string{wantPut}},
		"bodies left out": {
			sdkDump(a, "PUT /a HTTP/1.1\nContent-Length: 7\n\n") + sdkDump(a, "HTTP/2.0 200 OK\nContent-Type: application/json\n\n"), []string{"PUT /a … -> 200 …"},
		},
		"no content":      {sdkDump(a, "HTTP/2.0 204 No Content\nContent-Type: application/json\n\n"), []string{"-> 204"}},
		"no closing line": {"[DEBUG] Acme API Details:\n---[ REQUEST ]---\n" + put, []string{`PUT /a {"n":1}… -> 0`}},
	})
}
