package dryrun_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/probe/dryrun"
)

func TestRefuseResources(t *testing.T) {
	for state, refused := range map[string]bool{
		"":                  false,
		`{"resources": []}`: false,
		`{"resources": [{"mode": "data", "instances": [{}]}]}`:                      false,
		`{"resources": [{"mode": "managed", "instances": [{}]}]}`:                   true,
		`using v1.9` + "\n" + `{"resources":[{"mode":"managed","instances":[{}]}]}`: true,
		`{"resources": [`: true,
	} {
		if err := dryrun.RefuseResources([]byte(state)); (err != nil) != refused {
			t.Errorf("%q: %v", state, err)
		}
	}
}
