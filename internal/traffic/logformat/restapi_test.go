package logformat_test

import "testing"

func TestRestAPI(t *testing.T) {
	request := structured("Sending request", fields{"method": "PUT", "fullURI": "https://api.example.test/a?v=1", "data": `{"n":1}`})
	checkSamplesOfProvider(t, "restapi", nil, map[string]sample{
		"requests without responses": {request + request, []string{`PUT /a {"n":1} -> 0`, `PUT /a {"n":1} -> 0`}},
		"an entry without the data":  {structured("Sending request", fields{"method": "PUT"}), nil},
	})
	checkSamplesOfProvider(t, "acme", nil, map[string]sample{"another provider": {request, nil}})
}
