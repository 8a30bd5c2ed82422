package probe

import (
	"testing"
)

func TestCheckStateIsEmpty(t *testing.T) {
	for state, refused := range map[string]bool{
		"":                  false,
		`{"resources": []}`: false,
		`{"resources": [{"mode": "data", "instances": [{}]}]}`:                      false,
		`{"resources": [{"mode": "managed", "instances": [{}]}]}`:                   true,
		`using v1.9` + "\n" + `{"resources":[{"mode":"managed","instances":[{}]}]}`: true,
		`{"resources": [`: true,
	} {
		if err := checkStateIsEmpty([]byte(state)); (err != nil) != refused {
			t.Errorf("%q: %v", state, err)
		}
	}
}
