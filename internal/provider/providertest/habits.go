package providertest

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// Stores returns a Resource.Store for an API that keeps its own values for some arguments, given
// as an object such as `{ size = 8 }`.
func Stores(source string) func(old, written cty.Value) cty.Value {
	return func(_, written cty.Value) cty.Value {
		for name, value := range Value(source).AsValueMap() {
			written = With(written, name, value)
		}
		return written
	}
}

// IgnoresUpdates is a Resource.Store for an API that keeps what it was first given.
func IgnoresUpdates(old, written cty.Value) cty.Value {
	if old.IsNull() {
		return written
	}
	return old
}

// KeepsWhenEmpty returns a Resource.Plan that takes an empty argument to mean no change, as the
// older SDK does for one that is optional and computed.
func KeepsWhenEmpty(name string) func(prior, proposed cty.Value) cty.Value {
	return func(prior, proposed cty.Value) cty.Value {
		if prior.IsNull() || !compare.IsEmpty(proposed.GetAttr(name)) {
			return proposed
		}
		return With(proposed, name, prior.GetAttr(name))
	}
}
