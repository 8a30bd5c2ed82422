package check_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/check"
	"github.com/tfwitness/tfwitness/internal/check/checktest"
	"github.com/tfwitness/tfwitness/internal/finding"
)

// edited returns a case in which today's source is the earlier one with a text replaced.
func edited(earlier, old, replacement string, want ...string) sinceCase {
	return sinceCase{earlier: earlier, today: checktest.Case{Source: strings.Replace(earlier, old, replacement, 1), Want: want}}
}

func TestChangesOfTheInterface(t *testing.T) {
	const module = `
		variable "note" { default = "a" }
		output "id" { value = test_server.a.id }
		resource "test_server" "a" {
		  name = "a"
		  note = var.note
		}`
	const backend = "terraform {\nbackend \"local\" {}\n}\n"
	const output = `output "id" { value = test_server.a.id }`
	runSince(t, map[string]sinceCase{
		"a removed output": edited(module, output, "", "warning breaking-change output.id"),
		"a lost default":   edited(module, `{ default = "a" }`, "{}", "warning breaking-change var.note"),
		"a renamed variable": {earlier: module, today: checktest.Case{
			Source: strings.NewReplacer(`variable "note"`, `variable "text"`, "var.note", "var.text").Replace(module),
			Want:   []string{"warning breaking-change var.note with note"},
		}},
		"a new required variable": edited(module, output, output+"\nvariable \"x\" {}\noutput \"x\" { value = var.x }", "warning breaking-change var.x"),
		"a new optional variable": edited(module, output, output+"\nvariable \"x\" { default = 1 }\noutput \"x\" { value = var.x }"),
		"a root module":           edited(backend+module, output, ""),
	})
}

func TestInputsThatAreNowRefused(t *testing.T) {
	module := func(declaration, arguments string) string {
		return "variable \"it\" {\n" + declaration + "\n}\nresource \"test_server\" \"a\" {\nname = \"a\"\n" + arguments + "\n}\n"
	}
	const free = "type = string\ndefault = \"a\"\nnullable = false\n"
	const orNull = "type = string\ndefault = null\n"
	validation := func(condition string) string {
		return "validation {\ncondition = " + condition + "\nerror_message = \"No.\"\n}"
	}
	listed := module(free+validation(`contains(["a", "b", "c"], var.it)`), "note = var.it")
	onlyA := orNull + validation(`var.it == null || var.it == "a"`)
	refused := "warning breaking-change var.it with it"
	runSince(t, map[string]sinceCase{
		"an allowed value was taken out":                     edited(listed, `"b", `, "", refused),
		"an allowed value was added":                         edited(listed, `"b", `, `"b", "d", `),
		"a new validation of text that only the module uses": edited(module(orNull, `tags = { it = var.it }`), orNull, onlyA, refused),
		"a new validation of what the API may have refused":  edited(module(orNull, "note = var.it"), orNull, onlyA, "note breaking-change var.it with it"),
		"a new validation of what the provider refused": {
			earlier: module(orNull, "tier = var.it"),
			today:   checktest.Case{Source: module(orNull+validation(`var.it == null || var.it == "hot" || var.it == "cold"`), "tier = var.it"), NoNotes: true},
		},
		"a string becomes a number":   edited(module("type = string\ndefault = \"1\"", "tags = { it = var.it }"), "= string", "= number", refused),
		"a pattern loses a character": edited(module(free+validation(`can(regex("^[a-z_-]+$", var.it))`), "tags = { it = var.it }"), "z_-", "z-", refused),
		"a list gets a limit": edited(
			module("type = list(string)\ndefault = []\nnullable = false\n", "note = jsonencode(var.it)"), "false", "false\n"+validation("length(var.it) <= 5"), refused),
		"any becomes a map":       edited(module("type = any\ndefault = {}", "note = jsonencode(var.it)"), "= any", "= map(string)", "note breaking-change var.it with it"),
		"a string becomes a list": edited(module(orNull, "note = jsonencode(var.it)"), "= string", "= list(string)", refused),
		"a new required attribute": edited(
			module("type = object({ a = string })\ndefault = null", "note = jsonencode(var.it)"), "a = string", "a = string, b = number", refused),
		"a new optional attribute": edited(
			module("type = object({ a = string })\ndefault = null", "note = jsonencode(var.it)"), "a = string", "a = string, b = optional(number)"),
		"an expression now fails": edited(listed, "note = var.it", `note = { a = 1, b = 2 }[var.it]`,
			"warning eval-error test_server.a note with it", "warning breaking-change test_server.a note with it"),
	})
}

