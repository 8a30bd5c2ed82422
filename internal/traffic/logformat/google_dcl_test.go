package logformat_test

import (
	"strings"
	"testing"
)

func TestGoogleDCL(t *testing.T) {
	entry := func(part, id, dump string) string {
		upper := strings.ToUpper(part)
		return plain(
			"[DEBUG][DCL INFO] [RequestID:r]  Google API " + part + ": (id " + id + ") \n-----------[" + upper + "]----------\n" + dump + "\n-------[END " + upper + "]--------",
		)
	}
	checkSamplesOfProvider(t, "google", nil, map[string]sample{
		"paired by id": {
			entry("Request", "aaaaa", put) + entry("Request", "bbbbb", get) + entry("Response", "aaaaa", putReply) + entry("Response", "bbbbb", getReply),
			[]string{wantPut, wantGet},
		},
	})
}
