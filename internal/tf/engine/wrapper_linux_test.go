package engine_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

// standIn does what an engine does as it starts: it logs its command line to the file that it is told to.
const standIn = `exec 3<>"$TF_TEMP_LOG_PATH"; printf 'CLI args: []string{"tofu", "%s"}\n' "$1" >&3`

func TestInspect(t *testing.T) {
	for name, test := range map[string]struct{ script, refusal, root, region string }{
		"a plain shim":            {script: `exec sh $REAL "$@"`, region: "users"},
		"a child process":         {script: `sh $REAL "$@"; exit $?`, region: "users"},
		"it sets a variable":      {script: `REGION=wrappers sh $REAL "$@"`, region: "wrappers"},
		"it changes folder":       {script: `cd inner; sh $REAL "$@"`, root: "inner", region: "users"},
		"a comment is no command": {script: "# Do not use sudo here, or $REAL init.\nsh $REAL \"$@\"", region: "users"},

		"it starts no engine":       {script: `true`, refusal: "does not start an engine"},
		"it drops our variable":     {script: `unset TF_REATTACH_PROVIDERS; sh $REAL "$@"`, refusal: "does not pass"},
		"it sets a umask":           {script: `umask 0777; sh $REAL "$@"`, refusal: "with another umask"},
		"it sandboxes only applies": {script: `if [ $1 = apply ]; then exec bwrap $REAL "$@"; fi; sh $REAL "$@"`, refusal: "uses bwrap"},
		"it runs init for applies":  {script: `[ $1 != apply ] || $REAL init; sh $REAL "$@"`, refusal: "runs init"},
		"it runs init unseen":       {script: `set -- init; sh $REAL "$@"`, refusal: "runs init"},
	} {
		t.Run(name, func(t *testing.T) {
			top := tree(t, map[string]string{"tofu": "#!/bin/sh\n" + test.script + "\n", "real": standIn, "inner/main.tf": ""})
			t.Chdir(top)
			env := []string{"PATH=" + os.Getenv("PATH"), "REAL=" + filepath.Join(top, "real"), "REGION=users", "TF_LOG=debug"}
			wrapper := engine.Engine{Path: filepath.Join(top, "tofu")}
			_, in, err := wrapper.Inspect(t.Context(), engine.Parse([]string{"apply", "saved"}, env, top))
			if test.refusal != "" {
				if err == nil || !strings.Contains(err.Error(), test.refusal) {
					t.Fatalf("got %v", err)
				}
				return
			}
			if err != nil || !wrapper.IsWrapper() || in.Root != filepath.Join(top, test.root) || in.Env.Get("REGION") != test.region {
				t.Fatalf("got %s with %v, and %v", in.Root, in.Env, err)
			}
			if _, trial := in.Env.Lookup("TF_TEMP_LOG_PATH"); trial || in.Env.Get("TF_LOG") != "debug" {
				t.Errorf("the trial shows in the forecast: %v", in.Env)
			}
		})
	}
}

func TestShims(t *testing.T) {
	top := tree(t, map[string]string{"bin/tofu": "#!/bin/sh\necho \"${TF_REATTACH_PROVIDERS-unset} $PATH\"\n", "root/main.tf": ""})
	path := filepath.Join(top, "bin")
	in := engine.Parse([]string{"apply"}, []string{"PATH=" + path}, filepath.Join(top, "root"))
	shims, err := engine.Engine{Path: filepath.Join(path, "tofu")}.WriteShims(in, filepath.Join(in.Root, "tmp"), filepath.Join(top, "state"))
	if err != nil {
		t.Fatal(err)
	}
	defer shims.Remove()
	nested := exec.Command("/bin/sh", "-c", "tofu")
	nested.Env = shims.AddTo(in.Env).With(engine.ReattachVariable + "=ours")
	if output, err := nested.Output(); err != nil || string(output) != "unset "+path+"\n" {
		t.Errorf("a nested engine got %q, %v", output, err)
	}
	if below, _ := os.ReadDir(in.Root); len(below) != 1 || !shims.Lead(nested.Env) || shims.TakeFrom(nested.Env).Get("PATH") != path {
		t.Errorf("the root module holds %v, and PATH is %s", below, nested.Env)
	}
}

func TestPullStateKeepsVariablesOffItsCommandLine(t *testing.T) {
	top := tree(t, map[string]string{"tofu": "#!/bin/sh\necho \"$2 $3 $4|$TF_CLI_ARGS|$TF_LOG\"\n", "plain.tfvars": ""})
	line := []string{"apply", "-var", "key=it's secret", "-var-file=plain.tfvars", "-var-file=/dev/stdin", "-target=a.b"}
	output, err := engine.Engine{Path: filepath.Join(top, "tofu")}.PullState(t.Context(), engine.Parse(line, []string{"TF_LOG=debug"}, top))
	if want := `state pull |'-var=key=it'\''s secret' '-var-file=plain.tfvars'|` + "\n"; err != nil || string(output) != want {
		t.Errorf("got %q, %v", output, err)
	}
}
