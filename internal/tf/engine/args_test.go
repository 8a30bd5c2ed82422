package engine_test

import (
	"path/filepath"
	"strings"
	"testing"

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
		"saved plan":  {got.SavedPlan(), filepath.Join(root, "saved.plan")},
		"-var":        {got.Value("var"), "name=two words"},
		"last wins":   {got.Value("parallelism"), "5"},
	} {
		if pair[0] != pair[1] {
			t.Errorf("%s: got %q, want %q", what, pair[0], pair[1])
		}
	}
	if !got.Has("no-color") || got.Has("auto-approve") {
		t.Errorf("the switches are wrong: %v", got.Flags)
	}
}

func TestWatched(t *testing.T) {
	for line, want := range map[string]bool{
		"plan -out apply": true, "-chdir=x validate": true, "apply -destroy": true,
		"init": false, "": false, "-version": false, "apply -help": false, "-help plan": false, "show plan": false,
	} {
		if got := engine.ParseArgs(strings.Fields(line)).Watched(); got != want {
			t.Errorf("%q: got %v", line, got)
		}
	}
}
