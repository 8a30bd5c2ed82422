// Package whytest builds a Terraform configuration with a Git history and a plan, so that tests can explain a plan
// without running Terraform or OpenTofu.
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

// TempRootModuleFolder is a temporary folder that holds a root module for a test, and can be made a Git repository.
type TempRootModuleFolder struct {
	Path string
	t    testing.TB
}

// NewTempRootModuleFolder creates an empty temporary folder. It is not a Git repository until the first commit is made.
func NewTempRootModuleFolder(t testing.TB) *TempRootModuleFolder {
	path, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return &TempRootModuleFolder{Path: path, t: t}
}

// WriteTxtarFiles writes the files of a txtar archive into the folder. Any text before the archive's first file header is
// written to main.tf.
func (f *TempRootModuleFolder) WriteTxtarFiles(files string) {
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

// WriteAndCommitTxtarFiles writes files, and commits the whole folder. The first call makes the folder a repository.
func (f *TempRootModuleFolder) WriteAndCommitTxtarFiles(files string) {
	f.t.Helper()
	f.WriteTxtarFiles(files)
	if _, err := os.Stat(filepath.Join(f.Path, ".git")); err != nil {
		f.RunGit("init", "--initial-branch=main")
	}
	f.RunGit("add", "--all")
	f.RunGit("commit", "--allow-empty", "--message=change")
}

// RunGit runs a git command in the folder and returns its output. The user's own Git configuration is ignored.
func (f *TempRootModuleFolder) RunGit(args ...string) string {
	f.t.Helper()
	command := exec.Command("git", append([]string{"-C", f.Path, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	command.Env = []string{"HOME=" + f.Path, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	output, err := command.CombinedOutput()
	if err != nil {
		f.t.Fatalf("git %s: %v\n%s", args[0], err, output)
	}
	return string(output)
}

// LoadWithPlan loads the folder's configuration, together with a plan that is built from the short HCL description
// planDescription. schemaOf may be nil. A root variable that the description does not set gets its value from a
// variable file, or else from its default.
func (f *TempRootModuleFolder) LoadWithPlan(planDescription string, schemaOf plan.ResourceSchemaLookup) *source.RootModuleWithPlan {
	f.t.Helper()
	planJSON, previousState := PlanJSONFromHCLDescription(f.t, planDescription)
	made, err := plan.Parse(planJSON, schemaOf)
	if err != nil {
		f.t.Fatal(err)
	}
	made.AddDataSourceResultsFromState(previousState)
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
	return &source.RootModuleWithPlan{
		Root: f.Path, Home: f.Path, StartDir: f.Path, Workspace: "default", Dialect: engine.DialectOf(engine.Terraform),
		Tree: tree, Plan: made, VariableFiles: in.RootVariableSources(), ProviderVersions: source.ProviderVersionsInLockFile(lockFile),
	}
}

// edit matches a marker of the form «old|new», and captures the old and the new text.
var edit = regexp.MustCompile(`«([^|»]*)\|([^»]*)»`)

// SplitMarkedEditsIntoOldAndNew returns the two versions of a text in which each edit is marked as «old|new».
func SplitMarkedEditsIntoOldAndNew(marked string) (before, after string) {
	return edit.ReplaceAllString(marked, "$1"), edit.ReplaceAllString(marked, "$2")
}
