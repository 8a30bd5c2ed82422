package trail_test

import (
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

func TestFindCreateThatLacksValue(t *testing.T) {
	for name, test := range map[string]struct {
		path, request string
		isUnsent      bool
	}{
		"it is in no request":           {"region", `{"name": "mail"}`, true},
		"it is sent":                    {"region", `{"name": "mail", "x": "far-north"}`, false},
		"it is sent in base64":          {"region", `{"name": "mail", "x": "ZmFyLW5vcnRo"}`, false},
		"a field may hold its hash":     {"region", `{"name": "mail", "regionHash": "9f86"}`, false},
		"a field may hold a ciphertext": {"region", `{"name": "mail", "x": "` + strings.Repeat("q", 120) + `"}`, false},
		"a field is too short for one":  {"region", `{"name": "mail", "x": "` + strings.Repeat("q", 119) + `"}`, true},
		"the request was cut":           {"region", `{"name": "mail"…`, false},
		"it is too common to look for":  {"max_size", `{"name": "mail"}`, false},
	} {
		r := newRun(t, []string{"POST /things " + test.request + " -> {}"})
		path := pathOf(test.path)
		if create := r.tracer().FindCreateThatLacksValue(r.call, r.config, path, compare.ValueAtPath(r.config, path)); (create != nil) != test.isUnsent {
			t.Errorf("%s: got %v", name, create)
		}
	}
}
