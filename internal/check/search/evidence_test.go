package search_test

import (
	"testing"

	"github.com/tfwitness/tfwitness/internal/check/checktest"
	"github.com/tfwitness/tfwitness/internal/check/issue"
)

// variable returns a variable with a type and a default, which cannot be null.
func variable(name, typeName, byDefault string) string {
	return "\nvariable \"" + name + "\" {\ntype = " + typeName + "\ndefault = " + byDefault + "\nnullable = false\n}\n"
}

func bucket(arguments string) string {
	return "\nresource \"test_bucket\" \"b\" {\n" + arguments + "\n}\n"
}

func TestAFaultThatEveryValueHas(t *testing.T) {
	names := variable("names", "set(string)", "[]")
	hosts := variable("hosts", "map(bool)", "{}")
	keyed := hosts + server(`for_each = { for key, on in var.hosts : "${key}_a" => on }`)
	untyped := variable("it", "any", "{}")
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"a position in a for_each": {
			Source: names + server("for_each = var.names") + `output "it" { value = length(var.names) > 0 ? test_server.a[0].id : null }`,
			Want:   []string{"warning eval-error output.it with names"},
		},
		"a key that the caller may give": {
			Source: names + server("for_each = var.names") + `output "it" { value = length(var.names) > 0 ? test_server.a["main"].id : null }`,
		},
		"a key that is built in two ways": {
			Source: keyed + bucket("for_each = var.hosts\nlabel = test_server.a[\"${each.key}-a\"].id"),
			Want:   []string{"warning eval-error test_bucket.b label with hosts"},
		},
		"keys that must agree across two maps": {
			Source: keyed + variable("more", "map(bool)", "{}") + bucket("for_each = var.more\nlabel = test_server.a[each.key].id"),
		},
		"a key that may be a number": {Source: hosts + server("for_each = var.hosts\nsize = each.key")},
		"text that the module adds": {
			Source: hosts + bucket("for_each = var.hosts\nlabel = \"${each.key}:data\""), Want: []string{"warning invalid-value test_bucket.b label with hosts"},
		},
		"a name that fits if it is short": {
			Source: hosts + "resource \"test_server\" \"a\" {\nfor_each = var.hosts\nname = \"a-long-prefix-${each.key}\"\n}",
		},
		"a made-up element that the provider refuses": {
			Source: variable("actions", "list(string)", "[]") + server("dynamic \"rule\" {\nfor_each = var.actions\ncontent { action = rule.value }\n}"),
			Want:   []string{"note invalid-value test_server.a rule.action with actions"}, Says: string(issue.GeneratedValue),
		},
		"a for_each that no shape gets through": {
			Source: untyped + server("dynamic \"rule\" {\nfor_each = try(upper(var.it.action), [])\ncontent {}\n}"),
			Want:   []string{"warning eval-error test_server.a rule with it"},
		},
		"a for_each that a list gets through": {
			Source: untyped + server("note = try(upper(var.it.action), null)\ndynamic \"rule\" {\nfor_each = try(var.it.action, [])\ncontent {}\n}"),
		},
	})
}

func TestAnUnknownConditionInAChildModule(t *testing.T) {
	module := func(owner string) string {
		return variable("on", "bool", "false") + server("") + `data "test_image" "i" {}
			module "m" {
			  source = "./m"
			  count  = var.on ? 1 : 0
			  owner  = ` + owner + `
			}
-- m/main.tf --
			variable "owner" {
			  validation {
			    condition     = length(var.owner) < 9
			    error_message = "Too long."
			  }
			}` + server("tier = \"warm\"\nnote = var.owner")
	}
	found := []string{"warning invalid-value module.m.test_server.a tier with on"}
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"a computed id":                        {Source: module("test_server.a.id"), Want: found},
		"a computed id and an input":           {Source: module(`"${test_server.a.id}${var.on}"`), Want: found},
		"a data source":                        {Source: module("data.test_image.i.id"), Want: found},
		"a data source together with an input": {Source: module(`"${data.test_image.i.id}${var.on}"`), Says: string(issue.DependsOnUnknown)},
	})
}

