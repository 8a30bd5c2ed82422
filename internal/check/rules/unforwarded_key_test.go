package rules_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

func TestUnforwardedKey(t *testing.T) {
	module := func(forwarded ...string) string {
		source := variable("all", "any", "{}") + "module \"m\" {\nsource = \"./m\"\nfor_each = var.all\n"
		for _, name := range forwarded {
			source += name + " = try(each.value." + name + ", null)\n"
		}
		source += "}\noutput \"all\" { value = module.m }\n-- m/main.tf --\n"
		for _, name := range []string{"a", "b", "c", "d", "e"} {
			source += variable(name, "string", "null")
		}
		return source
	}
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"all but one":         {Source: module("a", "b", "c", "d"), Want: []string{"warning input-ignored module.m e with all"}},
		"all":                 {Source: module("a", "b", "c", "d", "e")},
		"a choice of options": {Source: module("a", "b", "c")},
	})
}
