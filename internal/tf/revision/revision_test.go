package revision_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tfwitness/tfwitness/internal/tf/revision"
)

func TestExport(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	git := func(args ...string) string {
		command := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...)
		command.Env = []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH")}
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("git %s: %v\n%s", args[0], err, output)
		}
		return string(output)
	}
	write := func(files string) {
		if err := txtar.Write(txtar.Parse([]byte(files)), dir); err != nil {
			t.Fatal(err)
		}
	}
	write("-- .gitattributes --\n*.tf export-ignore\n-- a b/main.tf --\nold\n")
	if err := os.Symlink("a b/main.tf", filepath.Join(dir, "link.tf")); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(filepath.Join(dir, "a b", "main.tf"), filepath.Join(dir, "absolute.tf")); err != nil {
		t.Fatal(err)
	}
	write("-- .gitignore --\n*.tfvars\n-- own.tfvars --\n-- sub/main.tf --\nold\n")
	git("-C", "sub", "init")
	git("-C", "sub", "add", ".")
	git("-C", "sub", "commit", "-m", "old")
	git("init")
	git("add", ".")
	git("commit", "-m", "old")
	for _, name := range []string{"a b/main.tf", "sub/main.tf", "staged.tf"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("new\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	git("-C", "sub", "commit", "-a", "-m", "new")
	git("add", ".")
	before := git("status", "--porcelain")

	// A hook runs with this set, and Git would then take "a b" for the top of the work tree.
	t.Setenv("GIT_DIR", filepath.Join(dir, ".git"))
	copied, err := revision.ExportRevisionToTempFolder(t.Context(), filepath.Join(dir, "a b"), "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	defer copied.Remove()
	for name, want := range map[string]string{"a b/main.tf": "old\n", "link.tf": "old\n", "absolute.tf": "old\n", "sub/main.tf": "old\n", "staged.tf": ""} {
		path, _ := copied.PathInCheckout(filepath.Join(dir, name))
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
	for name, want := range map[string]bool{"own.tfvars": true, "staged.tf": false} {
		if got := copied.IsGitIgnored(t.Context(), filepath.Join(dir, name)); got != want {
			t.Errorf("%s: ignored is %v", name, got)
		}
	}
	if path, inRepository := copied.PathInCheckout(filepath.Dir(dir)); inRepository {
		t.Errorf("the folder above the repository is at %s in the copy", path)
	}
	if after := git("status", "--porcelain"); after != before {
		t.Errorf("the status was %q, and is %q", before, after)
	}
	for _, ref := range []string{"absent", "--all"} {
		if _, err := revision.ExportRevisionToTempFolder(t.Context(), dir, ref); err == nil || !strings.Contains(err.Error(), "has no commit") {
			t.Errorf("%s: got %v", ref, err)
		}
	}
}
