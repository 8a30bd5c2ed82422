package repo_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tfwitness/tfwitness/internal/finding/repo"
)

func TestLocate(t *testing.T) {
	for _, marker := range []string{".git", "root.hcl", ""} {
		top := t.TempDir()
		t.Setenv("GITHUB_WORKSPACE", "")
		if marker == "" {
			t.Setenv("GITHUB_WORKSPACE", top)
		} else if err := os.WriteFile(filepath.Join(top, marker), nil, 0o644); err != nil {
			t.Fatal(err)
		}
		root := repo.LocateRootModule(filepath.Join(top, "live", "app"))
		got := [3]string{root.Name, root.RepoRelativePath("../../modules/a.tf"), root.RepoRelativePath("../../../outside.tf")}
		if want := [3]string{"live/app", "modules/a.tf", ""}; got != want {
			t.Errorf("marked by %q: got %q, want %q", marker, got, want)
		}
	}
}

func TestOutsideARepositoryNamesStayApart(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	root := repo.LocateRootModule(filepath.Join(dir, "app"))
	if repo.IsRootModulePathRelative(root.Name) || root.RepoRelativePath("main.tf") != "app/main.tf" {
		t.Errorf("the name is %q and the file %q", root.Name, root.RepoRelativePath("main.tf"))
	}
}

func TestAStacksUnitLeadsBackToItsSource(t *testing.T) {
	top := t.TempDir()
	const files = `
-- .git/HEAD --
-- live/terragrunt.stack.hcl --
unit "app" { source = "${get_repo_root()}/units/web" }
-- live/.terragrunt-stack/app/.terragrunt-stack-manifest --
-- live/.terragrunt-stack/app/terragrunt.hcl --
-- live/.terragrunt-stack/app/main.tf --
same
-- live/.terragrunt-stack/app/generated.tf --
-- old/web/terragrunt.hcl --
-- old/web/main.tf --
same
-- units/web/terragrunt.hcl --
-- units/web/main.tf --
same
`
	if err := txtar.Write(txtar.Parse([]byte(files)), top); err != nil {
		t.Fatal(err)
	}
	root := repo.LocateRootModule(filepath.Join(top, "live", ".terragrunt-stack", "app"))
	got := [3]string{root.Name, root.RepoRelativePath("main.tf"), root.RepoRelativePath("generated.tf")}
	if want := [3]string{"live/.terragrunt-stack/app", "units/web/main.tf", ""}; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
