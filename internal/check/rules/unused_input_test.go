package rules_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

func TestUnusedInput(t *testing.T) {
	const both = "object({ size = optional(number), note = optional(string) })"
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"a variable": {Source: variable("size", "number", "1") + server("a", ""), Want: []string{"warning input-ignored var.size with size"}},
		"only its own validation and an unused local value read it": {
			Source: "variable \"on\" {\ndefault = true\nvalidation {\ncondition = var.on != null\nerror_message = \"${var.on}\"\n}\n}\nlocals { on = var.on }",
			Want:   []string{"warning input-ignored var.on with on"},
		},
		"an optional attribute": {
			Source: variable("it", both, "{}") + server("a", "size = var.it.size"),
			Want:   []string{"warning input-ignored var.it note with it"},
		},
		"a required attribute may mirror an output": {
			Source: variable("it", "object({ size = number, id = string })", "null") + server("a", "size = try(var.it.size, 1)"),
			Want:   []string{"note input-ignored var.it id with it"},
		},
		"the object is used whole":    {Source: variable("it", both, "{}") + server("a", "note = jsonencode(var.it)")},
		"it is said to be deprecated": {Source: "variable \"old\" {\ndescription = \"Deprecated.\"\ndefault = 1\n}"},
		"it is declared deprecated":   {Source: variable("old", "number", "1\ndeprecated = \"Leave it out.\"")},
		"a provider block uses it":    {Source: variable("it", "string", `"a"`) + `provider "test" { region = var.it }`},
		"a check block uses it":       {Source: variable("it", "bool", "true") + "check \"a\" {\nassert {\ncondition = var.it\nerror_message = \"No.\"\n}\n}"},
		"a provisioner uses it through each": {
			Source: variable("it", "map("+both+")", "{}") + server("a", "for_each = var.it\nprovisioner \"local-exec\" { command = each.value.note }"),
		},
		"a JSON file may use it": {Source: variable("it", "bool", "true") + "-- more.tf.json --\n{}"},
	})
}
