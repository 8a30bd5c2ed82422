package planrule_test

import (
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/provider/providertest"
)

func TestEmptied(t *testing.T) {
	const found = "warning not-applied a account"
	set, empty := thing(`account = "ops"`), thing(`account = ""`)
	keeps := func(name string) providertest.FakeResourceType {
		return providertest.FakeResourceType{Plan: providertest.SimulatePlanKeepingPriorValueIfEmpty(name)}
	}
	chooses := providertest.FakeResourceType{
		Plan:  providertest.SimulatePlanKeepingPriorValueIfEmpty("account"),
		Store: providertest.SimulateAPIOverridingArguments(`{ account = "chosen" }`),
	}
	tell(t, map[string]story{
		"a string":           {keeps("account"), []string{"apply", set, "plan", empty}, found},
		"a list":             {keeps("ports"), []string{"apply", thing("ports = [1]"), "plan", thing("ports = []")}, "warning not-applied a ports"},
		"until it is mended": {keeps("account"), []string{"apply", set, "apply", empty, "apply", empty, "plan", empty}, found},
		"through another update": {
			keeps("account"),
			[]string{"apply", set, "apply", thing(`account = ""`, "size = 1"), "plan", thing(`account = ""`, "size = 1")},
			found,
		},
		"false, with no history": {
			keeps("enabled"),
			[]string{"bare", thing("enabled = true"), "plan", thing("enabled = false")},
			"warning not-applied a enabled",
		},
		"a note, with no history": {keeps("account"), []string{"bare", set, "plan", empty}, "note not-applied a account"},

		"empty from the start":   {chooses, []string{"apply", empty, "plan", empty}, ""},
		"the provider clears it": {providertest.FakeResourceType{}, []string{"apply", set, "plan", empty}, ""},
		"it was empty already":   {keeps("account"), []string{"apply", thing(), "plan", empty}, ""},
		"it is ignored":          {keeps("account"), []string{"apply", set, "plan", thing(`account = ""`, "lifecycle { ignore_changes = [account] }")}, ""},
	})
}

func TestRoundedInAPlan(t *testing.T) {
	plans := func(note string) providertest.FakeResourceType {
		return providertest.FakeResourceType{Plan: func(_, proposed cty.Value) cty.Value {
			return providertest.WithAttribute(proposed, "note", cty.StringVal(note))
		}}
	}
	written := []string{"apply", thing(`note = "{\"id\": 9007199254740993}"`)}
	tell(t, map[string]story{
		"rounded": {plans(`{"id":9007199254740992}`), written, "warning changed a note"},
		"tidied":  {plans(`{"id":9007199254740993}`), written, ""},
	})
}
