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

func TestElementsThatBecomeMapsTogether(t *testing.T) {
	module := func(isOpen string) string {
		content := "port = lookup(rule.value.match, \"port\", lookup(rule.value.match, \"first_port\", null))\naction = " + isOpen + ` ? "allow" : "deny"`
		return variable("rules", "list(object({ match = any }))", "[]") + server("a", dynamic("rule", "var.rules", content))
	}
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"lookup with a default of another type": {
			Source: module(`lookup(rule.value.match, "open", false)`), Want: []string{"warning eval-error test_server.a rule.action with rules"},
		},
		"try": {Source: module(`try(rule.value.match.open, false)`)},
	})
}
