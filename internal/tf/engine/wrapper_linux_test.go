package engine_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tfwitness/tfwitness/internal/tf/engine"
)

// standIn does what an engine does as it starts: it opens the log that it is told to, and writes to it.
const standIn = `exec 3<>"$TF_TEMP_LOG_PATH"; echo started >&3`

// wrapperFiles surround each wrapper. The program asdf stands for any version manager.
var wrapperFiles = map[string]string{
	"bin/asdf":      "#!/bin/sh\necho \"$*\" >>$TOP/trials\nshift 2\nMANAGED=yes exec sh $TOP/real \"$@\"\n",
	"bin/vault":     "\x00",
	"bin/inner":     "#!/usr/bin/env bash\nexport REGION=inner\nexec asdf exec tofu \"$@\"\n",
	"real":          standIn,
	"region.env":    "# The region.\nREGION=file\n",
	"inner/main.tf": "",
}

func TestInspect(t *testing.T) {
	const run = `asdf exec tofu "$@"`
	tests := map[string]struct{ script, refusal, root, region string }{
		"a shim":                     {script: `exec ` + run, region: "users"},
		"a child process":            {script: run + `; exit $?`, region: "users"},
		"it sets a variable":         {script: `REGION=wrappers ` + run, region: "wrappers"},
		"it sets one through env":    {script: `exec env REGION=wrappers ` + run, region: "wrappers"},
		"it sets one only to apply":  {script: `[ "$1" = apply ] && export REGION=deploy; ` + run, region: "deploy"},
		"it unsets one":              {script: `unset REGION; ` + run},
		"it sources a file":          {script: `set -a; . "$(dirname "$0")/region.env"; ` + run, region: "file"},
		"it exports a file":          {script: `export $(grep -v '^#' region.env | xargs); ` + run, region: "file"},
		"it starts another wrapper":  {script: `exec -a "$0" inner "$@"`, region: "inner"},
		"it changes folder":          {script: `cd inner; ` + run, root: "inner", region: "users"},
		"it keeps a log":             {script: `echo "$(date) $*" >>audit.log; ` + run + ` | tee audit.log; rm audit.log`, region: "users"},
		"another command is special": {script: `if [ $1 = login ]; then vault login; fi; ` + run, region: "users"},

		"it starts no engine":           {script: `true`, refusal: "does not start an engine"},
		"it drops our variable":         {script: `unset TF_REATTACH_PROVIDERS; ` + run, refusal: "does not pass"},
		"it sets a umask":               {script: `umask 0777; ` + run, refusal: "sets a umask"},
		"it fetches a token":            {script: `export TOKEN=$(vault unwrap || true); ` + run, refusal: "runs vault"},
		"it asks on the terminal":       {script: `read -r code </dev/tty; ` + run, refusal: "reads from /dev/tty"},
		"it asks on standard input":     {script: `read -r code; ` + run, refusal: "asks for input"},
		"it reads a pipe":               {script: `export TOKEN=$(cat pipe); ` + run, refusal: "runs cat"},
		"it sources a pipe":             {script: `. ./pipe; ` + run, refusal: "pipe"},
		"it changes files first":        {script: `cp region.env main.tf; ` + run, refusal: "runs cp"},
		"it sandboxes only applies":     {script: `if [ $1 = apply ]; then exec no-such-sandbox "$@"; fi; ` + run, refusal: "runs no-such-sandbox"},
		"it runs init first":            {script: `asdf exec tofu init; ` + run, refusal: "runs init"},
		"it runs init after a failure":  {script: run + ` || asdf exec tofu init`, refusal: "runs init"},
		"it asks the engine first":      {script: `space=$(asdf exec tofu workspace show); ` + run, refusal: "by the output"},
		"it works in two root modules":  {script: run + `; cd inner; ` + run, refusal: "several root modules"},
		"its manager runs another tool": {script: `asdf exec vault unwrap; ` + run, refusal: "other than the engine"},
		"it starts itself":              {script: `exec "$0" "$@"`, refusal: "too many scripts"},
		"its syntax is broken":          {script: "echo 'a", refusal: "syntax"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			files := maps.Clone(wrapperFiles)
			files["tofu"] = "#!/bin/sh\n" + test.script + "\n"
			top := tree(t, files)
			if err := syscall.Mkfifo(filepath.Join(top, "pipe"), 0o600); err != nil {
				t.Fatal(err)
			}
			env := []string{"PATH=" + top + "/bin:" + os.Getenv("PATH"), "TOP=" + top, "REGION=users", "TF_LOG=debug"}
			wrapper := engine.Engine{Path: filepath.Join(top, "tofu")}
			_, in, err := wrapper.ResolveEngineBehindWrapper(t.Context(), engine.Parse([]string{"apply", "saved"}, env, top))

			if _, statErr := os.Stat(filepath.Join(top, "audit.log")); statErr == nil {
				t.Error("the wrapper wrote a file")
			}
			if test.refusal != "" {
				if err == nil || !strings.Contains(err.Error(), test.refusal) || !strings.Contains(err.Error(), "inside the wrapper") {
					t.Fatalf("got %v", err)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			if in.Root != filepath.Join(top, test.root) || in.Env.Get("REGION") != test.region || in.Env.Get("MANAGED") != "yes" {
				t.Errorf("got %s with %v", in.Root, in.Env)
			}
			if trials, _ := os.ReadFile(filepath.Join(top, "trials")); string(trials) != "exec tofu version\n" {
				t.Errorf("the version manager was run with %q", trials)
			}
			_, hasTrialLog := in.Env.Lookup("TF_TEMP_LOG_PATH")
			_, hasMarker := in.Env.Lookup(engine.ReattachVariable)
			if hasTrialLog || hasMarker || in.Env.Get("TF_LOG") != "debug" {
				t.Errorf("the trial shows in the forecast: %v", in.Env)
			}
		})
	}
}

func TestInspectTriesOnlyKnownPrograms(t *testing.T) {
	const ran = "echo >>$TOP/trials\nexec sh $TOP/real \"$@\"\n"
	tests := map[string]struct {
		files   map[string]string
		isTried bool
	}{
		"tfenv":                        {map[string]string{"tofu": "#!/bin/sh\n: tfenv-exec\nsed q /dev/null\n" + ran, "tfenv": ""}, true},
		"a setup action":               {map[string]string{"tofu": "#!/bin/sh\n: TOFU_CLI_PATH\nsed q /dev/null\n" + ran, "tofu-bin": ""}, true},
		"a script that mentions tfenv": {map[string]string{"tofu": "#!/bin/sh\n: tfenv-exec\nsed q /dev/null\n" + ran}, false},
		"a script beside tfenv":        {map[string]string{"tofu": "#!/bin/sh\nsed q /dev/null\n" + ran, "tfenv": ""}, false},
		"a script in Python":           {map[string]string{"tofu": "#!/usr/bin/env python3\n"}, false},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			test.files["real"] = standIn
			top := tree(t, test.files)
			env := []string{"PATH=" + os.Getenv("PATH"), "TOP=" + top}
			_, _, err := engine.Engine{Path: filepath.Join(top, "tofu")}.ResolveEngineBehindWrapper(t.Context(), engine.Parse([]string{"plan"}, env, top))
			_, statErr := os.Stat(filepath.Join(top, "trials"))
			if (err == nil) != test.isTried || (statErr == nil) != test.isTried {
				t.Errorf("got %v; the record of trials: %v", err, statErr)
			}
		})
	}
}

