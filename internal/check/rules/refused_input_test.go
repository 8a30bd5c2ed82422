package rules_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

func TestRefusedInput(t *testing.T) {
	guarded := func(defaultNames, condition, message string) string {
		return variable("names", "list(string)", defaultNames) + variable("size", "number", "null") + server("a",
			"size = var.size\nnote = jsonencode(var.names)\nlifecycle {\nprecondition {\ncondition = "+condition+"\nerror_message = \""+message+"\"\n}\n}")
	}
	validated := func(condition string) string {
		return variable("note", "string", "null\nvalidation {\ncondition = "+condition+"\nerror_message = \"No.\"\n}") + server("a", "note = var.note")
	}
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"a test for null on an empty default": {
			Source: guarded("[]", "var.names == null || var.size == null", "Not both."),
			Want:   []string{"warning eval-error test_server.a with size"}, Says: "Not both.",
		},
		"the other default is null":         {Source: guarded("null", "var.names == null || var.size == null", "Not both.")},
		"the caller must replace a default": {Source: guarded(`["a"]`, "var.names == null || var.size == null", "Not both.")},
		"the input needs a companion":       {Source: guarded("[]", "var.size == null || length(var.names) > 20", "Too few.")},
		"the input is refused on purpose":   {Source: guarded("[]", "var.size == null", "size is no longer supported.")},
		"two demands that exclude each other": {
			Source: validated(`var.note == null || var.note == "a" && var.note == "b"`), Want: []string{"warning eval-error var.note with note"},
		},
		"a list of allowed values":       {Source: validated(`var.note == null || var.note == "a" || var.note == "b"`)},
		"a pattern that no sample meets": {Source: validated(`var.note == null ? true : sha1(var.note) == "a"`)},
	})
}
