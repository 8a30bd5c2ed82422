package environ_test

import (
	"slices"
	"testing"

	"github.com/tfwitness/tfwitness/internal/base/environ"
)

func TestLookup(t *testing.T) {
	env := environ.Environ{"A=first", "EMPTY=", "A=last", "EQUALS=a=b"}
	for name, want := range map[string]struct {
		value string
		set   bool
	}{"A": {"last", true}, "EMPTY": {"", true}, "EQUALS": {"a=b", true}, "E": {"", false}} {
		if value, set := env.Lookup(name); value != want.value || set != want.set {
			t.Errorf("%s is %q, %v", name, value, set)
		}
	}
}

func TestEditsLeaveTheOriginalAlone(t *testing.T) {
	env := environ.Environ{"A=1", "B=2", "A=3"}
	if got := env.WithVariables("A=4").WithoutVariables("B"); !slices.Equal(got, environ.Environ{"A=4"}) {
		t.Errorf("got %v", got)
	}
	if !slices.Equal(env, environ.Environ{"A=1", "B=2", "A=3"}) {
		t.Errorf("the original is now %v", env)
	}
}
