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

// guarded returns a server that a switch breaks, behind a precondition.
func guarded(condition string) string {
	return `variable "on" { default = false }` + server("tier = var.on ? \"warm\" : \"hot\"\nlifecycle {\nprecondition { condition = "+condition+" }\n}")
}

func TestSeverity(t *testing.T) {
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"the defaults fail": {
			Want:   []string{"error invalid-value test_server.a tier"},
			Source: `variable "tier" { default = "warm" }` + server("tier = var.tier"),
		},
		"an instance that does exist": {
			Want:   []string{"error invalid-value test_server.a tier"},
			Source: server("count = path.root == \".\" ? 1 : 0\ntier = \"warm\""),
		},
		"a precondition that may refuse the inputs": {
			Want: []string{"note invalid-value test_server.a tier with on"}, Says: string(issue.DependsOnUnknown),
			Source: guarded(`!var.on || terraform.workspace == "prod"`),
		},
		"a precondition that accepts the inputs": {
			Want:   []string{"warning invalid-value test_server.a tier with on"},
			Source: guarded(`!var.on || path.root == "."`),
		},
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
			Want: []string{"note eval-error test_server.a note with names"}, Says: string(issue.CallersOmission) + " var.notes.",
			Source: "variable \"names\" {\ntype = list(string)\ndefault = []\n}\nvariable \"notes\" {\ntype = list(string)\ndefault = []\n}" +
				server("count = length(var.names) > 0 ? 1 : 0\nnote = var.notes[0]"),
		},
		"a conflict of the caller's": {
			Want: []string{"note conflict test_server.a public with public,subnet"}, Says: string(issue.CallersConflict),
			Source: optional("public", "bool") + optional("subnet", "string") + server("public = var.public\nsubnet_id = var.subnet"),
		},
		"a companion that the caller left out": {
			Want: []string{"note missing-required test_server.a pool_id with groups"}, Says: string(issue.CallersOmission) + " var.pool.",
			Source: optional("pool", "string") + optional("groups", "list(string)") + server("pool_id = var.pool\npool_groups = var.groups"),
		},
		"the only input is the one that is left out": {
			Want: []string{
				"note missing-required test_server.a name",
			},
			Says:   "This is a note because the caller is expected to give a suitable value for var.name.",
			Source: optional("name", "string") + "resource \"test_server\" \"a\" {\nname = var.name\npublic = var.name == null\n}",
		},
		"the only input is set, and decides on its own companion": {
			Want: []string{"note missing-required test_server.a pool_id with groups"}, Says: string(issue.CallersOmission) + " var.groups.",
			Source: optional("groups", "list(string)") + server("pool_id = try(length(var.groups), 0) > 1 ? \"p\" : null\npool_groups = var.groups"),
		},
		"of a companion's two inputs, the unset one is named": {
			Want: []string{"note missing-required test_server.a pool_id with groups"}, Says: string(issue.CallersOmission) + " var.on.",
			Source: optional("groups", "list(string)") + `variable "on" { default = false }` +
				server("pool_id = var.groups != null && var.on ? \"p\" : null\npool_groups = var.groups"),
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

func TestBlame(t *testing.T) {
	const emptyName = "variable \"name\" { default = \"\" }\nvariable \"on\" { default = false }\n"
	named := func(label, arguments string) string {
		return "resource \"test_server\" \"" + label + "\" {\nname = var.name\n" + arguments + "\n}\n"
	}
	rule := func(forEach, port string) string {
		return server("dynamic \"rule\" {\nfor_each = " + forEach + "\ncontent { port = " + port + " }\n}")
	}
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"an empty name is one note, and the search goes on with a name": {
			Source: emptyName + named("a", "") + named("b", "count = var.on ? 1 : 0\ntier = \"warm\""), Says: "as soon as var.name is left at its empty default",
			Want: []string{"note invalid-value test_server.a name with name", "warning invalid-value test_server.b tier with name,on"},
		},
		"an empty name that only a switch reaches": {
			Source: emptyName + named("a", "count = var.on ? 1 : 0"), Want: []string{"note invalid-value test_server.a name with on"},
		},
		"an empty list that is indexed": {
			Source: "variable \"subnets\" {\ntype = list(string)\ndefault = []\n}" + server(
				"subnet_id = var.subnets[0]",
			),
			Says: "as soon as var.subnets is left at its empty default",
		},
		"a null that is a real option": {
			Source: optional("team", "string") + server("note = \"for ${var.team}\"\npublic = var.team == null"), Want: []string{"error eval-error test_server.a note"},
		},
		"a null list for a block that the provider requires": {
			Source: optional("arns", "list(string)") + "resource \"test_queue\" \"a\" {\ndynamic \"target\" {\nfor_each = var.arns\ncontent { arn = target.value }\n}\n}",
			Says:   "as soon as var.arns is left at its empty default",
		},
		"an empty default that fails to leave an optional block out": {
			Source: "variable \"rules\" {\ntype = any\ndefault = {}\n}" + rule("flatten([var.rules])", "rule.value.port"),
			Want:   []string{"error eval-error test_server.a rule.port"},
		},
		"an empty default for an optional block that the caller switches on": {
			Source: "variable \"on\" { default = false }\nvariable \"rules\" {\ntype = any\ndefault = {}\n}" +
				rule("var.on ? flatten([var.rules]) : []", "rule.value.port"),
			Says: "the caller is expected to give a suitable value for var.rules.port",
		},
		"an empty default for a block that the provider requires": {
			Source: "variable \"to\" {\ntype = any\ndefault = {}\n}\n" +
				"resource \"test_queue\" \"a\" {\ndynamic \"target\" {\nfor_each = flatten([var.to])\ncontent { arn = target.value.arn }\n}\n}",
			Says: "as soon as var.to is left at its empty default",
		},
		"a null flag": {Source: optional("on", "bool") + server("size = var.on ? 1 : 2"), Want: []string{"error eval-error test_server.a size"}},
		"a default that needs a companion": {
			Source: optional("pool", "string") + "variable \"groups\" { default = [] }" + server("pool_id = var.pool\npool_groups = var.groups"),
			Want:   []string{"error missing-required test_server.a pool_id"},
		},
		"a false default that the provider counts as set": {
			Source: "variable \"public\" { default = false }" + optional("subnet", "string") + server("public = var.public\nsubnet_id = var.subnet"),
			Want:   []string{"warning conflict test_server.a public with subnet"},
		},
		"a conflict inside an entry that the caller rewrites": {
			Source: "variable \"all\" {\ntype = map(object({ public = optional(bool), subnet = optional(string) }))\ndefault = { a = { subnet = \"s\" } }\n}" +
				server("for_each = var.all\npublic = each.value.public\nsubnet_id = each.value.subnet"),
			Want: []string{"note conflict test_server.a public with all"},
		},
		"a value whose companion is a switch": {
			Source: optional("groups", "list(string)") + "variable \"on\" { default = false }" + server("pool_id = var.on ? \"p\" : null\npool_groups = var.groups"),
			Want:   []string{"note missing-required test_server.a pool_id with groups"},
		},
		"another key would get through": {Source: "variable \"it\" {\ntype = map(string)\ndefault = {}\n}" + rule("var.it", "rule.key")},
		"a switch without its companion": {
			Source: optional("name", "string") + "variable \"on\" { default = false }\n" + named("a", "count = var.on ? 1 : 0"),
			Want:   []string{"note missing-required test_server.a name with on"},
		},
		"the failing part reads no input": {
			Source: optional("it", "any") + rule("try(var.it.rule, null) != null ? [true] : []", "rule.value.port"),
			Want:   []string{"warning eval-error test_server.a rule.port with it"},
		},
		"another shape would get through": {Source: "variable \"it\" {\ntype = any\ndefault = []\n}" + rule("var.it", "sum(rule.value)")},
		"no value of the type gets through": {
			Source: "variable \"it\" {\ntype = map(string)\ndefault = {}\n}" + rule("var.it", `lookup(rule.value, "port", 1)`),
			Want:   []string{"warning eval-error test_server.a rule.port with it"},
		},
		"another string gets through": {Source: "variable \"it\" {\ntype = map(string)\ndefault = {}\n}" + rule("var.it", "rule.value")},
		"no number is a duration": {
			Source: optional("timeout", "number") + server("timeout = var.timeout"), Want: []string{"warning invalid-value test_server.a timeout with timeout"},
		},
		"elements of different shapes meet a conditional": {
			Source: "variable \"on\" { default = true }\nvariable \"all\" {\ntype = any\ndefault = {}\n}" +
				server("for_each = var.on ? var.all : {}\nnote = try(each.value.note, null)\ntags = try(each.value.tags, {})"),
			Want: []string{"warning eval-error test_server.a for_each with all"},
		},
		"one test for null does not speak for many inputs": {
			Source: `variable "a" { default = "a" }
				variable "b" { default = "b" }
				variable "c" { default = "c" }
				variable "d" { default = "d" }` + server("note = \"for ${var.a}\"\npool_id = \"p\"\npool_groups = [for v in [var.a, var.b, var.c, var.d] : v if v != null]"),
		},
	})
}

