package engine_test

import (
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

func TestStateIdentity(t *testing.T) {
	type run struct{ backend, state, line, env string }
	s3 := func(config string) string {
		return `{"backend": {"type": "s3", "config": {"bucket": "b", ` + config + `}}}`
	}
	const pg = `{"backend": {"type": "pg", "config": {"conn_str": null}}}`
	for name, test := range map[string]struct {
		a, b run
		same bool
	}{
		"another checkout of a local state": {run{state: "one"}, run{state: "one"}, true},
		"new credentials":                   {run{backend: s3(`"key": "k", "token": "1"`)}, run{backend: s3(`"key": "k", "token": "2"`)}, true},
		"a new password in an address":      {run{backend: pg, env: "PG_CONN_STR=postgres://u:1@db/a"}, run{backend: pg, env: "PG_CONN_STR=postgres://u:2@db/a"}, true},

		"another lineage":           {run{state: "one"}, run{state: "two"}, false},
		"another -state":            {run{line: "-state=a"}, run{line: "-state=b"}, false},
		"another workspace":         {run{backend: s3(`"key": "k"`)}, run{backend: s3(`"key": "k"`), env: "TF_WORKSPACE=blue"}, false},
		"another key":               {run{backend: s3(`"key": "k"`)}, run{backend: s3(`"key": "l"`)}, false},
		"another place by variable": {run{backend: pg, env: "PG_CONN_STR=postgres://db/a"}, run{backend: pg, env: "PG_CONN_STR=postgres://db/b"}, false},
	} {
		identity := func(r run) string {
			root := tree(t, map[string]string{".terraform/terraform.tfstate": r.backend, "terraform.tfstate": `{"serial": 1, "lineage": "` + r.state + `"}`})
			return engine.Parse(strings.Fields("apply "+r.line), strings.Fields(r.env), root).TextIdentifyingState("app")
		}
		if a, b := identity(test.a), identity(test.b); a == b != test.same {
			t.Errorf("%s: got %q and %q", name, a, b)
		}
	}
}
