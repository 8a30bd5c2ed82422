package describe_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/watch/watchtest"
)

// In each source, the line that supplies the lost value ends in "# here".
func TestInput(t *testing.T) {
	const (
		child = "-- m/main.tf --\nvariable \"v\" {}\nresource \"test_thing\" \"a\" {\nname = \"a\"\nnote = var.v\n}\n"
		call  = "module \"m\" {\nsource = \"./m\"\n"
	)
	for name, test := range map[string]struct {
		options, source string
		// shown is the written value as the finding has it.
		shown string
	}{
		"a default":             {"", "variable \"v\" {\ndefault = \"x\" # here\n}\n" + thing("note = var.v"), `"x"`},
		"a local value":         {"", "locals {\nall = {\nother = \"x\"\nown = \"x\" # here\n}\n}\n" + thing("note = local.all.own"), `"x"`},
		"a module call":         {"", call + "v = \"x\" # here\n}\n" + child, `"x"`},
		"two module calls":      {"", "module \"o\" {\nsource = \"./o\"\nw = \"x\" # here\n}\n-- o/main.tf --\nvariable \"w\" {}\nmodule \"m\" {\nsource = \"../m\"\nv = var.w\n}\n" + child, `"x"`},
		"each":                  {"", "locals {\nall = {\nb = \"other\"\na = \"x\" # here\n}\n}\n" + block("for_each = local.all", "name = each.key", "note = each.value"), `"x"`},
		"each of a module":      {"", call + "for_each = {\nk = { note = \"x\" } # here\n}\nv = each.value.note\n}\n" + child, `"x"`},
		"count":                 {"", "locals {\nall = [\n\"other\",\n\"x\", # here\n]\n}\n" + block("count = 2", `name = "n${count.index}"`, "note = local.all[count.index]"), `"x"`},
		"a for expression":      {"", "locals {\nall = {\na = { on = true, note = \"x\" } # here\nb = { on = false, note = \"x\" }\n}\n}\n" + block("for_each = { for k, v in local.all : k => v if v.on }", "name = each.key", "note = each.value.note"), `"x"`},
		"a lookup":              {"", "variable \"env\" { default = \"b\" }\nlocals {\nall = {\na = \"x\"\nb = \"x\" # here\n}\n}\n" + thing(`note = lookup(local.all, var.env, "x")`), `"x"`},
		"a merge":               {"", "locals {\na = { note = \"x\" }\nb = { note = \"x\" } # here\n}\n" + thing("note = merge(local.a, local.b).note"), `"x"`},
		"a condition":           {"", "variable \"on\" { default = false }\nlocals {\na = \"x\"\nb = \"x\" # here\n}\n" + thing("note = var.on ? local.a : local.b"), `"x"`},
		"a template":            {"", "locals {\na = \"x\" # here\n}\n" + thing(`note = "${upper(local.a)}-y"`), `"X-y"`},
		"an optional attribute": {"", "variable \"o\" {\ndefault = {}\ntype = object({\nnote = optional(string, \"x\") # here\n})\n}\n" + thing("note = var.o.note"), `"x"`},
		"an automatic file":     {"", "variable \"v\" { default = \"given\" }\n" + thing("note = var.v") + "-- terraform.tfvars --\n\nv = \"given\" # here\n", "(not shown)"},
		"the last file":         {"-var-file=b.tfvars", "variable \"v\" {}\n" + thing("note = var.v") + "-- a.auto.tfvars --\nv = \"given\"\n-- b.tfvars --\n\ufeffv = \"given\" # here\r\n", "(not shown)"},

		"a sensitive variable":   {"", "variable \"v\" { sensitive = true }\n" + thing("note = var.v") + "-- terraform.tfvars --\nv = \"given\" # here\n", "(sensitive value)"},
		"named like a secret":    {"", "variable \"api_token\" {\ndefault = \"x\" # here\n}\n" + thing("note = var.api_token"), "(sensitive value)"},
		"an option overrides it": {"-var=v=given", "variable \"v\" { default = \"given\" }\n" + thing("note = var.v") + "-- terraform.tfvars --\nv = \"given\"\n", "(not shown)"},
		"a file that is gone":    {"-var-file=/dev/stdin", "variable \"v\" { default = \"given\" }\n" + thing("note = var.v"), "(not shown)"},
		"it is on its own line":  {"", thing(`note = upper("x")`), `"X"`},
	} {
		t.Run(name, func(t *testing.T) {
			estate := watchtest.New(t, providertest.FakeResourceType{Store: providertest.SimulateAPIOverridingArguments(`{ note = "other" }`)})
			estate.Variables = map[string]string{"v": `"given"`}
			if name == "a default" {
				estate.Variables = nil
			}
			findings := estate.Run("apply "+test.options, test.source).Findings
			if len(findings) != 1 {
				t.Fatalf("got %+v", findings)
			}
			got := ""
			if input := findings[0].Input; input != nil {
				got = fmt.Sprintf("%s:%d", input.File, input.Line)
			}
			if want := markedLine(test.source); got != want || findings[0].Trail[0].Value != test.shown {
				t.Errorf("got %s from %q, want it from %q", findings[0].Trail[0].Value, got, want)
			}
		})
	}
}

