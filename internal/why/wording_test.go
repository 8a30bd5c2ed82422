package why_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/repo"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/why"
)

var rewritesGoldenFiles = flag.Bool("update", false, "rewrite the files in testdata with what the tests produce")

// printed returns a result as the terminal, the Markdown report and the JSON report give it.
func printed(t *testing.T, result finding.Result) (terminal, markdown, asJSON string) {
	t.Helper()
	made := report.New(finding.ProgramNameAndVersion{Name: "tfwitness"}, report.CommandRunSummary{Command: "why"}, repo.RootModuleLocation{}, result)
	var onTerminal, inMarkdown bytes.Buffer
	if err := (report.TerminalPrinter{Width: 100}).Print(&onTerminal, made); err != nil {
		t.Fatal(err)
	}
	if err := report.WriteMarkdown(&inMarkdown, made); err != nil {
		t.Fatal(err)
	}
	text, err := json.Marshal(made)
	if err != nil {
		t.Fatal(err)
	}
	return onTerminal.String(), inMarkdown.String(), string(text)
}

func TestAPlanWithSeveralCauses(t *testing.T) {
	subnet := func(index string) string {
		return planned(
			"replace",
			"test_subnet.all["+index+"]",
			`before = { id = "s", network = "n1" }`,
			"after = { id = unknown, network = unknown }",
			`forced = ["network"]`,
		)
	}
	result := situation{
		source: block(`variable "range"`, `default = "«10.20|10.30».0.0/16"`) + block(`resource "test_network" "main"`, "range = var.range") +
			block(`resource "test_subnet" "all"`, "count = 4", "network = test_network.main.id") +
			block(`resource "test_database" "«main|orders»"`, `name = "orders"`) + block(`resource "test_log" "app"`, "days = 30") + thing("a", `note = "90s"`),
		plan: planned("replace", "test_network.main", `before = { id = "n1", range = "10.20.0.0/16" }`, `after = { id = unknown, range = "10.30.0.0/16" }`, `forced = ["range"]`) +
			subnet("0") + subnet("1") + subnet("2") + subnet("3") +
			planned("destroy", "test_database.main", `before = { id = "orders", name = "orders" }`, `reason = "delete_because_no_resource_config"`) +
			planned("create", "test_database.orders", `after = { id = unknown, name = "orders" }`) +
			planned("update", "test_log.app", "stored = { days = 30 }", "before = { days = 7 }", "after = { days = 30 }") + update(`note = "1m30s"`, `note = "90s"`),
	}.explain(t)
	terminal, markdown, _ := printed(t, result)
	for name, got := range map[string]string{"several.txt": terminal, "several.md": markdown} {
		golden := filepath.Join("testdata", name)
		if *rewritesGoldenFiles {
			_ = os.WriteFile(golden, []byte(got), 0o644)
		}
		if want, _ := os.ReadFile(golden); got != string(want) {
			t.Errorf("%s differs from:\n%s", golden, got)
		}
	}
}

func TestOnlyTheSmallestDifferenceIsShown(t *testing.T) {
	long := strings.Repeat("word ", 20)
	for name, test := range map[string]struct{ before, after, want string }{
		"a member of a document": {`jsonencode({ a = { b = 1, c = 2 } })`, `jsonencode({ a = { b = 1, c = 3 } })`, "note › a.c: 2 -> 3"},
		"an element that came":   {`["a", "b"]`, `["a", "b", "c"]`, `note: + "c"`},
		"an element that went":   {`["a", "b", "c"]`, `["a", "c"]`, `note: - "b"`},
		"a line of a text":       {`"#!/bin/sh\nrun old\nexit"`, `"#!/bin/sh\nrun new\nexit"`, `note, line 2: "run old" -> "run new"`},
		"a stretch of a line":    {`"` + long + "old " + long + `"`, `"` + long + "new " + long + `"`, `note: "…word word word old word word word…" -> "…word word word new word word word…"`},
		"a short text, whole":    {`"` + long[:56] + `old"`, `"` + long[:56] + `new"`, `note: "` + long[:56] + `old" ->`},
	} {
		t.Run(name, func(t *testing.T) {
			result := situation{source: thing("a", "note = "+test.after), git: noRepository, plan: update("note = "+test.before, "note = "+test.after)}.explain(t)
			if terminal, _, _ := printed(t, result); !strings.Contains(terminal, test.want) {
				t.Errorf("%q is missing from:\n%s", test.want, terminal)
			}
		})
	}
}

