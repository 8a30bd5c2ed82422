package logformat_test

import "testing"

func TestCloudflare(t *testing.T) {
	checkSamplesOfProvider(t, "cloudflare", nil, map[string]sample{
		"a write": {
			structured("\nPUT /a HTTP/1.1\n> authorization: [redacted]\n>\n\n{\"n\":1}\n\n", nil) + structured("\n< HTTP/2.0 201 Created\n< warning: careful\n<\n\n{\"n\":2}\n\n", nil),
			[]string{wantPut},
		},
		"a read of XML": {
			structured("\nGET /b HTTP/1.1\n> accept: */*", nil) + structured("\n< HTTP/2.0 200 OK\n<\n\n<a/>\n\n", nil), []string{"GET /b -> 200 <a/>"},
		},
	})
}
