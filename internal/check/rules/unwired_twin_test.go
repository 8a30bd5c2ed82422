package rules_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

func TestUnwiredTwin(t *testing.T) {
	inputs := variable("loose", "bool", "false") + variable("size", "number", "null")
	strict := server("strict", "count = var.loose ? 0 : 1\ntier = \"hot\"\nsize = var.size")
	const isLoose = "count = var.loose ? 1 : 0\ntier = \"hot\"\n"
	call := func(name, arguments string) string {
		return "\nmodule \"" + name + "\" {\nsource = \"./m\"\nname = \"a\"\n" + arguments + "\n}\n"
	}
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"a resource": {Source: inputs + strict + server("loose", isLoose), Want: []string{"warning input-ignored test_server.loose size with loose,size"}},
		"a module call": {
			Source: inputs + call("strict", "count = var.loose ? 0 : 1\ntier = \"hot\"\nsize = var.size") + call("loose", isLoose) +
				"-- m/main.tf --\nvariable \"name\" {}\nvariable \"tier\" {}" + variable("size", "number", "null") + server("a", "size = var.size"),
			Want: []string{"warning input-ignored module.loose size with loose,size"},
		},
		"two of three arguments are the same": {
			Source: inputs + server("strict", "count = var.loose ? 0 : 1\ntier = \"hot\"\nnote = \"a\"\nsize = var.size") + server("loose", isLoose+`note = "b"`),
			Want:   []string{"warning input-ignored test_server.loose size with loose,size"},
		},
		"two of four arguments are the same": {
			Source: inputs + server("strict", "count = var.loose ? 0 : 1\ntier = \"hot\"\nnote = \"a\"\nsubnet_id = \"a\"\nsize = var.size") +
				server("loose", isLoose+"note = \"b\"\nsubnet_id = \"b\""),
		},
		"only the name is the same": {
			Source: inputs + server("strict", "count = var.loose ? 0 : 1\nsize = var.size") + server("loose", "count = var.loose ? 1 : 0"),
		},
		"the input is deprecated": {
			Source: variable("loose", "bool", "false") + variable("size", "number", "null\ndeprecated = \"Leave it out.\"") + strict + server("loose", isLoose),
		},
		"it ignores changes to the argument": {Source: inputs + strict + server("loose", isLoose+"lifecycle { ignore_changes = [size] }")},
		"it ignores changes to another one": {
			Source: inputs + strict + server("loose", isLoose+"lifecycle { ignore_changes = [tier] }"),
			Want:   []string{"warning input-ignored test_server.loose size with loose,size"},
		},
		"both get it":         {Source: inputs + strict + server("loose", isLoose+"size = var.size")},
		"they exist together": {Source: inputs + server("a", isLoose+"size = var.size") + server("b", isLoose)},
		"another resource takes it": {
			Source: inputs + strict + server("loose", isLoose) + server("extra", "count = var.loose ? 1 : 0\ntimeout = \"${coalesce(var.size, 1)}s\""),
		},
		"each has an input of its own": {Source: inputs + variable("note", "string", "null") + strict + server("loose", isLoose+"note = var.note")},
	})
}
