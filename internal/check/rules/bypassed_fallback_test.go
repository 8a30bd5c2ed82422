package rules_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

func TestBypassedFallback(t *testing.T) {
	disk := variable("disk", "object({ size = optional(number) })", "{}")
	found := []string{"warning input-ignored test_server.a size"}
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"try":    {Source: disk + server("a", "size = try(var.disk.size, 8)"), Want: found},
		"lookup": {Source: disk + server("a", `size = lookup(var.disk, "size", 8)`), Want: found},
		"the fallback is another input": {
			Source: disk + variable("least", "number", "8") + server("a", "size = try(var.disk.size, var.least)\nnote = var.least"), Want: found,
		},
		"a variable that is null by default": {Source: variable("size", "number", "null") + server("a", "size = try(var.size, 8)"), Want: found},
		"an empty fallback":                  {Source: disk + server("a", "size = try(var.disk.size, 0)"), Want: []string{"note input-ignored test_server.a size"}},
		"the fallback is null":               {Source: disk + server("a", "size = try(var.disk.size, null)")},
		"coalesce deals with the null":       {Source: disk + server("a", "size = coalesce(try(var.disk.size, 8), 8)")},
		"the attribute has a default":        {Source: variable("disk", "object({ size = optional(number, 8) })", "{}") + server("a", "size = try(var.disk.size, 8)")},
		"the attribute is required":          {Source: variable("disk", "object({ size = number })", "null") + server("a", "size = try(var.disk.size, 8)")},
		"the null breaks a required argument": {
			Source: variable("hosts", "map(object({ name = optional(string) }))", "{}") +
				"resource \"test_server\" \"a\" {\nfor_each = var.hosts\nname = try(each.value.name, each.key)\n}",
			Want: []string{"warning missing-required test_server.a name with hosts"},
		},
	})
}
