package revision_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tfwitness/tfwitness/internal/check/revision"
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
	git("init")
	git("add", ".")
	git("commit", "-m", "old")
	write("-- staged.tf --\nnew\n")
	git("add", ".")
	before := git("status", "--porcelain")

	copied, err := revision.Export(t.Context(), filepath.Join(dir, "a b"), "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	defer copied.Remove()
	for name, want := range map[string]string{"a b/main.tf": "old\n", "link.tf": "old\n", "staged.tf": ""} {
		path, _ := copied.Path(filepath.Join(dir, name))
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
	if after := git("status", "--porcelain"); after != before {
		t.Errorf("the status was %q, and is %q", before, after)
	}
	for _, ref := range []string{"absent", "--all"} {
		if _, err := revision.Export(t.Context(), dir, ref); err == nil || !strings.Contains(err.Error(), "has no commit") {
			t.Errorf("%s: got %v", ref, err)
		}
	}
}
