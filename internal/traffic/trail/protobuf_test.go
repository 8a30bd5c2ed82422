package trail_test

import (
	"fmt"
	"testing"
)

// protobufString returns a string as field 3 of a protobuf message.
func protobufString(text string) string { return fmt.Sprintf("\x1a%c%s", len(text), text) }

func TestFollowThroughProtobuf(t *testing.T) {
	bare := "k8s\x00" + protobufString("mail")
	withRegion := bare + protobufString("far-north")
	exchanges := func(request, response string) []string {
		return []string{"POST /things " + request + " -> " + response, reread, "GET /things/mail -> " + response}
	}
	for name, test := range map[string]struct {
		path, stored string
		exchanges    []string
		want         string
	}{
		"a string is not sent":       {"region", "", exchanges(bare, bare), "absent absent provider"},
		"the API drops a string":     {"region", "", exchanges(withRegion, bare), "same absent api"},
		"the provider drops it":      {"region", "", exchanges(withRegion, withRegion), "same same provider"},
		"a switch cannot be read":    {"use_tls", "true", exchanges(bare, bare), "- - -"},
		"a number cannot be read":    {"max_size", "30", exchanges(bare, bare), "- - -"},
		"a duration may be a number": {"ttl", "", exchanges(bare, bare), "- - -"},
	} {
		if got := newRun(t, test.exchanges).follow(t, test.path, test.stored); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