func TestFolding(t *testing.T) {
	const second = "resource \"test_server\" \"b\" {\nname = \"b\"\ntier = local.tier\nnote = \"for ${var.team}\"\n}"
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"one warning and one note, each for two resources": {
			Source: "variable \"on\" { default = false }\nvariable \"team\" { default = \"a\" }\nlocals { tier = var.on ? \"warm\" : \"hot\" }" +
				server("tier = local.tier") + second,
			Want: []string{"warning invalid-value test_server.a tier with on", "note eval-error local.tier with on"}, NoNotes: true,
			Says: "The same cause shows at test_server.b tier.",
		},
	})
}

func TestSensitiveValues(t *testing.T) {
	const secret = "variable \"users\" {\ntype = map(string)\nsensitive = true\n}"
	output := func(value, more string) string { return "output \"it\" {\nvalue = " + value + "\n" + more + "\n}" }
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"an output of a sensitive attribute": {Source: server("") + output("[test_server.a.token]", ""), Want: []string{"warning eval-error output.it"}},
		"an output that says so":             {Source: server("") + output("test_server.a.token", "sensitive = true")},
		"an output of another attribute":     {Source: server("") + output(`lookup(test_server.a, "id")`, "")},
		"an output of a length":              {Source: server("") + output("length([test_server.a.token])", "")},
		"a sensitive for_each": {
			Source: secret + server("for_each = var.users"),
			Want:   []string{"error eval-error test_server.a for_each with users"},
		},
		"a for_each of nonsensitive keys": {Source: secret + server("for_each = toset(nonsensitive(keys(var.users)))")},
	})
}
