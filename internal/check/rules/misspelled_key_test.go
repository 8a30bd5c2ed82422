package rules_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

func TestMisspelledKey(t *testing.T) {
	module := func(key string) string {
		return variable("it", "any", "{}") + server("a", "size = try(var.it.size, null)\nnote = try(var.it.note, null)\nsubnet_id = try(var.it."+key+", null)")
	}
	found := []string{"warning input-ignored test_server.a subnet_id with it"}
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"a letter is missing":     {Source: module("subnetid"), Want: found},
		"two letters are swapped": {Source: module("subent_id"), Want: found},
		"the same name":           {Source: module("subnet_id")},
		"a plural":                {Source: module("subnet_ids")},
		"another name":            {Source: module("subnet")},
	})
}
