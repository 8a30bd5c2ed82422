package search_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
	"github.com/tfwitness/tfwitness/internal/check/issue"
)

// server returns a resource with a name and the given arguments.
func server(arguments string) string {
	return "\nresource \"test_server\" \"a\" {\nname = \"a\"\n" + arguments + "\n}\n"
}

// optional returns a variable that is null by default.
func optional(name, typeName string) string {
	return "\nvariable \"" + name + "\" {\ntype = " + typeName + "\ndefault = null\n}\n"
}

func TestSeverity(t *testing.T) {
	checktest.Run(t, map[string]checktest.Case{
		"the defaults fail": {Want: []string{"error invalid-value test_server.a tier"}, Source: `variable "tier" { default = "warm" }` + server("tier = var.tier")},
		"a generated value": {
			Want: []string{"note invalid-value test_server.a tier with tier"}, Says: string(issue.GeneratedValue),
			Source: optional("tier", "string") + server("tier = var.tier"),
		},
		"an explicit null": {
			Want: []string{"note eval-error test_server.a note with team"}, Says: string(issue.UnexpectedNull),
			Source: `variable "team" { default = "a" }` + server(`note = "for ${var.team}"`),
		},
		"a null that the module expects elsewhere": {
			Want:   []string{"warning eval-error test_server.a note with team"},
			Source: `variable "team" { default = "a" }` + server("note = \"for ${var.team}\"\npublic = var.team == null"),
		},
		"a generated length": {
			Want: []string{"note eval-error test_server.a subnet_id with subnets"}, Says: string(issue.GeneratedShape),
			Source: "variable \"subnets\" {\ntype = list(string)\ndefault = []\nnullable = false\n}" + server("subnet_id = one(var.subnets)"),
		},
		"two lists that go together": {
			Want: []string{"note eval-error test_server.a note with names"}, Says: string(issue.MismatchedLengths),
			Source: "variable \"names\" {\ntype = list(string)\ndefault = []\n}\nvariable \"notes\" {\ntype = list(string)\ndefault = []\n}" +
				server("count = length(var.names) > 0 ? 1 : 0\nnote = var.notes[0]"),
		},
		"a conflict of the caller's": {
			Want: []string{"note conflict test_server.a public with public,subnet"}, Says: string(issue.CallersConflict),
			Source: optional("public", "bool") + optional("subnet", "string") + server("public = var.public\nsubnet_id = var.subnet"),
		},
		"a companion that the caller left out": {
			Want: []string{"note missing-required test_server.a pool_id with groups"}, Says: string(issue.CallersOmission),
			Source: optional("pool", "string") + optional("groups", "list(string)") + server("pool_id = var.pool\npool_groups = var.groups"),
		},
		"an instance that may not exist": {
			Want: []string{"note invalid-value test_server.a tier"}, Says: string(issue.DependsOnUnknown),
			Source: `data "test_image" "a" {}` + server("count = data.test_image.a.id == \"\" ? 0 : 1\ntier = \"warm\""),
		},
		"a fault behind another": {
			Want: []string{"warning eval-error local.id with on", "note invalid-value test_server.a tier with on"}, Says: string(issue.FollowsAnother),
			Source: `variable "on" { default = false }
				locals { id = var.on ? [][0] : "a" }` + server("note = local.id\ntier = var.on ? \"warm\" : null"),
		},
		"a deprecation by default": {Want: []string{"warning deprecated-in-use test_server.a acl"}, Source: server(`acl = "a"`)},
		"a deprecation behind a switch": {
			Want:   []string{"warning deprecated-reachable test_server.a acl with on"},
			Source: `variable "on" { default = false }` + server(`acl = var.on ? "a" : null`),
		},
		"a deprecation that the caller opts into": {
			Want: []string{"note deprecated-dormant test_server.a acl with acl"}, Source: optional("acl", "string") + server("acl = var.acl"),
		},
	})
}
