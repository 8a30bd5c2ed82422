package logformat_test

import "testing"

func TestDatabricks(t *testing.T) {
	checkSamplesOfProvider(t, "databricks", nil, map[string]sample{
		"an exchange": {
			structured("POST /jobs/create\n> {\n>   \"name\": \"a\"\n> }\n< HTTP/2.0 200 OK\n< {\n<   \"id\": 1\n< }", nil),
			[]string{`POST /jobs/create { "name": "a" } -> 200 { "id": 1 }`},
		},
		"with headers":     {structured("GET /jobs?name=a b\n> * Host: h\n< HTTP/1.1 200 OK\n< * Warning: careful", nil), []string{"GET /jobs -> 200 careful"}},
		"a string was cut": {structured("PUT /a\n> [\"x... (9 more bytes)\"]\n< HTTP/1.1 200 OK", nil), []string{`PUT /a ["x... (9 more bytes)"]… -> 200`}},
		"a failed request": {structured("GET /a\n< Error: malformed HTTP/2 frame", nil), nil},
	})
}
