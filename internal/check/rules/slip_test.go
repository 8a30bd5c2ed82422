package rules

import "testing"

func TestOnlyALongNameHasSlips(t *testing.T) {
	for _, test := range []struct {
		key, name string
		want      bool
	}{
		{"regoin", "region", true},
		{"lable", "label", false},
	} {
		if got := differsByTypo(test.key, test.name); got != test.want {
			t.Errorf("%s for %s: got %v", test.key, test.name, got)
		}
	}
}
