package rules_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

func TestDeadRead(t *testing.T) {
	timing := variable("timing", "object({ days = optional(number) })", "{}")
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"the type drops the key, at two places": {
			Source: timing + server("a", "size = lookup(var.timing, \"day\", var.timing.days)") + server("b", "size = try(var.timing.day, 1)"),
			Want:   []string{"warning input-ignored test_server.a size with timing"}, Says: `Did you mean "days"?`,
		},
		"a map of strings has no nested object": {
			Source: variable("pool", "map(string)", "{}") + server("a", "size = try(var.pool.policy.size, 1)"),
			Want:   []string{"warning input-ignored test_server.a size"}, Says: "makes var.pool.policy a string",
		},
		"the iterator in place of its value": {
			Source: variable("rules", "list(map(number))", "[]") + server("a", dynamic("rule", "var.rules", `port = lookup(rule, "port", null)`)),
			Want:   []string{"warning input-ignored test_server.a rule.port with rules"}, Says: "An iterator has only key and value",
		},
		"a local value that leaves the key behind": {
			Source: variable("all", "list(any)", "[]") + "locals { all = [for one in var.all : { size = one.size }] }" +
				server("a", "count = length(local.all)\nsize = local.all[count.index].size\nnote = try(local.all[count.index].note, null)"),
			Want: []string{"warning input-ignored test_server.a note with all"},
		},
		"a list wrapped once too often": {
			Source: variable("it", "any", "{}") + server("a", dynamic("backup", "[try([var.it.backup], [])]", "days = try(backup.value.days, null)")),
			Want:   []string{"warning input-ignored test_server.a backup.days"},
		},
		"an attribute that the resource lacks": {
			Source: server("a", "count = 1") + `output "link" { value = try(test_server.a[0].link, null) }`,
			Want:   []string{"warning input-ignored output.link"},
		},
		"one of two merged objects has the key": {
			Source: timing + variable("more", "object({ size = optional(number) })", "{}") + server("a", "size = try(merge(var.timing, var.more).size, null)\nnote = var.timing.days"),
		},
		"any may have every key":          {Source: variable("it", "any", "{}") + server("a", "size = try(var.it.a.b, 1)")},
		"decoded text may have every key": {Source: variable("it", "string", `"{}"`) + server("a", "size = try(jsondecode(var.it).size, 1)")},
		"a table of constants":            {Source: "locals { sizes = { a = 1 } }" + server("a", `size = lookup(local.sizes, "b", 2)`)},
	})
}
