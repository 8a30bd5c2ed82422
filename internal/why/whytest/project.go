// Package whytest builds a configuration with a Git history and a plan, for tests that need no engine.
package whytest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tfwitness/tfwitness/internal/provider/install"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
	"github.com/tfwitness/tfwitness/internal/tf/plan"
	"github.com/tfwitness/tfwitness/internal/why/source"
)

// Folder is the work tree of a root module.
type Folder struct {
	Path string
	t    testing.TB
}

// NewFolder returns an empty folder that is no repository yet.
func NewFolder(t testing.TB) *Folder {
	path, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return &Folder{Path: path, t: t}
}

// Write writes the files of a txtar archive. The text before its first file is main.tf, unless it is empty.
func (f *Folder) Write(files string) {
	f.t.Helper()
	archive := txtar.Parse([]byte(files))
	if strings.TrimSpace(string(archive.Comment)) != "" {
		archive.Files = append(archive.Files, txtar.File{Name: "main.tf", Data: archive.Comment})
	}
	for _, file := range archive.Files {
		name := filepath.Join(f.Path, file.Name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			f.t.Fatal(err)
		}
		if err := os.WriteFile(name, file.Data, 0o644); err != nil {
			f.t.Fatal(err)
		}
	}
}

// Commit writes files, and commits the whole folder. The first call makes the folder a repository.
func (f *Folder) Commit(files string) {
	f.t.Helper()
	f.Write(files)
	if _, err := os.Stat(filepath.Join(f.Path, ".git")); err != nil {
		f.Git("init", "--initial-branch=main")
	}
	f.Git("add", "--all")
	f.Git("commit", "--allow-empty", "--message=change")
}

// Git runs a command in the folder, without the settings of the person who runs the tests. It returns the output.
func (f *Folder) Git(args ...string) string {
	f.t.Helper()
	command := exec.Command("git", append([]string{"-C", f.Path, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	command.Env = []string{"HOME=" + f.Path, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := command.CombinedOutput()
	if err != nil {
		f.t.Fatalf("git %s: %v\n%s", args[0], err, output)
	}
	return string(output)
}

// Project loads the work tree, together with the plan that a sketch describes. schemaOf may be nil.
// A root variable that the sketch does not give has the value of its variable file, or else its default.
func (f *Folder) Project(planSketch string, schemaOf plan.SchemaOf) *source.Project {
	f.t.Helper()
	planJSON, previousState := PlanJSON(f.t, planSketch)
	made, err := plan.Parse(planJSON, schemaOf)
	if err != nil {
		f.t.Fatal(err)
	}
	made.AddPreviousState(previousState)
	in := engine.Parse([]string{"plan"}, nil, f.Path)
	tree, diags := config.LoadDir(f.Path, in.DataDir, engine.DialectOf(engine.Terraform))
	if diags.HasErrors() {
		f.t.Fatal(diags)
	}
	for name, value := range in.VariableValues() {
		if _, isGiven := made.Variables[name]; !isGiven {
			made.Variables[name] = value
		}
	}
	lockFile, _ := os.ReadFile(filepath.Join(f.Path, install.LockFile))
	return &source.Project{
		Root: f.Path, Home: f.Path, StartDir: f.Path, Workspace: "default", Dialect: engine.DialectOf(engine.Terraform),
		Tree: tree, Plan: made, VariableFiles: in.VariableFiles(), ProviderVersions: source.ProviderVersionsIn(lockFile),
	}
}

// edit matches the two texts between « and », which BeforeAndAfter chooses from.
var edit = regexp.MustCompile(`«([^|»]*)\|([^»]*)»`)

// BeforeAndAfter returns the two versions of a text in which each edit is marked as «old|new».
func BeforeAndAfter(marked string) (before, after string) {
	return edit.ReplaceAllString(marked, "$1"), edit.ReplaceAllString(marked, "$2")
}
