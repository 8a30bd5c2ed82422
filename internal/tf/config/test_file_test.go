package config_test

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tfwitness/tfwitness/internal/tf/config"
)

func TestSelectsTestFilesAsTheEngineDoes(t *testing.T) {
	root := t.TempDir()
	archive := txtar.Parse([]byte(`
-- main.tf --
-- z.tftest.hcl --
run "z" {}
-- tests/a.tftest.hcl --
run "a" {}
-- tests/a.tofutest.hcl --
run "tofu" {}
-- tests/b.tftest.json --
{"run": {"b": {"command": "plan"}}}
-- tests/.hidden.tftest.hcl --
run "hidden" {}
-- slow/c.tftest.hcl --
run "c" {
  module { source = "example.com/acme/setup/x" }
}
-- .terraform/modules/modules.json --
{"Modules": [{"Key": "test.slow.c.c", "Dir": ".terraform/modules/setup"}]}
-- .terraform/modules/setup/main.tf --
`))
	if err := txtar.Write(archive, root); err != nil {
		t.Fatal(err)
	}
	for want, selection := range map[string]config.TestFileSelection{
		"a:. b:.:plan z:.":               {Dialect: config.Terraform},
		"tofu:. b:.:plan z:.":            {Dialect: config.OpenTofu},
		"c:.terraform/modules/setup z:.": {TestDir: "slow"},
		"a:.":                            {Filters: []string{"./tests/a.tftest.hcl"}},
	} {
		selection.Root, selection.DataDir = root, ".terraform"
		underTest, _ := config.LoadDir(root, ".terraform", selection.Dialect)
		files, diags := config.LoadTestFiles(underTest, selection)
		var got []string
		for _, file := range files {
			for _, run := range file.Runs {
				got = append(got, run.Name+":"+run.Tree.Root.Dir+map[bool]string{false: ":plan"}[run.Applies])
			}
		}
		if diags.HasErrors() || strings.Join(got, " ") != want {
			t.Errorf("got %v, %v, want %s", got, diags, want)
		}
	}
}
