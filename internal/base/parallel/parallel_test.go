package parallel_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/base/parallel"
)

func TestEachKeepsGoingAfterAPanicAndDoesNotQuoteIt(t *testing.T) {
	errs := parallel.ForEach(1, []string{"a secret", ""}, func(item string) error {
		if item != "" {
			panic(item)
		}
		return errors.ErrUnsupported
	})
	if !errors.Is(errs[0], parallel.ErrPanic) || strings.Contains(errs[0].Error(), "secret") || !errors.Is(errs[1], errors.ErrUnsupported) {
		t.Errorf("got %v", errs)
	}
}
