package testrun

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/config"
)

const modules = `
-- main.tf --
variable "note" { default = "" }
variable "token" {
  default   = ""
  sensitive = true
}
resource "x_thing" "a" {}
-- tests/setup/main.tf --
resource "x_other" "a" {}
output "name" { value = "a" }
output "key" {
  value     = "a"
  sensitive = true
}
-- tests/script/main.tf --
resource "terraform_data" "a" {
  provisioner "local-exec" { command = "true" }
}
`

func loadRuns(t *testing.T, testFiles string) (runs []*config.TestRun, underTest *config.ModuleTree) {
	t.Helper()
	root := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(modules+strings.ReplaceAll(testFiles, "; ", "\n"))), root); err != nil {
		t.Fatal(err)
	}
	underTest, _ = config.LoadDir(root, ".terraform", config.OpenTofu)
	files, diags := config.LoadTestFiles(underTest, config.TestFileSelection{Root: root, DataDir: ".terraform", Dialect: config.OpenTofu})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	for _, file := range files {
		runs = append(runs, file.Runs...)
	}
	return runs, underTest
}

func TestMatchesRunsToBlocks(t *testing.T) {
	const (
		first, second = "-- tests/a.tftest.hcl --; ", "; -- tests/b.tftest.hcl --; "
		setUp         = `run "setup" {; module { source = "./tests/setup" }; }; `
	)
	// observed lists the runs that the calls show: the type that was written or "-", after a "+" if objects still existed,
	// and before a "!" if the write failed.
	for name, test := range map[string]struct{ files, observed, want string }{
		"one after the other":         {first + `run "a" {}; run "b" {}`, "x_thing +x_thing", "a b"},
		"a run that changes nothing":  {first + `run "a" {}; run "b" {}; run "c" {}`, "x_thing +- +x_thing", "a b c"},
		"a plan in between":           {first + `run "a" {}; run "b" { command = plan }; run "c" {}`, "x_thing +- +x_thing", "a b c"},
		"a helper module":             {first + setUp + `run "a" {}`, "x_other +x_thing", "setup a"},
		"a mocked file":               {first + `mock_provider "x" {}; run "a" {}` + second + `run "b" {}`, "x_thing", "b"},
		"a mock that a run chooses":   {first + `mock_provider "x" { alias = "m" }; run "a" { providers = { x = x.m } }; run "b" {}`, "x_thing", "b"},
		"a run with no provider":      {first + `run "a" {; module { source = "./tests/script" }; }; run "b" {}`, "x_thing", "b"},
		"an expected failure":         {first + `run "a" {; command = plan; expect_failures = [var.note]; }; run "b" {}`, "x_thing", "b"},
		"a file that was given up":    {first + `run "a" {}; run "b" {}` + second + `run "c" {}; run "d" {}`, "x_thing x_thing +x_thing", "a c d"},
		"a failure that ends a file":  {first + `run "a" {}; run "b" {}` + second + `run "c" {}`, "x_thing! x_thing", "a c"},
		"a file that never started":   {first + setUp + second + `run "c" {}`, "x_thing", "c"},
		"the clean-up after a mock":   {first + `run "a" {}` + second + `run "b" {}`, "x_thing +- x_thing", "a  b"},
		"either of two failing runs":  {first + `run "a" { expect_failures = [var.note] }; run "b" { expect_failures = [var.note] }`, "x_thing", "a|b"},
		"more runs than there can be": {first + `run "a" {}`, "x_thing x_thing", " "},
	} {
		t.Run(name, func(t *testing.T) {
			blocks, _ := loadRuns(t, test.files)
			var runs []*observedRun
			for word := range strings.FieldsSeq(test.observed) {
				written, continuesFile := strings.CutPrefix(word, "+")
				written, hasFailed := strings.CutSuffix(written, "!")
				run := &observedRun{continuesFile: continuesFile, hasFailed: hasFailed, fitsModule: map[*config.ModuleTree]bool{}}
				if written != "-" {
					run.writes = []*record.Call{{Type: written, TooLarge: true}}
				}
				runs = append(runs, run)
			}
			var got []string
			for _, matches := range matchRunsToBlocks(runs, blocks, testHasEnded) {
				var names []string
				for _, block := range matches {
					names = append(names, block.Name)
				}
				got = append(got, strings.Join(names, "|"))
			}
			if strings.Join(got, " ") != test.want {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestProvisionersOfALaterRun(t *testing.T) {
	const script = `run "s" {; module { source = "./tests/script" }; }; `
	for runs, want := range map[string]bool{
		`run "a" {}; ` + script:             true,
		`run "a" {}; run "b" {}; ` + script: false,
		script + `run "a" {}`:               false,
	} {
		blocks, _ := loadRuns(t, "-- a.tftest.hcl --; "+runs)
		for _, block := range blocks {
			if block.Name == "a" && mayChangeObjectsUnseen(block) != want {
				t.Errorf("%s: want %t", runs, want)
			}
		}
	}
}

func TestVariablesThatAreGivenSecrets(t *testing.T) {
	for given, want := range map[string]bool{
		`"plain"`: false, `run.setup.name`: false, `var.shared`: false,
		`sensitive("a")`: true, `"a ${run.setup.key}"`: true, `jsonencode(run.setup)`: true, `var.token`: true, `var.hidden`: true,
	} {
		runs, underTest := loadRuns(t, `-- a.tftest.hcl --; variables {; shared = "a"; hidden = sensitive("b"); }; `+
			`run "setup" {; module { source = "./tests/setup" }; }; run "a" {; variables { note = `+given+` }; }`)
		markVariablesGivenSecrets(runs, underTest)
		if got := underTest.Root.Variables["note"].Sensitive; got != want {
			t.Errorf("%s: got %t", given, got)
		}
	}
}
