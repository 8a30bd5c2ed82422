package rules_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
)

func TestUndeclaredName(t *testing.T) {
	withRule := func(content string) string {
		return variable("ports", "list(number)", "[]") + server("a", dynamic("rule", "var.ports", content))
	}
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"another iterator": {
			Source: withRule("port = rules.value"),
			Want:   []string{"warning eval-error test_server.a rule.port with ports"},
			Says:   "no rules.value",
		},
		"a key without quotes": {
			Source: withRule("port = lookup({}, port, 1)"),
			Want:   []string{"warning eval-error test_server.a rule.port with ports"},
			Says:   "needs quotes",
		},
		"each without for_each": {Source: withRule("port = each.value"), Want: []string{"warning eval-error test_server.a rule.port with ports"}},
		"an argument":           {Source: withRule("prot = rule.value"), Want: []string{"warning eval-error test_server.a rule.prot with ports"}},
		"a block":               {Source: withRule("range {}"), Want: []string{"warning eval-error test_server.a rule.range with ports"}},
		"a block beside content": {
			Source: server("a", "dynamic \"rule\" {\nfor_each = [1]\ncontent {}\n"+dynamic("backup", "[1]", "")+"\n}"),
			Want:   []string{"warning eval-error test_server.a rule.backup"},
		},
		"a misspelled function in a branch": {
			Source: variable("on", "bool", "true") + server("a", "tags = var.on ? {} : to_map({})"), Want: []string{"warning eval-error test_server.a tags"}, Says: `Did you mean "tomap"?`,
		},
		"a newer function":         {Source: withRule("port = futureport()"), Want: []string{"note eval-error test_server.a rule.port with ports"}},
		"a variable":               {Source: server("a", "note = var.note"), Want: []string{"error eval-error test_server.a note"}},
		"a newer meta-argument":    {Source: server("a", "retries = 1"), Want: []string{"note eval-error test_server.a retries"}},
		"types and built-in names": {Source: server("a", `note = convert("${terraform.workspace}${path.module}", string)`), NoNotes: true},
	})
}
