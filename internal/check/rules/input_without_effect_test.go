package rules_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

func TestInputWithoutEffect(t *testing.T) {
	const image = "data \"test_image\" \"a\" { count = var.image == null ? 1 : 0 }"
	notes := variable("own", "object({ note = optional(string, \"a\") })", "{}") + variable("shared", "string", "null")
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"a try hides the failure of the other argument": {
			Source: variable("image", "string", "null") + image + server("a", "note = try(coalesce(var.image, data.test_image.a[0].id), null)"),
			Want:   []string{"warning input-ignored test_server.a note with image"},
		},
		"the same, mended": {Source: variable("image", "string", "null") + image + server("a", "note = coalesce(var.image, one(data.test_image.a[*].id))")},
		"a guard that is always true": {
			Source: notes + server("a", "note = var.own.note != null ? var.own.note : var.shared"),
			Want:   []string{"warning input-ignored test_server.a note with shared"},
		},
		"another resource gets it": {Source: notes + server("a", "note = var.own.note != null ? var.own.note : var.shared") + server("b", "note = var.shared")},
		"three switches let it through": {
			Source: variable("a", "bool", "false") + variable("b", "bool", "false") + variable("c", "bool", "false") + variable("note", "string", "null") +
				server("a", "note = var.a && var.b && var.c ? var.note : null"),
		},
		"a guard on a key": {
			Source: variable("all", "map(string)", "{}") + server("a", dynamic("rule", "var.all", `action = rule.key == "action" ? rule.value : null`)),
		},
		"a guard that no value of ours passes": {
			Source: variable("key", "string", `"a"`) + variable("note", "string", "null") + server("a", `note = md5(var.key) == "0" ? var.note : null`),
		},
	})
}
