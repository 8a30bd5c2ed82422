package providertest

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// SimulateAPIOverridingArguments returns a function for FakeResourceType.Store. It simulates an API that ignores what
// is written for some arguments, and stores fixed values instead. overridesHCL gives those values, such
// as `{ size = 8 }`.
func SimulateAPIOverridingArguments(overridesHCL string) func(old, written cty.Value) cty.Value {
	return func(_, written cty.Value) cty.Value {
		for name, value := range ValueFromHCL(overridesHCL).AsValueMap() {
			written = WithAttribute(written, name, value)
		}
		return written
	}
}

// SimulateAPIIgnoringUpdates is a function for FakeResourceType.Store. It simulates an API that keeps an object as it
// was created, and silently ignores every update.
func SimulateAPIIgnoringUpdates(old, written cty.Value) cty.Value {
	if old.IsNull() {
		return written
	}
	return old
}

// SimulatePlanKeepingPriorValueIfEmpty returns a function for FakeResourceType.Plan. The function makes the fake
// provider plan to keep the named argument's old value whenever the new value is empty. Providers built on the legacy
// plugin SDK do that for an argument that is both optional and computed.
func SimulatePlanKeepingPriorValueIfEmpty(argumentName string) func(prior, proposed cty.Value) cty.Value {
	return func(prior, proposed cty.Value) cty.Value {
		if prior.IsNull() || !compare.IsNullOrZeroValue(proposed.GetAttr(argumentName)) {
			return proposed
		}
		return WithAttribute(proposed, argumentName, prior.GetAttr(argumentName))
	}
}
