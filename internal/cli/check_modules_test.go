package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestRecursiveChecksOrListsEveryModule(t *testing.T) {
	for name, test := range map[string]struct {
		// files lists the repository's files. NAME=TARGET is a link.
		files   string
		dirs    string
		checked string
		skipped string
	}{
		"an environment called test": {"envs/prod/a.tf envs/test/a.tf", ".", "envs/prod envs/test", ""},
		"one with folders below":     {"live/test/network/a.tf", ".", "live/test/network", ""},
		"one beside shared modules":  {"modules/m/a.tf prod/a.tf test/a.tf", ".", "modules/m prod test", ""},
		"a module's fixtures":        {"a.tf tests/setup/a.tf test/a.tf", ".", ".", "test tests/setup"},
		"a collection's fixtures":    {"modules/m/a.tf test/fixtures/a.tf", ".", "modules/m", "test/fixtures"},
		"an initialised fixture":     {"a.tf test/a.tf test/.terraform/x", ".", ". test", ""},
		"examples":                   {"a.tf examples/a/a.tf examples/a/.terraform.lock.hcl examples/b/a.tf examples/b/.terraform/x", ".", ". examples/b", "examples/a"},
		"examples that are named":    {"a.tf examples/a/a.tf", ". examples", ". examples/a", ""},
		"a hidden folder":            {"a.tf .infra/a.tofu .github/ci.yml", ".", ".", ".infra"},
		"copies":                     {"a.tf .terraform/modules/m/a.tf node_modules/p/a.tf u/.terragrunt-cache/h/a.tf", ".", ".", "node_modules u/.terragrunt-cache"},
		"links":                      {"in/a/a.tf out/a.tf in/near=a in/far=../out", "in", "in/a", "in/far"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			t.Setenv("TF_DATA_DIR", "")
			for _, file := range strings.Fields(test.files) {
				createFile(t, file)
			}
			modules, skipped, err := findModules(strings.Fields(test.dirs), true)
			if err != nil {
				t.Fatal(err)
			}
			var checked, listed []string
			for _, module := range modules {
				checked = append(checked, filepath.ToSlash(module.path))
			}
			for _, folder := range skipped {
				listed = append(listed, folder.Address)
			}
			if diff := cmp.Diff([]string{test.checked, test.skipped}, []string{strings.Join(checked, " "), strings.Join(listed, " ")}); diff != "" {
				t.Errorf("checked and passed over (-want +got):\n%s", diff)
			}
		})
	}
}

func TestRecursiveFailsIfEveryModuleIsPassedOver(t *testing.T) {
	t.Chdir(t.TempDir())
	createFile(t, "examples/a/a.tf")
	if _, _, err := findModules([]string{"."}, true); err == nil || !strings.Contains(err.Error(), "examples/a is skipped") {
		t.Errorf("got %v", err)
	}
}

func createFile(t *testing.T, description string) {
	t.Helper()
	name, target, isLink := strings.Cut(description, "=")
	err := os.MkdirAll(filepath.Dir(name), 0o755)
	if err == nil && isLink {
		err = os.Symlink(target, name)
	} else if err == nil {
		err = os.WriteFile(name, nil, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}
