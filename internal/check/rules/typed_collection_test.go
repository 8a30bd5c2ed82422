package rules_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

func TestTypedCollection(t *testing.T) {
	module := func(none string) string {
		return variable("keep", "any", "{}") + variable("names", "set(string)", "[]") + server("a", "for_each = var.names\n"+
			dynamic("backup", "lookup(var.keep, each.key, "+none+") != "+none+" ? [var.keep[each.key]] : []", `days = lookup(backup.value, "days", null)`))
	}
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"an empty object as the default": {
			Source: module("{}"),
			Want:   []string{"warning eval-error test_server.a backup with keep,names"},
			Says:   "written in place",
		},
		"null as the default": {Source: module("null")},
	})
}
