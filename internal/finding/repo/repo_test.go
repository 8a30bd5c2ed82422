package repo_test

import (
	"os"
	"path/filepath"
	"testing"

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
		root := repo.Locate(filepath.Join(top, "live", "app"))
		got := [3]string{root.Name, root.File("../../modules/a.tf"), root.File("../../../outside.tf")}
		if want := [3]string{"live/app", "modules/a.tf", ""}; got != want {
			t.Errorf("marked by %q: got %q, want %q", marker, got, want)
		}
	}
}

func TestOutsideARepositoryNamesStayApart(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	root := repo.Locate(filepath.Join(dir, "app"))
	if repo.IsPortable(root.Name) || root.File("main.tf") != "app/main.tf" {
		t.Errorf("the name is %q and the file %q", root.Name, root.File("main.tf"))
	}
}