func block(arguments ...string) string {
	return "resource \"test_thing\" \"a\" {\n" + strings.Join(arguments, "\n") + "\n}\n"
}

func markedLine(source string) string {
	file, number := "main.tf", 0
	for line := range strings.Lines(source) {
		number++
		if name, isHeader := strings.CutPrefix(line, "-- "); isHeader {
			file, number = strings.TrimSuffix(name, " --\n"), 0
		} else if strings.Contains(line, "# here") {
			return fmt.Sprintf("%s:%d", file, number)
		}
	}
	return ""
}

func TestInputOfADownloadedModule(t *testing.T) {
	estate := watchtest.New(t, providertest.FakeResourceType{Store: providertest.SimulateAPIOverridingArguments(`{ tags = { a = "1" }, rule = [{ port = 9 }] }`)})
	findings := estate.Run("apply", `module "m" {
  source = "example.com/acme/m/test"
  tags = {
    a = "1"
    b = "2"
  }
}
-- .terraform/modules/modules.json --
{"Modules": [{"Key": "m", "Dir": ".terraform/modules/m"}]}
-- .terraform/modules/m/main.tf --
variable "tags" {}
variable "ports" { default = [80] }
`+thing("tags = var.tags", `dynamic "rule" {`, "for_each = var.ports", "iterator = port", "content { port = port.value }", "}")).Findings
	var got []string
	for _, f := range findings {
		got = append(got, fmt.Sprint(f.Path, " ", string(f.Wrote), " ", *f.Input, " ", *f.ModuleCall))
	}
	const want = `tags["b"] "2" {main.tf 5  false} {main.tf 1  false}; rule[0].port 80 {.terraform/modules/m/main.tf 2  true} {main.tf 1  false}`
	if strings.Join(got, "; ") != want {
		t.Errorf("got %q", got)
	}
	// The key could not be shown before it was traced, and baselines hold the fingerprint of that path.
	if findings[0].Fingerprint != finding.Fingerprint(finding.Dropped, "module.m.test_thing.a", "tags") {
		t.Error("tracing changed the fingerprint")
	}
}

func TestAnotherSpellingDidTakeEffect(t *testing.T) {
	estate := watchtest.New(t, providertest.FakeResourceType{Store: providertest.SimulateAPIOverridingArguments(`{ note = "2030-01-01 00:00:00+00" }`)})
	// The second time, the stored spelling is also the value from before the run.
	for range 2 {
		f := estate.Run("apply", thing(`note = "2030-01-01"`)).Findings[0]
		if f.Summary != "note reads back in another spelling" || !strings.HasSuffix(f.Detail, `Write it as "2030-01-01 00:00:00+00".`) {
			t.Errorf("got %q: %q", f.Summary, f.Detail)
		}
	}
}
