package rules_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

func TestNumberWithoutUnit(t *testing.T) {
	bucket := func(typeName, argument string) string {
		return variable("wait", typeName, "null") + "resource \"test_bucket\" \"b\" { " + argument + " }"
	}
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"a number":                 {Source: bucket("number", "backoff = var.wait"), Want: []string{"warning invalid-value test_bucket.b backoff with wait"}},
		"a string":                 {Source: bucket("string", "backoff = var.wait")},
		"the module adds the unit": {Source: bucket("number", `backoff = "${coalesce(var.wait, 1)}s"`)},
		"the unit may be left out": {Source: bucket("number", "lease = var.wait")},
		"nothing speaks of a unit": {Source: bucket("number", "label = var.wait")},
	})
}
