package planrule_test

import (
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/providertest"
)

func TestRemoved(t *testing.T) {
	const found = "warning not-applied a account"
	set, plain := thing(`account = "ops"`), providertest.FakeResourceType{ForceNew: []string{"zone"}}
	defaultsToOps := providertest.FakeResourceType{Plan: func(_, proposed cty.Value) cty.Value {
		return providertest.WithAttribute(proposed, "account", cty.StringVal("ops"))
	}}
	other := "resource \"test_thing\" \"b\" { name = \"b\" }\n"
	tell(t, map[string]story{
		"in a plan":             {plain, []string{"apply", set, "plan", thing()}, found},
		"in an apply":           {plain, []string{"apply", set, "apply", thing()}, found},
		"beside another change": {plain, []string{"apply", set, "apply", thing("size = 1")}, found},
		"a block": {
			providertest.FakeResourceType{Plan: providertest.SimulatePlanKeepingPriorValueIfEmpty("rule")},
			[]string{"apply", thing("rule { port = 1 }"), "plan", thing()},
			"warning not-applied a rule",
		},
		"set by an apply that left it alone": {plain, []string{"bare", set, "apply", set, "plan", thing()}, found},
		"set by a saved plan that left it alone": {
			plain,
			[]string{"bare", set, "plan -out=saved", set + other, "apply saved", set + other, "plan", thing() + other},
			found,
		},
		"a plan came between": {plain, []string{"apply", set, "plan", set, "plan", thing()}, found},

		"no history": {plain, []string{"bare", set, "plan", thing()}, ""},
		"it was never set": {
			providertest.FakeResourceType{Store: providertest.SimulateAPIOverridingArguments(`{ account = "chosen" }`)},
			[]string{"apply", thing(), "plan", thing()},
			"",
		},
		"an apply has said so":     {plain, []string{"apply", set, "apply", thing(), "plan", thing()}, ""},
		"the provider clears it":   {plain, []string{"apply", thing(`note = "x"`), "plan", thing()}, ""},
		"it is the default":        {defaultsToOps, []string{"apply", set, "plan", thing()}, ""},
		"it is ignored":            {plain, []string{"apply", set, "plan", thing("lifecycle { ignore_changes = [account] }")}, ""},
		"it is replaced":           {plain, []string{"apply", set, "plan", thing(`zone = "b"`)}, ""},
		"it is replaced on demand": {plain, []string{"apply", set, "plan -replace=test_thing.a", thing()}, ""},
		"a new object of that id":  {plain, []string{"apply", set, "apply", "", "apply", thing(), "plan", thing()}, ""},
	})
}