func TestResourcesThatCallersLose(t *testing.T) {
	server := func(label, repetition string) string {
		return "resource \"test_server\" \"" + label + "\" {\n" + repetition + "\nname = \"a\"\n}\n"
	}
	moved := func(from, to string) string { return "moved {\nfrom = " + from + "\nto = " + to + "\n}\n" }
	call := func(name, repetition string) string {
		return "module \"" + name + "\" {\nsource = \"./m\"\n" + repetition + "\n}\n-- m/main.tf --\n" + server("a", "") + server("b", "")
	}
	change := func(earlier, today string, want ...string) sinceCase {
		return sinceCase{earlier: earlier, today: checktest.Case{Source: today, Want: want}}
	}
	const lost = "warning breaking-change test_server.a"
	const zones = "variable \"zones\" {\ntype = list(string)\ndefault = []\nnullable = false\n}\n"
	const users = "variable \"users\" {\ntype = list(object({ id = string, name = string }))\ndefault = []\nnullable = false\n}\noutput \"o\" { value = var.users }\n"
	single, counted, keyed := server("a", ""), server("a", "count = 2"), server("a", `for_each = toset(["x", "y"])`)
	switched := "variable \"on\" {\ntype = bool\ndefault = true\n}\n" + server("a", "count = var.on ? 1 : 0")
	removed := func(lifecycle string) string { return "removed {\nfrom = test_server.a\n" + lifecycle + "\n}\n" }
	runSince(t, map[string]sinceCase{
		"a rename":                     change(single, server("b", ""), lost),
		"a rename with a moved block":  change(single, server("b", "")+moved("test_server.a", "test_server.b")),
		"a chain of moved blocks":      change(counted, server("c", "count = 2")+moved("test_server.b", "test_server.c")+moved("test_server.a", "test_server.b")),
		"count is added":               change(single, server("a", "count = 1")),
		"count is taken away":          change(server("a", "count = 1"), single),
		"count is added to a rename":   change(single, server("b", "count = 1")+moved("test_server.a", "test_server.b"), lost),
		"count becomes for_each":       change(counted, keyed, lost),
		"one of two keys is moved":     change(counted, keyed+moved("test_server.a[0]", `test_server.a["x"]`), lost),
		"both keys are moved":          change(counted, keyed+moved("test_server.a[0]", `test_server.a["x"]`)+moved("test_server.a[1]", `test_server.a["y"]`)),
		"a key is built differently":   edited(zones+server("a", "for_each = toset(var.zones)"), "toset(var.zones)", `{ for z in var.zones : upper(z) => z }`, lost+" with zones"),
		"the key is another attribute": edited(users+server("a", "for_each = { for u in var.users : u.id => u }"), "u.id", "u.name", lost+" with users"),
		"a key is put in lower case": edited(
			users+server("a", "for_each = { for u in var.users : u.name => u }"), "u.name", "lower(u.name)", "note breaking-change test_server.a with users"),
		"a default changes":           edited(switched, "default = true", "default = false", lost),
		"a default creates more":      change(strings.Replace(switched, "default = true", "default = false", 1), switched),
		"a removed resource":          change(single+server("b", ""), server("b", ""), lost),
		"the object is kept":          change(single, removed("lifecycle { destroy = false }")),
		"the object is destroyed":     change(single, removed("lifecycle { destroy = true }"), lost),
		"a renamed module call":       change(call("m", ""), call("n", ""), "warning breaking-change module.m.test_server.a"),
		"a moved module call":         change(call("m", "count = 2"), moved("module.m", "module.n")+call("n", "count = 2")),
		"a module call gets a key":    change(call("m", ""), moved("module.m", `module.m["x"]`)+call("m", `for_each = toset(["x"])`)),
		"a module call gains count":   change(call("m", ""), call("m", "count = 1"), "note breaking-change module.m.test_server.a", "note breaking-change module.m.test_server.b"),
		"a resource moves to a child": change(single, moved("test_server.a", "module.m.test_server.a")+call("m", "")),
	})
}

func TestAnEarlierValueOfAVariableThatIsNowSensitiveIsHidden(t *testing.T) {
	const resource = "resource \"test_server\" \"a\" {\nname = \"a\"\ntags = { conn = var.conn }\n}\n"
	const validation = "validation {\ncondition = substr(var.conn, 0, 3) != \"Old\"\nerror_message = \"No.\"\n}\n"
	options := checktest.OptionsForModuleSource(t, "variable \"conn\" {\nsensitive = true\n"+validation+"}\n"+resource)
	var err error
	options.Root, err = filepath.EvalSymlinks(options.Root)
	must(t, err)
	earlier := checktest.OptionsForModuleSource(t, "variable \"conn\" {}\n"+resource+"-- terraform.tfvars --\nconn = \"OldCanary\"\n")
	options.Earlier = &check.EarlierRevision{Revision: twoFolders{options.Root, earlier.Root}, Providers: options.Providers}
	options.ShowValues = true
	result, err := check.Run(t.Context(), options)
	must(t, err)
	if len(result.Findings) != 1 || result.Findings[0].Kind != finding.BreakingChange {
		t.Fatalf("got %+v", result.Findings)
	}
	for _, shown := range []finding.Finding{result.Findings[0], *result.Findings[0].OnTerminal} {
		if text, _ := json.Marshal(shown); strings.Contains(string(text), "Canary") {
			t.Errorf("got %s", text)
		}
	}
}
