package engine_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/base/peer"
	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

func TestParseArgs(t *testing.T) {
	here := t.TempDir()
	t.Chdir(here)
	t.Setenv("TF_DATA_DIR", "data")
	t.Setenv("TF_CLI_ARGS", "-no-color")
	t.Setenv("TF_CLI_ARGS_apply", `-var "name=two words" -parallelism=3`)

	got := engine.ParseArgs(strings.Fields("-chdir=envs/prod apply -parallelism 5 --auto-approve=false -state old.tfstate saved.plan"))
	root := filepath.Join(here, "envs", "prod")
	for what, pair := range map[string][2]string{
		"command":     {got.Command, "apply"},
		"data folder": {got.DataDir, filepath.Join(root, "data")},
		"saved plan":  {got.SavedPlanPath(), filepath.Join(root, "saved.plan")},
		"-var":        {got.FlagValue("var"), "name=two words"},
		"last wins":   {got.FlagValue("parallelism"), "5"},
	} {
		if pair[0] != pair[1] {
			t.Errorf("%s: got %q, want %q", what, pair[0], pair[1])
		}
	}
	if !got.IsBoolFlagSet("no-color") || got.IsBoolFlagSet("auto-approve") {
		t.Errorf("the switches are wrong: %v", got.Flags)
	}
}

func TestWatched(t *testing.T) {
	for line, want := range map[string]bool{
		"plan -out apply": true, "-chdir=x validate": true, "apply -destroy": true,
		"init": false, "": false, "-version": false, "apply -help": false, "-help plan": false, "show plan": false,
	} {
		if got := engine.ParseArgs(strings.Fields(line)).IsWatchedCommand(); got != want {
			t.Errorf("%q: got %v", line, got)
		}
	}
}

func TestSavedPlan(t *testing.T) {
	for line, want := range map[string]string{
		"apply -policies rules": "", "apply -policies rules saved": "saved", "apply -- -odd": "-odd", "apply saved -no-color": "saved", "plan -out saved": "",
	} {
		if got := engine.Parse(strings.Fields(line), nil, "/").Operand; got != want {
			t.Errorf("%q: got %q", line, got)
		}
	}
}

func TestPathsResolvePhysically(t *testing.T) {
	top := tree(t, map[string]string{"stacks/app/main.tf": "", "stacks/other/main.tf": ""})
	link := filepath.Join(top, "link")
	if err := os.Symlink("stacks/other", link); err != nil {
		t.Fatal(err)
	}
	app, other := filepath.Join(top, "stacks", "app"), filepath.Join(top, "stacks", "other")
	for name, test := range map[string]struct{ start, line, root, named string }{
		"up from a linked folder": {link, "-chdir=../app plan", app, app},
		"through a link and up":   {top, "-chdir=link/../app plan", app, app},
		"a link keeps its name":   {link, "plan", other, link},
	} {
		got := engine.Parse(strings.Fields(test.line), []string{"PWD=" + test.start, "TF_DATA_DIR=../data"}, test.start)
		if got.Root != test.root || got.RootDirKeepingSymlinks() != test.named || got.DataDir != filepath.Join(top, "stacks", "data") {
			t.Errorf("%s: got %s, named %s, with %s", name, got.Root, got.RootDirKeepingSymlinks(), got.DataDir)
		}
	}
	// A running engine has changed its folder already.
	_, running := engine.EngineAndInvocationOfProcess(peer.Process{Dir: app, Args: []string{"-chdir=stacks/app", "plan"}, Env: []string{"PWD=" + top}})
	if running.Root != app || running.StartDir != top {
		t.Errorf("got %s from %s", running.Root, running.StartDir)
	}
}

// tree writes files into a new folder, and returns its path without links.
func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	for name, content := range files {
		path := filepath.Join(top, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755))
	}
	if err != nil {
		t.Fatal(err)
	}
	return top
}
