package rules_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

func TestBlockPerKey(t *testing.T) {
	backup := variable("backup", "map(number)", "{}")
	const content = "days = lookup(var.backup, \"days\", null)\ncopies = lookup(var.backup, \"copies\", null)"
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"the map itself": {
			Source: backup + server("a", dynamic("backup", "var.backup", content)), Want: []string{"warning invalid-value test_server.a backup with backup"},
		},
		"the map in a list":             {Source: backup + server("a", dynamic("backup", "length(var.backup) > 0 ? [var.backup] : []", content))},
		"the module reads a single key": {Source: backup + server("a", dynamic("backup", "var.backup", `days = lookup(var.backup, "days", null)`))},
	})
}
