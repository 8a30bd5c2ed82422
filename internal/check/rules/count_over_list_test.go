package rules_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

func TestCountOverList(t *testing.T) {
	names := variable("names", "list(string)", "[]\nnullable = false")
	found := []string{"note unstable-address test_server.a note with names"}
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"an index":             {Source: names + server("a", "count = length(var.names)\nnote = var.names[count.index]"), Want: found, NoNotes: true},
		"element":              {Source: names + server("a", "count = length(var.names)\nnote = element(var.names, count.index)"), Want: found, NoNotes: true},
		"for_each":             {Source: names + server("a", "for_each = toset(var.names)\nnote = each.key"), NoNotes: true},
		"only the index":       {Source: names + server("a", "count = length(var.names)\nsize = count.index"), NoNotes: true},
		"at most one instance": {Source: names + server("a", "count = length(var.names) > 0 ? 1 : 0\nnote = var.names[count.index]"), NoNotes: true},
	})
}