func TestTwoFaultsAreTwoFindings(t *testing.T) {
	switches := variable("it", "map(object({ a = optional(bool), b = optional(bool) }))", "{}")
	twins := variable("loose", "bool", "false") + optional("disk", "object({ size = number })") + variable("on", "bool", "false")
	twin := func(label, count string) string {
		return "resource \"test_server\" \"" + label + "\" {\ncount = " + count + "\nname = \"a\"\nsize = var.on ? var.disk.size : null\n}\n"
	}
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"two null attributes": {
			Source: switches + server("for_each = var.it\nsize = each.value.a ? 1 : 2\nnote = each.value.b ? \"a\" : \"b\""),
			Want:   []string{"warning eval-error test_server.a size with it", "warning eval-error test_server.a note with it"},
		},
		"two null attributes in one expression": {
			Source: switches + server("for_each = var.it\nsize = (each.value.a ? 1 : 2) + (each.value.b ? 1 : 2)"),
			Want:   []string{"warning eval-error test_server.a size with it", "warning eval-error test_server.a size with it"},
		},
		"one null object": {
			Source: variable("on", "bool", "false") + optional("it", "object({ a = number, b = string })") +
				server("count = var.on ? 1 : 0\nsize = var.it.a\nnote = var.it.b"),
			Want: []string{"warning eval-error test_server.a size with on"},
		},
		"one fault in two near copies": {
			Source: twins + twin("a", "var.loose ? 0 : 1") + twin("b", "var.loose ? 1 : 0"), Want: []string{"warning eval-error test_server.a size with on"},
		},
		"one expression behind two guards": {
			Source: variable("create", "bool", "true") + variable("borrow", "bool", "false") + server("count = var.create && !var.borrow ? 1 : 0") +
				bucket("count = var.create ? 1 : 0\nlabel = test_server.a[0].id") +
				"resource \"test_bucket\" \"c\" {\ncount = var.borrow ? 0 : 1\nlabel = test_server.a[0].id\n}",
			Want: []string{"warning eval-error test_bucket.b label with borrow", "warning eval-error test_bucket.c label with create"},
		},
		"a provider's error behind a failing expression": {
			Source: server("size = [][0]\ntier = \"warm\""), Says: "only after the expression",
			Want: []string{"error eval-error test_server.a size", "error invalid-value test_server.a tier"},
		},
	})
}

func TestGettingPastValidations(t *testing.T) {
	module := func(condition string) string {
		return variable("create", "bool", "true") + optional("site", "string") + optional("owner", "string") + optional("team", "string") +
			variable("warm", "bool", "false") + `
			variable "zone" {
			  default = null
			  validation {
			    condition     = !var.create || ` + condition + `
			    error_message = "Incomplete."
			  }
			}` + server("count = var.create ? 1 : 0\ntier = var.warm ? \"warm\" : \"hot\"\nnote = jsonencode([var.site, var.owner, var.team, var.zone])")
	}
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"one input": {Source: module("var.site != null"), Want: []string{"warning invalid-value test_server.a tier with site,warm"}},
		"three inputs at once": {
			Source: module("var.site != null && var.owner != null && var.team != null"),
			Want:   []string{"warning invalid-value test_server.a tier with owner,site,team,warm"},
		},
	})
}

func TestAResourceThatConstantsSwitchOffIsNotListed(t *testing.T) {
	source := "module \"m\" {\nsource = \"./m\"\ncreate = false\n}\n-- m/main.tf --\nvariable \"create\" {}" + server("count = var.create ? 1 : 0")
	if result := checktest.CheckModuleAndGroupFindings(t, checktest.OptionsForModuleSource(t, source)); len(result.Unverified) > 0 {
		t.Errorf("got %v", result.Unverified)
	}
}

func TestWhatAProviderSaysBesideItsErrors(t *testing.T) {
	lead := optional("lead", "object({ name = optional(string) })")
	checktest.RunCasesAsSubtests(t, map[string]checktest.Case{
		"a warning": {Source: bucket(`label = "legacy"`), Want: []string{"warning invalid-value test_bucket.b label"}, Says: "a future version"},
		"a null in a list": {
			Source: lead + bucket("count = var.lead == null ? 0 : 1\nreaders = [\"guest\", var.lead.name]"),
			Want:   []string{"warning invalid-value test_bucket.b readers with lead"}, Says: "Null value found in list",
		},
		"the null is left out":        {Source: lead + bucket("count = var.lead == null ? 0 : 1\nreaders = compact([\"guest\", var.lead.name])")},
		"a provider that takes nulls": {Source: lead + server("count = var.lead == null ? 0 : 1\npool_id = \"a\"\npool_groups = [\"guest\", var.lead.name]")},
	})
}
