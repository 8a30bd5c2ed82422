package rules_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

func TestMixedValues(t *testing.T) {
	inputs := variable("on", "bool", "false") + variable("extra", "any", "{}")
	const uneven = "var.on ? merge({ init = true }, var.extra) : var.extra"
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"results with different attributes": {
			Source: inputs + "locals { all = " + uneven + " }" + server("a", "note = jsonencode(local.all)"), Want: []string{"warning eval-error local.all with extra"},
		},
		"the conditional is inside merge": {
			Source: inputs + "locals { all = merge(var.on ? { init = true } : {}, var.extra) }" + server("a", "note = jsonencode(local.all)"),
		},
		"the input ends up in a map": {Source: inputs + server("a", "tags = "+uneven)},
	})
}
