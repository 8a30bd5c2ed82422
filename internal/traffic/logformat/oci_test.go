package logformat_test

import "testing"

func TestOCI(t *testing.T) {
	const prefix = "DEBUG 2026/03/01 10:00:00.000001 client.go:790: "
	exchange := prefix + "Dump Request " + put + "\n" + prefix + "Dump Response " + putReply + "\n"
	checkSamplesOfProvider(t, "oci", nil, map[string]sample{
		"an exchange":               {exchange, []string{wantPut}},
		"another entry ends a body": {exchange + "VERBOSE 2026/03/01 10:00:00.000002 http.go:12: Unmarshaling from body\n", []string{wantPut}},
	})
	checkSamplesOfProvider(t, "acme", nil, map[string]sample{"another provider": {exchange, nil}})
}
