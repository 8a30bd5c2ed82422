package rules_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

func TestSwappedKeys(t *testing.T) {
	keep := variable("keep", "map(number)", "{}")
	backup := func(days, copies string) string {
		return "backup {\ndays = lookup(var.keep, \"" + days + "\", null)\ncopies = lookup(var.keep, \"" + copies + "\", null)\n}"
	}
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"two keys": {Source: keep + server("a", backup("copies", "days")), Want: []string{"warning input-ignored test_server.a backup.days with keep"}},
		"two variables with a prefix": {
			Source: variable("keep_days", "number", "1") + variable("keep_copies", "number", "1") + server("a", "backup {\ndays = var.keep_copies\ncopies = var.keep_days\n}"),
			Want:   []string{"warning input-ignored test_server.a backup.days with keep_copies"},
		},
		"a copied line": {
			Source: variable("it", "any", "{}") + server("a",
				"size = try(var.it.size, null)\nnote = try(var.it.note, null)\npool_id = try(var.it.pool_id, null)\nsubnet_id = try(var.it.pool_id, null)"),
			Want: []string{"warning input-ignored test_server.a subnet_id with it"},
		},
		"each its own":        {Source: keep + server("a", backup("days", "copies"))},
		"a deliberate mirror": {Source: keep + server("a", backup("days", "copies")) + server("b", backup("copies", "days"))},
	})
}
