package probe

import (
	"testing"
	"time"
)

func TestEvenShareOfTime(t *testing.T) {
	for _, test := range []struct {
		types, parallelism, inSequence int
		want                           time.Duration
	}{{1, 4, 1, 12}, {4, 4, 1, 12}, {5, 4, 1, 6}, {6, 1, 1, 2}, {3, 4, 3, 4}} {
		if got := evenShareOfTime(12, test.types, test.parallelism, test.inSequence); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}
