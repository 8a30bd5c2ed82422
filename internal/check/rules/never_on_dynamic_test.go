package rules_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

func TestNeverOnDynamic(t *testing.T) {
	module := func(groups string) string {
		return variable("it", "object({ days = optional(number), groups = "+groups+" })", "{}") +
			server("a", "note = jsonencode(var.it)\n"+dynamic("backup", "var.it.groups != null ? [] : [1]", "days = var.it.days"))
	}
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"a default replaces null": {Source: module("optional(list(string), [])"), Want: []string{"warning input-ignored test_server.a backup with it"}},
		"null gets through":       {Source: module("optional(list(string))")},
		"a precondition wants a companion": {
			Source: variable("on", "bool", "false") + variable("key", "string", `"a"`) + variable("days", "number", "1") +
				server("a", dynamic("backup", "var.on ? [1] : []", "days = var.days")+
					"\nlifecycle {\nprecondition {\ncondition = !var.on || md5(var.key) == \"0\"\nerror_message = \"No.\"\n}\n}"),
		},
	})
}