func TestAnEngineIsKnownByItsBuildInformation(t *testing.T) {
	const info = "\xff Go buildinf:\x08\x02go1.25path\tgithub.com/opentofu/opentofu/cmd/tofu\nmod\tgithub.com/opentofu/opentofu\tv1.11.5\n"
	padding := strings.Repeat("\x00", 1<<20-20)
	top := tree(t, map[string]string{"patched": "\x7fELF" + info + padding, "other": "\x7fELF" + padding})
	if patched := (engine.Engine{Path: filepath.Join(top, "patched")}); patched.IsWrapperProgram() || patched.Name() != engine.Tofu {
		t.Error("a patched engine is taken for a wrapper")
	}
	if !(engine.Engine{Path: filepath.Join(top, "other")}).IsWrapperProgram() {
		t.Error("another program is taken for an engine")
	}
}

func TestShims(t *testing.T) {
	top := tree(t, map[string]string{"bin/tofu": "#!/bin/sh\necho \"${TF_REATTACH_PROVIDERS-unset} $PATH\"\n", "root/main.tf": ""})
	path := filepath.Join(top, "bin")
	in := engine.Parse([]string{"apply"}, []string{"PATH=" + path}, filepath.Join(top, "root"))
	shims, err := engine.Engine{Path: filepath.Join(path, "tofu")}.WritePathShimScripts(in, filepath.Join(in.Root, "tmp"), filepath.Join(top, "state"))
	if err != nil {
		t.Fatal(err)
	}
	defer shims.Remove()
	nested := exec.Command("/bin/sh", "-c", "tofu")
	nested.Env = shims.AddToPath(in.Env).WithVariables(engine.ReattachVariable + "=ours")
	if output, err := nested.Output(); err != nil || string(output) != "unset "+path+"\n" {
		t.Errorf("a nested engine got %q, %v", output, err)
	}
	if below, _ := os.ReadDir(in.Root); len(below) != 1 || !shims.AreFirstOnPath(nested.Env) || shims.RemoveFromPath(nested.Env).Get("PATH") != path {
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
