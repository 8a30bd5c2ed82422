// Package e2e runs the built product against real engines, providers and servers.
// CONTRIBUTING.md lists the commands that its scripts can use.
package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tfwitness/tfwitness/internal/lab"
)

// commands holds what scripts can use beyond testscript's own. A file adds to it from its init.
var commands = map[string]func(ts *testscript.TestScript, neg bool, args []string){}

// runScripts runs each script in testdata/DIR under each of the engines, or with none named,
// under the default engine. A script finds its engine on PATH, and the engine's name in $ENGINE.
func runScripts(t *testing.T, dir string, engines ...lab.InstallableProgram) {
	t.Parallel()
	if len(engines) == 0 {
		runScriptsWith(t, dir, lab.DefaultTerraformOrTofuPath)
	}
	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel()
			runScriptsWith(t, dir, engine.InstallAndReturnPath)
		})
	}
}

type testKey struct{}

func runScriptsWith(t *testing.T, dir string, findEngine func() (string, error), variables ...string) {
	testscript.Run(t, testscript.Params{
		Dir:                filepath.Join("testdata", dir),
		Cmds:               commands,
		RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			env.Values[testKey{}] = env.T()
			engine, err := findEngine()
			if lab.ErrorAllowsSkippingTest(err) {
				env.T().Skip(err)
			}
			if err != nil {
				return err
			}
			setVariables(env, variables)
			return setUp(env, engine)
		},
	})
}

func setUp(env *testscript.Env, engine string) error {
	tfwitness, err := lab.Tfwitness()
	if err != nil {
		return err
	}
	root, err := lab.Root()
	if err != nil {
		return err
	}
	labEnv, err := lab.TerraformEnvForProviderMirror()
	if err != nil {
		return err
	}
	// A socket's path may have about 100 bytes, which a folder under $WORK can exceed.
	tmp, err := os.MkdirTemp("", "e2e")
	if err != nil {
		return err
	}
	env.Defer(func() { os.RemoveAll(tmp) })

	setVariables(env, labEnv)
	env.Setenv("ROOT", root)
	env.Setenv("TMPDIR", tmp)
	// Most scripts plant a fault, and would wait for it to go away.
	env.Setenv("TFWITNESS_SETTLE_TIME", "0s")
	env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
	env.Setenv("ENGINE", filepath.Base(engine))
	prependToPath(env, engine)
	prependToPath(env, tfwitness)
	return os.Mkdir(env.Getenv("HOME"), 0o755)
}

// environment is a script's variables, before or after it has started.
type environment interface {
	Getenv(key string) string
	Setenv(key, value string)
}

func setVariables(env environment, assignments []string) {
	for _, assignment := range assignments {
		key, value, _ := strings.Cut(assignment, "=")
		env.Setenv(key, value)
	}
}

func prependToPath(env environment, executable string) {
	env.Setenv("PATH", filepath.Dir(executable)+string(os.PathListSeparator)+env.Getenv("PATH"))
}

// need fails the script on an error from the lab, or skips it where the lab allows that.
func need(ts *testscript.TestScript, err error) {
	if lab.ErrorAllowsSkippingTest(err) {
		ts.Value(testKey{}).(testscript.T).Skip(err)
	}
	ts.Check(err)
}

// usage fails the script unless a command was called properly.
func usage(ts *testscript.TestScript, proper bool, synopsis string) {
	if !proper {
		ts.Fatalf("usage: %s", synopsis)
	}
}