func TestNoSecretIsShown(t *testing.T) {
	const before, after = `"old-hunter2"`, `"new-hunter2"`
	changed := func(name string, settings ...string) string {
		return planned("update", "a", append(settings, "before = { "+name+" = "+before+" }", "after = { "+name+" = "+after+" }")...)
	}
	edited := "«" + before + "|" + after + "»"
	for name, test := range map[string]struct {
		situation
		shows string
	}{
		"a sensitive argument": {situation{source: thing("a", "note = "+edited), plan: changed("note", `sensitive = ["note"]`)}, "You edited note"},
		"a sensitive variable that loses its mark": {
			situation{source: block(`variable "v"`, "sensitive = true", "default = "+edited) + thing("a", "note = nonsensitive(var.v)"), plan: changed("note")}, "You edited var.v",
		},
		"an argument named like a credential": {situation{source: thing("a", "api_token = "+edited), plan: changed("api_token")}, "api_token"},
		"a local value named like one":        {situation{source: "locals { db_password = " + edited + " }\n" + thing("a", "note = local.db_password"), plan: changed("note")}, "local.db_password"},
		"a value that has just become secret": {situation{source: thing("a", "note = "+edited), plan: changed("note", `becomes_sensitive = ["note"]`)}, "note"},
		"the key of a sensitive map": {situation{
			source: thing("a", "tags = { «old|new»-hunter2 = 1 }"),
			plan:   planned("update", "a", `before = { tags = { old-hunter2 = "1" } }`, `after = { tags = { new-hunter2 = "1" } }`, `sensitive = ["tags"]`),
		}, "tags"},
		"the key of a sensitive variable in a document": {situation{
			source: block(`variable "v"`, "sensitive = true") + thing("a", "note = jsonencode(var.v)") + "-- terraform.tfvars --\nv = { «old|new»-hunter2 = 1 }",
			plan:   planned("update", "a", `before = { note = jsonencode({ old-hunter2 = 1 }) }`, `after = { note = jsonencode({ new-hunter2 = 1 }) }`, `sensitive = ["note"]`),
		}, "note › a member whose name is not shown"},
		"a member of a sensitive document": {situation{
			source: thing("a", "note = jsonencode({ user = \"u\", pin = "+edited+" })"),
			plan: planned("update", "a", `before = { note = jsonencode({ user = "u", pin = `+before+` }) }`,
				`after = { note = jsonencode({ user = "u", pin = `+after+` }) }`, `sensitive = ["note"]`),
		}, "note › pin"},
	} {
		t.Run(name, func(t *testing.T) {
			test.adjust = func(options *why.Options) { options.Policy.ShowValues = true }
			terminal, markdown, asJSON := printed(t, test.explain(t))
			if all := terminal + markdown + asJSON; strings.Contains(all, "hunter2") || !strings.Contains(terminal, test.shows) {
				t.Errorf("a secret is shown, or %q is not:\n%s", test.shows, all)
			}
		})
	}
}

func TestAReportHoldsNoValueOfAVariableFile(t *testing.T) {
	result := situation{
		source: `variable "zone" {}` + "\n" + thing("a", "zone = var.zone") + "-- terraform.tfvars --\nzone = \"«fjord|tundra»\"", plan: update(`zone = "fjord"`, `zone = "tundra"`),
	}.explain(t)
	terminal, markdown, asJSON := printed(t, result)
	if !strings.Contains(terminal, `"fjord" -> "tundra"`) || strings.Contains(markdown+asJSON, "fjord") || strings.Contains(markdown+asJSON, "tundra") {
		t.Errorf("got:\n%s\n%s\n%s", terminal, markdown, asJSON)
	}
}

func TestFindingsHaveTheKindOfTheirCause(t *testing.T) {
	follower := thing("b", "note = test_thing.a.link") + "\n"
	follows := planned("update", "b", `before = { note = "x" }`, "after = { note = unknown }")
	result := situation{source: thing("a", `zone = "EAST"`) + follower, plan: follows + update(`zone = "east", link = "x"`, `zone = "EAST", link = unknown`)}.explain(t)
	var got []string
	for _, f := range result.Findings {
		isAsEver := f.Fingerprint == finding.Fingerprint(f.Kind, f.Address, f.Path)
		if isAsEver {
			got = append(got, strings.Join(append([]string{string(f.Severity), string(f.Kind), string(f.Cause), f.Address, f.Path}, f.Related...), " "))
		}
	}
	const want = "note pending spelling test_thing.b note test_thing.a; warning perpetual-diff spelling test_thing.a zone"
	if strings.Join(got, "; ") != want {
		t.Errorf("got %q", got)
	}
}
