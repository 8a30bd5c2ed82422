package rules_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

func TestLateValue(t *testing.T) {
	tags := variable("tags", "map(string)", "{}")
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"a filter on a map's values": {
			Source: tags + server("a", "for_each = { for k, v in var.tags : k => v if v != null }"),
			Want:   []string{"warning eval-error test_server.a for_each with tags"}, Says: "unknown until the apply",
		},
		"a filter on its keys": {Source: tags + server("a", `for_each = { for k, v in var.tags : k => v if k != "Name" }`)},
		"an id as a switch": {
			Source: variable("subnet_id", "string", "null") + server("a", "count = var.subnet_id == null ? 1 : 0"),
			Want:   []string{"note eval-error test_server.a count with subnet_id"},
		},
		"ids as keys": {
			Source: variable("subnet_ids", "list(string)", "[]\nnullable = false") + server("a", "for_each = toset(var.subnet_ids)"),
			Want:   []string{"note eval-error test_server.a for_each with subnet_ids"},
		},
		"a password makes the whole map sensitive": {
			Source: variable("users", "map(object({ password = string }))", "{}") + server("a", "for_each = var.users != null ? var.users : {}\npassword = each.value.password"),
			Want:   []string{"warning eval-error test_server.a for_each with users"}, Says: "is sensitive",
		},
		"a password that stays in its entry": {
			Source: variable("users", "map(object({ password = string }))", "{}") + server("a", "for_each = tomap(var.users)\npassword = each.value.password"),
		},
	})
}
