package planrule

import (
	"testing"

	"github.com/zclconf/go-cty/cty"
)

func TestRounded(t *testing.T) {
	for name, test := range map[string]struct {
		written, planned cty.Value
		want             bool
	}{
		"inside JSON":      {cty.StringVal(`{"a": [9007199254740993]}`), cty.StringVal(`{"a":[9007199254740992]}`), true},
		"as an exponent":   {cty.StringVal(`{"a": 123456789012345678901234}`), cty.StringVal(`{"a":1.2345678901234568e+23}`), true},
		"bare":             {cty.NumberIntVal(9007199254740993), cty.NumberIntVal(9007199254740992), true},
		"only tidied":      {cty.StringVal(`{"b": 1, "a": 9007199254740992}`), cty.StringVal(`{"a":9007199254740992,"b":1}`), false},
		"a long fraction":  {cty.StringVal(`{"a": 0.33333333333333333333333}`), cty.StringVal(`{"a":0.3333333333333333}`), false},
		"a sorted list":    {cty.StringVal(`[9007199254740993, 1]`), cty.StringVal(`[1,9007199254740993]`), false},
		"stored as a hash": {cty.StringVal(`{"a": 9007199254740993}`), cty.StringVal("5d41402abc4b"), false},
		"not planned yet":  {cty.StringVal(`{"a": 9007199254740993}`), cty.UnknownVal(cty.String), false},
	} {
		if got := mayHoldIntegerTooLargeForFloat64(test.written) && isLargeIntegerRoundedInPlan(test.written, test.planned); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
