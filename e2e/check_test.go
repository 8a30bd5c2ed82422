package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tfwitness/tfwitness/internal/lab"
)

func TestCheck(t *testing.T)       { runScripts(t, "check") }
func TestCheckReplay(t *testing.T) { runScripts(t, "check-replay", lab.Tofu, lab.Terraform) }
func TestCheckSince(t *testing.T)  { runScripts(t, "check-since", lab.Tofu, lab.Terraform) }

func init() { commands["replay"] = cmdReplay }

// cmdReplay runs the one emitted test, or emitted caller, whose name starts with a prefix, and wants
// the engine to print a text, however it wraps it.
func cmdReplay(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 2, "replay FILE-PREFIX TEXT")
	files, err := filepath.Glob(ts.MkAbs(args[0]) + "*")
	if err != nil || len(files) != 1 {
		entries, _ := os.ReadDir(ts.MkAbs(filepath.Dir(args[0])))
		ts.Fatalf("%d files match among %v", len(files), entries)
	}
	engine, test := ts.Getenv("ENGINE"), filepath.Join(filepath.Dir(args[0]), filepath.Base(files[0]))
	command := []string{"test", "-no-color", "-filter=" + test}
	if !strings.HasSuffix(test, ".tftest.hcl") {
		ts.Check(ts.Exec(engine, "-chdir="+test, "init"))
		command = []string{"-chdir=" + test, "test", "-no-color"}
	}
	// A test that reproduces a warning passes, so the text alone decides.
	_ = ts.Exec(engine, command...)
	if said := strings.Join(strings.Fields(ts.ReadFile("stdout")+ts.ReadFile("stderr")), " "); !strings.Contains(said, args[1]) {
		ts.Fatalf("the engine did not say %q", args[1])
	}
}
