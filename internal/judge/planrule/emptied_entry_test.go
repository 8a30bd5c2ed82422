package planrule_test

import (
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/providertest"
)

// keepsPriorValue simulates a provider that never plans a change of the named argument.
func keepsPriorValue(name string) providertest.FakeResourceType {
	return providertest.FakeResourceType{Plan: func(prior, proposed cty.Value) cty.Value {
		if prior.IsNull() {
			return proposed
		}
		return providertest.WithAttribute(proposed, name, prior.GetAttr(name))
	}}
}

func TestEmptiedMapEntry(t *testing.T) {
	const found = `warning not-applied a tags["k"]`
	set, empty := thing(`tags = { k = "v", other = "x" }`), thing(`tags = { k = "", other = "x" }`)
	tell(t, map[string]story{
		"the old value is kept":  {keepsPriorValue("tags"), []string{"apply", set, "plan", empty}, found},
		"until it is mended":     {keepsPriorValue("tags"), []string{"apply", set, "apply", empty, "plan", empty}, found},
		"the provider clears it": {providertest.FakeResourceType{}, []string{"apply", set, "plan", empty}, ""},
		"empty from the start":   {keepsPriorValue("tags"), []string{"apply", empty, "plan", empty}, ""},
	})
}
